#include "offload/fpga/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

enum {
    LOADS = 1,
    IS_REAL = 2,
    IS_UNSIGNED = 4,
    TAPS_PLACE = 8,
    FRAMES_PLACE = 16,
    SHIFTS_PLACE = 32
};
enum { LARGEST_WEIGHT = (1 << 17) - 1, FEWEST_CHANNELS = 64, FLAG_PLACE = 63 };

/* A sample times a weight is divided by this. */
static const double weight_divisor = 256;

/* Of each part of a bin. Noise of this size has 10 standard deviations of room in 18 bits. */
static const double most_sigma = 13000;

static twite_status check(const tw_problem *problem, uint32_t limits) {
    const tw_frame_shape *shape = &problem->layout.geometry.shape;
    size_t most = ((size_t)1 << (limits & 0xFF)) / (shape->real ? 2 : 1);
    if (shape->type != TWITE_SAMPLE_I8 && shape->type != TWITE_SAMPLE_U8)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "takes samples of 8 bits only");
    if (!tw_is_power_of_two(shape->channels) || shape->channels < FEWEST_CHANNELS ||
        shape->channels > most)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "takes a power of two from %d to %zu `channels` of %s samples, not %zu",
                       FEWEST_CHANNELS, most, shape->real ? "real" : "complex", shape->channels);
    if (shape->taps > limits >> 8)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "takes up to %u `taps`", limits >> 8);
    if (problem->layout.crossed || problem->format.squares > 0)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "sums powers only, so it has no cross products and no `kurtosis`");
    return TWITE_OK;
}

static double weight_at(const tw_problem *problem, size_t index) {
    return problem->weights ? (double)problem->weights[index] : 1;
}

/* The taps of no place sum to more than 1, so a transform that halves every stage cannot wrap. */
twite_status tw_fpga_units_init(tw_fpga_units *self, const tw_problem *problem, uint32_t limits) {
    TW_TRY(check(problem, limits));
    const tw_frame_shape *shape = &problem->layout.geometry.shape;
    size_t points = tw_block_steps(shape);
    size_t count = shape->taps * points;
    *self =
        (tw_fpga_units){problem->layout,
                        problem->format,
                        points,
                        aligned_alloc(TW_LINE_BYTES, count * sizeof(int32_t)),
                        .samples = aligned_alloc(
                            TW_LINE_BYTES, tw_round_up(problem->format.plane_bytes, TW_LINE_BYTES)),
                        .sums = aligned_alloc(TW_LINE_BYTES, points * sizeof(uint64_t))};
    if (!self->weights || !self->samples || !self->sums)
        return TW_OUT_OF_MEMORY();
    double most = 0;
    for (size_t place = 0; place < points; place++) {
        double sum = 0;
        for (size_t i = place; i < count; i += points)
            sum += fabs(weight_at(problem, i));
        most = fmax(most, sum);
    }
    self->gain = (LARGEST_WEIGHT - (double)shape->taps) / most;
    for (size_t i = 0; i < count; i++) {
        self->weights[i] = (int32_t)lrint(self->gain * weight_at(problem, i));
        self->growth += pow(self->weights[i] / weight_divisor, 2);
    }
    return TWITE_OK;
}

void tw_fpga_units_free(tw_fpga_units *self) {
    free(self->weights);
    free(self->samples);
    free(self->sums);
}

twite_status tw_fpga_load_weights(const tw_fpga_units *self, tw_job_runner runner) {
    size_t taps = self->layout.geometry.shape.taps;
    size_t bytes = self->points * sizeof(int32_t);
    for (size_t block = 0; block < taps; block++) {
        tw_descriptor job = {TW_DESCRIPTOR_MAGIC, .bytes = bytes, .size = tw_log2(self->points),
                             .options = LOADS | (uint32_t)(taps - block) << TAPS_PLACE};
        TW_TRY(runner.run(runner.context, &job,
                          (const char *)(self->weights + block * self->points), (char *)self->sums,
                          bytes));
    }
    return TWITE_OK;
}

/* The halvings that white noise of the samples' power would need. */
static unsigned shifts_for_noise(const tw_fpga_units *self) {
    const tw_frame_shape *shape = &self->layout.geometry.shape;
    double squares = 0;
    for (size_t i = 0; i < self->format.plane_bytes; i++) {
        double value = shape->type == TWITE_SAMPLE_U8 ? (uint8_t)self->samples[i] - 127.5
                                                      : (int8_t)self->samples[i];
        squares += value * value;
    }
    double variance =
        self->growth * squares / (double)self->format.plane_bytes / (shape->real ? 2 : 1);
    return (unsigned)fmin(fmax(ceil(log2(sqrt(variance) / most_sigma)), 0), tw_log2(self->points));
}

/* Spread evenly, and each as early as it can be, so that no stage is louder than the last. */
static uint64_t schedule_of(unsigned shifts, unsigned stages) {
    uint64_t schedule = 0;
    for (unsigned stage = 0; stage < stages; stage++)
        schedule |= (uint64_t)((stage + 1) * shifts / stages - stage * shifts / stages) << stage;
    return schedule;
}

/* A job that wraps is run again with more halvings, so the result depends on its own samples alone.
 */
static twite_status sum_powers(const tw_fpga_units *self, tw_job_runner runner, uint32_t lost,
                               float *sums) {
    const tw_frame_shape *shape = &self->layout.geometry.shape;
    unsigned stages = tw_log2(self->points);
    tw_descriptor job = {
        TW_DESCRIPTOR_MAGIC, .bytes = self->format.plane_bytes, .size = stages,
        .options = (shape->real ? IS_REAL : 0U) |
                   (shape->type == TWITE_SAMPLE_U8 ? IS_UNSIGNED : 0U) |
                   (uint32_t)(shape->taps << TAPS_PLACE | self->format.frames << FRAMES_PLACE)};
    for (unsigned shifts = shifts_for_noise(self); shifts <= stages; shifts++) {
        job.factor = schedule_of(shifts, stages) << SHIFTS_PLACE | lost;
        TW_TRY(runner.run(runner.context, &job, self->samples, (char *)self->sums,
                          shape->channels * sizeof(uint64_t)));
        double scale = pow(ldexp(weight_divisor / self->gain, (int)shifts), 2);
        uint64_t all = 0;
        for (size_t channel = 0; channel < shape->channels; channel++) {
            all |= self->sums[channel];
            sums[channel] = (float)(scale * (double)self->sums[channel]);
        }
        if (all >> FLAG_PLACE == 0)
            return TWITE_OK;
    }
    return TW_FAIL(TWITE_ERROR_DEVICE,
                   "the transform has wrapped, although every stage was halved");
}

twite_status tw_fpga_make_unit(const tw_fpga_units *self, tw_job_runner runner, const char *source,
                               float *sums) {
    const tw_unit_format *format = &self->format;
    const tw_geometry *geometry = &self->layout.geometry;
    size_t block_bytes = tw_block_bytes(&geometry->shape);
    memset(sums, 0, format->sums * sizeof(float));
    for (size_t input = 0; input < self->layout.inputs; input++) {
        uint32_t lost = 0;
        memcpy(&lost, source + input * sizeof lost, sizeof lost);
        /* Blocks that no frame uses hold what was there before, which must not choose the shifts.
         */
        const char *plane = source + format->samples_offset + input * format->plane_bytes;
        uint64_t valid = ~lost & tw_frame_bits(format->frames);
        uint64_t used = 0;
        for (size_t tap = 0; tap < geometry->shape.taps; tap++)
            used |= valid << tap;
        for (size_t block = 0; block * block_bytes < format->plane_bytes; block++) {
            if (used >> block & 1)
                memcpy(self->samples + block * block_bytes, plane + block * block_bytes,
                       block_bytes);
            else
                memset(self->samples + block * block_bytes,
                       geometry->shape.type == TWITE_SAMPLE_U8 ? 128 : 0, block_bytes);
        }
        if (valid)
            TW_TRY(sum_powers(self, runner, lost, sums + input * geometry->shape.channels));
    }
    return TWITE_OK;
}
