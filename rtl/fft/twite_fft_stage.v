// One radix-2 stage of decimation in frequency, between the lanes that differ in bit PAIR_BIT.
//
// The difference is turned by exp(-i pi index / 2^INDEX_BITS). The top bits of the index are the
// lane's bits below PAIR_BIT, and the rest count the valid beats in steps of 2^`skip`.
module twite_fft_stage #(
    parameter LOG_LANES  = 1,
    parameter PAIR_BIT   = 0,
    parameter INDEX_BITS = 4
) (
    input  wire                       clock,
    input  wire                       reset,
    /* verilator lint_off UNUSEDSIGNAL */
    input  wire [3:0]                 skip,  // The last stage has no index.
    /* verilator lint_on UNUSEDSIGNAL */
    input  wire                       in_valid,
    input  wire [(64<<LOG_LANES)-1:0] in,
    output wire                       out_valid,
    output wire [(64<<LOG_LANES)-1:0] out
);
    localparam ADD_CLOCKS = 7, TURN_CLOCKS = 13;
    localparam CLOCKS = ADD_CLOCKS + (INDEX_BITS > 1 ? TURN_CLOCKS : 0);
    localparam PAIRS = 1 << (LOG_LANES - 1), APART = 1 << PAIR_BIT;
    localparam COUNT_BITS = INDEX_BITS - PAIR_BIT;
    generate
        if (!(PAIR_BIT >= 0 && PAIR_BIT < LOG_LANES && (COUNT_BITS >= 2 || (PAIR_BIT == 0 && INDEX_BITS >= 0)))) begin : unsupported
            twite_fft_stage_takes_a_PAIR_BIT_of_its_lanes_and_2_more_INDEX_BITS refusal ();
        end
    endgenerate

    reg [CLOCKS-1:0] valid;
    always @(posedge clock)
        if (reset) valid <= 0;
        else valid <= {valid[CLOCKS-2:0], in_valid};
    assign out_valid = valid[CLOCKS-1];

    wire [63:0] sums [0:PAIRS-1], differences [0:PAIRS-1], uppers [0:PAIRS-1], lowers [0:PAIRS-1];

    genvar pair;
    generate
        for (pair = 0; pair < PAIRS; pair = pair + 1) begin : butterfly
            localparam UPPER = pair / APART * 2 * APART + pair % APART, LOWER = UPPER + APART;
            wire [63:0] a = in[64*UPPER +: 64], b = in[64*LOWER +: 64];
            twite_complex_add add (.clock(clock), .a(a), .b(b), .sum(sums[pair]));
            twite_complex_add subtract (
                .clock(clock), .a(a), .b(b ^ 64'h80000000_80000000),
                .sum(differences[pair]));
            assign out[64*UPPER +: 64] = uppers[pair];
            assign out[64*LOWER +: 64] = lowers[pair];
        end

        if (INDEX_BITS <= 1) begin : trivial
            // The only twiddles are 1 and -i.
            reg odd;
            always @(posedge clock)
                if (reset) odd <= 0;
                else if (out_valid && INDEX_BITS == 1) odd <= !odd;
            for (pair = 0; pair < PAIRS; pair = pair + 1) begin : turn
                wire [63:0] difference = differences[pair];
                assign uppers[pair] = sums[pair];
                assign lowers[pair] = odd ? {!difference[31], difference[30:0], difference[63:32]} : difference;
            end
        end else begin : multiplied
            // The ROM is read in the adders' last clock but one.
            reg [COUNT_BITS-1:0] count;
            always @(posedge clock)
                if (reset) count <= 0;
                else if (valid[ADD_CLOCKS-3]) count <= count + ({{(COUNT_BITS - 1){1'b0}}, 1'b1} << skip);

            wire [63:0] twiddles [0:APART-1];
            for (pair = 0; pair < APART; pair = pair + 1) begin : rom
                localparam FIRST = pair << COUNT_BITS;
                wire [63:0] fetched;
                twite_twiddles #(INDEX_BITS, FIRST, COUNT_BITS) twiddles_of_lane (
                    .clock(clock), .place(count), .twiddle(fetched));
                twite_delay #(64, 1) delay (.clock(clock), .in(fetched), .out(twiddles[pair]));
            end
            for (pair = 0; pair < PAIRS; pair = pair + 1) begin : turn
                twite_delay #(64, TURN_CLOCKS) delay (
                    .clock(clock), .in(sums[pair]), .out(uppers[pair]));
                twite_complex_multiply multiply (
                    .clock(clock), .a(differences[pair]), .b(twiddles[pair % APART]),
                    .product(lowers[pair]));
            end
        end
    endgenerate
endmodule
