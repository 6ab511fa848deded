#include "fft/q15/matrix.h"

#include "core/error.h"
#include "core/integer.h"

enum { LEAST_MATRIX = 64, NEAR_COUNT = TW_Q15_MAX_LANES };

static size_t next_radix(size_t rest) {
    unsigned bits = tw_log2(rest);
    return bits == 1 ? 2 : bits % 3 == 0 ? 8 : 4;
}

static twite_status make_column(tw_q15_column *column, tw_arena *arena, const tw_roots *roots,
                                size_t length, unsigned next_growth) {
    size_t count = length / TW_Q15_ENTRY_RADIX;
    uint16_t *places = tw_arena_array(arena, count, sizeof *places);
    tw_q15_twiddle *twiddles = tw_arena_array(arena, length, sizeof *twiddles);
    if (!places || !twiddles)
        return TWITE_ERROR_MEMORY;
    *column = (tw_q15_column){length, places, .next_growth = next_growth};
    for (size_t leg = TW_Q15_ENTRY_RADIX; leg < length;) {
        size_t radix = next_radix(length / leg);
        column->stages[column->stage_count++] = (tw_q15_stage){radix, leg, twiddles};
        for (size_t j = 1; j < leg; j++) {
            for (size_t k = 1; k < radix; k++)
                *twiddles++ = tw_q15_twiddle_of(tw_root(roots, j * k, radix * leg));
        }
        leg *= radix;
    }
    size_t done = 1;
    for (size_t i = column->stage_count; i-- > 0; done *= column->stages[i].radix) {
        for (size_t j = done; j < done * column->stages[i].radix; j++)
            places[j] = (uint16_t)(places[j - done] + column->stages[i].leg);
    }
    return TWITE_OK;
}

static twite_status make_twists(tw_q15_matrix *matrix, tw_arena *arena, const tw_roots *roots) {
    size_t lanes = matrix->kernels->lanes;
    matrix->near_count = tw_min(matrix->rows, NEAR_COUNT);
    matrix->far_count = matrix->rows / matrix->near_count;
    matrix->near = tw_arena_array(arena, matrix->near_count * matrix->columns, TW_Q15_PAIR_BYTES);
    matrix->far = tw_arena_array(arena, matrix->far_count * matrix->columns, TW_Q15_PAIR_BYTES);
    if (!matrix->near || !matrix->far)
        return TWITE_ERROR_MEMORY;
    for (size_t column = 0; column < matrix->columns; column++) {
        size_t block = column / lanes;
        for (size_t i = 0; i < matrix->near_count; i++)
            tw_q15_put_lane(lanes, matrix->near, block * matrix->near_count + i, column % lanes,
                            tw_q15_pair_of(tw_root(roots, i * column, matrix->pairs)));
        for (size_t i = 0; i < matrix->far_count; i++)
            tw_q15_put_lane(lanes, matrix->far, block * matrix->far_count + i, column % lanes,
                            tw_q15_pair_of(tw_root(roots, i * NEAR_COUNT * column, matrix->pairs)));
    }
    return TWITE_OK;
}

/* The best whose lanes the matrix fills, or else the narrowest. */
static const tw_q15_kernels *choose_kernels(tw_isa isa, size_t side) {
    const tw_q15_kernels *best = tw_q15_kernels_for(isa);
    for (int tier = (int)isa - 1; tier >= 0 && best->lanes > side; tier--) {
        if (tw_isa_available((tw_isa)tier) && tw_q15_kernels_for((tw_isa)tier)->lanes < best->lanes)
            best = tw_q15_kernels_for((tw_isa)tier);
    }
    return best;
}

twite_status tw_q15_matrix_init(tw_q15_matrix *matrix, tw_arena *arena, tw_isa isa,
                                tw_q15_problem problem, const tw_roots *roots) {
    size_t pairs = problem.real ? problem.length / 2 : problem.length;
    size_t side = pairs < LEAST_MATRIX ? 1 : (size_t)1 << tw_log2(pairs) / 2;
    /* An inverse takes the exponents that a forward transform gives, and the other way round. */
    size_t columns = problem.inverse && side > 1 ? pairs / side : side;
    twite_sample_type type = problem.real && problem.inverse ? TWITE_SAMPLE_I16 : problem.type;
    *matrix =
        (tw_q15_matrix){choose_kernels(isa, side),        pairs,           pairs / columns, columns,
                        type == TWITE_SAMPLE_I16 ? 4 : 2, problem.inverse, .type = type};
    if (columns == 1)
        return make_column(&matrix->first, arena, roots, pairs, TW_Q15_UNTANGLE_GROWTH);
    TW_TRY(make_column(&matrix->first, arena, roots, matrix->rows, TW_Q15_ENTRY_GROWTH));
    TW_TRY(make_column(&matrix->second, arena, roots, columns,
                       problem.real && !problem.inverse ? TW_Q15_UNTANGLE_GROWTH : 0));
    return make_twists(matrix, arena, roots);
}

static size_t padded_columns(const tw_q15_matrix *matrix) {
    return tw_max(matrix->columns, matrix->kernels->lanes);
}

/* An entry reads its butterflies one after another, and the legs of each. */
static size_t entry_order(size_t row, size_t length) {
    size_t count = length / TW_Q15_ENTRY_RADIX;
    return (row & (count - 1)) * TW_Q15_ENTRY_RADIX + (row >> tw_log2(count));
}

twite_status tw_q15_add_window(tw_q15_matrix *matrix, tw_arena *arena) {
    matrix->window =
        tw_arena_array(arena, matrix->rows * padded_columns(matrix), TW_Q15_PAIR_BYTES);
    return matrix->window ? TWITE_OK : TWITE_ERROR_MEMORY;
}

void tw_q15_weigh(const tw_q15_matrix *matrix, size_t pair, tw_complex weights) {
    size_t lanes = matrix->kernels->lanes;
    size_t row = pair >> tw_log2(matrix->columns);
    size_t column = pair & (matrix->columns - 1);
    size_t point = (column >> tw_log2(lanes)) * matrix->rows + entry_order(row, matrix->rows);
    tw_q15_put_lane(lanes, matrix->window, point, column & (lanes - 1), tw_q15_pair_of(weights));
}

size_t tw_q15_buffer_bytes(const tw_q15_matrix *matrix) {
    size_t points = tw_max(matrix->rows, matrix->columns) + 1;
    return tw_round_up(points * tw_q15_point_bytes(matrix->kernels), TW_CACHE_LINE);
}

size_t tw_q15_notes_bytes(const tw_q15_matrix *matrix) {
    return padded_columns(matrix) * (2 * sizeof(int16_t) + sizeof(uint32_t));
}

tw_q15_notes tw_q15_start_notes(const tw_q15_matrix *matrix, char *memory,
                                const int16_t *exponents) {
    size_t count = padded_columns(matrix);
    int16_t *shorts = (int16_t *)(void *)memory;
    memset(shorts, 0, count * sizeof *shorts);
    if (exponents)
        memcpy(shorts, exponents, matrix->columns * sizeof *shorts);
    return (tw_q15_notes){shorts, shorts + count, (uint32_t *)(void *)(shorts + 2 * count)};
}

void tw_q15_first_rows(const tw_q15_matrix *matrix, const tw_q15_rows *rows, size_t block,
                       const tw_q15_notes *notes, char *buffer) {
    const tw_q15_kernels *kernels = matrix->kernels;
    size_t column = block * kernels->lanes;
    const char *window =
        matrix->window ? matrix->window + column * matrix->rows * TW_Q15_PAIR_BYTES : NULL;
    tw_q15_first_fn *kernel = matrix->inverse ? kernels->inverse_first[matrix->type]
                                              : kernels->first[matrix->type][window != NULL];
    kernel(&matrix->first, rows, window, buffer,
           (tw_q15_levels){notes->exponents + column, notes->needed + column});
}

void tw_q15_first_block(const tw_q15_matrix *matrix, const char *input, size_t block,
                        const tw_q15_notes *notes, char *buffer) {
    size_t width = matrix->kernels->lanes * matrix->sample_bytes;
    size_t pitch = matrix->columns * matrix->sample_bytes;
    tw_q15_rows rows = {input + block * width, pitch, matrix->rows / 2 * pitch,
                        (uintptr_t)input + (block + 1) * width, pitch};
    tw_q15_first_rows(matrix, &rows, block, notes, buffer);
}

tw_q15_tile tw_q15_tile_at(const tw_q15_matrix *matrix, size_t block, size_t row,
                           const char *buffer) {
    size_t point_bytes = tw_q15_point_bytes(matrix->kernels);
    return (tw_q15_tile){
        .points = buffer + row * point_bytes,
        .near = matrix->near + (block * matrix->near_count + row % NEAR_COUNT) * point_bytes,
        .far = matrix->far + (block * matrix->far_count + row / NEAR_COUNT) * point_bytes};
}

tw_q15_alignment tw_q15_align(const tw_q15_matrix *matrix, const tw_q15_notes *notes) {
    int common = INT16_MIN;
    int highest = INT16_MIN;
    for (size_t i = 0; i < matrix->columns; i++) {
        common = notes->needed[i] > common ? notes->needed[i] : common;
        highest = notes->exponents[i] > highest ? notes->exponents[i] : highest;
    }
    /* A power of two would round every tie up. One off it, ties follow the sign. Which way it is
     * off follows the Rudin-Shapiro sequence, whose flat spectrum makes no spur of a strong line.
     */
    for (size_t i = 0; i < matrix->columns; i++) {
        int factor = tw_q15_down(common - notes->exponents[i]);
        int nudge = factor % 2 || factor == 0 ? 0 : __builtin_parityl(i & i >> 1) ? 1 : -1;
        notes->factors[entry_order(i, matrix->columns)] = tw_q15_twice((int16_t)(factor + nudge));
    }
    return (tw_q15_alignment){notes->factors, common == TW_Q15_SILENT ? 0 : common,
                              common - highest < 3 ? common - highest : 3};
}
