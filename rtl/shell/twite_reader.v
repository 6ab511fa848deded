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
    output reg                  all_asked,
    output reg                  error,       // For one clock, before the beat that failed is streamed.

    output reg                  m_axi_arvalid,
    input  wire                 m_axi_arready,
    output reg  [63:0]          m_axi_araddr,
    output reg  [ID_BITS-1:0]   m_axi_arid,
    input  wire                 m_axi_rvalid,
    input  wire [ID_BITS-1:0]   m_axi_rid,
    input  wire [DATA_BITS-1:0] m_axi_rdata,
    input  wire [1:0]           m_axi_rresp,

    output wire                 out_valid,
    input  wire                 out_ready,
    output wire [DATA_BITS-1:0] out
);
    localparam SLOTS = 1 << ID_BITS, BEAT_BITS = $clog2(1024 / DATA_BITS);
    localparam [1:0] OKAY = 0;
    generate
        if (!((DATA_BITS == 32 || DATA_BITS == 64 || DATA_BITS == 128 || DATA_BITS == 256) && ID_BITS >= 1 && ID_BITS <= 16)) begin : unsupported
            twite_reader_takes_DATA_BITS_32_64_128_or_256_and_ID_BITS_1_to_16 refusal ();
        end
    endgenerate

    // Both count lines since the reset, with a bit more than a slot's number to tell full from empty.
    reg  [ID_BITS:0]     taken, freed;
    reg  [BEAT_BITS-1:0] out_beat;
    wire [ID_BITS-1:0]   oldest  = freed[ID_BITS-1:0];
    wire                 is_full = taken == {!freed[ID_BITS], oldest};

    // A RAM has no reset, so the slots' counts are cleared one by one after it.
    reg  [ID_BITS:0] cleared;
    wire             is_clear = cleared[ID_BITS];
    reg              was_clear;

    // A line takes 4 beats or more, so it is enough to ask in every second clock.
    reg  [31:0] total;
    reg  [56:0] line;
    reg         asks;
    wire        is_done = asked == total || (stop && (asked[7:0] & stop_mask) == 0);

    always @(posedge clock)
        if (reset) begin
            {total, asked, taken, asks, all_asked, m_axi_arvalid} <= 0;
        end else begin
            asks      <= !start && !asks && !all_asked && !is_done && !is_full && is_clear && (!m_axi_arvalid || m_axi_arready);
            all_asked <= !start && (all_asked || (!asks && is_done));
            if (m_axi_arready) m_axi_arvalid <= 0;
            if (start) {line, total, asked} <= {first_line, lines, 32'b0};
            if (asks) begin
                {m_axi_arvalid, m_axi_araddr, m_axi_arid} <= {1'b1, line, 7'b0, taken[ID_BITS-1:0]};
                line  <= line + 1'b1;
                asked <= asked + 1'b1;
                taken <= taken + 1'b1;
            end
        end

    // A slot counts its beats with one more bit, which so flips as each line becomes whole. It is
    // then that of the slot's next turn.
    reg [BEAT_BITS:0]           beats [0:SLOTS-1];
    (* no_rw_check *)
    reg [DATA_BITS-1:0]         ram [0:(SLOTS<<BEAT_BITS)-1];
    reg                         arrives_1, arrives_2, has_given, gives_2, gives_3;
    reg [ID_BITS-1:0]           id_1;
    reg [ID_BITS+BEAT_BITS-1:0] in_place_2, out_place;
    reg [DATA_BITS-1:0]         in_1, in_2, fetched_2, fetched_3;
    wire                        has_room;
    wire                        gives = has_room && was_clear && beats[oldest][BEAT_BITS] != freed[ID_BITS];

    always @(posedge clock) begin
        {id_1, in_1} <= {is_clear ? m_axi_rid : cleared[ID_BITS-1:0], m_axi_rdata};
        if (arrives_1 || !was_clear) beats[id_1] <= was_clear ? beats[id_1] + 1'b1 : 0;
        {in_place_2, in_2} <= {id_1, beats[id_1][BEAT_BITS-1:0], in_1};
        if (arrives_2) ram[in_place_2] <= in_2;
        {out_place, fetched_2, fetched_3} <= {oldest, out_beat, ram[out_place], fetched_2};
    end

    always @(posedge clock)
        if (reset) begin
            {cleared, was_clear, freed, out_beat, arrives_1, arrives_2, has_given, gives_2, gives_3, error} <= 0;
        end else begin
            if (!is_clear) cleared <= cleared + 1'b1;
            if (gives) {freed, out_beat} <= {freed, out_beat} + 1'b1;
            {was_clear, arrives_1, arrives_2} <= {is_clear, m_axi_rvalid, arrives_1};
            {has_given, gives_2, gives_3}     <= {gives, has_given, gives_2};
            error <= m_axi_rvalid && m_axi_rresp != OKAY;
        end

    twite_outlet #(DATA_BITS, 4) outlet (
        .clock(clock), .reset(reset), .has_room(has_room), .reserves(gives), .in_valid(gives_3), .in(fetched_3),
        .out_valid(out_valid), .out_ready(out_ready), .out(out));
endmodule
