#include "formats/radio/sigmf_clock.h"

#include <math.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/median.h"
#include "formats/radio/recording.h"

/* With fewer steps, the stamps cannot show how much they jitter. */
enum { TELLING_STEPS = 8 };

/* A computer that was held up catches up within so many captures. */
enum { RECOVERY_STEPS = 3 };

static const double usual_delay = 0.05;
static const double jitters_in_a_jump = 8;

/* A disciplined clock may still be this share off the nominal rate. */
static const double exact_clock_drift = 1e-4;

/* Lost samples only ever make a stamp late, so the early ones measure the jitter. */
static twite_status measure_jitter(const tw_clock_step *steps, size_t count, double *jitter) {
    double *early = calloc(count + 1, sizeof *early);
    if (!early)
        return TW_OUT_OF_MEMORY();
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (steps[i].slip < 0)
            early[found++] = -steps[i].slip;
    }
    *jitter = found > 0 && 8 * found >= count ? tw_median(early, found) : 0;
    free(early);
    return TWITE_OK;
}

/* The least that remains of a slip when it is taken with those just before it, or just after. */
static double lasting_part(const tw_clock_step *steps, size_t count, size_t index) {
    double sign = copysign(1, steps[index].slip);
    double sums[2] = {steps[index].slip, steps[index].slip};
    double least = fabs(steps[index].slip);
    for (size_t distance = 1; distance <= RECOVERY_STEPS; distance++) {
        sums[0] += distance <= index ? steps[index - distance].slip : 0;
        sums[1] += index + distance < count ? steps[index + distance].slip : 0;
        least = fmin(least, fmin(sign * sums[0], sign * sums[1]));
    }
    return least;
}

twite_status tw_find_clock_jumps(tw_clock_step *steps, size_t count, double resolution) {
    size_t exact = 0;
    for (size_t i = 0; i < count; i++)
        exact += fabs(steps[i].slip) <= resolution;
    bool is_exact = count > 1 && 2 * exact >= count;
    double jitter = 0;
    TW_TRY(measure_jitter(steps, count, &jitter));
    for (size_t i = 0; i < count; i++) {
        tw_clock_step *step = &steps[i];
        double delay = fmin(jitters_in_a_jump * jitter, TW_MOST_HOST_DELAY);
        /* Nothing confirms the stamps at either end. */
        if (!is_exact && (count < TELLING_STEPS || i == 0 || i + 1 == count))
            delay = fmax(delay, fmin(usual_delay, step->sampled / 2));
        double wander = resolution + delay +
                        (is_exact ? exact_clock_drift : TW_MOST_HOST_DRIFT) * step->sampled;
        bool is_jump = lasting_part(steps, count, i) > wander ||
                       fabs(step->slip) > wander + TW_MOST_HOST_DELAY;
        step->jump = is_jump ? step->slip : 0;
    }
    return TWITE_OK;
}
