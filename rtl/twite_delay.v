// Delays data by CLOCKS enabled clocks, which is 1 or more. A long delay is a RAM.
module twite_delay #(
    parameter BITS   = 64,
    parameter CLOCKS = 1
) (
    input  wire            clock,
    input  wire            enable,
    input  wire [BITS-1:0] in,
    output wire [BITS-1:0] out
);
    generate
        if (CLOCKS <= 8) begin : registers
            reg  [CLOCKS*BITS-1:0]     line;
            wire [(CLOCKS+1)*BITS-1:0] taps = {line, in};
            always @(posedge clock) if (enable) line <= taps[CLOCKS*BITS-1:0];
            assign out = taps[CLOCKS*BITS +: BITS];
        end else begin : ram
            localparam PLACE_BITS = $clog2(CLOCKS - 1);
            localparam LAST = CLOCKS - 2;
            reg [BITS-1:0]       line [0:LAST];
            reg [BITS-1:0]       oldest;
            reg [PLACE_BITS-1:0] place = 0;  // It may start anywhere, so it needs no reset.
            always @(posedge clock) if (enable) begin
                oldest      <= line[place];
                line[place] <= in;
                place       <= place >= LAST[PLACE_BITS-1:0] ? {PLACE_BITS{1'b0}} : place + 1'b1;
            end
            assign out = oldest;
        end
    endgenerate
endmodule
