// The butterflies of an FFT, as a multi-path delay commutator, on frames without a break.
//
// Sample n of N comes in lane n / (N / lanes), in beat n % (N / lanes). The first stages therefore
// pair lanes as they are. Before each later one, a commutator brings the next bit of n into the
// lanes. A frame shorter than the longest enters those further down.
//
// Bin k leaves in a lane whose bit 0 is the top bit of k and, of four lanes, whose bit 1 is bit 0 of
// k. The beat's number has the other bits of k, reversed.
module twite_fft_pipeline #(
    parameter LOG_LANES  = 1,
    parameter LOG_POINTS = 10
) (
    input  wire                       clock,
    input  wire                       reset,
    input  wire [3:0]                 log_length,
    input  wire                       in_valid,
    input  wire [(64<<LOG_LANES)-1:0] in,
    output wire                       out_valid,
    output wire [(64<<LOG_LANES)-1:0] out
);
    localparam BITS = 64 << LOG_LANES, BEAT_BITS = LOG_POINTS - LOG_LANES;
    generate
        if (!((LOG_LANES == 1 || LOG_LANES == 2) && LOG_POINTS >= 6 && LOG_POINTS <= 12)) begin : unsupported
            twite_fft_pipeline_takes_LOG_LANES_1_or_2_and_LOG_POINTS_6_to_12 refusal ();
        end
    endgenerate

    // Entry n is the output of the stage for bit n of the longest frame.
    wire [BITS-1:0] data  [0:LOG_POINTS];
    wire            valid [0:LOG_POINTS];
    assign data[LOG_POINTS]  = in;
    assign valid[LOG_POINTS] = in_valid;
    assign out               = data[0];
    assign out_valid         = valid[0];

    reg [3:0] skip, log_beats;
    always @(posedge clock) {skip, log_beats} <= {LOG_POINTS[3:0] - log_length, log_length - LOG_LANES[3:0]};

    genvar n;
    generate
        for (n = BEAT_BITS; n < LOG_POINTS; n = n + 1) begin : across_lanes
            twite_fft_stage #(LOG_LANES, n - BEAT_BITS, n) stage (
                .clock(clock), .reset(reset), .skip(skip),
                .in_valid(valid[n+1]), .in(data[n+1]), .out_valid(valid[n]), .out(data[n]));
        end

        for (n = 0; n < BEAT_BITS; n = n + 1) begin : across_beats
            // The shortest frame has 64 points.
            localparam MAY_BE_FIRST = n + 1 + LOG_LANES >= 6;
            reg is_first;
            always @(posedge clock) is_first <= MAY_BE_FIRST && log_beats == n + 1;

            wire            is_fed, paired_valid;
            wire [BITS-1:0] fed, paired;
            reg             was_fed;
            wire            feeds = is_first ? valid[BEAT_BITS] : valid[n+1] && n + 1 < BEAT_BITS;
            always @(posedge clock) was_fed <= feeds && !reset;
            assign is_fed = MAY_BE_FIRST ? was_fed : feeds;
            twite_delay #(BITS, MAY_BE_FIRST ? 1 : 0) entry (
                .clock(clock), .in(is_first ? data[BEAT_BITS] : data[n+1]), .out(fed));
            twite_commutator #(LOG_LANES, n) commutator (
                .clock(clock), .reset(reset), .in_valid(is_fed), .in(fed), .out_valid(paired_valid), .out(paired));
            twite_fft_stage #(LOG_LANES, 0, n) stage (
                .clock(clock), .reset(reset), .skip(4'd0),
                .in_valid(paired_valid), .in(paired), .out_valid(valid[n]), .out(data[n]));
        end
    endgenerate
endmodule
