#include "fft/q15/transform.h"

#include "core/error.h"
#include "core/integer.h"

static size_t needed_bytes(const tw_q15_transform *transform) {
    return tw_round_up(transform->output_blocks * sizeof(int16_t), TW_CACHE_LINE);
}

twite_status tw_q15_init(tw_q15_transform *transform, tw_arena *arena, tw_isa isa,
                         tw_q15_problem problem) {
    tw_q15_matrix *matrix = &transform->matrix;
    tw_arena temporary = {0};
    tw_roots roots;
    *transform = (tw_q15_transform){.problem = problem};
    twite_status status = tw_roots_init(&roots, &temporary, problem.length);
    if (status == TWITE_OK)
        status = tw_q15_matrix_init(matrix, arena, isa, problem, &roots);
    if (status == TWITE_OK && problem.real)
        status = tw_q15_weights_init(&transform->weights, arena, matrix, &roots);
    tw_arena_free(&temporary);
    TW_TRY(status);
    transform->input_blocks = matrix->columns;
    transform->output_blocks = tw_q15_output_blocks(matrix);
    transform->buffer_bytes = tw_q15_buffer_bytes(matrix);
    transform->stack_bytes = tw_round_up(tw_q15_notes_bytes(matrix) + needed_bytes(transform) +
                                             tw_q15_mirror_bytes(matrix, &transform->weights),
                                         TW_CACHE_LINE);
    transform->shares = matrix->pairs * TW_Q15_PAIR_BYTES >= 2 * TW_SHARE_BYTES;
    return TWITE_OK;
}

/* As int16, with the real part of the last bin in place of the first one's imaginary part. */
static void fold_bins(const tw_q15_transform *transform, const char *input, char *output) {
    size_t numbers = 2 * transform->matrix.pairs;
    if (transform->problem.type == TWITE_SAMPLE_I16) {
        if (input != output)
            memcpy(output, input, numbers * sizeof(int16_t));
        memcpy(output + sizeof(int16_t), input + numbers * sizeof(int16_t), sizeof(int16_t));
        return;
    }
    const int8_t *bytes = (const int8_t *)input;
    for (size_t i = 0; i < numbers; i += 2)
        tw_q15_put_pair(output, i / 2, (tw_q15_pair){bytes[i], bytes[i + 1]});
    tw_q15_put_pair(output, 0, (tw_q15_pair){bytes[0], bytes[numbers]});
}

void tw_q15_run(const tw_q15_transform *transform, const char *input,
                const int16_t *input_exponents, char *output, int16_t *output_exponents,
                const tw_scratch *scratch) {
    const tw_q15_matrix *matrix = &transform->matrix;
    size_t notes_bytes = tw_q15_notes_bytes(matrix);
    tw_q15_notes notes = tw_q15_start_notes(matrix, scratch->stack, input_exponents);
    tw_q15_levels levels = {.needed = (int16_t *)(void *)(scratch->stack + notes_bytes)};
    levels.exponents = output_exponents;
    tw_scratch rest =
        tw_scratch_after(scratch, notes_bytes + needed_bytes(transform), transform->shares);
    bool real = transform->problem.real;
    if (real && matrix->inverse) {
        fold_bins(transform, input, output);
        tw_q15_tangle(matrix, &transform->weights, output,
                      (tw_q15_levels){notes.exponents, notes.needed}, &rest);
        input = output;
    }
    tw_q15_run_complex(matrix, input, &notes, output, levels, &rest);
    if (real && !matrix->inverse)
        tw_q15_untangle(matrix, &transform->weights, output, levels, &rest);
}
