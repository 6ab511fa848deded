// Reorders frames through a RAM of two: one is written while the other is read. Once it has begun,
// a frame comes out without a break.
//
// For the beat that it names, the user says which sample of the frame each lane writes or reads.
// A sample's bank is the low bits of its index, xor the top ones, and a beat's must all differ.
module twite_permuter #(
    parameter LOG_LANES  = 1,
    parameter LOG_POINTS = 10
) (
    input  wire                               clock,
    input  wire                               reset,
    input  wire [3:0]                         log_length,

    input  wire                               in_valid,
    output wire                               in_ready,
    input  wire [(64<<LOG_LANES)-1:0]         in,
    output reg  [LOG_POINTS-LOG_LANES-1:0]    in_beat,
    input  wire [(LOG_POINTS<<LOG_LANES)-1:0] in_indexes,

    output reg                                out_valid,
    input  wire                               out_ready,
    output wire [(64<<LOG_LANES)-1:0]         out,
    output reg                                out_last,
    output reg  [LOG_POINTS-LOG_LANES-1:0]    out_beat,
    input  wire [(LOG_POINTS<<LOG_LANES)-1:0] out_indexes
);
    localparam LANES = 1 << LOG_LANES, BEAT_BITS = LOG_POINTS - LOG_LANES;

    wire [3:0]           log_beats = log_length - LOG_LANES[3:0];
    wire [BEAT_BITS-1:0] last_beat = ~({BEAT_BITS{1'b1}} << log_beats);

    reg  [1:0] whole_frames;
    reg        in_half, out_half;
    wire       moves    = !out_valid || out_ready;
    wire       writes   = in_valid && in_ready;
    wire       reads    = moves && whole_frames != 0;
    wire       fills    = writes && in_beat == last_beat;
    wire       empties  = reads && out_beat == last_beat;
    assign     in_ready = whole_frames != 2;

    always @(posedge clock)
        if (reset) begin
            {whole_frames, in_half, out_half, in_beat, out_beat, out_valid, out_last} <= 0;
        end else begin
            whole_frames <= whole_frames + {1'b0, fills} - {1'b0, empties};
            if (writes) {in_half, in_beat} <= fills ? {!in_half, {BEAT_BITS{1'b0}}} : {in_half, in_beat + 1'b1};
            if (reads) {out_half, out_beat} <= empties ? {!out_half, {BEAT_BITS{1'b0}}} : {out_half, out_beat + 1'b1};
            if (moves) {out_valid, out_last} <= {reads, empties};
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
            reg [BEAT_BITS-1:0] in_row, out_row;
            reg [63:0]          sample;
            integer             lane;
            always @* begin
                {in_row, out_row, sample} = 0;
                for (lane = 0; lane < LANES; lane = lane + 1) begin
                    if (bank_of(in_indexes[LOG_POINTS*lane +: LOG_POINTS], log_beats) == i) begin
                        in_row = in_indexes[LOG_POINTS*lane+LOG_LANES +: BEAT_BITS];
                        sample = in[64*lane +: 64];
                    end
                    if (bank_of(out_indexes[LOG_POINTS*lane +: LOG_POINTS], log_beats) == i)
                        out_row = out_indexes[LOG_POINTS*lane+LOG_LANES +: BEAT_BITS];
                end
            end

            reg [63:0] ram [0:(2<<BEAT_BITS)-1];
            reg [63:0] word;
            always @(posedge clock) begin
                if (writes) ram[{in_half, in_row}] <= sample;
                if (reads) word <= ram[{out_half, out_row}];
            end
            assign fetched[i] = word;
        end

        for (i = 0; i < LANES; i = i + 1) begin : lane
            reg [LOG_LANES-1:0] source;
            always @(posedge clock) if (reads) source <= bank_of(out_indexes[LOG_POINTS*i +: LOG_POINTS], log_beats);
            assign out[64*i +: 64] = fetched[source];
        end
    endgenerate
endmodule
