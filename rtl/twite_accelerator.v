// The top level: one kernel in the shell. docs/fpga.md has the parameters, ports and registers.
module twite_accelerator #(
    parameter KERNEL     = 0,  // 0: the FFT. 1 and 2: the chain in float32 and float64. 3: the spectrometer.
    parameter LOG_LANES  = 2,
    parameter LOG_POINTS = 12,
    parameter LINKS      = 32,
    parameter ID_BITS    = 7,
    parameter TAPS       = 4,
    parameter DATA_BITS  = KERNEL == 0 ? 64 << LOG_LANES : KERNEL == 1 ? 32 : 64  // Not to be set.
) (
    input  wire                   clock,
    input  wire                   reset,
    output wire                   irq,

    input  wire                   s_axil_awvalid,
    output wire                   s_axil_awready,
    input  wire [4:0]             s_axil_awaddr,
    input  wire                   s_axil_wvalid,
    output wire                   s_axil_wready,
    input  wire [31:0]            s_axil_wdata,
    output wire                   s_axil_bvalid,
    input  wire                   s_axil_bready,
    output wire [1:0]             s_axil_bresp,
    input  wire                   s_axil_arvalid,
    output wire                   s_axil_arready,
    input  wire [4:0]             s_axil_araddr,
    output wire                   s_axil_rvalid,
    input  wire                   s_axil_rready,
    output wire [31:0]            s_axil_rdata,
    output wire [1:0]             s_axil_rresp,

    output wire                   m_axi_arvalid,
    input  wire                   m_axi_arready,
    output wire [63:0]            m_axi_araddr,
    output wire [ID_BITS-1:0]     m_axi_arid,
    output wire [7:0]             m_axi_arlen,
    output wire [2:0]             m_axi_arsize,
    output wire [1:0]             m_axi_arburst,
    input  wire                   m_axi_rvalid,
    output wire                   m_axi_rready,
    input  wire [ID_BITS-1:0]     m_axi_rid,
    input  wire [DATA_BITS-1:0]   m_axi_rdata,
    input  wire [1:0]             m_axi_rresp,
    /* verilator lint_off UNUSEDSIGNAL */
    input  wire                   m_axi_rlast,  // The beats are counted.
    /* verilator lint_on UNUSEDSIGNAL */
    output wire                   m_axi_awvalid,
    input  wire                   m_axi_awready,
    output wire [63:0]            m_axi_awaddr,
    output wire [7:0]             m_axi_awlen,
    output wire [2:0]             m_axi_awsize,
    output wire [1:0]             m_axi_awburst,
    output wire                   m_axi_wvalid,
    input  wire                   m_axi_wready,
    output wire [DATA_BITS-1:0]   m_axi_wdata,
    output wire [DATA_BITS/8-1:0] m_axi_wstrb,
    output wire                   m_axi_wlast,
    input  wire                   m_axi_bvalid,
    output wire                   m_axi_bready,
    input  wire [1:0]             m_axi_bresp
);
    localparam LAST_BEAT = 1024 / DATA_BITS - 1, LOG_BYTES = $clog2(DATA_BITS / 8);
    localparam [1:0] INCREMENTING = 1;
    localparam LIMIT = KERNEL == 0 ? LOG_POINTS : KERNEL == 3 ? 256 * TAPS + LOG_POINTS : LINKS;
    generate
        if (!(KERNEL >= 0 && KERNEL <= 3 && DATA_BITS == (KERNEL == 0 ? 64 << LOG_LANES : KERNEL == 1 ? 32 : 64))) begin : unsupported
            twite_accelerator_takes_KERNEL_0_to_3_and_its_own_DATA_BITS refusal ();
        end
    endgenerate

    assign {m_axi_arlen, m_axi_arsize, m_axi_arburst} = {LAST_BEAT[7:0], LOG_BYTES[2:0], INCREMENTING};
    assign {m_axi_awlen, m_axi_awsize, m_axi_awburst} = {LAST_BEAT[7:0], LOG_BYTES[2:0], INCREMENTING};
    assign {m_axi_rready, m_axi_bready} = 2'b11;

    wire        start, busy, is_ending, raises_interrupt;
    wire [63:0] descriptor;
    wire [2:0]  status;
    twite_registers #({LIMIT[15:0], 5'b0, LOG_BYTES[2:0], KERNEL[7:0]}) registers (
        .clock(clock), .reset(reset),
        .s_axil_awvalid(s_axil_awvalid), .s_axil_awready(s_axil_awready), .s_axil_awaddr(s_axil_awaddr),
        .s_axil_wvalid(s_axil_wvalid), .s_axil_wready(s_axil_wready), .s_axil_wdata(s_axil_wdata),
        .s_axil_bvalid(s_axil_bvalid), .s_axil_bready(s_axil_bready), .s_axil_bresp(s_axil_bresp),
        .s_axil_arvalid(s_axil_arvalid), .s_axil_arready(s_axil_arready), .s_axil_araddr(s_axil_araddr),
        .s_axil_rvalid(s_axil_rvalid), .s_axil_rready(s_axil_rready), .s_axil_rdata(s_axil_rdata),
        .s_axil_rresp(s_axil_rresp), .irq(irq),
        .descriptor(descriptor), .start(start), .busy(busy), .is_ending(is_ending), .status(status),
        .raises_interrupt(raises_interrupt));

    wire                 starts_reader, stops_reader, all_asked, read_error, read_valid, read_ready;
    wire [56:0]          read_line;
    wire [31:0]          read_lines, asked;
    wire [7:0]           frame_mask;
    wire [DATA_BITS-1:0] read_data;
    twite_reader #(DATA_BITS, ID_BITS) reader (
        .clock(clock), .reset(reset), .start(starts_reader), .first_line(read_line), .lines(read_lines),
        .stop(stops_reader && KERNEL != 3), .stop_mask(frame_mask), .asked(asked), .all_asked(all_asked), .error(read_error),
        .m_axi_arvalid(m_axi_arvalid), .m_axi_arready(m_axi_arready), .m_axi_araddr(m_axi_araddr),
        .m_axi_arid(m_axi_arid), .m_axi_rvalid(m_axi_rvalid), .m_axi_rid(m_axi_rid),
        .m_axi_rdata(m_axi_rdata), .m_axi_rresp(m_axi_rresp),
        .out_valid(read_valid), .out_ready(read_ready), .out(read_data));

    wire        starts_writer, write_error;
    wire [56:0] write_line;
    wire [31:0] answered;
    twite_writer #(DATA_BITS) writer (
        .clock(clock), .reset(reset), .start(starts_writer), .first_line(write_line),
        .answered(answered), .error(write_error),
        .m_axi_awvalid(m_axi_awvalid), .m_axi_awready(m_axi_awready), .m_axi_awaddr(m_axi_awaddr),
        .m_axi_wvalid(m_axi_wvalid), .m_axi_wready(m_axi_wready), .m_axi_wlast(m_axi_wlast),
        .m_axi_bvalid(m_axi_bvalid), .m_axi_bresp(m_axi_bresp));

    wire [127:0]         arguments;
    wire                 supported, in_valid, in_ready, out_valid, out_ready;
    wire [DATA_BITS-1:0] out;
    wire [31:0]          lines_due;
    /* verilator lint_off UNUSEDSIGNAL */
    wire [31:0]          lines;  // Only the spectrometer needs these two.
    wire                 streams;
    /* verilator lint_on UNUSEDSIGNAL */
    twite_sequencer #(DATA_BITS) sequencer (
        .clock(clock), .reset(reset),
        .start(start), .address(descriptor), .busy(busy), .is_ending(is_ending), .status(status),
        .raises_interrupt(raises_interrupt),
        .starts_reader(starts_reader), .read_line(read_line), .read_lines(read_lines),
        .stops_reader(stops_reader), .all_asked(all_asked), .read_error(read_error),
        .read_valid(read_valid), .read_ready(read_ready), .read_data(read_data),
        .starts_writer(starts_writer), .write_line(write_line), .answered(answered), .write_error(write_error),
        .write_valid(m_axi_wvalid), .write_ready(m_axi_wready), .write_data(m_axi_wdata),
        .write_strobes(m_axi_wstrb),
        .arguments(arguments), .lines(lines), .supported(supported), .frame_mask(frame_mask),
        .lines_due(lines_due), .streams(streams),
        .kernel_in_valid(in_valid), .kernel_in_ready(in_ready),
        .kernel_out_valid(out_valid), .kernel_out_ready(out_ready), .kernel_out(out));

    wire [31:0] size = arguments[31:0], options = arguments[63:32];
    wire [63:0] factor = arguments[127:64];
    generate
        if (KERNEL == 0) begin : fft
            assign supported  = size >= 6 && size <= LOG_POINTS && options[31:5] == 0 && factor == 0;
            reg [7:0] mask;
            always @(posedge clock) mask <= ~(8'hFF << (size[3:0] - 4'd4));
            assign {frame_mask, lines_due} = {mask, asked};
            /* verilator lint_off PINCONNECTEMPTY */
            twite_fft #(LOG_LANES, LOG_POINTS) core (
                .clock(clock), .reset(reset), .log_length(size[3:0]), .inverse(options[4]), .shift(options[3:0]),
                .s_axis_tvalid(in_valid), .s_axis_tready(in_ready), .s_axis_tdata(read_data),
                .m_axis_tvalid(out_valid), .m_axis_tready(out_ready), .m_axis_tdata(out), .m_axis_tlast());
            /* verilator lint_on PINCONNECTEMPTY */
        end else if (KERNEL == 3) begin : spectrometer
            assign frame_mask = 0;
            twite_spectrometer_job #(LOG_POINTS, TAPS) job (
                .clock(clock), .runs(streams), .size(size), .options(options), .factor(factor), .lines(lines),
                .supported(supported), .asked(asked), .lines_due(lines_due),
                .in_valid(in_valid), .in_ready(in_ready), .in(read_data),
                .out_valid(out_valid), .out_ready(out_ready), .out(out));
        end else begin : chain
            assign supported  = size <= LINKS && options == 0 && factor >> (DATA_BITS - 1) <= 1;
            assign {frame_mask, lines_due} = {8'b0, asked};
            twite_chain #(KERNEL == 1 ? 8 : 11, KERNEL == 1 ? 23 : 52, LINKS) core (
                .clock(clock), .reset(reset), .links(size[15:0]), .factor(factor[DATA_BITS-1:0]),
                .s_axis_tvalid(in_valid), .s_axis_tready(in_ready), .s_axis_tdata(read_data),
                .m_axis_tvalid(out_valid), .m_axis_tready(out_ready), .m_axis_tdata(out));
        end
    endgenerate
endmodule
