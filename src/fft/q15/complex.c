#include "fft/q15/complex.h"

#include "core/integer.h"

enum { MOST_POINT_BYTES = TW_Q15_MAX_LANES * TW_Q15_PAIR_BYTES, LONGEST_COLUMN = 32 };

/* In place, a block's tiles are transposed where they stand, and swap places afterwards. The matrix
 * is then taken as one or two squares side by side, `pitch` bytes wide in all. */
typedef struct job {
    const tw_q15_matrix *matrix;
    const char *input;
    const tw_q15_notes *notes;
    char *output;
    tw_q15_levels levels;
    size_t side, pitch;
    tw_q15_alignment alignment;
} job;

static void first_pass(const void *context, size_t block, size_t end, const tw_scratch *own) {
    const job *work = context;
    const tw_q15_matrix *matrix = work->matrix;
    size_t lanes = matrix->kernels->lanes;
    bool in_place = work->input == work->output;
    for (; block < end; block++) {
        size_t column = block * lanes;
        tw_q15_first_block(matrix, work->input, block, work->notes, own->buffer);
        for (size_t row = 0; row < matrix->rows; row += lanes) {
            tw_q15_tile tile = tw_q15_tile_at(matrix, block, row, own->buffer);
            size_t within = row & (work->side - 1);
            tile.row_pitch = in_place ? work->pitch : matrix->rows * TW_Q15_PAIR_BYTES;
            tile.rows = work->output + (in_place ? within : column) * tile.row_pitch +
                        (in_place ? row - within + column : row) * TW_Q15_PAIR_BYTES;
            matrix->kernels->turn(&tile);
        }
    }
}

static void swap_tiles(char *a, char *b, size_t lanes, size_t pitch) {
    enum { PIECE = 32 };
    for (size_t row = 0; row < lanes; row++, a += pitch, b += pitch) {
        for (size_t at = 0; at < lanes * TW_Q15_PAIR_BYTES; at += PIECE) {
            char kept[PIECE];
            memcpy(kept, a + at, PIECE);
            memcpy(a + at, b + at, PIECE);
            memcpy(b + at, kept, PIECE);
        }
    }
}

/* An item takes a short row of the triangle and a long one, so all items are the same size. */
static void swap_rows_of_tiles(const void *context, size_t item, size_t end,
                               const tw_scratch *own) {
    (void)own;
    const job *work = context;
    size_t lanes = work->matrix->kernels->lanes;
    size_t width = work->side * TW_Q15_PAIR_BYTES;
    for (; item < end; item++) {
        size_t rows[] = {item * lanes, work->side - (item + 1) * lanes};
        for (char *square = work->output; square < work->output + work->pitch; square += width) {
            for (size_t i = 0; i < TW_COUNT(rows); i++) {
                for (size_t column = 0; column < rows[i]; column += lanes)
                    swap_tiles(square + rows[i] * work->pitch + column * TW_Q15_PAIR_BYTES,
                               square + column * work->pitch + rows[i] * TW_Q15_PAIR_BYTES, lanes,
                               work->pitch);
            }
        }
    }
}

static void second_pass(const void *context, size_t block, size_t end, const tw_scratch *own) {
    const job *work = context;
    const tw_q15_matrix *matrix = work->matrix;
    size_t pitch = matrix->rows * TW_Q15_PAIR_BYTES;
    /* Two squares that stood side by side have their rows in turn. */
    bool alternate = work->input == work->output && matrix->rows < matrix->columns;
    for (; block < end; block++) {
        size_t first = block * matrix->kernels->lanes;
        char *at = work->output + first * TW_Q15_PAIR_BYTES;
        tw_q15_rows rows = {at, alternate ? 2 * pitch : pitch,
                            alternate ? pitch : matrix->columns / 2 * pitch,
                            (uintptr_t)at + tw_q15_point_bytes(matrix->kernels), pitch};
        tw_q15_levels levels = {work->levels.exponents + first, work->levels.needed + first};
        matrix->kernels->second(&matrix->second, &rows, &work->alignment, own->buffer, levels);
        matrix->kernels->exit(own->buffer, matrix->columns, matrix->inverse, at, pitch);
    }
}

/* Rows a pair apart overlap: the idle lanes get the same signal, shifted. */
static void run_one_column(const job *work, char *buffer) {
    const tw_q15_matrix *matrix = work->matrix;
    char padded[LONGEST_COLUMN * TW_Q15_PAIR_BYTES + MOST_POINT_BYTES] = {0};
    memcpy(padded, work->input, matrix->pairs * matrix->sample_bytes);
    tw_q15_first_block(matrix, padded, 0, work->notes, buffer);
    for (size_t k = 0; k < matrix->pairs; k++) {
        tw_q15_pair bin = tw_q15_get_lane(matrix->kernels->lanes, buffer, k, 0);
        tw_q15_put_pair(work->output, k, matrix->inverse ? (tw_q15_pair){bin.im, bin.re} : bin);
    }
    bool silent = work->notes->exponents[0] == TW_Q15_SILENT;
    work->levels.exponents[0] = (int16_t)(silent ? 0 : work->notes->exponents[0]);
    work->levels.needed[0] = (int16_t)(silent ? 0 : work->notes->needed[0]);
}

void tw_q15_run_complex(const tw_q15_matrix *matrix, const char *input, const tw_q15_notes *notes,
                        char *output, tw_q15_levels levels, const tw_scratch *scratch) {
    size_t lanes = matrix->kernels->lanes;
    job work = {matrix,
                input,
                notes,
                .levels = levels,
                .side = tw_min(matrix->rows, matrix->columns),
                .pitch = tw_max(matrix->rows, matrix->columns) * TW_Q15_PAIR_BYTES};
    work.output = output;
    if (matrix->columns == 1) {
        run_one_column(&work, scratch->buffer);
        return;
    }
    tw_share(scratch, matrix->columns / lanes, first_pass, &work);
    if (input == output)
        tw_share(scratch, work.side / lanes / 2, swap_rows_of_tiles, &work);
    work.alignment = tw_q15_align(matrix, notes);
    tw_share(scratch, matrix->rows / lanes, second_pass, &work);
}
