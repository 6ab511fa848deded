#include "engine/r2r.h"

#include <math.h>
#include <string.h>

#include "core/integer.h"
#include "engine/copy.h"
#include "engine/r2r_lines.h"

/* A block's input and output together stay in L1, unless one line is longer. */
enum { BLOCK_BYTES = 16 << 10 };

typedef struct pass {
    tw_fftw_line line;
    tw_fftw_dimension along;
    tw_fftw_walk lines;
    ptrdiff_t block;      /* In lines. */
    ptrdiff_t row_bytes;  /* Between the lines of a block, before and after the FFT. */
    size_t buffer_offset; /* Of the FFT's input. Its output follows. */
} pass;

typedef struct tw_fftw_r2r {
    /* The first pass would overwrite lines that it has yet to read, so it reads a packed copy,
     * which starts the lane's buffer. */
    bool gathers;
    tw_fftw_copy gather;
    tw_fftw_copy move; /* Takes the place of the passes at rank 0. */
    size_t pass_count;
    pass passes[];
} tw_fftw_r2r;

/* exp(-i pi numerator / denominator), for a ratio from 0 to 1. The angle is reduced exactly to at
 * most pi / 4, where its rounding costs less than that of the result. */
static tw_fftw_twiddle twiddle(ptrdiff_t numerator, ptrdiff_t denominator) {
    bool obtuse = 2 * numerator > denominator;
    numerator = obtuse ? denominator - numerator : numerator;
    bool steep = 4 * numerator > denominator;
    ptrdiff_t halves = steep ? denominator - 2 * numerator : 2 * numerator;
    double angle = M_PI_2 * (double)halves / (double)denominator;
    double cosine = cos(angle);
    double sine = sin(angle);
    double re = steep ? sine : cosine;
    return (tw_fftw_twiddle){obtuse ? -re : re, steep ? -cosine : -sine};
}

static const tw_fftw_twiddle *make_table(tw_arena *arena, ptrdiff_t count, ptrdiff_t step,
                                         ptrdiff_t start, ptrdiff_t denominator) {
    tw_fftw_twiddle *table = tw_arena_array(arena, (size_t)count, sizeof *table);
    for (ptrdiff_t i = 0; table && i < count; i++)
        table[i] = twiddle(i * step + start, denominator);
    return table;
}

static void make_tables(tw_fftw_line *line, tw_arena *arena) {
    ptrdiff_t n = line->length;
    bool type_4 = line->kind == TW_FFTW_REDFT11 || line->kind == TW_FFTW_RODFT11;
    if (type_4 && n % 2) {
        line->before = make_table(arena, n, 1, 0, n);
        line->after = make_table(arena, n, 2, 1, 4 * n);
    } else if (type_4) {
        line->before = line->after = make_table(arena, n / 2, 8, 1, 8 * n);
    } else if (line->kind > TW_FFTW_REDFT00 && line->kind != TW_FFTW_RODFT00) {
        line->before = line->after = make_table(arena, n / 2 + 1, 1, 0, 2 * n);
    }
}

static twite_fft_options choose_fft(const tw_fftw_line *line) {
    size_t n = (size_t)line->length;
    switch (line->kind) {
    case TW_FFTW_HC2R:
    case TW_FFTW_REDFT01:
    case TW_FFTW_RODFT01:
        return (twite_fft_options){.length = n, .real = 1, .inverse = 1};
    case TW_FFTW_REDFT00:
        return (twite_fft_options){.length = 2 * (n - 1), .real = 1};
    case TW_FFTW_RODFT00:
        return (twite_fft_options){.length = 2 * (n + 1), .real = 1};
    case TW_FFTW_REDFT11:
    case TW_FFTW_RODFT11:
        return (twite_fft_options){.length = n % 2 ? n : n / 2};
    default:
        return (twite_fft_options){.length = n, .real = 1};
    }
}

/* Adds the FFT of a block, and room for it at the end of the lane's buffer. */
static bool plan_block(tw_fftw_plan *plan, pass *current) {
    twite_fft_options options = choose_fft(&current->line);
    size_t length = options.length;
    size_t complex_row = options.real ? length / 2 + 1 : length;
    size_t row_bytes = 2 * complex_row * tw_fftw_number_size(&plan->problem);
    /* Blocks are made equal, since the last one is transformed whole. */
    size_t lines = (size_t)current->lines.turns;
    size_t block = tw_divide_up(lines, tw_divide_up(lines, tw_max(BLOCK_BYTES / row_bytes, 1)));
    current->block = (ptrdiff_t)block;
    current->row_bytes = (ptrdiff_t)row_bytes;
    current->buffer_offset = tw_round_up(plan->lanes.buffer_bytes, TW_CACHE_LINE);
    plan->lanes.buffer_bytes =
        current->buffer_offset + 2 * tw_round_up(block * row_bytes, TW_CACHE_LINE);

    const size_t shape[] = {block, length};
    const ptrdiff_t complex_strides[] = {(ptrdiff_t)complex_row, 1};
    const ptrdiff_t real_strides[] = {2 * (ptrdiff_t)complex_row, 1};
    options.length = 0;
    options.rank = 2;
    options.batch_rank = 1;
    options.shape = shape;
    options.input_strides = options.real && !options.inverse ? real_strides : complex_strides;
    options.output_strides = options.real && options.inverse ? real_strides : complex_strides;
    options.precision = plan->problem.precision;
    return tw_fftw_lanes_add(&plan->lanes, options);
}

static bool must_gather(const tw_fftw_problem *problem) {
    bool same_places = problem->arrays.input[0] == problem->arrays.output[0];
    for (size_t i = 0; i < problem->rank; i++)
        same_places = same_places && problem->dimensions[i].input == problem->dimensions[i].output;
    return !same_places && tw_fftw_ranges_overlap(problem);
}

bool tw_fftw_r2r_plan(tw_fftw_plan *plan) {
    const tw_fftw_problem *problem = &plan->problem;
    size_t rank = problem->rank;
    size_t pass_count = rank - problem->loop_rank;
    tw_fftw_r2r *r2r = tw_arena_array(&plan->arena, 1, sizeof *r2r + pass_count * sizeof(pass));
    if (!r2r)
        return false;
    plan->r2r = r2r;
    r2r->pass_count = pass_count;

    tw_fftw_dimension dimensions[TW_FFTW_MAX_RANK + 1];
    memcpy(dimensions, problem->dimensions, sizeof dimensions);
    r2r->gathers = must_gather(problem);
    if (r2r->gathers) {
        plan->lanes.buffer_bytes = tw_fftw_copy_init_packed(&r2r->gather, problem, TW_FFTW_INPUT,
                                                            rank ? dimensions[rank - 1].length : 1);
        ptrdiff_t packed = 1;
        for (size_t i = rank; i-- > 0; packed *= dimensions[i].length)
            dimensions[i].input = packed;
    }
    tw_fftw_copy_init(&r2r->move, dimensions, rank, tw_fftw_number_size(problem));

    for (size_t i = 0; i < pass_count; i++) {
        size_t axis = rank - 1 - i;
        pass *current = &r2r->passes[i];
        current->along = dimensions[axis];
        current->line = (tw_fftw_line){problem->kinds[axis], current->along.length, NULL, NULL};
        dimensions[axis].length = 1;
        tw_fftw_walk_init(&current->lines, dimensions, rank);
        dimensions[axis].length = current->along.length;
        if (!plan_block(plan, current))
            return false;
        make_tables(&current->line, &plan->arena);
        /* Later passes work in the output. */
        for (size_t j = 0; j < rank; j++)
            dimensions[j].input = dimensions[j].output;
    }
    return !plan->arena.failed;
}

static bool run_pass(const tw_fftw_plan *plan, tw_fftw_lane *lane, size_t index, const char *input,
                     char *output) {
    const pass *current = &plan->r2r->passes[index];
    bool single = plan->problem.precision == TWITE_F32;
    tw_fftw_line_step *load = single ? tw_fftw_load_line_f32 : tw_fftw_load_line_f64;
    tw_fftw_line_step *store = single ? tw_fftw_store_line_f32 : tw_fftw_store_line_f64;
    ptrdiff_t size = (ptrdiff_t)tw_fftw_number_size(&plan->problem);
    ptrdiff_t row = current->row_bytes;
    char *before = lane->buffer + current->buffer_offset;
    char *after = before + tw_round_up((size_t)(current->block * row), TW_CACHE_LINE);

    for (ptrdiff_t first = 0; first < current->lines.turns; first += current->block) {
        ptrdiff_t left = current->lines.turns - first;
        ptrdiff_t count = left < current->block ? left : current->block;
        for (ptrdiff_t i = 0; i < count; i++)
            load(&current->line, input + tw_fftw_walk_at(&current->lines, first + i).input * size,
                 before + i * row, current->along.input);
        if (twite_fft_execute(plan->lanes.transforms[index], lane->workspaces[index], before,
                              after) != TWITE_OK)
            return false;
        for (ptrdiff_t i = 0; i < count; i++)
            store(&current->line, after + i * row,
                  output + tw_fftw_walk_at(&current->lines, first + i).output * size,
                  current->along.output);
    }
    return true;
}

bool tw_fftw_r2r_run(const tw_fftw_plan *plan, tw_fftw_lane *lane, const tw_fftw_arrays *arrays) {
    const tw_fftw_r2r *r2r = plan->r2r;
    const char *input = arrays->input[0];
    char *output = arrays->output[0];
    if (r2r->gathers) {
        tw_fftw_copy_run(&r2r->gather, input, lane->buffer);
        input = lane->buffer;
    }
    if (r2r->pass_count == 0 && input != output)
        tw_fftw_copy_run(&r2r->move, input, output);
    for (size_t i = 0; i < r2r->pass_count; i++)
        if (!run_pass(plan, lane, i, i ? output : input, output))
            return false;
    return true;
}
