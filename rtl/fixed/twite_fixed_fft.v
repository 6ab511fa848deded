// A streaming FFT in 18-bit fixed point: radix 2, decimated in frequency. It takes a beat of
// 2^LOG_LANES samples in any clock, and never stalls. A frame comes out without more input.
//
// A sample is {flag, imaginary, real}, and the earliest is in the low bits. Samples come in natural
// order. Place n of the result has the bin whose number is n with its `log_length` bits reversed.
// A bin's flag is set if it was made from a value that wrapped, or from a flagged sample.
//
// The settings must be steady from a clock before the first sample until the last bin has left.
module twite_fixed_fft #(
    parameter LOG_LANES  = 0,  // 0 to 4.
    parameter LOG_POINTS = 10  // Of the longest frame: 6 to 14.
) (
    input  wire                       clock,
    input  wire                       reset,
    input  wire [3:0]                 log_length,  // From 6 to LOG_POINTS.
    input  wire [LOG_POINTS-1:0]      shifts,      // Bit n halves the stage that is n before the last.
    input  wire                       in_valid,
    input  wire [(37<<LOG_LANES)-1:0] in,
    output wire                       out_valid,
    output wire [(37<<LOG_LANES)-1:0] out
);
    localparam BITS = 37 << LOG_LANES;
    generate
        if (!(LOG_POINTS >= 6 && LOG_POINTS <= 14 && LOG_LANES >= 0 && LOG_LANES <= 4)) begin : unsupported
            twite_fixed_fft_takes_LOG_POINTS_6_to_14_and_LOG_LANES_0_to_4 refusal ();
        end
    endgenerate

    // Entry n is the output of the stage for bit n.
    wire [BITS-1:0] data  [0:LOG_POINTS];
    wire            valid [0:LOG_POINTS];
    assign {valid[LOG_POINTS], data[LOG_POINTS]} = {in_valid, in};
    assign {out_valid, out} = {valid[0], data[0]};

    genvar n;
    generate
        for (n = 0; n < LOG_POINTS && LOG_POINTS <= 14; n = n + 1) begin : stages
            reg halves, is_used;
            always @(posedge clock) {halves, is_used} <= {shifts[n], n < 6 || n < log_length};

            wire            result_valid;
            wire [BITS-1:0] result;
            twite_fixed_stage #(LOG_LANES, n) stage (
                .clock(clock), .reset(reset), .halves(halves), .in_valid(valid[n+1] && is_used), .in(data[n+1]),
                .out_valid(result_valid), .out(result));

            if (n < 6) begin : always_used
                assign {valid[n], data[n]} = {result_valid, result};
            end else begin : may_be_passed
                reg            passed_valid;
                reg [BITS-1:0] passed;
                always @(posedge clock)
                    {passed_valid, passed} <= is_used ? {result_valid && !reset, result} : {valid[n+1] && !reset, data[n+1]};
                assign {valid[n], data[n]} = {passed_valid, passed};
            end
        end
    endgenerate
endmodule
