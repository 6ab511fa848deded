// Takes a job through its phases: fetch the descriptor, check it, stream the data through the
// kernel, and write the status word. The reader and the writer serve all of them.
//
// After a bus error, the frames that have been asked for still go through, with nothing written. So
// every transfer is completed, and the kernel is left empty.
module twite_sequencer #(
    parameter DATA_BITS = 256
) (
    input  wire                   clock,
    input  wire                   reset,

    input  wire                   start,
    input  wire [63:0]            address,
    output wire                   busy,
    output wire                   is_ending,  // The host may have seen the status word.
    output reg  [2:0]             status,
    output wire                   raises_interrupt,

    output wire                   starts_reader,
    output wire [56:0]            read_line,
    output wire [31:0]            read_lines,
    output wire                   stops_reader,
    input  wire                   all_asked,
    input  wire                   read_error,
    input  wire                   read_valid,
    output wire                   read_ready,
    input  wire [DATA_BITS-1:0]   read_data,

    output wire                   starts_writer,
    output wire [56:0]            write_line,
    input  wire [31:0]            answered,
    input  wire                   write_error,
    output wire                   write_valid,
    input  wire                   write_ready,
    output wire [DATA_BITS-1:0]   write_data,
    output wire [DATA_BITS/8-1:0] write_strobes,

    output wire [127:0]           arguments,
    output wire [31:0]            lines,
    input  wire                   supported,   // The kernel takes these, as it says within 2 clocks,
    input  wire [7:0]             frame_mask,  // in frames of this many lines plus one.
    input  wire [31:0]            lines_due,   // What it gives for all that has been asked for.
    output wire                   streams,
    output wire                   kernel_in_valid,
    input  wire                   kernel_in_ready,
    input  wire                   kernel_out_valid,
    output wire                   kernel_out_ready,
    input  wire [DATA_BITS-1:0]   kernel_out
);
    localparam [31:0] MAGIC = 32'h3144_5754;  // "TWD1"
    localparam [2:0] DONE = 1, BAD_DESCRIPTOR = 2, UNSUPPORTED = 3, READ_ERROR = 4, WRITE_ERROR = 5;
    localparam [2:0] IDLE = 0, FETCH = 1, JUDGE = 2, CHECK = 3, STREAM = 4, REPORT = 5, END = 6;
    localparam BEATS = 1024 / DATA_BITS, BEAT_BITS = $clog2(BEATS), STATUS_BEAT = 256 / DATA_BITS;
    generate
        if (!(DATA_BITS == 32 || DATA_BITS == 64 || DATA_BITS == 128 || DATA_BITS == 256)) begin : unsupported
            twite_sequencer_takes_DATA_BITS_32_64_128_or_256 refusal ();
        end
    endgenerate

    reg [2:0]         phase;
    reg [BEAT_BITS:0] beat;  // Of the descriptor's line.
    reg [511:0]       descriptor;
    reg               is_trusted;  // The descriptor is one, so its flags and status word may be used.
    reg               muted;

    wire [31:0] magic = descriptor[0 +: 32], flags = descriptor[32 +: 32];
    wire [63:0] source = descriptor[64 +: 64], target = descriptor[128 +: 64], bytes = descriptor[192 +: 64];
    assign {arguments, lines} = {descriptor[384 +: 128], bytes[38:7]};

    wire failed      = status != DONE;
    reg  is_readable, is_sound, is_supported, is_whole, may_run, streamed;
    wire reports = streamed || (phase == CHECK && is_readable && !may_run);
    always @(posedge clock) begin
        is_readable  <= !failed && magic == MAGIC;
        is_sound     <= flags[31:1] == 0 && descriptor[256 +: 128] == 0 && bytes[63:39] == 0
                     && (source[6:0] | target[6:0] | bytes[6:0]) == 0;
        is_supported <= supported;
        is_whole     <= (lines[7:0] & frame_mask) == 0;
        may_run      <= is_readable && is_sound && is_supported && is_whole;
        streamed     <= streams && all_asked && answered == lines_due && !streamed && !reset;
    end

    assign streams          = phase == STREAM;
    assign busy             = phase != IDLE;
    assign is_ending        = phase == REPORT || phase == END;
    assign raises_interrupt = phase == END && (flags[0] || !is_trusted);

    assign starts_reader = (start && address[6:0] == 0) || (phase == CHECK && may_run);
    assign read_line     = phase == CHECK ? source[63:7] : address[63:7];
    assign read_lines    = phase == CHECK ? lines : 32'd1;
    assign stops_reader  = phase == STREAM && failed;
    assign read_ready    = phase == STREAM ? kernel_in_ready : phase == FETCH;

    assign starts_writer = phase == CHECK || streamed;
    assign write_line    = reports ? address[63:7] : target[63:7];
    assign write_valid   = phase == STREAM ? kernel_out_valid : phase == REPORT && !beat[BEAT_BITS];
    assign write_data    = phase == STREAM ? kernel_out : {{(DATA_BITS - 3){1'b0}}, status};
    assign write_strobes = phase == STREAM ? {(DATA_BITS / 8){!muted}}
                         : beat == STATUS_BEAT[BEAT_BITS:0] ? ~({(DATA_BITS / 8){1'b1}} << 4) : 0;

    assign kernel_in_valid  = phase == STREAM && read_valid;
    assign kernel_out_ready = phase == STREAM && write_ready;

    always @(posedge clock)
        if (reset) begin
            phase  <= IDLE;
            status <= 0;
        end else begin
            // A beat must not change while it waits.
            if (!write_valid || write_ready) muted <= failed;
            if (read_error && !failed) status <= READ_ERROR;
            if (write_error && !failed) status <= WRITE_ERROR;
            case (phase)
                IDLE: if (start) begin
                    {beat, is_trusted} <= 0;
                    status <= starts_reader ? DONE : BAD_DESCRIPTOR;
                    phase  <= starts_reader ? FETCH : END;
                end
                FETCH: if (read_valid) begin
                    if (!beat[BEAT_BITS-1]) descriptor <= {read_data, descriptor[511:DATA_BITS]};
                    beat <= beat + 1'b1;
                    if (&beat[BEAT_BITS-1:0]) phase <= JUDGE;
                end
                // The checks take 4 clocks.
                JUDGE: begin
                    beat <= beat + 1'b1;
                    if (&beat[1:0]) phase <= CHECK;
                end
                CHECK: begin
                    if (!failed && !may_run)
                        status <= is_readable && is_sound && !is_supported ? UNSUPPORTED : BAD_DESCRIPTOR;
                    is_trusted <= is_readable;
                    beat       <= 0;
                    phase      <= may_run ? STREAM : reports ? REPORT : END;
                end
                STREAM: if (streamed) phase <= REPORT;
                REPORT: begin
                    if (write_valid && write_ready) beat <= beat + 1'b1;
                    // The host will not see a status word that could not be written.
                    if (write_error) is_trusted <= 0;
                    if (answered[0]) phase <= END;
                end
                default: phase <= IDLE;
            endcase
        end
endmodule
