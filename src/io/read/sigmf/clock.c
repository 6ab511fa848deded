#include "io/read/sigmf/clock.h"

#include <math.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/median.h"
#include "io/read/recording.h"

/* With fewer steps, the stamps cannot show how much they jitter. */
enum { TELLING_STEPS = 8 };

static const double usual_delay = 0.05;
static const double jitters_in_a_jump = 8;

/* A disciplined clock may still be this share off the nominal rate. */
static const double exact_clock_drift = 1e-4;

typedef struct stamp {
    double lateness; /* Against the samples, since the first stamp. */
    double lasting;  /* The part of it that the clock never catches up. */
    double doubt;    /* How much of that may be drift until the stamp that showed it. */
    bool is_set_back;
} stamp;

/* A stamp that neither of its neighbours bears out takes the lateness of the nearer. */
static void find_lateness(const tw_clock_step *steps, size_t count, stamp *stamps) {
    double own = 0;
    for (size_t i = 1; i <= count; i++) {
        double before = own;
        own += steps[i - 1].slip;
        double after = i < count ? own + steps[i].slip : own;
        stamps[i].lateness = fmax(fmin(before, after), fmin(fmax(before, after), own));
    }
}

/* A computer that was held up, or that stamps buffers in batches, is late and then catches up.
 * Lost samples make it late for good. */
static void find_lasting(const tw_clock_step *steps, size_t count, double resolution,
                         stamp *stamps) {
    stamps[count].lasting = stamps[count].lateness;
    for (size_t i = count; i-- > 0;) {
        double drift = TW_MOST_HOST_DRIFT * steps[i].sampled;
        double back = stamps[i].lateness - stamps[i + 1].lateness - resolution - drift;
        stamps[i + 1].is_set_back = back > fmin(steps[i].sampled + usual_delay, TW_MOST_HOST_DELAY);
        bool is_caught_up =
            !stamps[i + 1].is_set_back && stamps[i + 1].lasting + drift < stamps[i].lateness;
        stamps[i].lasting = is_caught_up ? stamps[i + 1].lasting + drift : stamps[i].lateness;
        stamps[i].doubt = is_caught_up ? stamps[i + 1].doubt + drift : 0;
    }
}

/* Lost samples only ever make a stamp late, so the early ones measure the jitter. So does the
 * lateness that is caught up, where it builds over many stamps. */
static double measure_jitter(const tw_clock_step *steps, const stamp *stamps, size_t count,
                             double resolution, double *room) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (steps[i].slip < 0)
            room[found++] = -steps[i].slip;
    }
    double early = found > 0 && 8 * found >= count ? tw_median(room, found) : 0;
    for (size_t i = 0; i <= count; i++)
        room[i] = stamps[i].lateness - stamps[i].lasting - resolution;
    return fmax(early, tw_median(room, count + 1));
}

static void judge_steps(tw_clock_step *steps, const stamp *stamps, size_t count, double resolution,
                        double jitter) {
    size_t exact = 0;
    size_t regular = 0;
    for (size_t i = 0; i < count; i++) {
        exact += fabs(steps[i].slip) <= resolution;
        regular += fabs(steps[i].slip - steps[0].slip) <= resolution;
    }
    bool is_exact = count > 1 && 2 * exact >= count;
    bool is_steady = is_exact || (count > 2 && regular == count);
    for (size_t i = 0; i < count; i++) {
        tw_clock_step *step = &steps[i];
        double delay = fmin(jitters_in_a_jump * jitter, TW_MOST_HOST_DELAY);
        /* Nothing confirms the stamps at either end. */
        if (!is_steady && (count < TELLING_STEPS || i == 0 || i + 1 == count))
            delay = fmax(delay, fmin(usual_delay, step->sampled / 2));
        double wander = resolution + delay + stamps[i + 1].doubt +
                        (is_exact ? exact_clock_drift : TW_MOST_HOST_DRIFT) * step->sampled;
        double rise = stamps[i + 1].lasting - stamps[i].lasting;
        step->jump = stamps[i + 1].is_set_back ? stamps[i + 1].lateness - stamps[i].lateness
                     : rise > wander           ? rise
                                               : 0;
    }
}

twite_status tw_find_clock_jumps(tw_clock_step *steps, size_t count, double resolution) {
    stamp *stamps = calloc(count + 1, sizeof *stamps);
    double *room = calloc(count + 1, sizeof *room);
    bool has_memory = stamps && room;
    if (has_memory) {
        find_lateness(steps, count, stamps);
        find_lasting(steps, count, resolution, stamps);
        judge_steps(steps, stamps, count, resolution,
                    measure_jitter(steps, stamps, count, resolution, room));
    }
    free(stamps);
    free(room);
    return has_memory ? TWITE_OK : TW_OUT_OF_MEMORY();
}
