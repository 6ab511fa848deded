// A streaming FFT of complex float32, on AXI4-Stream, in natural order in and out. It takes a beat
// of 2^LOG_LANES samples in every clock, with no gap between frames.
//
// A sample is {imaginary, real}, and the earliest is in the low bits. `log_length`, `inverse` and
// `shift` must not change while frames are inside.
module twite_fft #(
    parameter LOG_LANES  = 1,  // 1 or 2.
    parameter LOG_POINTS = 10  // Of the longest frame: 6 to 12.
) (
    input  wire                       clock,
    input  wire                       reset,
    input  wire [3:0]                 log_length,  // From 6 to LOG_POINTS.
    input  wire                       inverse,
    input  wire [3:0]                 shift,       // The result is divided by 2 to this power.

    input  wire                       s_axis_tvalid,
    output wire                       s_axis_tready,
    input  wire [(64<<LOG_LANES)-1:0] s_axis_tdata,
    output wire                       m_axis_tvalid,
    input  wire                       m_axis_tready,
    output wire [(64<<LOG_LANES)-1:0] m_axis_tdata,
    output wire                       m_axis_tlast
);
    localparam LANES = 1 << LOG_LANES, BITS = 64 * LANES, BEAT_BITS = LOG_POINTS - LOG_LANES;

    // The inverse is the forward transform with the two parts swapped, before and after.
    function [63:0] swapped(input [63:0] sample, input swaps);
        swapped = swaps ? {sample[31:0], sample[63:32]} : sample;
    endfunction

    function [31:0] divided(input [31:0] number, input [3:0] power);
        divided = &number[30:23]                 ? number
                : number[30:23] <= {4'b0, power} ? {number[31], 31'b0}
                :                                  {number[31], number[30:23] - {4'b0, power}, number[22:0]};
    endfunction

    function [BEAT_BITS-1:0] reversed(input [BEAT_BITS-1:0] beat);
        integer i;
        for (i = 0; i < BEAT_BITS; i = i + 1) reversed[i] = beat[BEAT_BITS-1-i];
    endfunction

    // The pipeline stands still only while the last RAM is full.
    wire                        enable, spread_valid, spectrum_valid;
    wire [BITS-1:0]             samples, spread, spectrum, scaled;
    wire [BEAT_BITS-1:0]        sample_beat, spread_beat, bin_beat, result_beat;
    wire [LANES*LOG_POINTS-1:0] sample_indexes, spread_indexes, bin_indexes, result_indexes;

    wire [BEAT_BITS-1:0] middle_bits = reversed(bin_beat) >> (LOG_POINTS[3:0] - log_length);

    genvar lane;
    generate
        for (lane = 0; lane < LANES; lane = lane + 1) begin : place
            localparam [LOG_POINTS-1:0] LANE = lane;
            localparam AT = LOG_POINTS * lane;
            assign sample_indexes[AT +: LOG_POINTS] = {sample_beat, LANE[LOG_LANES-1:0]};
            assign spread_indexes[AT +: LOG_POINTS] =
                LANE << (log_length - LOG_LANES[3:0]) | {{LOG_LANES{1'b0}}, spread_beat};
            assign bin_indexes[AT +: LOG_POINTS] =
                (LANE & 1) << (log_length - 1'b1) | {{LOG_LANES{1'b0}}, middle_bits} << (LOG_LANES - 1) | LANE >> 1;
            assign result_indexes[AT +: LOG_POINTS] = {result_beat, LANE[LOG_LANES-1:0]};

            assign samples[64*lane +: 64] = swapped(s_axis_tdata[64*lane +: 64], inverse);
            assign scaled[64*lane +: 64] =
                swapped({divided(spectrum[64*lane+32 +: 32], shift), divided(spectrum[64*lane +: 32], shift)}, inverse);
        end
    endgenerate

    /* verilator lint_off PINCONNECTEMPTY */
    twite_permuter #(LOG_LANES, LOG_POINTS) into_lanes (
        .clock(clock), .reset(reset), .log_length(log_length),
        .in_valid(s_axis_tvalid), .in_ready(s_axis_tready), .in(samples),
        .in_beat(sample_beat), .in_indexes(sample_indexes),
        .out_valid(spread_valid), .out_ready(enable), .out(spread), .out_last(),
        .out_beat(spread_beat), .out_indexes(spread_indexes));
    /* verilator lint_on PINCONNECTEMPTY */

    twite_fft_pipeline #(LOG_LANES, LOG_POINTS) pipeline (
        .clock(clock), .reset(reset), .enable(enable), .log_length(log_length),
        .in_valid(spread_valid), .in(spread), .out_valid(spectrum_valid), .out(spectrum));

    twite_permuter #(LOG_LANES, LOG_POINTS) into_order (
        .clock(clock), .reset(reset), .log_length(log_length),
        .in_valid(spectrum_valid), .in_ready(enable), .in(scaled),
        .in_beat(bin_beat), .in_indexes(bin_indexes),
        .out_valid(m_axis_tvalid), .out_ready(m_axis_tready), .out(m_axis_tdata),
        .out_last(m_axis_tlast), .out_beat(result_beat), .out_indexes(result_indexes));
endmodule
