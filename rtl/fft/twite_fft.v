// A streaming FFT of complex float32, on AXI4-Stream, in natural order in and out. It takes a beat
// of 2^LOG_LANES samples in every clock, with no gap between frames.
//
// A sample is {imaginary, real}, and the earliest is in the low bits. `log_length`, `inverse` and
// `shift` must not change while frames are inside, nor `log_length` in the clock before the first.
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
    // A frame holds its place in the last ring for three frames' time and the arithmetic's latency.
    localparam RING_BITS = BEAT_BITS < 8 ? 9 : BEAT_BITS + 2;
    generate
        if (!((LOG_LANES == 1 || LOG_LANES == 2) && LOG_POINTS >= 6 && LOG_POINTS <= 12)) begin : unsupported
            twite_fft_takes_LOG_LANES_1_or_2_and_LOG_POINTS_6_to_12 refusal ();
        end
    endgenerate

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

    // These are first needed a whole frame after they may have changed.
    reg [3:0]           length, log_beats, skipped, power;
    reg                 swaps;
    reg [RING_BITS-4:0] most_frames;
    always @(posedge clock) begin
        {length, power, swaps} <= {log_length, shift, inverse};
        {log_beats, skipped}   <= {length - LOG_LANES[3:0], LOG_POINTS[3:0] - length};
        most_frames            <= {1'b1, {(RING_BITS - 4){1'b0}}} >> (log_beats - 4'd4);
    end

    wire                        spread_valid, spectrum_valid, result_valid, result_last, has_room, has_left;
    wire [BITS-1:0]             spread, spectrum, result;
    reg  [BITS-1:0]             entering, scaled;
    reg                         entering_valid, scaled_valid;
    wire [BEAT_BITS-1:0]        sample_beat, spread_beat, bin_beat, result_beat;
    wire [LANES*LOG_POINTS-1:0] sample_indexes, spread_indexes, bin_indexes, result_indexes;

    wire [BEAT_BITS-1:0] middle_bits = reversed(bin_beat) >> skipped;

    genvar lane;
    generate
        for (lane = 0; lane < LANES; lane = lane + 1) begin : place
            localparam [LOG_POINTS-1:0] LANE = lane;
            localparam AT = LOG_POINTS * lane;
            assign sample_indexes[AT +: LOG_POINTS] = {sample_beat, LANE[LOG_LANES-1:0]};
            assign spread_indexes[AT +: LOG_POINTS] = LANE << log_beats | {{LOG_LANES{1'b0}}, spread_beat};
            assign bin_indexes[AT +: LOG_POINTS] =
                (LANE & 1) << (LOG_POINTS - 1) >> skipped | {{LOG_LANES{1'b0}}, middle_bits} << (LOG_LANES - 1) | LANE >> 1;
            assign result_indexes[AT +: LOG_POINTS] = {result_beat, LANE[LOG_LANES-1:0]};

            always @(posedge clock) begin
                entering[64*lane +: 64] <= swapped(spread[64*lane +: 64], swaps);
                scaled[64*lane +: 64] <=
                    swapped({divided(spectrum[64*lane+32 +: 32], power), divided(spectrum[64*lane +: 32], power)}, swaps);
            end
        end
    endgenerate

    // The pipeline never stalls, so a frame enters it only with a place in the last ring.
    /* verilator lint_off UNUSEDSIGNAL */
    wire [BEAT_BITS-3:0] waiting;  // 2 at most.
    /* verilator lint_on UNUSEDSIGNAL */
    wire [RING_BITS-4:0] finished;
    reg  [RING_BITS-4:0] inside_frames;
    reg                  may_enter, is_entering, has_entered, had_left;
    wire                 has_gone;
    wire                 spreads = is_entering || (waiting[1:0] != 0 && may_enter);
    wire                 gives   = finished != 0 && has_room;
    assign s_axis_tready = !waiting[1];

    always @(posedge clock)
        if (reset) begin
            {inside_frames, may_enter, is_entering, has_entered, had_left, entering_valid, scaled_valid} <= 0;
        end else begin
            {is_entering, has_entered, had_left} <= {spreads && !has_gone, spreads && !is_entering, has_left};
            if (has_entered != had_left) inside_frames <= inside_frames + {{(RING_BITS - 4){had_left}}, 1'b1};
            may_enter <= inside_frames < most_frames;
            {entering_valid, scaled_valid} <= {spread_valid, spectrum_valid};
        end

    /* verilator lint_off PINCONNECTEMPTY */
    twite_permuter #(LOG_LANES, LOG_POINTS, BEAT_BITS + 1) into_lanes (
        .clock(clock), .reset(reset), .log_length(log_length), .whole_frames(waiting),
        .writes(s_axis_tvalid && s_axis_tready), .in(s_axis_tdata), .in_beat(sample_beat), .in_indexes(sample_indexes),
        .reads(spreads), .empties(has_gone), .out_beat(spread_beat), .out_indexes(spread_indexes),
        .out_valid(spread_valid), .out_last(), .out(spread));
    /* verilator lint_on PINCONNECTEMPTY */

    twite_fft_pipeline #(LOG_LANES, LOG_POINTS) pipeline (
        .clock(clock), .reset(reset), .log_length(length),
        .in_valid(entering_valid), .in(entering), .out_valid(spectrum_valid), .out(spectrum));

    twite_permuter #(LOG_LANES, LOG_POINTS, RING_BITS) into_order (
        .clock(clock), .reset(reset), .log_length(length), .whole_frames(finished),
        .writes(scaled_valid), .in(scaled), .in_beat(bin_beat), .in_indexes(bin_indexes),
        .reads(gives), .empties(has_left), .out_beat(result_beat), .out_indexes(result_indexes),
        .out_valid(result_valid), .out_last(result_last), .out(result));

    twite_outlet #(BITS + 1, 4) outlet (
        .clock(clock), .reset(reset), .has_room(has_room), .reserves(gives),
        .in_valid(result_valid), .in({result_last, result}),
        .out_valid(m_axis_tvalid), .out_ready(m_axis_tready), .out({m_axis_tlast, m_axis_tdata}));
endmodule
