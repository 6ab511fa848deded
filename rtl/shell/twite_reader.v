// Reads a run of 128-byte lines over AXI4, and streams them in order.
//
// Each line in flight has an ID of its own and a slot of RAM, so replies may come in any order, and
// with their beats mixed.
module twite_reader #(
    parameter DATA_BITS = 256,
    parameter ID_BITS   = 7
) (
    input  wire                 clock,
    input  wire                 reset,
    input  wire                 start,       // Only once all of the last run has been streamed.
    input  wire [56:0]          first_line,  // The address over 128.
    input  wire [31:0]          lines,
    input  wire                 stop,        // Ends the run early, where the next is a multiple of
    input  wire [7:0]           stop_mask,   // this plus one.
    output reg  [31:0]          asked,       // Lines so far.
    output wire                 all_asked,
    output wire                 error,       // For one clock, before the beat that failed is streamed.

    output reg                  m_axi_arvalid,
    input  wire                 m_axi_arready,
    output reg  [63:0]          m_axi_araddr,
    output reg  [ID_BITS-1:0]   m_axi_arid,
    input  wire                 m_axi_rvalid,
    input  wire [ID_BITS-1:0]   m_axi_rid,
    input  wire [DATA_BITS-1:0] m_axi_rdata,
    input  wire [1:0]           m_axi_rresp,
    input  wire                 m_axi_rlast,

    output reg                  out_valid,
    input  wire                 out_ready,
    output reg  [DATA_BITS-1:0] out
);
    localparam SLOTS = 1 << ID_BITS, BEAT_BITS = $clog2(1024 / DATA_BITS);
    localparam [1:0] OKAY = 0;

    // Both count lines since the reset, with a bit more than a slot's number to tell full from empty.
    reg  [ID_BITS:0]     taken, freed;
    reg  [BEAT_BITS-1:0] out_beat;
    wire [ID_BITS:0]     in_use = taken - freed;
    wire [ID_BITS-1:0]   oldest = freed[ID_BITS-1:0];

    reg  [31:0] total;
    reg  [56:0] line;
    assign all_asked = asked == total || (stop && (asked[7:0] & stop_mask) == 0);
    wire   asks      = !all_asked && !in_use[ID_BITS] && (!m_axi_arvalid || m_axi_arready);

    always @(posedge clock)
        if (reset) begin
            {total, asked, taken, m_axi_arvalid} <= 0;
        end else if (start) begin
            {line, total, asked} <= {first_line, lines, 32'b0};
        end else if (asks) begin
            {m_axi_arvalid, m_axi_araddr, m_axi_arid} <= {1'b1, line, 7'b0, taken[ID_BITS-1:0]};
            line  <= line + 1'b1;
            asked <= asked + 1'b1;
            taken <= taken + 1'b1;
        end else begin
            if (m_axi_arready) m_axi_arvalid <= 0;
            if (all_asked) total <= asked;
        end

    // A slot's count of beats is back at 0 after each line. `begun` stands in for its reset, which a
    // RAM does not have.
    reg [DATA_BITS-1:0]  ram [0:(SLOTS<<BEAT_BITS)-1];
    reg [BEAT_BITS-1:0]  beats [0:SLOTS-1];
    reg [SLOTS-1:0]      begun, whole;
    wire [BEAT_BITS-1:0] in_beat = begun[m_axi_rid] ? beats[m_axi_rid] : {BEAT_BITS{1'b0}};
    wire                 moves   = !out_valid || out_ready;
    wire                 gives   = moves && whole[oldest];
    assign               error   = m_axi_rvalid && m_axi_rresp != OKAY;

    always @(posedge clock) begin
        if (m_axi_rvalid) beats[m_axi_rid] <= in_beat + 1'b1;
        if (m_axi_rvalid) ram[{m_axi_rid, in_beat}] <= m_axi_rdata;
        if (gives) out <= ram[{oldest, out_beat}];
    end

    // An idle bus may leave its ID unknown, and even 0 is unknown once shifted by that.
    wire [SLOTS-1:0] arriving = m_axi_rvalid ? {{(SLOTS - 1){1'b0}}, 1'b1} << m_axi_rid : {SLOTS{1'b0}};
    wire [SLOTS-1:0] leaving  = {{(SLOTS - 1){1'b0}}, gives && &out_beat} << oldest;
    always @(posedge clock)
        if (reset) begin
            {begun, whole, freed, out_beat, out_valid} <= 0;
        end else begin
            if (moves) out_valid <= gives;
            if (gives) {freed, out_beat} <= {freed, out_beat} + 1'b1;
            begun <= begun | arriving;
            whole <= whole & ~leaving | (m_axi_rlast ? arriving : {SLOTS{1'b0}});
        end
endmodule
