// The roofline's kernel, on AXI4-Stream, for one number a clock. Each of the first `links` links
// makes x into x + factor x, with two roundings. The others pass it on, so the latency is always
// 13 x LINKS + 2 clocks. `links` and `factor` must not change while numbers are inside.
module twite_chain #(
    parameter EXPONENT_BITS = 8,
    parameter FRACTION_BITS = 23,
    parameter LINKS         = 32
) (
    input  wire                                 clock,
    input  wire                                 reset,
    input  wire [15:0]                          links,
    input  wire [EXPONENT_BITS+FRACTION_BITS:0] factor,

    input  wire                                 s_axis_tvalid,
    output wire                                 s_axis_tready,
    input  wire [EXPONENT_BITS+FRACTION_BITS:0] s_axis_tdata,
    output wire                                 m_axis_tvalid,
    input  wire                                 m_axis_tready,
    output wire [EXPONENT_BITS+FRACTION_BITS:0] m_axis_tdata
);
    localparam BITS = EXPONENT_BITS + FRACTION_BITS + 1;
    localparam MULTIPLY_CLOCKS = 6, ADD_CLOCKS = 7;
    localparam CLOCKS = LINKS * (MULTIPLY_CLOCKS + ADD_CLOCKS);
    localparam [BITS-1:0] MINUS_ZERO = {1'b1, {(BITS - 1){1'b0}}};  // Adding it changes nothing.
    generate
        if (!(LINKS >= 1 && LINKS <= 65535)) begin : unsupported
            twite_chain_takes_LINKS_1_to_65535 refusal ();
        end
    endgenerate

    wire             takes = s_axis_tvalid && s_axis_tready;
    reg [CLOCKS-1:0] valid;
    always @(posedge clock) valid <= reset ? {CLOCKS{1'b0}} : {valid[CLOCKS-2:0], takes};

    // The settings are passed from link to link, ahead of the first number, so that no wire has to
    // cross the chip in one clock.
    wire [BITS-1:0] x [0:LINKS], factors [0:LINKS];
    wire [15:0]     counts [0:LINKS];
    assign {x[0], factors[0], counts[0]} = {s_axis_tdata, factor, links};

    genvar i;
    generate
        for (i = 0; i < LINKS; i = i + 1) begin : link
            reg is_active;
            always @(posedge clock) is_active <= i < counts[i+1];
            twite_delay #(BITS + 16, 2) settings (
                .clock(clock), .in({factors[i], counts[i]}), .out({factors[i+1], counts[i+1]}));

            wire [BITS-1:0] product, waiting;
            twite_fp_multiply #(EXPONENT_BITS, FRACTION_BITS) multiply (
                .clock(clock), .a(x[i]), .b(factors[i]), .product(product));
            twite_delay #(BITS, MULTIPLY_CLOCKS) delay (.clock(clock), .in(x[i]), .out(waiting));
            twite_fp_add #(EXPONENT_BITS, FRACTION_BITS) add (
                .clock(clock), .a(waiting), .b(is_active ? product : MINUS_ZERO), .sum(x[i+1]));
        end
    endgenerate

    twite_outlet #(BITS, $clog2(CLOCKS + 3)) outlet (
        .clock(clock), .reset(reset), .has_room(s_axis_tready), .reserves(takes),
        .in_valid(valid[CLOCKS-1]), .in(x[LINKS]),
        .out_valid(m_axis_tvalid), .out_ready(m_axis_tready), .out(m_axis_tdata));
endmodule
