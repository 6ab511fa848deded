#include "image/barriers/line_filter.h"

#include <math.h>

#include "core/error.h"
#include "core/integer.h"
#include "fft/plan.h"

/* Smaller factors change nothing, and would make numbers subnormal and slow. */
static const double least_gain = 1e-12;

twite_status tw_line_filter_init(tw_line_filter *self, tw_arena *arena, tw_isa isa, size_t length,
                                 double sigma, tw_scratch_sizes *sizes) {
    *self = (tw_line_filter){length, .kernels = tw_pointwise_kernels_for(isa)};
    size_t pairs = self->kernels->strip_lines / 2;
    const ptrdiff_t strides[] = {1, (ptrdiff_t)pairs};
    twite_fft_options options = {sizeof options,
                                 .rank = 2,
                                 .shape = (size_t[]){pairs, length},
                                 .batch_rank = 1,
                                 .input_strides = strides,
                                 .output_strides = strides,
                                 .norm = TWITE_FFT_NORM_NONE,
                                 .in_place = 1};
    for (; options.inverse < 2; options.inverse++) {
        TW_TRY(twite_fft_plan_create(&options, &self->plans[options.inverse]));
        sizes->buffer = tw_max(sizes->buffer, self->plans[options.inverse]->sizes.buffer);
        sizes->stack = tw_max(sizes->stack, self->plans[options.inverse]->sizes.stack);
    }
    self->gains = tw_arena_array(arena, length, sizeof(float));
    for (size_t bin = 0; bin < length && self->gains; bin++) {
        double width = (double)tw_min(bin, length - bin) / (double)length * sigma * M_PI;
        double gain = exp(-2 * width * width);
        self->gains[bin] = gain < least_gain ? 0 : (float)(gain / (double)length);
    }
    return self->gains ? TWITE_OK : TWITE_ERROR_MEMORY;
}

void tw_line_filter_free(tw_line_filter *self) {
    twite_fft_plan_destroy(self->plans[0]);
    twite_fft_plan_destroy(self->plans[1]);
}

void tw_line_filter_run(const tw_line_filter *self, float *strip, const tw_scratch *scratch,
                        const void *upcoming, size_t bytes) {
    /* A transform steps its cursor about once for every two points. */
    tw_flow flow = {.prefetch = tw_prefetch_over((uintptr_t)upcoming, bytes, self->length)};
    tw_scratch flowing = *scratch;
    flowing.flow = &flow;
    tw_fft_plan_run(self->plans[0], (char *)strip, (char *)strip, &flowing);
    self->kernels->weigh(strip, self->gains, self->length);
    flow.prefetch.next += bytes / 2;
    tw_fft_plan_run(self->plans[1], (char *)strip, (char *)strip, &flowing);
}
