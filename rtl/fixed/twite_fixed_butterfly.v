// One output of a butterfly: a + b or a - b, perhaps halved, and then turned by a twiddle. Both steps
// round to nearest even. It takes 7 clocks, or 3 without TURNS.
//
// A sample is {flag, imaginary, real}, with 18 bits in a part. The flag is set once the sample has
// wrapped, or was made from one that had. A twiddle is {imaginary, real}, and 2^16 is 1.
module twite_fixed_butterfly #(
    parameter TURNS = 1
) (
    input  wire        clock,
    input  wire        halves,
    input  wire        subtracts,
    input  wire [36:0] a,
    input  wire [36:0] b,
    /* verilator lint_off UNUSEDSIGNAL */
    input  wire [35:0] twiddle,  // 2 clocks after the others.
    /* verilator lint_on UNUSEDSIGNAL */
    output wire [36:0] out
);
    generate
        if (!(TURNS == 0 || TURNS == 1)) begin : unsupported
            twite_fixed_butterfly_takes_TURNS_0_or_1 refusal ();
        end
    endgenerate

    function [18:0] joined(input [17:0] x, input [17:0] y, input negates);
        joined = {x[17], x} + ({y[17], y} ^ {19{negates}}) + {18'b0, negates};
    endfunction

    function [18:0] halved(input [18:0] x);
        halved = {x[18], x[18:1]} + {18'b0, &x[1:0]};
    endfunction

    function [20:0] rounded(input [36:0] x);
        rounded = x[36:16] + {20'b0, x[15] && (x[16] || |x[14:0])};
    endfunction

    function wraps(input [3:0] top);
        wraps = top != 0 && !(&top);
    endfunction

    reg        [18:0] re_1, im_1, re_2, im_2;
    reg signed [17:0] re_3, im_3;
    reg               flag_1, flag_2, flag_3;
    always @(posedge clock) begin
        {flag_1, im_1, re_1} <= {a[36] || b[36], joined(a[35:18], b[35:18], subtracts), joined(a[17:0], b[17:0], subtracts)};
        {flag_2, im_2, re_2} <= halves ? {flag_1, halved(im_1), halved(re_1)} : {flag_1, im_1, re_1};
        {flag_3, im_3, re_3} <= {flag_2 || ^im_2[18:17] || ^re_2[18:17], im_2[17:0], re_2[17:0]};
    end

    generate
        if (TURNS == 0) begin : plain
            assign out = {flag_3, im_3, re_3};
        end else begin : turned
            reg signed [17:0] cosine_3, sine_3;
            reg signed [35:0] re_cosine_4, re_sine_4, im_cosine_4, im_sine_4;
            reg        [36:0] re_5, im_5, result_7;
            reg        [20:0] re_6, im_6;
            reg               flag_4, flag_5, flag_6;
            always @(posedge clock) begin
                {sine_3, cosine_3} <= twiddle;
                re_cosine_4 <= re_3 * cosine_3;
                re_sine_4   <= re_3 * sine_3;
                im_cosine_4 <= im_3 * cosine_3;
                im_sine_4   <= im_3 * sine_3;
                re_5        <= {re_cosine_4[35], re_cosine_4} - {im_sine_4[35], im_sine_4};
                im_5        <= {re_sine_4[35], re_sine_4} + {im_cosine_4[35], im_cosine_4};
                {im_6, re_6} <= {rounded(im_5), rounded(re_5)};
                {flag_4, flag_5, flag_6} <= {flag_3, flag_4, flag_5};
                result_7 <= {flag_6 || wraps(im_6[20:17]) || wraps(re_6[20:17]), im_6[17:0], re_6[17:0]};
            end
            assign out = result_7;
        end
    endgenerate
endmodule
