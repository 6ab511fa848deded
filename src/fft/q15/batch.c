#include "fft/q15/batch.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/integer.h"

twite_status tw_q15_batch_init(tw_q15_batch *batch, tw_arena *arena, const tw_fft_layout *layout,
                               tw_isa isa) {
    size_t length = layout->shape[layout->rank - 1];
    if (!tw_q15_takes(length))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "length is %zu; fixed point takes powers of two from 16 to 2^22, and TWITE_F32 any",
            length);
    int exponent = 0;
    if (frexp(layout->scale, &exponent) != 0.5)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "in fixed point, norm can be TWITE_FFT_NORM_ORTHO only for a power of 4");
    *batch = (tw_q15_batch){.count = layout->batch_rank ? layout->shape[0] : 1,
                            .input_pitch = (size_t)layout->input.strides[0],
                            .output_pitch = (size_t)layout->output.strides[0],
                            .scale_bits = exponent - 1};
    twite_sample_type type = layout->int8_input ? TWITE_SAMPLE_I8 : TWITE_SAMPLE_I16;
    return tw_q15_init(&batch->transform, arena, isa,
                       (tw_q15_problem){length, layout->real, layout->inverse, type});
}

twite_status tw_q15_batch_check(const tw_q15_batch *batch, const tw_q15_arrays *arrays) {
    const int16_t *given = arrays->input_exponents;
    size_t count = given ? batch->count * batch->transform.input_blocks : 0;
    for (size_t i = 0; i < count; i++) {
        if (abs(given[i]) > TWITE_FFT_MAX_FIXED_EXPONENT)
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "input_exponents[%zu] is %d; the limit is %d either way", i, given[i],
                           TWITE_FFT_MAX_FIXED_EXPONENT);
    }
    uintptr_t from = (uintptr_t)given;
    uintptr_t to = (uintptr_t)arrays->output_exponents;
    if (from < to + batch->count * batch->transform.output_blocks * sizeof *given &&
        to < from + count * sizeof *given)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "input_exponents and output_exponents overlap");
    return TWITE_OK;
}

typedef struct job {
    const tw_q15_batch *batch;
    const tw_q15_arrays *arrays;
} job;

static void run_transforms(const void *context, size_t index, size_t end, const tw_scratch *own) {
    const tw_q15_batch *batch = ((const job *)context)->batch;
    const tw_q15_arrays *arrays = ((const job *)context)->arrays;
    const tw_q15_transform *transform = &batch->transform;
    for (; index < end; index++) {
        const int16_t *given = arrays->input_exponents;
        int16_t *exponents = arrays->output_exponents + index * transform->output_blocks;
        tw_q15_run(transform, arrays->input + index * batch->input_pitch,
                   given ? given + index * transform->input_blocks : NULL,
                   arrays->output + index * batch->output_pitch, exponents, own);
        for (size_t i = 0; i < transform->output_blocks && batch->scale_bits; i++)
            exponents[i] = (int16_t)(exponents[i] + batch->scale_bits);
    }
}

/* Threads share each transform where taking one each would leave some idle for long. */
void tw_q15_batch_run(const tw_q15_batch *batch, const tw_q15_arrays *arrays,
                      const tw_scratch *scratch) {
    size_t threads = tw_crew_threads(scratch->crew);
    if (batch->transform.shares && batch->count % threads != 0 && batch->count < 4 * threads)
        run_transforms(&(job){batch, arrays}, 0, batch->count, scratch);
    else
        tw_share(scratch, batch->count, run_transforms, &(job){batch, arrays});
}
