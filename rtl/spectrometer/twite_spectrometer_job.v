// The spectrometer as the shell's kernel. A job makes one spectrum, or it loads the weights of one
// block and copies them to its target. docs/fpga.md has the arguments.
module twite_spectrometer_job #(
    parameter LOG_POINTS = 11,
    parameter TAPS       = 4
) (
    input  wire        clock,
    input  wire        runs,
    input  wire [31:0] size,
    input  wire [31:0] options,
    input  wire [63:0] factor,
    input  wire [31:0] lines,
    output reg         supported,
    input  wire [31:0] asked,
    output wire [31:0] lines_due,

    input  wire        in_valid,
    output wire        in_ready,
    input  wire [63:0] in,
    output wire        out_valid,
    input  wire        out_ready,
    output wire [63:0] out
);
    generate
        if (!(LOG_POINTS >= 6 && LOG_POINTS <= 14 && TAPS >= 1 && TAPS <= 16)) begin : unsupported
            twite_spectrometer_job_takes_LOG_POINTS_6_to_14_and_TAPS_1_to_16 refusal ();
        end
    endgenerate

    wire [3:0]  log_length = size[3:0];
    wire        loads = options[0], is_real = options[1], is_unsigned = options[2];
    wire [4:0]  taps = options[12:8];
    wire [15:0] frames = options[31:16];

    // A weight has 4 bytes, and a sum 8.
    reg [31:0] half_lines, spectrum_lines;
    reg        is_in_range;
    always @(posedge clock) begin
        half_lines     <= (loads ? 32'd4 : ({16'b0, frames} + {27'b0, taps} - 1'b1) << !is_real) << (log_length - 4'd6);
        spectrum_lines <= (is_real ? 32'd2 : 32'd4) << (log_length - 4'd6);
        is_in_range    <= size >= 6 && size <= LOG_POINTS && (size > 6 || !is_real) && options[7:3] == 0 && options[15:13] == 0
                       && taps >= 1 && taps <= TAPS[4:0] && (loads || frames != 0) && factor[63:32] >> log_length == 0;
        supported      <= is_in_range && {lines, 1'b0} == {1'b0, half_lines};
    end
    assign lines_due = loads ? asked : spectrum_lines;

    // A beat has 8 real samples, 4 complex ones, or 2 weights.
    reg [63:0]           beat;
    reg [3:0]            left;
    reg [LOG_POINTS-1:0] place, last_place;
    reg [4:0]            history_left;
    reg [31:0]           muted;
    wire                 core_ready, spectrum_valid, flag;
    /* verilator lint_off UNUSEDSIGNAL */
    wire [63:0]          sum;  // Its top bit is 0.
    /* verilator lint_on UNUSEDSIGNAL */
    wire                 steps = left != 0 && (loads || core_ready);
    wire                 is_free = left == 0 || (left == 1 && steps);
    // The job cannot end within two clocks of its last beat, so the last weights are stored.
    assign in_ready  = is_free && (!loads || out_ready);
    assign out_valid = loads ? in_valid && is_free : spectrum_valid;
    assign out       = loads ? in : {flag, sum[62:0]};

    always @(posedge clock) begin
        last_place <= ~({LOG_POINTS{1'b1}} << log_length);
        if (!runs) begin
            {left, place, history_left, muted} <= {4'b0, {LOG_POINTS{1'b0}}, taps - 1'b1, factor[31:0]};
        end else begin
            if (steps) {left, place} <= {left - 1'b1, (place + 1'b1) & last_place};
            if (steps) beat <= loads ? beat >> 32 : is_real ? beat >> 8 : beat >> 16;
            if (in_valid && in_ready) {left, beat} <= {loads ? 4'd2 : is_real ? 4'd8 : 4'd4, in};
            if (steps && place == last_place) begin
                if (history_left != 0) history_left <= history_left - 1'b1;
                else muted <= muted >> 1;
            end
        end
    end

    /* verilator lint_off PINCONNECTEMPTY */
    twite_spectrometer #(LOG_POINTS, TAPS) core (
        .clock(clock), .reset(!runs), .log_length(log_length), .taps(taps), .frames(frames),
        .shifts(factor[32 +: LOG_POINTS]), .is_real(is_real), .is_unsigned(is_unsigned),
        .weight_valid(runs && loads && steps), .weight_age(taps[3:0] - 1'b1), .weight_place(place), .weight(beat[17:0]),
        .s_axis_tvalid(left != 0 && !loads), .s_axis_tready(core_ready), .s_axis_tdata(beat[15:0]), .s_axis_tuser(muted[0]),
        .m_axis_tvalid(spectrum_valid), .m_axis_tready(out_ready), .m_axis_tdata(sum), .m_axis_tuser(flag), .m_axis_tlast());
    /* verilator lint_on PINCONNECTEMPTY */
endmodule
