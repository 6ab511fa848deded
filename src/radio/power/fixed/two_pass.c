#include "radio/power/fixed/two_pass.h"

#include "core/error.h"
#include "core/integer.h"
#include "radio/filterbank/window.h"

/* Two blocks of the widest lanes. It does not depend on the lanes, so neither do the bits. */
enum { LEAST_REAL_ROWS = 2 * TW_Q15_MAX_LANES };

static twite_status make_weights(tw_fixed_power *power, tw_arena *arena) {
    const tw_q15_matrix *matrix = &power->transform.matrix;
    size_t lanes = matrix->kernels->lanes;
    tw_roots roots;
    TW_TRY(tw_roots_init(&roots, arena, 2 * matrix->pairs));
    power->near = tw_arena_array(arena, matrix->rows / 2, TW_Q15_PAIR_BYTES);
    power->edge_weights = tw_arena_array(arena, 4 * matrix->columns, sizeof(float));
    power->far = tw_arena_array(arena, matrix->columns / 2, sizeof *power->far);
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    for (size_t row = 0; row < matrix->rows / 2; row++)
        tw_q15_put_lane(lanes, power->near, row / lanes, row % lanes,
                        tw_q15_pair_of(tw_q15_weight(&roots, row, false)));
    for (size_t i = 0; i < 2 * matrix->columns; i++) {
        tw_complex weight = tw_q15_weight(&roots, i * matrix->rows / 2, false);
        power->edge_weights[i] = (float)weight.re;
        power->edge_weights[2 * matrix->columns + i] = (float)weight.im;
    }
    for (size_t i = 0; i < matrix->columns / 2; i++)
        power->far[i] = tw_q15_twiddle_of(tw_root_at(&roots, i * matrix->rows));
    return TWITE_OK;
}

static void place_blocks(const tw_q15_matrix *matrix, bool real, uint32_t *places) {
    size_t lanes = matrix->kernels->lanes;
    size_t sides = real ? 2 : 1;
    for (size_t point = 0; point < matrix->columns; point++) {
        for (size_t row = real; row < matrix->rows / sides; row++) {
            size_t bin = point * matrix->rows + row;
            size_t lane = row & (lanes - 1);
            size_t place = ((row - lane) * matrix->columns + point * lanes) * sides +
                           tw_q15_sum_of_lane(matrix->kernels, lane);
            places[bin] = (uint32_t)place;
            if (real)
                places[matrix->pairs - bin] = (uint32_t)(place + lanes);
        }
    }
    for (size_t i = 0; real && i < 2 * matrix->columns; i++)
        places[i * matrix->rows / 2] = (uint32_t)(matrix->pairs + i);
}

/* The turned matrix, or the bins in natural order and their exponents. */
static size_t data_bytes(const tw_fixed_power *power) {
    const tw_q15_matrix *matrix = &power->transform.matrix;
    if (power->in_blocks)
        return matrix->rows / matrix->kernels->lanes * power->block_pitch;
    return tw_round_up((matrix->pairs + 1) * TW_Q15_PAIR_BYTES, TW_CACHE_LINE);
}

twite_status tw_fixed_power_init(tw_fixed_power *power, tw_arena *arena, tw_isa isa,
                                 tw_q15_problem problem, twite_window window, uint32_t *places) {
    tw_q15_transform *transform = &power->transform;
    const tw_q15_matrix *matrix = &transform->matrix;
    TW_TRY(tw_q15_init(transform, arena, isa, problem));
    TW_TRY(tw_window_fixed_transform(transform, arena, window));
    power->in_blocks = matrix->columns > 1 && (!problem.real || matrix->rows >= LEAST_REAL_ROWS);
    power->block_pitch =
        tw_round_up((matrix->columns + 1) * tw_q15_point_bytes(matrix->kernels), TW_CACHE_LINE);
    power->sums_size = matrix->pairs;
    power->scratch_bytes = data_bytes(power) + 2 * transform->buffer_bytes + transform->stack_bytes;
    if (!power->in_blocks) {
        for (size_t bin = 0; bin < matrix->pairs; bin++)
            places[bin] = (uint32_t)bin;
        return TWITE_OK;
    }
    /* That costs a real frame 1 dB of its 58, and saves 2% of the time. */
    transform->matrix.second.next_growth = 0;
    place_blocks(matrix, problem.real, places);
    if (!problem.real)
        return TWITE_OK;
    power->sums_size += 2 * matrix->columns;
    power->scratch_bytes += tw_round_up((4 * matrix->columns + 2) * sizeof(float), TW_CACHE_LINE);
    return make_weights(power, arena);
}

typedef struct frame {
    const tw_fixed_power *power;
    const tw_q15_matrix *matrix;
    char *turned, *buffers[2];
    float *edge;
    const tw_fixed_frame *input;
    tw_q15_notes notes;
    tw_q15_alignment alignment;
} frame;

typedef struct block_levels {
    int16_t exponents[TW_Q15_MAX_LANES], needed[TW_Q15_MAX_LANES];
} block_levels;

static float power_scale(int exponent) {
    return tw_q15_level(2 * exponent);
}

/* Puts row rows / 2 in the lane where the image of row 0 would be. */
static void turn_edge(const tw_q15_matrix *matrix, size_t block, const char *buffer, char *rows) {
    size_t lanes = matrix->kernels->lanes;
    tw_q15_tile tile = tw_q15_tile_at(matrix, block, matrix->rows / 2, buffer);
    for (size_t lane = 0; lane < lanes; lane++) {
        tw_q15_pair x = tw_q15_get_lane(lanes, tile.points, 0, lane);
        tw_q15_put_lane(
            lanes, rows, lane, 0,
            tw_q15_pair_mul((tw_q15_pair){x.im, x.re}, tw_q15_get_lane(lanes, tile.far, 0, lane)));
    }
}

static void set_exponents(int16_t *exponents, size_t count, int exponent) {
    for (size_t i = 0; i < count; i++)
        exponents[i] = (int16_t)exponent;
}

/* A strip holds one block of columns or more, and has an exponent of its own. */
static void first_block_of_strip(const frame *work, size_t block, char *buffer) {
    enum { STRIP_PAIRS = TW_FILTER_SEGMENT / 2, PITCH = STRIP_PAIRS * TW_Q15_PAIR_BYTES };
    const tw_fixed_frame *input = work->input;
    size_t column = block * work->matrix->kernels->lanes;
    if (column % STRIP_PAIRS == 0)
        set_exponents(work->notes.exponents + column, STRIP_PAIRS,
                      tw_filter_strip(input->filter, input->blocks, column / STRIP_PAIRS, 1,
                                      input->filtered));
    const char *first = input->filtered + column % STRIP_PAIRS * TW_Q15_PAIR_BYTES;
    tw_q15_rows rows = {first, PITCH, work->matrix->rows / 2 * PITCH, .ahead = (uintptr_t)first};
    tw_q15_first_rows(work->matrix, &rows, block, &work->notes, buffer);
}

/* `samples` is NULL where they come in strips.
 *
 * With its parts swapped, row -r takes the twiddles of row r, and then gives the images of that
 * row's bins, swapped, in the same order. */
static void first_pass(const frame *work, const char *samples) {
    const tw_q15_matrix *matrix = work->matrix;
    const tw_q15_kernels *kernels = matrix->kernels;
    size_t point_bytes = tw_q15_point_bytes(kernels);
    size_t block_pitch = work->power->block_pitch;
    size_t sides = work->power->transform.problem.real ? 2 : 1;
    char *buffer = work->buffers[0];
    for (size_t block = 0; block < matrix->columns / kernels->lanes; block++) {
        char *first = work->turned + block * kernels->lanes * point_bytes;
        char *rows = first;
        if (samples)
            tw_q15_first_block(matrix, samples, block, &work->notes, buffer);
        else
            first_block_of_strip(work, block, buffer);
        for (size_t row = 0; row < matrix->rows / sides; row += kernels->lanes) {
            tw_q15_tile tile = tw_q15_tile_at(matrix, block, row, buffer);
            tile.row_pitch = point_bytes;
            tile.rows = rows;
            tile.images = buffer + (matrix->rows - row) * point_bytes;
            tile.image_rows = rows + block_pitch;
            (sides == 2 ? kernels->turn_mirrored : kernels->turn)(&tile);
            rows += sides * block_pitch;
        }
        if (sides == 2)
            turn_edge(matrix, block, buffer, first + block_pitch);
    }
}

static void run_block(const frame *work, size_t block, char *buffer, block_levels *levels) {
    const tw_q15_matrix *matrix = work->matrix;
    size_t pitch = tw_q15_point_bytes(matrix->kernels);
    const char *first = work->turned + block * work->power->block_pitch;
    const tw_filter *filter = work->input->filter;
    size_t share = matrix->kernels->lanes *
                   (filter ? 2 * tw_number_bytes(filter->shape.type) : matrix->sample_bytes);
    tw_q15_rows rows = {first, pitch, matrix->columns / 2 * pitch, .ahead = (uintptr_t)first};
    if (work->input->upcoming) {
        rows.ahead = work->input->upcoming + block * matrix->columns * share;
        rows.ahead_pitch = tw_min(share, TW_CACHE_LINE);
    }
    matrix->kernels->second(&matrix->second, &rows, &work->alignment, buffer,
                            (tw_q15_levels){levels->exponents, levels->needed});
}

static void detect_complex(const frame *work, float *sums) {
    const tw_q15_matrix *matrix = work->matrix;
    const tw_q15_kernels *kernels = matrix->kernels;
    for (size_t block = 0; block < matrix->rows / kernels->lanes;
         block++, sums += matrix->columns * kernels->lanes) {
        block_levels levels;
        float scales[TW_Q15_MAX_LANES];
        run_block(work, block, work->buffers[0], &levels);
        for (size_t lane = 0; lane < kernels->lanes; lane++)
            scales[tw_q15_sum_of_lane(kernels, lane)] = power_scale(levels.exponents[lane]);
        kernels->add_point_powers(work->buffers[0], matrix->columns, scales, sums);
    }
}

/* Bin i x rows / 2 of the frame taken as pairs is in the first lane of one of the two buffers. They
 * are few, and are untangled in floats. */
static void detect_edge(const frame *work, const block_levels *levels, float *sums) {
    size_t lanes = work->matrix->kernels->lanes;
    size_t count = work->matrix->columns;
    float *re = work->edge;
    float *im = re + 2 * count + 1;
    float scales[2] = {ldexpf(0.5F, levels[0].exponents[0]), ldexpf(0.5F, levels[1].exponents[0])};
    for (size_t i = 0; i < count; i++) {
        tw_q15_pair even = tw_q15_get_lane(lanes, work->buffers[0], i, 0);
        tw_q15_pair odd = tw_q15_get_lane(lanes, work->buffers[1], count - 1 - i, 0);
        re[2 * i] = scales[0] * (float)even.re;
        im[2 * i] = scales[0] * (float)even.im;
        re[2 * i + 1] = scales[1] * (float)odd.im;
        im[2 * i + 1] = scales[1] * (float)odd.re;
    }
    count *= 2;
    re[count] = re[0];
    im[count] = im[0];
    const float *weights = work->power->edge_weights;
    for (size_t i = 0; i < count; i++) {
        float odd_re = re[i] - re[count - i];
        float odd_im = im[i] + im[count - i];
        float bin_re = re[i] + re[count - i] + odd_re * weights[i] - odd_im * weights[count + i];
        float bin_im = im[i] - im[count - i] + odd_re * weights[count + i] + odd_im * weights[i];
        sums[i] += bin_re * bin_re + bin_im * bin_im;
    }
}

static void detect_real(const frame *work, float *sums) {
    const tw_q15_matrix *matrix = work->matrix;
    const tw_q15_kernels *kernels = matrix->kernels;
    for (size_t row = 0, block = 0; row < matrix->rows / 2; row += kernels->lanes) {
        block_levels levels[2];
        for (size_t side = 0; side < 2; side++)
            run_block(work, block++, work->buffers[side], &levels[side]);
        float scales[TW_Q15_MAX_LANES];
        tw_q15_mirror mirror = {.near = work->power->near + row * TW_Q15_PAIR_BYTES};
        for (size_t lane = 0; lane < kernels->lanes; lane++) {
            int common = levels[0].needed[lane] > levels[1].needed[lane] ? levels[0].needed[lane]
                                                                         : levels[1].needed[lane];
            mirror.bins.down[lane] = tw_q15_down(common - levels[0].exponents[lane]);
            mirror.images.down[lane] = tw_q15_down(common - levels[1].exponents[lane]);
            /* Untangling doubles the bins. */
            scales[tw_q15_sum_of_lane(kernels, lane)] = power_scale(common - 1);
        }
        kernels->add_mirror_powers(work->buffers[0], work->buffers[1], matrix->columns, &mirror,
                                   work->power->far, scales, sums + 2 * row * matrix->columns);
        if (row == 0)
            detect_edge(work, levels, sums + matrix->pairs);
    }
}

void tw_fixed_power_add_in_order(const tw_fixed_power *power, const char *samples, float gain,
                                 float *sums, char *scratch) {
    const tw_q15_transform *transform = &power->transform;
    char *buffers = scratch + data_bytes(power);
    size_t width = transform->matrix.rows;
    int16_t exponents[LEAST_REAL_ROWS];
    float scales[LEAST_REAL_ROWS];
    float unit = 1 / (gain * gain);
    tw_q15_run(transform, samples, NULL, scratch, exponents,
               &(tw_scratch){buffers, .stack = buffers + 2 * transform->buffer_bytes});
    for (size_t i = 0; i < width; i++)
        scales[i] = unit * power_scale(exponents[i & (transform->output_blocks - 1)]);
    transform->matrix.kernels->add_pair_powers(scratch, transform->matrix.columns, width, scales,
                                               sums);
}

void tw_fixed_power_add(const tw_fixed_power *power, const tw_fixed_frame *input, float *sums,
                        char *scratch) {
    const tw_q15_matrix *matrix = &power->transform.matrix;
    size_t buffer_bytes = power->transform.buffer_bytes;
    char *buffers = scratch + data_bytes(power);
    char *stack = buffers + 2 * buffer_bytes;
    const char *samples = input->filter ? NULL : input->blocks->first;
    int exponent = 0;
    if (input->filter && input->filter->strips == 1) {
        exponent = tw_filter_block(input->filter, input->blocks, input->filtered);
        samples = input->filtered;
    }
    if (!power->in_blocks) {
        tw_fixed_power_add_in_order(power, samples, tw_q15_level(-exponent), sums, scratch);
        return;
    }
    frame work = {power,
                  matrix,
                  scratch,
                  {buffers, buffers + buffer_bytes},
                  (float *)(void *)(stack + power->transform.stack_bytes),
                  input,
                  .notes = tw_q15_start_notes(matrix, stack, NULL)};
    set_exponents(work.notes.exponents, matrix->columns, exponent);
    first_pass(&work, samples);
    work.alignment = tw_q15_align(matrix, &work.notes);

    (power->transform.problem.real ? detect_real : detect_complex)(&work, sums);
}
