// a x b, for {imaginary, real} in float32, in 13 clocks.
module twite_complex_multiply (
    input  wire        clock,
    input  wire [63:0] a,
    input  wire [63:0] b,
    output wire [63:0] product
);
    wire [31:0] re_re, re_im, im_re, im_im;
    twite_fp_multiply rr (.clock(clock), .a(a[31:0]), .b(b[31:0]), .product(re_re));
    twite_fp_multiply ri (.clock(clock), .a(a[31:0]), .b(b[63:32]), .product(re_im));
    twite_fp_multiply ir (.clock(clock), .a(a[63:32]), .b(b[31:0]), .product(im_re));
    twite_fp_multiply ii (.clock(clock), .a(a[63:32]), .b(b[63:32]), .product(im_im));
    twite_complex_add add (
        .clock(clock), .a({re_im, re_re}), .b({im_re, !im_im[31], im_im[30:0]}),
        .sum(product));
endmodule
