#include "io/write/levels.h"

#include <math.h>

enum { BLOCK_SPECTRA = 16, FEWEST_FOR_A_SPREAD = 4, LONGEST_BURST = 256 };

/* The mean forgets with this time constant, in spectra. */
static const double most_evidence = 2048;

/* In standard deviations of a block's mean. Even the skewed powers of single frames pass it in only
 * a few blocks of a million. */
static const double odd_deviation = 6;

typedef struct step {
    uint64_t onset; /* The end of the first block that showed it. */
    float mean_before;
    float
        burst; /* The spectra in the level before it if that was higher, and otherwise infinite. */
} step;

typedef struct tw_level {
    float mean, spread, evidence; /* The evidence is the number of values in them. */
    float odd_mean;
    uint64_t odd_since; /* The end of an odd block that no usual one has followed, or 0. */
    bool must_step;     /* The band did so while this channel had no values. */
    step steps[2];      /* The latest first. */
} tw_level;

typedef struct block {
    double count, mean;
    double spread;    /* Infinite if there are too few values to tell. */
    double deviation; /* From the channel's mean, in standard deviations. */
} block;

twite_status tw_levels_init(tw_levels *levels, tw_arena *arena, size_t count, size_t powers) {
    *levels = (tw_levels){count,
                          powers,
                          .sums = tw_arena_array(arena, count, sizeof(double)),
                          .squares = tw_arena_array(arena, count, sizeof(double)),
                          .missing = tw_arena_array(arena, count, sizeof(uint8_t)),
                          .deviations = tw_arena_array(arena, count, sizeof(float)),
                          .channels = tw_arena_array(arena, count, sizeof(tw_level))};
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

/* Turns a closing block's sums into its means, and its squares into its spreads. Those cap the
 * channel's own in the deviation, since a loud start inflates that. */
static void sum_up(tw_levels *levels) {
    double *restrict sums = levels->sums;
    double *restrict squares = levels->squares;
    float *restrict deviations = levels->deviations;
    const uint8_t *restrict missing = levels->missing;
    const tw_level *restrict channels = levels->channels;
    for (size_t i = 0, end = levels->count; i < end; i++) {
        double count = BLOCK_SPECTRA - missing[i];
        double share = 1 / (count * (count - 1) + 1e-300);
        double mean = count > 1 ? sums[i] * (count - 1) * share : sums[i];
        double variance = (squares[i] - count * mean * mean) * count * share;
        double own = sqrt(variance > 0 ? variance : 0);
        own = count < FEWEST_FOR_A_SPREAD ? (double)INFINITY : own;
        double spread = 3 * own < (double)channels[i].spread ? 3 * own : (double)channels[i].spread;
        float evidence = channels[i].evidence;
        float weight = sqrtf(((float)count + evidence) / ((float)count * evidence));
        double rounding = 1e-6 * fabs((double)channels[i].mean) + 1e-60;
        deviations[i] =
            (float)((mean - (double)channels[i].mean) / (spread * (double)weight + rounding));
        sums[i] = mean;
        squares[i] = own;
    }
}

static block block_of(const tw_levels *levels, size_t channel) {
    return (block){BLOCK_SPECTRA - levels->missing[channel], levels->sums[channel],
                   levels->squares[channel], (double)levels->deviations[channel]};
}

static bool can_judge(const tw_level *level, block latest) {
    return latest.count > 0 && level->evidence >= BLOCK_SPECTRA && !level->must_step;
}

static void merge(tw_level *level, block latest) {
    double evidence = (double)level->evidence;
    double share = latest.count / (evidence + latest.count);
    double change = latest.mean - (double)level->mean;
    double variance = (double)level->spread * (double)level->spread;
    double own = isinf(latest.spread) ? 0 : latest.spread * latest.spread;
    level->spread = (float)sqrt((1 - share) * (variance + share * change * change) + share * own);
    level->mean = (float)((double)level->mean + share * change);
    evidence += latest.count;
    level->evidence = (float)(evidence < most_evidence ? evidence : most_evidence);
    level->odd_since = 0;
}

static void take_step(tw_level *level, block latest, uint64_t onset) {
    float burst = (double)level->mean > latest.mean ? level->evidence : INFINITY;
    *level = (tw_level){.steps = {{onset, level->mean, burst}, level->steps[0]}};
    merge(level, latest);
}

/* One odd block is a glitch. Two on one side are a step, unless a single value carries the second.
 */
static void judge_channel(tw_level *level, block latest, uint64_t spectrum) {
    double change = latest.mean - (double)level->mean;
    if (!can_judge(level, latest) || fabs(latest.deviation) <= odd_deviation) {
        merge(level, latest);
    } else if (level->odd_since && (level->odd_mean > level->mean) == (change > 0) &&
               (isinf(latest.spread) || fabs(change) > 2.5 * latest.spread / sqrt(latest.count))) {
        take_step(level, latest, level->odd_since);
    } else {
        level->odd_since = spectrum;
        level->odd_mean = (float)latest.mean;
    }
}

/* In standard deviations of the sum over the band, which shows what no single channel does. */
static double band_deviation(const tw_levels *levels) {
    double sum = 0;
    double allowance = 0;
    double count = 0;
    for (size_t i = 0; i < levels->powers; i++) {
        block latest = block_of(levels, i);
        const tw_level *level = &levels->channels[i];
        if (!can_judge(level, latest))
            continue;
        double own = latest.deviation;
        sum += fabs(own) < odd_deviation ? own : copysign(odd_deviation, own);
        /* A power's mean and spread err together, which biases its deviation by less than this. */
        allowance += (double)(6 / level->evidence);
        count++;
    }
    return fabs(sum) > allowance ? copysign(fabs(sum) - allowance, sum) / sqrt(count) : 0;
}

/* Page's cumulative sums. No block counts for more than 3, so a step takes three or more. */
static bool band_has_stepped(tw_levels *levels, double band) {
    double bounded = fmax(fmin(band, 4), -4);
    /* Noise keeps the sums just above 0 for a while, so a clear sign dates the step better. */
    bool is_odd = fabs(band) > odd_deviation;
    if (fmax(levels->rise, levels->fall) < 2.5 || (is_odd && !levels->band_was_odd))
        levels->band_onset = levels->spectra;
    levels->band_was_odd = is_odd;
    levels->rise = fmax(levels->rise + bounded - 1, 0);
    levels->fall = fmax(levels->fall - bounded - 1, 0);
    if (fmax(levels->rise, levels->fall) <= 8)
        return false;
    levels->rise = levels->fall = 0;
    levels->band_step = levels->spectra;
    return true;
}

static void close_block(tw_levels *levels) {
    sum_up(levels);
    double band = band_deviation(levels);
    bool stepped = band_has_stepped(levels, band);
    for (size_t i = 0; i < levels->count; i++) {
        block latest = block_of(levels, i);
        tw_level *level = &levels->channels[i];
        if (stepped && level->evidence > 0 && !level->must_step) {
            level->must_step = true;
            level->odd_since = levels->band_onset;
        }
        if (latest.count > 0 && level->must_step)
            take_step(level, latest, level->odd_since);
        else if (latest.count > 0 && (fabs(band) <= odd_deviation || level->evidence == 0))
            judge_channel(level, latest, levels->spectra);
        levels->sums[i] = levels->squares[i] = 0;
        levels->missing[i] = 0;
    }
}

void tw_levels_add(tw_levels *levels, const float *values, bool whole) {
    double *restrict sums = levels->sums;
    double *restrict squares = levels->squares;
    size_t count = levels->count;
    for (size_t i = 0; i < count; i++) {
        double value = (double)(isnan(values[i]) ? 0.0F : values[i]);
        sums[i] += value;
        squares[i] += value * value;
    }
    for (size_t i = 0; !whole && i < count; i++)
        levels->missing[i] = (uint8_t)(levels->missing[i] + (isnan(values[i]) ? 1 : 0));
    if (++levels->spectra % BLOCK_SPECTRA == 0)
        close_block(levels);
}

float tw_levels_at(const tw_levels *levels, size_t channel, uint64_t spectrum, float value_before) {
    const tw_level *level = &levels->channels[channel];
    if (level->evidence == 0)
        return (float)(levels->sums[channel] /
                       (double)(levels->spectra % BLOCK_SPECTRA - levels->missing[channel]));
    float mean = level->mean;
    for (const step *next = level->steps; next < level->steps + 2 && spectrum < next->onset;
         next++) {
        /* The step is in the block that showed it, or too late in the one before to show. */
        bool is_near = spectrum + 2 * (uint64_t)BLOCK_SPECTRA > next->onset;
        bool is_before =
            !is_near || fabsf(value_before - next->mean_before) < fabsf(value_before - mean);
        /* A gap must not draw out a burst or a loud start. */
        bool was_burst = next->burst < (float)(is_near ? LONGEST_BURST : TW_LEVELS_DELAY);
        mean = is_before && !was_burst ? next->mean_before : mean;
    }
    return mean;
}
