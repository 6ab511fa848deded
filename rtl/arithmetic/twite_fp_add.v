// A floating-point adder with a latency of 7 clocks. Subnormal numbers count as zero.
//
// The signs play no part in ordering and aligning, so a synthesiser shares those between the sum
// and the difference of a butterfly.
module twite_fp_add #(
    parameter EXPONENT_BITS = 8,
    parameter FRACTION_BITS = 23
) (
    input  wire                                 clock,
    input  wire [EXPONENT_BITS+FRACTION_BITS:0] a,
    input  wire [EXPONENT_BITS+FRACTION_BITS:0] b,
    output wire [EXPONENT_BITS+FRACTION_BITS:0] sum
);
    localparam E = EXPONENT_BITS, F = FRACTION_BITS;
    // A carry, the leading one, the fraction, and the guard, round and sticky bits.
    localparam TOTAL_BITS = F + 5;
    localparam SHIFT_BITS = $clog2(TOTAL_BITS), PADDED_BITS = 1 << SHIFT_BITS;
    localparam FARTHEST = F + 3;
    generate
        if (!(E >= 3 && E <= 15 && F >= 2 && F <= (1 << E) - 5)) begin : unsupported
            twite_fp_add_takes_EXPONENT_BITS_3_to_15_and_FRACTION_BITS_2_to_their_range_less_5 refusal ();
        end
    endgenerate

    // 1: compare the magnitudes.
    reg [E+F:0] a_1, b_1;
    reg         b_leads_1, a_normal_1, b_normal_1;
    always @(posedge clock) begin
        {a_1, b_1} <= {a, b};
        b_leads_1  <= b[E+F-1:0] > a[E+F-1:0];
        {a_normal_1, b_normal_1} <= {|a[E+F-1:F], |b[E+F-1:F]};
    end

    // 2: order them.
    wire [E+F-1:0] greater = b_leads_1 ? b_1[E+F-1:0] : a_1[E+F-1:0];
    wire [E+F-1:0] lesser  = b_leads_1 ? a_1[E+F-1:0] : b_1[E+F-1:0];

    reg [E-1:0] exponent_2, distance_2;
    reg [F:0]   greater_2, lesser_2;
    reg         opposed_2, sign_2, both_special_2;
    always @(posedge clock) begin
        exponent_2     <= greater[E+F-1:F];
        distance_2     <= greater[E+F-1:F] - lesser[E+F-1:F];
        greater_2      <= a_normal_1 || b_normal_1 ? {1'b1, greater[F-1:0]} : {(F + 1){1'b0}};
        lesser_2       <= a_normal_1 && b_normal_1 ? {1'b1, lesser[F-1:0]} : {(F + 1){1'b0}};
        opposed_2      <= a_1[E+F] != b_1[E+F];
        sign_2         <= b_leads_1 ? b_1[E+F] : a_1[E+F];
        both_special_2 <= &a_1[E+F-1:F] && &b_1[E+F-1:F];
    end

    // 3: align, by halving steps.
    reg [F+2:0] kept;
    reg         dropped;
    integer     step;
    always @* begin
        {kept, dropped} = {lesser_2, 3'b0};
        for (step = SHIFT_BITS - 1; step >= 0; step = step - 1)
            if (distance_2[step]) begin
                dropped = dropped || (kept & ~({FARTHEST{1'b1}} << (1 << step))) != 0;
                kept    = kept >> (1 << step);
            end
    end

    reg [E-1:0] exponent_3;
    reg [F:0]   greater_3;
    reg [F+3:0] aligned_3;
    reg         opposed_3, sign_3, nan_3;
    always @(posedge clock) begin
        // What is further down than the steps reach cannot change the rounded sum.
        aligned_3 <= distance_2 >> SHIFT_BITS != 0 ? {(F + 4){1'b0}} : {kept, dropped};
        nan_3     <= &exponent_2 && (|greater_2[F-1:0] || (opposed_2 && both_special_2));
        {exponent_3, greater_3, opposed_3, sign_3} <= {exponent_2, greater_2, opposed_2, sign_2};
    end

    // 4: add.
    reg [TOTAL_BITS-1:0] total_4;
    reg [E-1:0]          exponent_4;
    reg                  opposed_4, sign_4, nan_4;
    always @(posedge clock) begin
        total_4 <= {1'b0, greater_3, 3'b0} + ({1'b0, aligned_3} ^ {TOTAL_BITS{opposed_3}})
                 + {{(TOTAL_BITS - 1){1'b0}}, opposed_3};
        {exponent_4, opposed_4, sign_4, nan_4} <= {exponent_3, opposed_3, sign_3, nan_3};
    end

    // 5: count the leading zeros, in a tree. Each level joins neighbours, in place.
    reg [PADDED_BITS-1:0]            any;
    reg [PADDED_BITS*SHIFT_BITS-1:0] counts;
    integer                          level, node;
    always @* begin
        any    = 0;
        counts = 0;
        any[PADDED_BITS-1 -: TOTAL_BITS] = total_4;
        for (level = 0; level < SHIFT_BITS; level = level + 1)
            for (node = 0; node < PADDED_BITS >> (level + 1); node = node + 1) begin
                counts[node*SHIFT_BITS +: SHIFT_BITS] = any[2*node+1] ? counts[(2*node+1)*SHIFT_BITS +: SHIFT_BITS]
                                                                      : counts[2*node*SHIFT_BITS +: SHIFT_BITS];
                counts[node*SHIFT_BITS+level] = !any[2*node+1];
                any[node] = any[2*node+1] || any[2*node];
            end
    end

    reg [TOTAL_BITS-2:0] total_5;
    reg [SHIFT_BITS-1:0] zeros_5;
    reg [E:0]            exponent_5;
    reg                  zero_5, opposed_5, sign_5, infinite_5, nan_5;
    always @(posedge clock) begin
        {zeros_5, zero_5} <= {counts[SHIFT_BITS-1:0], !any[0]};
        exponent_5        <= {1'b0, exponent_4} + 1'b1;
        total_5           <= total_4[TOTAL_BITS-2:0];
        {opposed_5, sign_5, infinite_5, nan_5} <= {opposed_4, sign_4, &exponent_4, nan_4};
    end

    // 6: move the leading one off the top.
    reg [TOTAL_BITS-2:0] total_6;
    reg [E+1:0]          exponent_6;
    reg                  zero_6, sign_6, infinite_6, nan_6;
    always @(posedge clock) begin
        total_6    <= total_5 << zeros_5;
        exponent_6 <= {1'b0, exponent_5} - {{(E + 2 - SHIFT_BITS){1'b0}}, zeros_5};
        sign_6     <= sign_5 && !(zero_5 && opposed_5);  // What cancels exactly is +0.
        {zero_6, infinite_6, nan_6} <= {zero_5, infinite_5, nan_5};
    end

    // 7: round.
    twite_fp_round #(E, F) round (
        .clock(clock), .sign(sign_6), .exponent(exponent_6), .fraction(total_6[F+3:4]),
        .guard(total_6[3]), .sticky(|total_6[2:0]),
        .is_zero(zero_6), .is_infinite(infinite_6), .is_nan(nan_6), .number(sum));
endmodule
