// Reorders frames through a ring of RAM, which holds 2^RING_BITS beats. It never stalls: the user
// writes only where there is room, and what is read comes out 5 clocks later.
//
// For the beat that it names, the user says which sample of the frame each lane writes or reads.
// A sample's bank is the low bits of its index, xor the top ones, and a beat's must all differ.
module twite_permuter #(
    parameter LOG_LANES  = 1,
    parameter LOG_POINTS = 10,
    parameter RING_BITS  = 10
) (
    input  wire                               clock,
    input  wire                               reset,
    input  wire [3:0]                         log_length,
    output reg  [RING_BITS-4:0]               whole_frames,

    input  wire                               writes,
    input  wire [(64<<LOG_LANES)-1:0]         in,
    output reg  [LOG_POINTS-LOG_LANES-1:0]    in_beat,
    input  wire [(LOG_POINTS<<LOG_LANES)-1:0] in_indexes,

    input  wire                               reads,    // Only while a frame is whole.
    output wire                               empties,  // This read is the frame's last.
    output reg  [LOG_POINTS-LOG_LANES-1:0]    out_beat,
    input  wire [(LOG_POINTS<<LOG_LANES)-1:0] out_indexes,
    output wire                               out_valid,
    output wire                               out_last,
    output reg  [(64<<LOG_LANES)-1:0]         out
);
    localparam LANES = 1 << LOG_LANES, BEAT_BITS = LOG_POINTS - LOG_LANES, CLOCKS = 5;
    generate
        if (!((LOG_LANES == 1 || LOG_LANES == 2) && LOG_POINTS >= 6 && LOG_POINTS <= 12 && RING_BITS > BEAT_BITS)) begin : unsupported
            twite_permuter_takes_the_sizes_of_twite_fft_and_a_ring_of_2_frames_or_more refusal ();
        end
    endgenerate

    reg [3:0]           log_beats;
    reg [BEAT_BITS-1:0] last_but_one;
    always @(posedge clock) begin
        log_beats    <= log_length - LOG_LANES[3:0];
        last_but_one <= ~({BEAT_BITS{1'b1}} << log_beats) - 1'b1;
    end

    reg [RING_BITS-1:0] in_frame, out_frame;
    reg                 in_is_last, out_is_last;
    reg [CLOCKS-1:0]    valid, last;
    wire                fills = writes && in_is_last;
    assign              empties = reads && out_is_last;
    assign              {out_valid, out_last} = {valid[CLOCKS-1], last[CLOCKS-1]};

    always @(posedge clock)
        if (reset) begin
            {whole_frames, in_frame, out_frame, in_beat, out_beat, in_is_last, out_is_last, valid} <= 0;
        end else begin
            if (fills != empties) whole_frames <= whole_frames + {{(RING_BITS - 4){empties}}, 1'b1};
            if (writes) {in_is_last, in_beat} <= in_is_last ? 0 : {in_beat == last_but_one, in_beat + 1'b1};
            if (reads) {out_is_last, out_beat} <= out_is_last ? 0 : {out_beat == last_but_one, out_beat + 1'b1};
            if (fills) in_frame <= in_frame + 1'b1;
            if (empties) out_frame <= out_frame + 1'b1;
            valid <= {valid[CLOCKS-2:0], reads};
        end

    // 1: take the indexes.
    reg [LANES*LOG_POINTS-1:0] in_indexes_1, out_indexes_1;
    reg [RING_BITS-1:0]        in_frame_1, out_frame_1;
    reg [64*LANES-1:0]         in_1;
    reg                        writes_1, writes_2;
    always @(posedge clock) begin
        {in_indexes_1, in_frame_1, in_1, writes_1, writes_2} <= {in_indexes, in_frame, in, writes, writes_1};
        {out_indexes_1, out_frame_1, last} <= {out_indexes, out_frame, last[CLOCKS-2:0], out_is_last};
    end

    function [LOG_LANES-1:0] bank_of(input [LOG_POINTS-1:0] index, input [3:0] top);
        reg [15:0] padded;
        begin
            padded  = {{(16 - LOG_POINTS){1'b0}}, index};
            bank_of = padded[LOG_LANES-1:0] ^ padded[top +: LOG_LANES];
        end
    endfunction

    wire [63:0] fetched [0:LANES-1];

    genvar i;
    generate
        for (i = 0; i < LANES; i = i + 1) begin : bank
            // 2: find this bank's lanes.
            reg [BEAT_BITS-1:0] in_row, out_row;
            reg [63:0]          sample;
            integer             lane;
            always @* begin
                {in_row, out_row, sample} = {in_indexes_1[LOG_LANES +: BEAT_BITS], out_indexes_1[LOG_LANES +: BEAT_BITS], in_1[63:0]};
                for (lane = 1; lane < LANES; lane = lane + 1) begin
                    if (bank_of(in_indexes_1[LOG_POINTS*lane +: LOG_POINTS], log_beats) == i) begin
                        in_row = in_indexes_1[LOG_POINTS*lane+LOG_LANES +: BEAT_BITS];
                        sample = in_1[64*lane +: 64];
                    end
                    if (bank_of(out_indexes_1[LOG_POINTS*lane +: LOG_POINTS], log_beats) == i)
                        out_row = out_indexes_1[LOG_POINTS*lane+LOG_LANES +: BEAT_BITS];
                end
            end

            // 3 and 4: write, and read.
            (* no_rw_check *)
            reg [63:0]          ram [0:(1<<RING_BITS)-1];
            reg [63:0]          sample_2, word_3, word_4;
            reg [RING_BITS-1:0] in_place_2, out_place_2;
            always @(posedge clock) begin
                in_place_2  <= in_frame_1 << log_beats | {{(RING_BITS - BEAT_BITS){1'b0}}, in_row};
                out_place_2 <= out_frame_1 << log_beats | {{(RING_BITS - BEAT_BITS){1'b0}}, out_row};
                sample_2    <= sample;
                if (writes_2) ram[in_place_2] <= sample_2;
                {word_3, word_4} <= {ram[out_place_2], word_3};
            end
            assign fetched[i] = word_4;
        end

        // 5: give each lane its bank's word.
        for (i = 0; i < LANES; i = i + 1) begin : lane
            wire [LOG_LANES-1:0] source;
            twite_delay #(LOG_LANES, 3) delay (
                .clock(clock), .in(bank_of(out_indexes_1[LOG_POINTS*i +: LOG_POINTS], log_beats)), .out(source));
            always @(posedge clock) out[64*i +: 64] <= fetched[source];
        end
    endgenerate
endmodule
