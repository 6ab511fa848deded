// A spectrometer in fixed point, on AXI4-Stream: a filter bank, an FFT, and sums of powers. It takes
// a sample in every clock. docs/fpga.md has its ports and its scale.
//
// The settings may change only during a reset, which the weights outlast.
module twite_spectrometer #(
    parameter LOG_POINTS = 11,  // Of the longest frame: 6 to 14.
    parameter TAPS       = 4    // The most: 1 to 16.
) (
    input  wire                  clock,
    input  wire                  reset,
    input  wire [3:0]            log_length,
    input  wire [4:0]            taps,
    input  wire [15:0]           frames,
    input  wire [LOG_POINTS-1:0] shifts,
    input  wire                  is_real,
    input  wire                  is_unsigned,

    input  wire                  weight_valid,
    input  wire [3:0]            weight_age,
    input  wire [LOG_POINTS-1:0] weight_place,
    input  wire [17:0]           weight,

    input  wire                  s_axis_tvalid,
    output wire                  s_axis_tready,
    input  wire [15:0]           s_axis_tdata,
    input  wire                  s_axis_tuser,
    output wire                  m_axis_tvalid,
    input  wire                  m_axis_tready,
    output wire [63:0]           m_axis_tdata,
    output wire                  m_axis_tuser,
    output wire                  m_axis_tlast
);
    generate
        if (!(LOG_POINTS >= 6 && LOG_POINTS <= 14 && TAPS >= 1 && TAPS <= 16)) begin : unsupported
            twite_spectrometer_takes_LOG_POINTS_6_to_14_and_TAPS_1_to_16 refusal ();
        end
    endgenerate

    // In halves of a step, since an unsigned byte has its zero at 127.5.
    function [8:0] centred(input [7:0] sample, input from_unsigned);
        centred = {sample[7] ^ from_unsigned, sample[6:0], from_unsigned};
    endfunction

    reg [LOG_POINTS-1:0] last_place;
    always @(posedge clock) last_place <= ~({LOG_POINTS{1'b1}} << log_length);

    // Nothing after the input stalls. So the last block of a spectrum waits here, until the spectrum
    // before has left the integrator.
    reg [LOG_POINTS-1:0] place;
    reg [16:0]           blocks_left;
    reg [4:0]            history_left;
    reg                  ends_block, is_last_block, next_is_last, must_wait, is_occupied;
    wire                 has_left;
    wire                 takes = s_axis_tvalid && s_axis_tready;
    assign s_axis_tready = !(must_wait && is_occupied);

    always @(posedge clock) begin
        is_last_block <= blocks_left == 1;
        next_is_last  <= blocks_left == 1 ? frames == 1 : blocks_left == 2;
    end

    always @(posedge clock)
        if (reset) begin
            {place, ends_block, must_wait, is_occupied} <= 0;
            blocks_left  <= {1'b0, frames} + {12'b0, taps} - 1'b1;
            history_left <= taps - 1'b1;
        end else begin
            if (has_left) is_occupied <= 0;
            if (takes) {ends_block, place} <= ends_block ? 0 : {{place[LOG_POINTS-1:1], !place[0]} == last_place, place + 1'b1};
            if (takes && ends_block) begin
                blocks_left <= is_last_block ? {1'b0, frames} : blocks_left - 1'b1;
                must_wait   <= next_is_last;
                if (is_last_block) is_occupied <= 1;
                if (history_left != 0) history_left <= history_left - 1'b1;
            end
        end

    reg [LOG_POINTS-1:0] place_1;
    reg [17:0]           sample_1;
    reg                  valid_1, is_history_1, is_muted_1;
    always @(posedge clock) begin
        sample_1 <= {is_real ? 9'b0 : centred(s_axis_tdata[15:8], is_unsigned), centred(s_axis_tdata[7:0], is_unsigned)};
        {valid_1, place_1, is_history_1, is_muted_1} <= {takes && !reset, place, history_left != 0, s_axis_tuser};
    end

    wire        weighed_valid, bin_valid;
    wire [36:0] weighed, bin;
    twite_filter_bank #(LOG_POINTS, TAPS) filter_bank (
        .clock(clock), .reset(reset), .taps(taps),
        .weight_valid(weight_valid), .weight_age(weight_age), .weight_place(weight_place), .weight(weight),
        .in_valid(valid_1), .in_place(place_1), .in(sample_1), .in_is_history(is_history_1), .in_is_muted(is_muted_1),
        .out_valid(weighed_valid), .out(weighed));

    twite_fixed_fft #(0, LOG_POINTS) fft (
        .clock(clock), .reset(reset), .log_length(log_length), .shifts(shifts),
        .in_valid(weighed_valid), .in(weighed), .out_valid(bin_valid), .out(bin));

    twite_integrator #(LOG_POINTS) integrator (
        .clock(clock), .reset(reset), .log_length(log_length), .last_place(last_place), .is_real(is_real),
        .frames(frames), .in_valid(bin_valid), .in(bin), .has_left(has_left),
        .out_valid(m_axis_tvalid), .out_ready(m_axis_tready), .out_last(m_axis_tlast), .out({m_axis_tuser, m_axis_tdata[50:0]}));
    assign m_axis_tdata[63:51] = 0;
endmodule
