// The roofline's kernel, on AXI4-Stream, for one number a clock. Each of the first `links` links
// makes x into x + factor x, with two roundings. The others pass it on, so the latency is always
// 7 x LINKS clocks. `links` and `factor` must not change while numbers are inside.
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
    localparam MULTIPLY_CLOCKS = 3, ADD_CLOCKS = 4;
    localparam CLOCKS = LINKS * (MULTIPLY_CLOCKS + ADD_CLOCKS);
    localparam [BITS-1:0] MINUS_ZERO = {1'b1, {(BITS - 1){1'b0}}};  // Adding it changes nothing.

    reg [CLOCKS-1:0] valid;
    wire enable = !m_axis_tvalid || m_axis_tready;
    always @(posedge clock)
        if (reset) valid <= 0;
        else if (enable) valid <= {valid[CLOCKS-2:0], s_axis_tvalid};

    wire [BITS-1:0] x [0:LINKS];
    assign x[0]          = s_axis_tdata;
    assign s_axis_tready = enable;
    assign m_axis_tvalid = valid[CLOCKS-1];
    assign m_axis_tdata  = x[LINKS];

    genvar i;
    generate
        for (i = 0; i < LINKS; i = i + 1) begin : link
            wire [BITS-1:0] product, waiting;
            twite_fp_multiply #(EXPONENT_BITS, FRACTION_BITS) multiply (
                .clock(clock), .enable(enable), .a(x[i]), .b(factor), .product(product));
            twite_delay #(BITS, MULTIPLY_CLOCKS) delay (
                .clock(clock), .enable(enable), .in(x[i]), .out(waiting));
            twite_fp_add #(EXPONENT_BITS, FRACTION_BITS) add (
                .clock(clock), .enable(enable), .a(waiting), .b(i < links ? product : MINUS_ZERO),
                .sum(x[i+1]));
        end
    endgenerate
endmodule
