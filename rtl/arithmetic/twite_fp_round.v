// Rounds a normalised number to nearest even, and packs it, in one clock.
//
// What is below the least normal number after rounding becomes zero, as on x86 with flush-to-zero.
module twite_fp_round #(
    parameter EXPONENT_BITS = 8,
    parameter FRACTION_BITS = 23
) (
    input  wire                                 clock,
    input  wire                                 sign,
    input  wire [EXPONENT_BITS+1:0]             exponent,  // Biased, in two's complement.
    input  wire [FRACTION_BITS-1:0]             fraction,
    input  wire                                 guard,     // The first bit that is dropped.
    input  wire                                 sticky,    // Whether any later one is set.
    // Each overrides those before it.
    input  wire                                 is_zero,
    input  wire                                 is_infinite,
    input  wire                                 is_nan,
    output reg  [EXPONENT_BITS+FRACTION_BITS:0] number
);
    localparam E = EXPONENT_BITS, F = FRACTION_BITS;
    generate
        if (!(E >= 3 && E <= 15 && F >= 2 && F <= (1 << E) - 5)) begin : unsupported
            twite_fp_round_takes_EXPONENT_BITS_3_to_15_and_FRACTION_BITS_2_to_their_range_less_5 refusal ();
        end
    endgenerate

    // The range is judged beside the carry, not after it. A carry out of the largest number makes
    // infinity by itself.
    wire           rounds_up = guard && (sticky || fraction[0]);
    wire [E+F-1:0] rounded   = {exponent[E-1:0], fraction} + {{(E + F - 1){1'b0}}, rounds_up};
    wire           too_small = is_zero || exponent[E+1] || (exponent[E:0] == 0 && !(guard && &fraction));
    wire           too_large = !is_zero && !exponent[E+1] && (exponent[E] || &exponent[E-1:0]);
    wire           special   = is_nan || is_infinite || too_large;

    always @(posedge clock)
        number <= {sign && !is_nan, special || too_small ? {{E{special}}, is_nan, {(F - 1){1'b0}}} : rounded};
endmodule
