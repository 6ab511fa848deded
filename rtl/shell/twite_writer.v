// Writes a stream to a run of 128-byte lines over AXI4. A line's address goes out once its first
// beat is offered, so no slave is kept waiting for data that depend on a read.
module twite_writer #(
    parameter DATA_BITS = 256
) (
    input  wire        clock,
    input  wire        reset,
    input  wire        start,       // Only once all of the last run has been answered.
    input  wire [56:0] first_line,  // The address over 128.
    output reg  [31:0] answered,    // Lines so far.
    output wire        error,       // For one clock.

    output reg         m_axi_awvalid,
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
    generate
        if (!(DATA_BITS == 32 || DATA_BITS == 64 || DATA_BITS == 128 || DATA_BITS == 256)) begin : unsupported
            twite_writer_takes_DATA_BITS_32_64_128_or_256 refusal ();
        end
    endgenerate

    reg [56:0]          line;
    reg [BEAT_BITS-1:0] beat;
    reg                 is_in_line;
    reg [15:0]          owed;  // Addresses, of lines that have begun. No bus holds so many.
    wire                begins    = m_axi_wvalid && !is_in_line;
    wire                addresses = owed != 0 && (!m_axi_awvalid || m_axi_awready);

    assign m_axi_awaddr = {line, 7'b0};
    assign m_axi_wlast  = &beat;
    assign error        = m_axi_bvalid && m_axi_bresp != OKAY;

    always @(posedge clock)
        if (reset || start) begin
            line <= first_line;
            {answered, beat, is_in_line, owed, m_axi_awvalid} <= 0;
        end else begin
            if (m_axi_wvalid) is_in_line <= !(m_axi_wready && m_axi_wlast);
            if (begins != addresses) owed <= owed + {{15{addresses}}, 1'b1};
            m_axi_awvalid <= addresses || (m_axi_awvalid && !m_axi_awready);
            if (m_axi_awvalid && m_axi_awready) line <= line + 1'b1;
            if (m_axi_wvalid && m_axi_wready) beat <= beat + 1'b1;
            if (m_axi_bvalid) answered <= answered + 1'b1;
        end
endmodule
