/* The convolution for any number of channels: one ordered transform, and one back for each channel.
 */
#include "core/error.h"
#include "fft/lines/line.h"
#include "radio/dedisperse/convolver.h"

typedef struct tables {
    const tw_line *forward, *backward;
    size_t points;
    float *turns;                        /* For real samples. They raise the bins by a half. */
    size_t buffer_bytes, numbers_offset; /* The work space has a buffer, a stack and the numbers. */
} tables;

static twite_status make_turns(tables *own, tw_arena *arena) {
    tw_roots roots;
    TW_TRY(tw_roots_init(&roots, arena, 4 * own->points));
    own->turns = tw_arena_array(arena, own->points, 2 * sizeof(float));
    for (size_t i = 0; own->turns && i < own->points; i++) {
        tw_complex root = tw_root_at(&roots, i);
        own->turns[2 * i] = (float)root.re;
        own->turns[2 * i + 1] = (float)root.im;
    }
    return own->turns ? TWITE_OK : TWITE_ERROR_MEMORY;
}

static size_t padded(size_t bytes) {
    return tw_round_up(bytes, TW_CACHE_LINE) + (size_t)5 * TW_CACHE_LINE;
}

static twite_status plan(tw_convolver *self, tw_arena *arena, tw_isa isa) {
    const tw_overlap *overlap = &self->overlap;
    size_t length = overlap->length;
    tw_planner planner;
    TW_TRY(tw_planner_init(&planner, arena, isa, TWITE_F32, 2));
    tables *own = self->tables = tw_arena_array(arena, 1, sizeof *own);
    if (!own)
        return TWITE_ERROR_MEMORY;
    own->points = overlap->channels * length;
    own->forward = tw_plan_line(&planner, (tw_line_problem){own->points, .scale = 1});
    own->backward = tw_plan_line(&planner, (tw_line_problem){length, .inverse = true, .scale = 1});
    if (!own->forward || !own->backward)
        return TWITE_ERROR_MEMORY;
    own->buffer_bytes = padded(tw_max(own->forward->buffer_bytes, own->backward->buffer_bytes));
    own->numbers_offset =
        own->buffer_bytes + padded(tw_max(own->forward->stack_bytes, own->backward->stack_bytes));
    self->width = 1;
    self->spectrum_bytes = padded(2 * own->points * sizeof(float));
    self->series_bytes = padded(2 * length * sizeof(float));
    self->work_bytes = own->numbers_offset + (overlap->real ? self->spectrum_bytes : 0);
    for (size_t i = 0; i < overlap->coarse_channels * own->points; i++)
        tw_put_chirp(self, i / length, i % length, self->chirp + 2 * i, 1);
    return overlap->real ? make_turns(own, arena) : TWITE_OK;
}

static void run_line(const tables *own, const tw_line *line, float *pairs, char *work) {
    line->run(line, (char *)pairs, (char *)pairs,
              &(tw_scratch){work, .stack = work + own->buffer_bytes});
}

static void forward(const tw_convolver *self, tw_blocks blocks, float *spectrum, char *work) {
    const tables *own = self->tables;
    const tw_frame_shape *shape = &self->overlap.geometry.shape;
    float *numbers = shape->real ? (float *)(void *)(work + own->numbers_offset) : spectrum;
    for (size_t i = 0; i < TW_TRANSFORM_BLOCKS; i++, blocks = tw_next_blocks(blocks, shape))
        self->convert_kernels->to_floats[shape->type](blocks.first, 2 * shape->channels,
                                                      numbers + i * 2 * shape->channels);
    if (shape->real)
        self->kernels->fold_real(numbers, own->turns, own->points, spectrum);
    run_line(own, own->forward, spectrum, work);
}

static float *backward(const tw_convolver *self, const float *spectrum, const float *chirp,
                       size_t channel, float *room, char *work) {
    const tables *own = self->tables;
    size_t half = self->overlap.length / 2;
    /* The lower half of a channel is the last of its own transform. */
    for (size_t side = 0; side < 2; side++, chirp += 2 * half) {
        size_t bin = (2 * channel + side) * half;
        float *to = room + (1 - side) * 2 * half;
        if (self->overlap.real)
            self->kernels->multiply_mirrored(spectrum + bin, spectrum + 2 * own->points - bin,
                                             chirp, half, to);
        else
            self->kernels->multiply(spectrum + 2 * ((bin + own->points / 2) % own->points), chirp,
                                    half, to);
    }
    run_line(own, own->backward, room, work);
    return room + 2 * self->overlap.lead;
}

const tw_convolution tw_convolution_in_lines = {plan, forward, backward};
