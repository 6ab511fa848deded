/* Short real-to-real lines, as products with a matrix. That takes more operations than an FFT, but
 * they all fill whole vectors, and nothing has to be copied or shuffled. */
#include "fft/kernels/real_to_real.h"
#include "fft/kinds.h"
#include "fft/passes/pass.h"

/* The kernels work on several lines at once, so a few long ones are quicker through an FFT. */
enum { PIECE_LINES = 256, FEW_LINES = 4, SHORT_LENGTH = 8 };

typedef struct products_pass {
    tw_pass pass;
    tw_r2r_product_fn *kernel;
    tw_r2r_product product;
    size_t lines;
} products_pass;

static void run(const tw_pass *pass, const char *input, char *output, size_t piece, size_t end,
                const tw_scratch *scratch) {
    (void)scratch;
    const products_pass *self = (const products_pass *)pass;
    size_t first = piece * PIECE_LINES;
    self->kernel(&self->product, input + (ptrdiff_t)first * self->product.input_pitch,
                 output + (ptrdiff_t)first * self->product.output_pitch,
                 tw_min(end * PIECE_LINES, self->lines) - first);
}

/* The widest vectors that so many numbers fill, or else the narrowest. */
static const tw_dft_kernels *kernels_for(const tw_planner *planner, size_t numbers) {
    size_t tier = 0;
    while (tier + 1 < planner->tier_count && planner->tiers[tier]->lanes > numbers)
        tier++;
    return planner->tiers[tier];
}

static const void *make_matrix(tw_planner *planner, tw_line_problem line) {
    const tw_dft_kernels *kernels = planner->tiers[0];
    tw_roots roots;
    void *matrix =
        tw_arena_array(planner->arena, line.length * TW_R2R_MAX_PRODUCT, kernels->scalar_bytes);
    size_t order = 4 * tw_kind_period(line.kind, line.length);
    if (!matrix || tw_roots_init(&roots, planner->arena, order) != TWITE_OK)
        return NULL;
    for (size_t j = 0; j < line.length; j++) {
        for (size_t k = 0; k < line.length; k++)
            tw_put_scalar(
                kernels, matrix, j * TW_R2R_MAX_PRODUCT + k,
                line.scale * tw_kind_factor(line.kind, line.orthogonal, &roots, line.length, j, k));
    }
    return matrix;
}

static tw_r2r_symmetry symmetry_of(tw_line_problem line) {
    if (line.length % 2)
        return TW_R2R_PLAIN;
    if (line.kind == TWITE_FFT_DCT_2 || line.kind == TWITE_FFT_DST_2)
        return TW_R2R_MIRRORED_INPUTS;
    return line.kind == TWITE_FFT_DCT_3 || line.kind == TWITE_FFT_DST_3 ? TW_R2R_MIRRORED_OUTPUTS
                                                                        : TW_R2R_PLAIN;
}

const tw_pass *tw_plan_products(tw_planner *planner, const tw_pass_problem *problem) {
    tw_line_problem line = problem->line;
    tw_axis across = problem->across;
    ptrdiff_t number_bytes = (ptrdiff_t)planner->pair_bytes / 2;
    bool side_by_side = across.input == number_bytes && across.output == number_bytes;
    size_t longest = across.length < FEW_LINES ? SHORT_LENGTH : TW_R2R_MAX_PRODUCT;
    if (!line.kind || line.length > longest ||
        (!side_by_side && problem->output_stride != number_bytes))
        return NULL;
    products_pass *self = tw_arena_array(planner->arena, 1, sizeof *self);
    const void *matrix = make_matrix(planner, line);
    if (!self || !matrix)
        return NULL;
    const tw_dft_kernels *tier = kernels_for(planner, side_by_side ? across.length : line.length);
    *self = (products_pass){{run, .pieces = tw_divide_up(across.length, PIECE_LINES)},
                            side_by_side ? tier->real_to_real->side_by_side
                                         : tier->real_to_real->contiguous,
                            {matrix, line.length, problem->input_stride, problem->output_stride,
                             across.input, across.output, symmetry_of(line)},
                            across.length};
    tw_planner_say(planner, "%zu points, %s, by a matrix on %zu lanes", line.length,
                   tw_kind_name(line.kind), tier->lanes);
    return &self->pass;
}
