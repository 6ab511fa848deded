// Both operations in both precisions, for arithmetic.cpp.
module arithmetic (
    input  wire        clock,
    input  wire [31:0] a32, b32,
    input  wire [63:0] a64, b64,
    output wire [31:0] sum32, product32,
    output wire [63:0] sum64, product64
);
    twite_fp_add #(8, 23) add32 (.clock(clock), .a(a32), .b(b32), .sum(sum32));
    twite_fp_add #(11, 52) add64 (.clock(clock), .a(a64), .b(b64), .sum(sum64));
    twite_fp_multiply #(8, 23) multiply32 (.clock(clock), .a(a32), .b(b32), .product(product32));
    twite_fp_multiply #(11, 52) multiply64 (.clock(clock), .a(a64), .b(b64), .product(product64));
endmodule
