// A floating-point multiplier with a latency of 3 enabled clocks. Subnormal numbers count as zero.
module twite_fp_multiply #(
    parameter EXPONENT_BITS = 8,
    parameter FRACTION_BITS = 23
) (
    input  wire                                 clock,
    input  wire                                 enable,
    input  wire [EXPONENT_BITS+FRACTION_BITS:0] a,
    input  wire [EXPONENT_BITS+FRACTION_BITS:0] b,
    output reg  [EXPONENT_BITS+FRACTION_BITS:0] product
);
    localparam E = EXPONENT_BITS, F = FRACTION_BITS;
    localparam [E+1:0] BIAS = (1 << (E - 1)) - 1;

    wire [E-1:0] a_exponent = a[E+F-1:F], b_exponent = b[E+F-1:F];
    wire any_zero    = a_exponent == 0 || b_exponent == 0;
    wire any_special = &a_exponent || &b_exponent;
    wire any_nan     = (&a_exponent && |a[F-1:0]) || (&b_exponent && |b[F-1:0]);

    // The significands have registers before and after their product, as DSP blocks do.
    reg [F:0]     a_1, b_1;
    reg [2*F+1:0] product_2;
    reg [E+1:0]   exponent_1, exponent_2;
    reg           sign_1, zero_1, infinite_1, nan_1, sign_2, zero_2, infinite_2, nan_2;
    always @(posedge clock) if (enable) begin
        a_1        <= {1'b1, a[F-1:0]};
        b_1        <= {1'b1, b[F-1:0]};
        exponent_1 <= {2'b0, a_exponent} + {2'b0, b_exponent} - BIAS;
        sign_1     <= a[E+F] != b[E+F];
        {zero_1, infinite_1, nan_1} <= {any_zero, any_special, any_nan || (any_zero && any_special)};

        product_2  <= a_1 * b_1;
        {exponent_2, sign_2, zero_2, infinite_2, nan_2} <= {exponent_1, sign_1, zero_1, infinite_1, nan_1};
    end

    wire         carries = product_2[2*F+1];
    wire [2*F:0] bits    = carries ? product_2[2*F:0] : {product_2[2*F-1:0], 1'b0};
    wire [E+F:0] rounded;
    twite_fp_round #(E, F) round (
        .sign(sign_2), .exponent(exponent_2 + {{(E + 1){1'b0}}, carries}), .fraction(bits[2*F:F+1]),
        .guard(bits[F]), .sticky(|bits[F-1:0]),
        .is_zero(zero_2), .is_infinite(infinite_2), .is_nan(nan_2), .number(rounded));
    always @(posedge clock) if (enable) product <= rounded;
endmodule
