// An unsigned product in 4 clocks, from limbs of 18 bits. Each DSP block has registers on both sides.
module twite_wide_multiply #(
    parameter BITS = 24
) (
    input  wire              clock,
    input  wire [BITS-1:0]   a,
    input  wire [BITS-1:0]   b,
    output reg  [2*BITS-1:0] product
);
    localparam LIMB = 18, LIMBS = (BITS + LIMB - 1) / LIMB, PADDED = LIMB * LIMBS;
    localparam TOP_BITS = BITS - LIMB * (LIMBS - 1), MOST_BITS_IN_LOGIC = 6;
    generate
        if (!(BITS >= 1)) begin : unsupported
            twite_wide_multiply_takes_BITS_from_1 refusal ();
        end
    endgenerate

    reg [PADDED-1:0] a_1, b_1;
    always @(posedge clock) begin
        {a_1, b_1} <= 0;
        {a_1[BITS-1:0], b_1[BITS-1:0]} <= {a, b};
    end

    // The product of two short top limbs is not worth a DSP block, which `*` would take.
    function [2*LIMB-1:0] by_adding(input [LIMB-1:0] x, input [LIMB-1:0] y);
        integer i;
        begin
            by_adding = 0;
            for (i = 0; i < TOP_BITS; i = i + 1) by_adding = by_adding + ({{LIMB{1'b0}}, x & {LIMB{y[i]}}} << i);
        end
    endfunction

    // A row is all of `a` times one limb of `b`. Its even parts do not overlap, nor do its odd ones.
    wire [(PADDED+LIMB)*LIMBS-1:0] rows_3;
    genvar row;
    generate
        for (row = 0; row < LIMBS; row = row + 1) begin : rows
            reg [PADDED+LIMB-1:0] evens, odds;
            reg [2*LIMB-1:0]      part;
            integer               i;
            always @* begin
                {evens, odds} = 0;
                for (i = 0; i < LIMBS; i = i + 1) begin
                    if (i + row == 2 * LIMBS - 2 && TOP_BITS <= MOST_BITS_IN_LOGIC)
                        part = by_adding(a_1[LIMB*i +: LIMB], b_1[LIMB*row +: LIMB]);
                    else
                        part = a_1[LIMB*i +: LIMB] * b_1[LIMB*row +: LIMB];
                    if (i % 2 == 0) evens[LIMB*i +: 2*LIMB] = part;
                    else odds[LIMB*i +: 2*LIMB] = part;
                end
            end

            reg [PADDED+LIMB-1:0] evens_2, odds_2, row_3;
            always @(posedge clock) begin
                {evens_2, odds_2} <= {evens, odds};
                row_3 <= evens_2 + odds_2;
            end
            assign rows_3[(PADDED+LIMB)*row +: PADDED+LIMB] = row_3;
        end
    endgenerate

    /* verilator lint_off UNUSEDSIGNAL */
    reg [2*PADDED-1:0] total, placed;
    /* verilator lint_on UNUSEDSIGNAL */
    integer            j;
    always @* begin
        total = 0;
        for (j = 0; j < LIMBS; j = j + 1) begin
            placed = 0;
            placed[LIMB*j +: PADDED+LIMB] = rows_3[(PADDED+LIMB)*j +: PADDED+LIMB];
            total  = total + placed;
        end
    end
    always @(posedge clock) product <= total[2*BITS-1:0];
endmodule
