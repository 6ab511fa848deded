// The stage of twite_fixed_fft that pairs the samples whose indexes differ in bit INDEX_BIT. Their
// difference is turned by exp(-i pi n / 2^INDEX_BIT), where n is the bits of the index below that.
module twite_fixed_stage #(
    parameter LOG_LANES = 0,
    parameter INDEX_BIT = 4
) (
    input  wire                       clock,
    input  wire                       reset,
    input  wire                       halves,
    input  wire                       in_valid,
    input  wire [(37<<LOG_LANES)-1:0] in,
    output wire                       out_valid,
    output wire [(37<<LOG_LANES)-1:0] out
);
    localparam LANES = 1 << LOG_LANES, APART = 1 << INDEX_BIT, LOG_HALF = INDEX_BIT - LOG_LANES;
    localparam CLOCKS = (LOG_HALF >= 0 ? 2 : 0) + (INDEX_BIT > 0 ? 7 : 3);
    localparam real TURN = 3.14159265358979323846 / APART;
    localparam [35:0] ONE = 1 << 16;
    generate
        if (!(LOG_LANES >= 0 && INDEX_BIT >= 0)) begin : unsupported
            twite_fixed_stage_takes_LOG_LANES_and_INDEX_BIT_from_0 refusal ();
        end
    endgenerate

    // $rtoi() rounds towards zero, so the parts are first raised by 2^17.
    function [35:0] twiddle_of(input integer n);
        /* verilator lint_off UNUSEDSIGNAL */
        reg [31:0] re, im;
        /* verilator lint_on UNUSEDSIGNAL */
        begin
            re = $rtoi(131072.5 + 65536.0 * $cos(TURN * n)) - 131072;
            im = $rtoi(131072.5 - 65536.0 * $sin(TURN * n)) - 131072;
            twiddle_of = {im[17:0], re[17:0]};
        end
    endfunction

    wire              begins;
    reg  [CLOCKS-1:0] valid;
    always @(posedge clock) valid <= reset ? {CLOCKS{1'b0}} : {valid[CLOCKS-2:0], begins};
    assign out_valid = valid[CLOCKS-1];

    genvar lane;
    generate
        if (LOG_HALF >= 0) begin : across_beats
            localparam HALF = 1 << LOG_HALF, ROW_BITS = LOG_HALF > 0 ? LOG_HALF : 1;
            localparam [ROW_BITS-1:0] ROWS = HALF - 1;
            wire [LOG_HALF:0]   place;
            wire [37*LANES-1:0] earlier, later;
            twite_fixed_pairer #(37 * LANES, LOG_HALF) pairer (
                .clock(clock), .reset(reset), .in_valid(in_valid), .in(in),
                .valid(begins), .place(place), .earlier(earlier), .later(later));

            reg [ROW_BITS-1:0] row_1;
            reg                subtracts_1, subtracts_2, subtracts_3;
            always @(posedge clock)
                {row_1, subtracts_1, subtracts_2, subtracts_3} <= {place[ROW_BITS-1:0] & ROWS, place[LOG_HALF], subtracts_1, subtracts_2};

            for (lane = 0; lane < LANES; lane = lane + 1) begin : lanes
                reg [35:0] rom [0:HALF-1];
                reg [35:0] twiddle_2, twiddle_3, twiddle_4;
                integer    i;
                initial for (i = 0; i < HALF; i = i + 1) rom[i] = twiddle_of(LANES * i + lane);
                always @(posedge clock)
                    {twiddle_2, twiddle_3, twiddle_4} <= {rom[row_1], twiddle_2, subtracts_3 ? twiddle_3 : ONE};

                twite_fixed_butterfly #(INDEX_BIT > 0 ? 1 : 0) butterfly (
                    .clock(clock), .halves(halves), .subtracts(subtracts_2), .a(earlier[37*lane +: 37]),
                    .b(later[37*lane +: 37]), .twiddle(twiddle_4), .out(out[37*lane +: 37]));
            end
        end else begin : across_lanes
            assign begins = in_valid;
            for (lane = 0; lane < LANES; lane = lane + 1) begin : lanes
                localparam SUBTRACTS = (lane & APART) != 0;
                twite_fixed_butterfly #(INDEX_BIT > 0 ? 1 : 0) butterfly (
                    .clock(clock), .halves(halves), .subtracts(SUBTRACTS), .a(in[37*(lane&~APART) +: 37]),
                    .b(in[37*(lane|APART) +: 37]), .twiddle(SUBTRACTS ? twiddle_of(lane % APART) : ONE),
                    .out(out[37*lane +: 37]));
            end
        end
    endgenerate
endmodule
