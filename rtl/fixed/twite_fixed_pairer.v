// Pairs each sample of a run of 2^(LOG_HALF + 1) with the one half a run later. It gives every pair
// for their sum as the second half comes, and then every pair again for their difference.
//
// The input may have any gaps. The second round needs no more input, and is over before the next
// run's first round can start. A pair comes out 2 clocks after its `place`.
module twite_fixed_pairer #(
    parameter BITS     = 37,
    parameter LOG_HALF = 4
) (
    input  wire              clock,
    input  wire              reset,
    input  wire              in_valid,
    input  wire [BITS-1:0]   in,
    output wire              valid,
    output reg  [LOG_HALF:0] place,  // Its top bit is set in the second round.
    output reg  [BITS-1:0]   earlier,
    output reg  [BITS-1:0]   later
);
    localparam HALF = 1 << LOG_HALF, ROW_BITS = LOG_HALF > 0 ? LOG_HALF : 1;
    localparam [ROW_BITS-1:0] ROWS = HALF - 1;
    generate
        if (!(BITS >= 1 && LOG_HALF >= 0)) begin : unsupported
            twite_fixed_pairer_takes_BITS_from_1_and_LOG_HALF_from_0 refusal ();
        end
    endgenerate

    reg [LOG_HALF:0] count;
    reg              has_first, has_second;
    assign valid = has_second || place[LOG_HALF];
    always @(posedge clock)
        if (reset) begin
            {count, place, has_first, has_second} <= 0;
        end else begin
            if (in_valid) count <= count + 1'b1;
            if (valid) place <= place + 1'b1;
            {has_first, has_second} <= {in_valid && !count[LOG_HALF], in_valid && count[LOG_HALF]};
        end

    // The first half is written a clock late, so that it does not overtake the second round. A read
    // may still meet a write, and then needs the old word.
    reg [BITS-1:0]     firsts [0:HALF-1], seconds [0:HALF-1];
    reg [BITS-1:0]     waiting, first, second;
    reg [ROW_BITS-1:0] waiting_row;
    always @(posedge clock) begin
        {waiting, waiting_row} <= {in, count[ROW_BITS-1:0] & ROWS};
        if (has_first) firsts[waiting_row] <= waiting;
        if (in_valid && count[LOG_HALF]) seconds[count[ROW_BITS-1:0] & ROWS] <= in;
        {first, second}  <= {firsts[place[ROW_BITS-1:0] & ROWS], seconds[place[ROW_BITS-1:0] & ROWS]};
        {earlier, later} <= {first, second};
    end
endmodule
