// A ROM of exp(-i pi (FIRST + place) / 2^INDEX_BITS), as {imaginary, real} in float32. A read takes
// one clock.
module twite_twiddles #(
    parameter INDEX_BITS = 4,
    parameter FIRST      = 0,
    parameter PLACE_BITS = 4
) (
    input  wire                  clock,
    input  wire [PLACE_BITS-1:0] place,
    output reg  [63:0]           twiddle
);
    localparam ENTRIES = 1 << PLACE_BITS;
    localparam real TURN = 3.14159265358979323846 / (1 << INDEX_BITS);
    localparam real ONE = 1073741824.0;
    generate
        if (!(PLACE_BITS >= 1 && FIRST >= 0 && FIRST + ENTRIES <= 1 << INDEX_BITS)) begin : unsupported
            twite_twiddles_takes_places_within_half_a_turn refusal ();
        end
    endgenerate

    // From fixed point, where 2^30 is 1. Not every synthesiser has $realtobits.
    function [31:0] to_float(input signed [31:0] fixed);
        reg [31:0] size;
        reg [7:0]  exponent;
        integer    step;
        begin
            size     = fixed < 0 ? -fixed : fixed;
            exponent = 128;
            for (step = 16; step > 0; step = step / 2)
                if (size >> (32 - step) == 0) begin
                    size     = size << step;
                    exponent = exponent - step[7:0];
                end
            to_float = fixed == 0 ? 32'b0 : {fixed < 0, exponent, size[30:8]} + {31'b0, size[7]};
        end
    endfunction

    reg [63:0] entries [0:ENTRIES-1];
    integer i;
    initial
        for (i = 0; i < ENTRIES; i = i + 1)
            entries[i] = {to_float($rtoi(-ONE * $sin(TURN * (FIRST + i)))),
                          to_float($rtoi(ONE * $cos(TURN * (FIRST + i))))};

    always @(posedge clock) twiddle <= entries[place];
endmodule
