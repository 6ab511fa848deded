// Swaps bit 0 of each sample's lane with bit TIME_BIT of its beat's number, with a latency of
// 2^TIME_BIT + 1 clocks. Valid beats come in unbroken runs of twice as many.
module twite_commutator #(
    parameter LOG_LANES = 1,
    parameter TIME_BIT  = 0
) (
    input  wire                       clock,
    input  wire                       reset,
    input  wire                       in_valid,
    input  wire [(64<<LOG_LANES)-1:0] in,
    output reg                        out_valid,
    output reg  [(64<<LOG_LANES)-1:0] out
);
    localparam HALF = 1 << TIME_BIT;
    generate
        if (!(LOG_LANES >= 1 && TIME_BIT >= 0)) begin : unsupported
            twite_commutator_takes_LOG_LANES_from_1_and_TIME_BIT_from_0 refusal ();
        end
    endgenerate

    reg  [TIME_BIT:0] beat;
    reg  [TIME_BIT:0] owed;  // Beats of the last run that are still in the delays.
    wire              swaps = beat[TIME_BIT];
    always @(posedge clock)
        if (reset) begin
            {beat, owed, out_valid} <= 0;
        end else begin
            if (in_valid) beat <= beat + 1'b1;
            if (&beat) owed <= HALF[TIME_BIT:0];
            else if (owed != 0) owed <= owed - 1'b1;
            out_valid <= swaps || owed != 0;
        end

    genvar lane;
    generate
        for (lane = 0; lane < 1 << LOG_LANES; lane = lane + 2) begin : pair
            wire [63:0] even = in[64*lane +: 64];
            wire [63:0] odd, delayed;
            twite_delay #(64, HALF) before_switch (
                .clock(clock), .in(in[64*(lane+1) +: 64]), .out(odd));
            twite_delay #(64, HALF) after_switch (
                .clock(clock), .in(swaps ? odd : even), .out(delayed));
            always @(posedge clock) out[64*lane +: 128] <= {swaps ? even : odd, delayed};
        end
    endgenerate
endmodule
