// Swaps bit 0 of each sample's lane with bit TIME_BIT of its beat's number, with a latency of
// 2^TIME_BIT enabled clocks. Valid beats come in unbroken runs of twice as many.
module twite_commutator #(
    parameter LOG_LANES = 1,
    parameter TIME_BIT  = 0
) (
    input  wire                       clock,
    input  wire                       reset,
    input  wire                       enable,
    input  wire                       in_valid,
    input  wire [(64<<LOG_LANES)-1:0] in,
    output wire                       out_valid,
    output wire [(64<<LOG_LANES)-1:0] out
);
    localparam HALF = 1 << TIME_BIT;

    reg  [TIME_BIT:0] beat;
    reg  [TIME_BIT:0] owed;  // Beats of the last run that are still in the delays.
    wire              swaps = beat[TIME_BIT];
    always @(posedge clock)
        if (reset) begin
            beat <= 0;
            owed <= 0;
        end else if (enable) begin
            if (in_valid) beat <= beat + 1'b1;
            if (&beat) owed <= HALF[TIME_BIT:0];
            else if (owed != 0) owed <= owed - 1'b1;
        end
    assign out_valid = swaps || owed != 0;

    genvar lane;
    generate
        for (lane = 0; lane < 1 << LOG_LANES; lane = lane + 2) begin : pair
            wire [63:0] even = in[64*lane +: 64];
            wire [63:0] odd;
            twite_delay #(64, HALF) before_switch (
                .clock(clock), .enable(enable), .in(in[64*(lane+1) +: 64]), .out(odd));
            twite_delay #(64, HALF) after_switch (
                .clock(clock), .enable(enable), .in(swaps ? odd : even), .out(out[64*lane +: 64]));
            assign out[64*(lane+1) +: 64] = swaps ? even : odd;
        end
    endgenerate
endmodule
