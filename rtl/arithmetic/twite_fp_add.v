// A floating-point adder with a latency of 4 enabled clocks. Subnormal numbers count as zero.
module twite_fp_add #(
    parameter EXPONENT_BITS = 8,
    parameter FRACTION_BITS = 23
) (
    input  wire                                 clock,
    input  wire                                 enable,
    input  wire [EXPONENT_BITS+FRACTION_BITS:0] a,
    input  wire [EXPONENT_BITS+FRACTION_BITS:0] b,
    output reg  [EXPONENT_BITS+FRACTION_BITS:0] sum
);
    localparam E = EXPONENT_BITS, F = FRACTION_BITS;
    // A carry, the leading one, the fraction, and the guard, round and sticky bits.
    localparam TOTAL_BITS = F + 5;
    localparam SHIFT_BITS = $clog2(TOTAL_BITS);
    localparam FARTHEST = F + 3;

    // 1: order the operands by magnitude.
    wire [E+F-1:0] a_size   = a[E+F-1:F] == 0 ? {(E + F){1'b0}} : a[E+F-1:0];
    wire [E+F-1:0] b_size   = b[E+F-1:F] == 0 ? {(E + F){1'b0}} : b[E+F-1:0];
    wire           b_leads  = b_size > a_size;
    wire [E+F-1:0] greater  = b_leads ? b_size : a_size;
    wire [E+F-1:0] lesser   = b_leads ? a_size : b_size;
    wire [E-1:0]   distance = greater[E+F-1:F] - lesser[E+F-1:F];
    wire           opposed  = a[E+F] != b[E+F];

    reg [E-1:0]          exponent_1;
    reg [F:0]            greater_1, lesser_1;
    reg [SHIFT_BITS-1:0] distance_1;
    reg                  opposed_1, sign_1, nan_1;
    always @(posedge clock) if (enable) begin
        exponent_1 <= greater[E+F-1:F];
        greater_1  <= {|greater[E+F-1:F], greater[F-1:0]};
        lesser_1   <= {|lesser[E+F-1:F], lesser[F-1:0]};
        distance_1 <= distance > FARTHEST[E-1:0] ? FARTHEST[SHIFT_BITS-1:0] : distance[SHIFT_BITS-1:0];
        opposed_1  <= opposed;
        // What cancels exactly is +0.
        sign_1     <= opposed && a_size == b_size ? 1'b0 : b_leads ? b[E+F] : a[E+F];
        nan_1      <= &greater[E+F-1:F] && (|greater[F-1:0] || (opposed && &lesser[E+F-1:F]));
    end

    // 2: align and add.
    wire [F+2:0]          kept    = {lesser_1, 2'b0} >> distance_1;
    wire                  dropped = |({lesser_1, 2'b0} & ~({(F + 3){1'b1}} << distance_1));
    wire [TOTAL_BITS-1:0] aligned = {1'b0, kept, dropped};

    reg [TOTAL_BITS-1:0] total_2;
    reg [E-1:0]          exponent_2;
    reg                  sign_2, nan_2;
    always @(posedge clock) if (enable) begin
        total_2 <= {1'b0, greater_1, 3'b0} + (aligned ^ {TOTAL_BITS{opposed_1}})
                 + {{(TOTAL_BITS - 1){1'b0}}, opposed_1};
        {exponent_2, sign_2, nan_2} <= {exponent_1, sign_1, nan_1};
    end

    // 3: move the leading one to the top, by halving steps.
    reg [TOTAL_BITS-1:0] normalised;
    reg [SHIFT_BITS-1:0] zeros;
    integer step;
    always @* begin
        normalised = total_2;
        for (step = SHIFT_BITS - 1; step >= 0; step = step - 1) begin
            zeros[step] = normalised >> (TOTAL_BITS - (1 << step)) == 0;
            normalised  = zeros[step] ? normalised << (1 << step) : normalised;
        end
    end

    reg [TOTAL_BITS-1:0] total_3;
    reg [E+1:0]          exponent_3;
    reg                  sign_3, infinite_3, nan_3;
    always @(posedge clock) if (enable) begin
        total_3    <= normalised;
        exponent_3 <= {2'b0, exponent_2} + 1'b1 - {{(E + 2 - SHIFT_BITS){1'b0}}, zeros};
        {sign_3, infinite_3, nan_3} <= {sign_2, &exponent_2, nan_2};
    end

    // 4: round.
    wire [E+F:0] rounded;
    twite_fp_round #(E, F) round (
        .sign(sign_3), .exponent(exponent_3), .fraction(total_3[F+3:4]),
        .guard(total_3[3]), .sticky(|total_3[2:0]),
        .is_zero(!total_3[F+4]), .is_infinite(infinite_3), .is_nan(nan_3), .number(rounded));
    always @(posedge clock) if (enable) sum <= rounded;
endmodule
