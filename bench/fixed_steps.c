/* Prints the memory and the time of each step of the fixed-point transform of 2^19 real int8
 * samples, as tables of docs/performance.md. Each step runs after the one before, as it does in
 * a transform. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "fft/q15/transform.h"

enum { LENGTH = 1 << 19, ROUNDS = 501 };
enum { FIRST, TURN, SECOND, EXIT, UNTANGLE, WHOLE, IN_PLACE, STEPS };

typedef struct trial {
    tw_q15_transform transform, wide;
    tw_scratch scratch;
    char *samples, *bins;
    int16_t *exponents, *needed;
    double clock;
    double seconds[STEPS][ROUNDS];
} trial;

static double lap(trial *run) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double before = run->clock;
    run->clock = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    return run->clock - before;
}

static void time_steps(trial *run, size_t round) {
    const tw_q15_matrix *matrix = &run->transform.matrix;
    size_t lanes = matrix->kernels->lanes;
    size_t pitch = matrix->rows * TW_Q15_PAIR_BYTES;
    char *buffer = run->scratch.buffer;
    lap(run);
    tw_q15_notes notes = tw_q15_start_notes(matrix, run->scratch.stack, NULL);
    for (size_t block = 0; block < matrix->columns / lanes; block++) {
        tw_q15_first_block(matrix, run->samples, block, &notes, buffer);
        run->seconds[FIRST][round] += lap(run);
        for (size_t row = 0; row < matrix->rows; row += lanes) {
            tw_q15_tile tile = tw_q15_tile_at(matrix, block, row, buffer);
            tile.rows = run->bins + block * lanes * pitch + row * TW_Q15_PAIR_BYTES;
            tile.row_pitch = pitch;
            matrix->kernels->turn(&tile);
        }
        run->seconds[TURN][round] += lap(run);
    }
    tw_q15_alignment alignment = tw_q15_align(matrix, &notes);
    for (size_t first = 0; first < matrix->rows; first += lanes) {
        char *at = run->bins + first * TW_Q15_PAIR_BYTES;
        tw_q15_rows rows = {at, pitch, matrix->columns / 2 * pitch,
                            (uintptr_t)at + lanes * TW_Q15_PAIR_BYTES, pitch};
        matrix->kernels->second(&matrix->second, &rows, &alignment, buffer,
                                (tw_q15_levels){run->exponents + first, run->needed + first});
        run->seconds[SECOND][round] += lap(run);
        matrix->kernels->exit(buffer, matrix->columns, false, at, pitch);
        run->seconds[EXIT][round] += lap(run);
    }
    tw_q15_untangle(matrix, &run->transform.weights, run->bins,
                    (tw_q15_levels){run->exponents, run->needed}, &run->scratch);
    run->seconds[UNTANGLE][round] = lap(run);
}

static void time_round(trial *run, size_t round, char *kept) {
    time_steps(run, round);
    if (round == 0)
        memcpy(kept, run->bins, (LENGTH + 2) * sizeof(int16_t));
    tw_q15_run(&run->transform, run->samples, NULL, run->bins, run->exponents, &run->scratch);
    run->seconds[WHOLE][round] = lap(run);
    if (round == 0 && memcmp(kept, run->bins, (LENGTH + 2) * sizeof(int16_t)) != 0) {
        fputs("the steps do not give what the transform gives\n", stderr);
        exit(1);
    }
    tw_q15_run(&run->wide, run->bins, NULL, run->bins, run->exponents, &run->scratch);
    run->seconds[IN_PLACE][round] = lap(run);
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_times(trial *run) {
    static const char *const names[STEPS] = {"first FFTs, with unpacking",
                                             "twiddles and transpose",
                                             "second FFTs",
                                             "back to pairs",
                                             "untangling",
                                             "the whole transform",
                                             "the same from int16, in place"};
    puts("| step | us |\n|---|--:|");
    for (size_t step = 0; step < STEPS; step++) {
        qsort(run->seconds[step], ROUNDS, sizeof(double), compare);
        printf("| %s | %.0f |\n", names[step], 1e6 * run->seconds[step][ROUNDS / 2]);
    }
}

static void print_memory(const tw_q15_transform *transform) {
    const tw_q15_matrix *matrix = &transform->matrix;
    size_t points = matrix->rows + matrix->columns;
    puts("\n| memory | bytes |\n|---|--:|");
    printf("| data and exponents | %zu |\n",
           (LENGTH + 2 + transform->output_blocks) * sizeof(int16_t));
    printf("| six-step twiddles | %zu |\n",
           (matrix->near_count + matrix->far_count) * matrix->columns * TW_Q15_PAIR_BYTES);
    printf("| untangling's weights | %zu |\n",
           matrix->rows * TW_Q15_PAIR_BYTES + matrix->columns / 2 * sizeof(tw_q15_twiddle));
    printf("| tables of the short FFTs | %zu |\n",
           points * sizeof(tw_q15_twiddle) + points / TW_Q15_ENTRY_RADIX * sizeof(uint16_t));
    printf("| scratch | %zu |\n", transform->buffer_bytes + transform->stack_bytes);
}

int main(void) {
    static trial run;
    tw_arena arena = {0};
    tw_isa isa = TW_ISA_GENERIC;
    if (tw_isa_select(&isa) != TWITE_OK ||
        tw_q15_init(&run.transform, &arena, isa,
                    (tw_q15_problem){LENGTH, true, .type = TWITE_SAMPLE_I8}) != TWITE_OK ||
        tw_q15_init(&run.wide, &arena, isa,
                    (tw_q15_problem){LENGTH, true, .type = TWITE_SAMPLE_I16}) != TWITE_OK) {
        fprintf(stderr, "%s\n", twite_error_message());
        return 1;
    }
    run.scratch.buffer = tw_arena_array(&arena, run.transform.buffer_bytes, 1);
    run.scratch.stack = tw_arena_array(&arena, run.transform.stack_bytes, 1);
    run.samples = tw_arena_array(&arena, LENGTH, 1);
    run.bins = tw_arena_array(&arena, LENGTH + 2, sizeof(int16_t));
    run.exponents = tw_arena_array(&arena, run.transform.output_blocks, sizeof(int16_t));
    run.needed = tw_arena_array(&arena, run.transform.output_blocks, sizeof(int16_t));
    char *kept = tw_arena_array(&arena, LENGTH + 2, sizeof(int16_t));
    if (arena.failed)
        return 1;
    for (size_t i = 0; i < LENGTH; i++)
        run.samples[i] = (char)random();
    for (size_t round = 0; round < ROUNDS; round++)
        time_round(&run, round, kept);
    print_times(&run);
    print_memory(&run.transform);
    tw_arena_free(&arena);
    return 0;
}
