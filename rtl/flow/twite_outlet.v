// Ends a pipeline that never stalls in a stream that may. A place in its queue is reserved as each
// word enters the pipeline, so there is room when it arrives.
//
// A word in every clock needs 3 more places than the pipeline has clocks.
module twite_outlet #(
    parameter BITS       = 64,
    parameter LOG_PLACES = 4
) (
    input  wire            clock,
    input  wire            reset,
    output wire            has_room,
    input  wire            reserves,  // Only while it has room.
    input  wire            in_valid,
    input  wire [BITS-1:0] in,
    output reg             out_valid,
    input  wire            out_ready,
    output reg  [BITS-1:0] out
);
    generate
        if (!(BITS >= 1 && LOG_PLACES >= 1)) begin : unsupported
            twite_outlet_takes_BITS_and_LOG_PLACES_from_1 refusal ();
        end
    endgenerate

    (* no_rw_check *)
    reg [BITS-1:0]     queue [0:(1<<LOG_PLACES)-1];
    reg [LOG_PLACES:0] reserved, written, read;
    reg                has_read;
    wire               moves = !out_valid || out_ready;
    wire               reads = moves && written != read;
    assign             has_room = !reserved[LOG_PLACES];

    always @(posedge clock) begin
        if (in_valid) queue[written[LOG_PLACES-1:0]] <= in;
        if (moves) out <= queue[read[LOG_PLACES-1:0]];
    end

    always @(posedge clock)
        if (reset) begin
            {reserved, written, read, has_read, out_valid} <= 0;
        end else begin
            if (reserves != has_read) reserved <= reserved + {{LOG_PLACES{has_read}}, 1'b1};
            if (in_valid) written <= written + 1'b1;
            if (reads) read <= read + 1'b1;
            if (moves) out_valid <= reads;
            has_read <= reads;
        end
endmodule
