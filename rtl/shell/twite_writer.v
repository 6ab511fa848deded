// Writes a stream to a run of 128-byte lines over AXI4. A line's address goes out with its first
// beat, so no slave is kept waiting for data that depend on a read.
module twite_writer #(
    parameter DATA_BITS = 256
) (
    input  wire        clock,
    input  wire        reset,
    input  wire        start,       // Only once all of the last run has been answered.
    input  wire [56:0] first_line,  // The address over 128.
    output reg  [31:0] answered,    // Lines so far.
    output wire        error,       // For one clock.

    output wire        m_axi_awvalid,
    input  wire        m_axi_awready,
    output wire [63:0] m_axi_awaddr,
    input  wire        m_axi_wvalid,  // The data go to the bus directly.
    input  wire        m_axi_wready,
    output wire        m_axi_wlast,
    input  wire        m_axi_bvalid,
    input  wire [1:0]  m_axi_bresp
);
    localparam BEAT_BITS = $clog2(1024 / DATA_BITS);
    localparam [1:0] OKAY = 0;

    reg [56:0]          line;
    reg [31:0]          addressed, written;
    reg [BEAT_BITS-1:0] beat;

    assign m_axi_awvalid = addressed < written || (addressed == written && (m_axi_wvalid || beat != 0));
    assign m_axi_awaddr  = {line, 7'b0};
    assign m_axi_wlast   = &beat;
    assign error         = m_axi_bvalid && m_axi_bresp != OKAY;

    always @(posedge clock)
        if (reset || start) begin
            line <= first_line;
            {addressed, written, answered, beat} <= 0;
        end else begin
            if (m_axi_awvalid && m_axi_awready) {line, addressed} <= {line + 1'b1, addressed + 1'b1};
            if (m_axi_wvalid && m_axi_wready) {written, beat} <= {written, beat} + 1'b1;
            if (m_axi_bvalid) answered <= answered + 1'b1;
        end
endmodule
