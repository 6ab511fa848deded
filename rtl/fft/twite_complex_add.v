// a + b, for {imaginary, real} in float32, in 7 clocks.
module twite_complex_add (
    input  wire        clock,
    input  wire [63:0] a,
    input  wire [63:0] b,
    output wire [63:0] sum
);
    twite_fp_add re (.clock(clock), .a(a[31:0]), .b(b[31:0]), .sum(sum[31:0]));
    twite_fp_add im (.clock(clock), .a(a[63:32]), .b(b[63:32]), .sum(sum[63:32]));
endmodule
