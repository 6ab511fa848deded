/* The fixed-point kernels that go depth first, through whole frames between guard pages. */
#include "core/integer.h"
#include "kernels/check.h"
#include "radio/power/fixed/chain.h"

/* An error of 57 dB in the bins is this in their powers. */
static const double tolerance = 2e-3;

static bool chain_is_right(const tw_fixed_chain *chain, const tw_frame_shape *shape,
                           const uint32_t *places) {
    size_t bytes = tw_block_bytes(shape);
    char *samples = guarded(bytes, shape->real ? tw_log2(bytes) % 2 : AT_START);
    float *sums = guarded(chain->sums_size * sizeof(float), 0);
    double *expected = guarded(shape->channels * sizeof(double), 0);
    fill_random(samples, bytes, shape->type);
    add_reference_powers(expected, samples, 1, shape);
    tw_fixed_frame frame = {&(tw_blocks){samples, samples, samples + bytes},
                            .upcoming = (uintptr_t)samples + bytes};
    tw_fixed_chain_add(chain, &frame, sums,
                       (char *)random_floats(chain->scratch_bytes / sizeof(float)));
    error_sum sum = {0};
    for (size_t channel = 0; channel < shape->channels; channel++) {
        size_t bin = shape->real ? channel : channel ^ shape->channels / 2;
        add_error(&sum, sums[places[bin]], expected[channel]);
    }
    return error_within(sum, tolerance);
}

static void report_link(bool passed, const tw_fixed_link *link) {
    const tw_fixed_kernels *kernels = link->kernels;
    tw_q15_problem is = link->problem;
    any_kernel *used[4 + TW_FIXED_MAX_STAGES] = {
        (any_kernel *)kernels->peak[is.type],
        (any_kernel *)(is.real ? kernels->real_gather : kernels->complex_gather)[is.type],
        (any_kernel *)kernels->entry[is.real],
        (any_kernel *)kernels->leaves[link->leaf_points == TW_FIXED_LARGE_LEAF]};
    for (size_t i = 0; i < link->stage_count; i++)
        used[4 + i] = (any_kernel *)link->stages[i].kernel;
    for (size_t i = 0; i < 4 + link->stage_count; i++)
        report(passed, used[i], "kernel %zu of a link of %zu %s samples of type %d", i, is.length,
               is.real ? "real" : "complex", is.type);
}

void check_fixed_links(tw_isa isa) {
    for (unsigned bits = 11; bits <= 17; bits++) {
        for (unsigned real = 0; real < 2; real++) {
            tw_frame_shape shape = {(size_t)1 << bits,
                                    bits % 2 ? TWITE_SAMPLE_I8 : TWITE_SAMPLE_U8,
                                    real,
                                    TWITE_WINDOW_RECT,
                                    1,
                                    TWITE_Q15};
            tw_arena arena = {0};
            tw_fixed_chain chain = {0};
            uint32_t *places = guarded(shape.channels * sizeof *places, 0);
            bool passed = tw_fixed_chain_init(&chain, &arena, isa, &shape, places) == TWITE_OK &&
                          chain_is_right(&chain, &shape, places);
            report(chain.link_count > 0, NULL, "%zu channels go depth first", shape.channels);
            for (size_t i = 0; i < chain.link_count; i++)
                report_link(passed, &chain.links[i]);
            tw_arena_free(&arena);
        }
    }
    const tw_fixed_kernels *kernels = tw_fixed_kernels_for(isa);
    report_coverage("fixed-point spectrometer", kernels, kernels + 1);
}
