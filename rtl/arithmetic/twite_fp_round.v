// Rounds a normalised number to nearest even, and packs it. It has no registers.
//
// What is below the least normal number after rounding becomes zero, as on x86 with flush-to-zero.
module twite_fp_round #(
    parameter EXPONENT_BITS = 8,
    parameter FRACTION_BITS = 23
) (
    input  wire                                 sign,
    input  wire [EXPONENT_BITS+1:0]             exponent,  // Biased, in two's complement.
    input  wire [FRACTION_BITS-1:0]             fraction,
    input  wire                                 guard,     // The first bit that is dropped.
    input  wire                                 sticky,    // Whether any later one is set.
    // Each overrides those before it.
    input  wire                                 is_zero,
    input  wire                                 is_infinite,
    input  wire                                 is_nan,
    output wire [EXPONENT_BITS+FRACTION_BITS:0] number
);
    localparam E = EXPONENT_BITS, F = FRACTION_BITS;

    wire         rounds_up = guard && (sticky || fraction[0]);
    wire [E+F+1:0] rounded = {exponent, fraction} + {{(E + F + 1){1'b0}}, rounds_up};
    wire         negative  = rounded[E+F+1];
    wire         too_small = negative || rounded[E+F:F] == 0;
    wire         too_large = !negative && (rounded[E+F] || &rounded[E+F-1:F]);

    assign number = is_nan                                 ? {1'b0, {(E + 1){1'b1}}, {(F - 1){1'b0}}}
                  : is_infinite || (too_large && !is_zero) ? {sign, {E{1'b1}}, {F{1'b0}}}
                  : is_zero || too_small                   ? {sign, {(E + F){1'b0}}}
                  :                                          {sign, rounded[E+F-1:0]};
endmodule
