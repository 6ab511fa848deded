// Sums the powers of twite_fixed_fft's bins over `frames` frames, and streams the sums in rising
// frequency. The last frame of a spectrum may come only once the spectrum before `has_left`.
module twite_integrator #(
    parameter LOG_POINTS = 10
) (
    input  wire                  clock,
    input  wire                  reset,
    input  wire [3:0]            log_length,
    input  wire [LOG_POINTS-1:0] last_place,  // Of a frame.
    input  wire                  is_real,     // Only the lower half of the bins is given.
    input  wire [15:0]           frames,

    input  wire                  in_valid,
    input  wire [36:0]           in,
    output reg                   has_left,    // For one clock.

    output wire                  out_valid,
    input  wire                  out_ready,
    output wire                  out_last,
    output wire [51:0]           out          // {flag, sum}
);
    generate
        if (!(LOG_POINTS >= 6 && LOG_POINTS <= 14)) begin : unsupported
            twite_integrator_takes_LOG_POINTS_6_to_14 refusal ();
        end
    endgenerate

    function [LOG_POINTS-1:0] reversed(input [LOG_POINTS-1:0] index);
        integer i;
        for (i = 0; i < LOG_POINTS; i = i + 1) reversed[i] = index[LOG_POINTS-1-i];
    endfunction

    // These are beside the bin in its first register.
    reg [LOG_POINTS-1:0] place;
    reg [15:0]           frames_left;
    reg                  is_first_frame, is_last_frame, ends_frame;
    reg [4:0]            valid;
    always @(posedge clock)
        if (reset) begin
            {place, ends_frame, valid} <= 0;
            {frames_left, is_first_frame, is_last_frame} <= {frames, 1'b1, frames == 1};
        end else begin
            valid <= {valid[3:0], in_valid};
            if (valid[0]) {ends_frame, place} <= ends_frame ? 0 : {{place[LOG_POINTS-1:1], !place[0]} == last_place, place + 1'b1};
            if (valid[0] && ends_frame) begin
                frames_left    <= is_last_frame ? frames : frames_left - 1'b1;
                is_first_frame <= is_last_frame;
                is_last_frame  <= is_last_frame ? frames == 1 : frames_left == 2;
            end
        end

    (* no_rw_check *)
    reg        [51:0]           sums [0:(1<<LOG_POINTS)-1];
    (* no_rw_check *)
    reg        [51:0]           spectrum [0:(1<<LOG_POINTS)-1];
    reg signed [17:0]           re_1, im_1;
    reg        [35:0]           re_2, im_2, power_3, power_4;
    reg        [51:0]           old_2, old_3, old_4, sum_5;
    reg        [3:0]            flags;
    wire                        is_first_3, is_last_5, ends_5;
    wire       [LOG_POINTS-1:0] place_5;
    twite_delay #(1, 2) first_delay (.clock(clock), .in(is_first_frame), .out(is_first_3));
    twite_delay #(LOG_POINTS + 2, 4) delay (
        .clock(clock), .in({is_last_frame, ends_frame, place}), .out({is_last_5, ends_5, place_5}));
    always @(posedge clock) begin
        {flags, im_1, re_1} <= {flags[2:0], in};
        re_2 <= re_1 * re_1;
        im_2 <= im_1 * im_1;
        {power_3, power_4}    <= {re_2 + im_2, power_3};
        {old_2, old_3, old_4} <= {sums[place], old_2, is_first_3 ? 52'b0 : old_3};
        sum_5 <= {old_4[51] || flags[3], old_4[50:0] + {15'b0, power_4}};
        if (valid[4]) sums[place_5] <= sum_5;
        if (valid[4] && is_last_5) spectrum[place_5] <= sum_5;
    end

    // Complex samples have their lowest frequency in the middle bin, whose place has bit 0 set.
    reg  [LOG_POINTS-1:0] channel, last_channel, source_1, source_2;
    reg  [3:0]            skipped, given, lasts;
    reg  [51:0]           word_3, word_4;
    reg                   is_whole, is_last_channel;
    wire                  has_room;
    wire                  gives = is_whole && has_room;
    always @(posedge clock) begin
        {last_channel, skipped} <= {is_real ? last_place >> 1 : last_place, LOG_POINTS[3:0] - log_length};
        source_1 <= reversed(channel) >> skipped;
        source_2 <= {source_1[LOG_POINTS-1:1], source_1[0] ^ !is_real};
        {word_3, word_4, lasts} <= {spectrum[source_2], word_3, lasts[2:0], is_last_channel};
    end

    always @(posedge clock)
        if (reset) begin
            {channel, is_last_channel, is_whole, given, has_left} <= 0;
        end else begin
            if (gives) {is_last_channel, channel} <= is_last_channel ? 0 : {{channel[LOG_POINTS-1:1], !channel[0]} == last_channel, channel + 1'b1};
            is_whole <= (is_whole && !(gives && is_last_channel)) || (valid[4] && is_last_5 && ends_5);
            {given, has_left} <= {given[2:0], gives, gives && is_last_channel};
        end

    twite_outlet #(53, 4) outlet (
        .clock(clock), .reset(reset), .has_room(has_room), .reserves(gives), .in_valid(given[3]), .in({lasts[3], word_4}),
        .out_valid(out_valid), .out_ready(out_ready), .out({out_last, out}));
endmodule
