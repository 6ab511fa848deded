// Weighs each sample and those at its place in the blocks before, and sums them. It never stalls.
//
// A sample is {imaginary, real}, in halves of a step, with 9 bits in a part. A weight of 2^17 would
// be 1, and makes a step 2^9. The result is as twite_fixed_fft takes it.
module twite_filter_bank #(
    parameter LOG_POINTS = 10,
    parameter TAPS       = 4
) (
    input  wire                  clock,
    input  wire                  reset,
    input  wire [4:0]            taps,

    input  wire                  weight_valid,
    input  wire [3:0]            weight_age,  // 0 is for the newest block.
    input  wire [LOG_POINTS-1:0] weight_place,
    input  wire [17:0]           weight,

    input  wire                  in_valid,
    input  wire [LOG_POINTS-1:0] in_place,
    input  wire [17:0]           in,
    input  wire                  in_is_history,  // It has no result.
    input  wire                  in_is_muted,    // Its result is 0.
    output wire                  out_valid,
    output reg  [36:0]           out
);
    localparam LEVELS = $clog2(TAPS), LEAVES = 1 << LEVELS, CLOCKS = LEVELS + 6, SUM_BITS = 31;
    generate
        if (!(LOG_POINTS >= 6 && LOG_POINTS <= 14 && TAPS >= 1 && TAPS <= 16)) begin : unsupported
            twite_filter_bank_takes_LOG_POINTS_6_to_14_and_TAPS_1_to_16 refusal ();
        end
    endgenerate

    reg [CLOCKS-1:0]     valid;
    /* verilator lint_off UNUSEDSIGNAL */
    reg [LOG_POINTS-1:0] place_1, place_2;  // One tap has no history.
    reg                  stores_1, stores_2;
    /* verilator lint_on UNUSEDSIGNAL */
    reg [17:0]           in_1, in_2;
    reg                  muted_1, muted_2;
    always @(posedge clock) begin
        valid <= reset ? {CLOCKS{1'b0}} : {valid[CLOCKS-2:0], in_valid && !in_is_history};
        {stores_1, place_1, in_1, muted_1} <= {in_valid, in_place, in, in_is_muted};
        {stores_2, place_2, in_2, muted_2} <= {stores_1, place_1, in_1, muted_1};
    end
    assign out_valid = valid[CLOCKS-1];

    // A binary tree of sums, whose root is entry 1.
    wire [SUM_BITS-1:0] re [1:2*LEAVES-1], im [1:2*LEAVES-1];
    wire [17:0]         samples_2 [0:TAPS-1];
    assign samples_2[0] = in_2;

    genvar i;
    generate
        for (i = 1; i < TAPS; i = i + 1) begin : history
            (* no_rw_check *)
            reg [17:0] block [0:(1<<LOG_POINTS)-1];
            reg [17:0] sample_1, sample_2;
            always @(posedge clock) begin
                {sample_1, sample_2} <= {block[in_place], sample_1};
                if (stores_2) block[place_2] <= samples_2[i-1];
            end
            assign samples_2[i] = sample_2;
        end

        for (i = 0; i < TAPS; i = i + 1) begin : tap
            (* no_rw_check *)
            reg        [17:0] weights [0:(1<<LOG_POINTS)-1];
            reg        [17:0] weight_1, weight_2;
            reg signed [17:0] weight_3;
            reg signed [8:0]  re_3, im_3;
            reg signed [26:0] re_4, im_4;
            reg               is_used;
            always @(posedge clock) begin
                if (weight_valid && weight_age == i) weights[weight_place] <= weight;
                {weight_1, weight_2, is_used} <= {weights[in_place], weight_1, i < taps};
                {weight_3, im_3, re_3} <= is_used && !muted_2 ? {weight_2, samples_2[i]} : 36'b0;
                re_4 <= re_3 * weight_3;
                im_4 <= im_3 * weight_3;
            end
            assign {im[LEAVES+i], re[LEAVES+i]} = {{4{im_4[26]}}, im_4, {4{re_4[26]}}, re_4};
        end

        for (i = TAPS; i < LEAVES; i = i + 1) begin : no_tap
            assign {im[LEAVES+i], re[LEAVES+i]} = 0;
        end

        for (i = 1; i < LEAVES; i = i + 1) begin : node
            reg [SUM_BITS-1:0] re_sum, im_sum;
            always @(posedge clock) {im_sum, re_sum} <= {im[2*i] + im[2*i+1], re[2*i] + re[2*i+1]};
            assign {im[i], re[i]} = {im_sum, re_sum};
        end
    endgenerate

    function [21:0] rounded(input [SUM_BITS-1:0] x);
        rounded = x[30:9] + {21'b0, x[8] && (x[9] || |x[7:0])};
    endfunction

    function wraps(input [4:0] top);
        wraps = top != 0 && !(&top);
    endfunction

    reg [21:0] re_rounded, im_rounded;
    always @(posedge clock) begin
        {im_rounded, re_rounded} <= {rounded(im[1]), rounded(re[1])};
        out <= {wraps(im_rounded[21:17]) || wraps(re_rounded[21:17]), im_rounded[17:0], re_rounded[17:0]};
    end
endmodule
