// The spectrometer, and the FFT alone with 1, 2 and 4 lanes, for fixed.cpp.
module fixed (
    input  wire         clock,
    input  wire         reset,
    input  wire [3:0]   log_length,
    input  wire [4:0]   taps,
    input  wire [15:0]  frames,
    input  wire [10:0]  shifts,
    input  wire         is_real,
    input  wire         is_unsigned,
    input  wire         weight_valid,
    input  wire [3:0]   weight_age,
    input  wire [10:0]  weight_place,
    input  wire [17:0]  weight,

    input  wire [2:0]   lanes,  // 0 is for the spectrometer.
    input  wire         in_valid,
    output wire         in_ready,
    input  wire [255:0] in,     // 64 bits for each lane.
    output wire         out_valid,
    input  wire         out_ready,
    output wire [255:0] out
);
    wire [255:0] results [0:4];
    wire [4:0]   valid;
    wire [63:0]  sum;
    wire         core_ready, flag, last;
    twite_spectrometer #(11, 4) core (
        .clock(clock), .reset(reset), .log_length(log_length), .taps(taps), .frames(frames), .shifts(shifts),
        .is_real(is_real), .is_unsigned(is_unsigned), .weight_valid(weight_valid), .weight_age(weight_age),
        .weight_place(weight_place), .weight(weight),
        .s_axis_tvalid(in_valid && lanes == 0), .s_axis_tready(core_ready), .s_axis_tdata(in[15:0]), .s_axis_tuser(in[16]),
        .m_axis_tvalid(valid[0]), .m_axis_tready(out_ready), .m_axis_tdata(sum), .m_axis_tuser(flag), .m_axis_tlast(last));
    assign results[0] = {192'b0, sum | {flag, last, 62'b0}};

    genvar n, lane;
    generate
        for (n = 1; n <= 4; n = 2 * n) begin : ffts
            wire [37*n-1:0] samples, spectrum;
            twite_fixed_fft #($clog2(n), 8) fft (
                .clock(clock), .reset(reset), .log_length(log_length), .shifts(shifts[7:0]),
                .in_valid(in_valid && lanes == n), .in(samples), .out_valid(valid[n]), .out(spectrum));
            for (lane = 0; lane < n; lane = lane + 1) begin : each
                assign samples[37*lane +: 37]   = in[64*lane +: 37];
                assign results[n][64*lane +: 64] = {27'b0, spectrum[37*lane +: 37]};
            end
        end
    endgenerate

    assign {in_ready, out_valid, out} = {core_ready, valid[lanes], results[lanes]};
endmodule
