// A floating-point multiplier with a latency of 6 clocks. Subnormal numbers count as zero.
module twite_fp_multiply #(
    parameter EXPONENT_BITS = 8,
    parameter FRACTION_BITS = 23
) (
    input  wire                                 clock,
    input  wire [EXPONENT_BITS+FRACTION_BITS:0] a,
    input  wire [EXPONENT_BITS+FRACTION_BITS:0] b,
    output wire [EXPONENT_BITS+FRACTION_BITS:0] product
);
    localparam E = EXPONENT_BITS, F = FRACTION_BITS;
    localparam [E+1:0] BIAS = (1 << (E - 1)) - 1;
    generate
        if (!(E >= 3 && E <= 15 && F >= 2 && F <= (1 << E) - 5)) begin : unsupported
            twite_fp_multiply_takes_EXPONENT_BITS_3_to_15_and_FRACTION_BITS_2_to_their_range_less_5 refusal ();
        end
    endgenerate

    // 1 to 4: multiply the significands, and meanwhile work out the rest.
    wire [2*F+1:0] product_4;
    twite_wide_multiply #(F + 1) significands (
        .clock(clock), .a({1'b1, a[F-1:0]}), .b({1'b1, b[F-1:0]}), .product(product_4));

    reg [E+F:0] a_1, b_1;
    always @(posedge clock) {a_1, b_1} <= {a, b};

    wire [E-1:0] a_exponent = a_1[E+F-1:F], b_exponent = b_1[E+F-1:F];
    reg  [E+1:0] exponent_2, exponent_3, exponent_4;
    reg          sign_2, zero_2, special_2, nan_2, sign_3, zero_3, infinite_3, nan_3, sign_4, zero_4, infinite_4, nan_4;
    always @(posedge clock) begin
        exponent_2 <= {2'b0, a_exponent} + {2'b0, b_exponent};
        sign_2     <= a_1[E+F] != b_1[E+F];
        zero_2     <= a_exponent == 0 || b_exponent == 0;
        special_2  <= &a_exponent || &b_exponent;
        nan_2      <= (&a_exponent && |a_1[F-1:0]) || (&b_exponent && |b_1[F-1:0]);

        exponent_3 <= exponent_2 - BIAS;
        {sign_3, zero_3, infinite_3, nan_3} <= {sign_2, zero_2, special_2, nan_2 || (zero_2 && special_2)};
        {exponent_4, sign_4, zero_4, infinite_4, nan_4} <= {exponent_3, sign_3, zero_3, infinite_3, nan_3};
    end

    // 5: normalise.
    wire         carries = product_4[2*F+1];
    reg  [F:0]   bits_5;
    reg  [E+1:0] exponent_5;
    reg          sticky_5, sign_5, zero_5, infinite_5, nan_5;
    always @(posedge clock) begin
        bits_5     <= carries ? product_4[2*F:F] : product_4[2*F-1:F-1];
        sticky_5   <= |product_4[F-2:0] || (carries && product_4[F-1]);
        exponent_5 <= exponent_4 + {{(E + 1){1'b0}}, carries};
        {sign_5, zero_5, infinite_5, nan_5} <= {sign_4, zero_4, infinite_4, nan_4};
    end

    // 6: round.
    twite_fp_round #(E, F) round (
        .clock(clock), .sign(sign_5), .exponent(exponent_5), .fraction(bits_5[F:1]), .guard(bits_5[0]),
        .sticky(sticky_5), .is_zero(zero_5), .is_infinite(infinite_5), .is_nan(nan_5), .number(product));
endmodule
