// Delays data by CLOCKS clocks, which may be 0. A long delay is a RAM.
module twite_delay #(
    parameter BITS   = 64,
    parameter CLOCKS = 1
) (
    /* verilator lint_off UNUSEDSIGNAL */
    input  wire            clock,
    /* verilator lint_on UNUSEDSIGNAL */
    input  wire [BITS-1:0] in,
    output wire [BITS-1:0] out
);
    generate
        if (BITS < 1 || CLOCKS < 0) begin : unsupported
            twite_delay_takes_BITS_from_1_and_CLOCKS_from_0 refusal ();
        end else if (CLOCKS == 0) begin : wires
            assign out = in;
        end else if (CLOCKS <= 8) begin : registers
            reg  [CLOCKS*BITS-1:0]     line;
            wire [(CLOCKS+1)*BITS-1:0] taps = {line, in};
            always @(posedge clock) line <= taps[CLOCKS*BITS-1:0];
            assign out = taps[CLOCKS*BITS +: BITS];
        end else begin : ram
            localparam PLACE_BITS = $clog2(CLOCKS - 1), LAG = CLOCKS - 3;
            (* no_rw_check *)
            reg [BITS-1:0]       line [0:(1<<PLACE_BITS)-1];
            reg [BITS-1:0]       fetched, oldest;
            reg [PLACE_BITS-1:0] place = 0, behind;  // It may start anywhere, so it needs no reset.
            always @(posedge clock) begin
                line[place]       <= in;
                {fetched, oldest} <= {line[behind], fetched};
                {place, behind}   <= {place + 1'b1, place - LAG[PLACE_BITS-1:0]};
            end
            assign out = oldest;
        end
    endgenerate
endmodule
