#include "app/bench/device_roofs.h"

#include <math.h>

#include "app/bench/device_timing.h"
#include "core/error.h"
#include "core/integer.h"
#include "measure/roofline/given.h"

enum { PEAK_LINKS = 1024 };

/* Short chains must outgrow the caches, and long ones need only fill the device. */
enum { MOST_BYTES = 192 << 20, LEAST_BYTES = 8 << 20 };

/* A simulation takes some microseconds for each number. */
enum { SIMULATED_BYTES = 1 << 20 };

typedef struct chain {
    size_t links;
    bool doubles;
} chain;

/* Each list ends with 0 links. The second ends at the lengths that are built. */
static const chain chains[] = {{1, false},  {4, false},         {16, false},
                               {64, false}, {256, false},       {PEAK_LINKS, false},
                               {16, true},  {PEAK_LINKS, true}, {0}};
static const chain simulated_chains[] = {{1, false}, {8, false}, {32, false},
                                         {1, true},  {16, true}, {0}};

enum { MOST_CHAINS = TW_COUNT(chains) - 1 };

static size_t most_bytes(const tw_survey *survey) {
    if (tw_survey_is_simulated(survey))
        return SIMULATED_BYTES;
    uint64_t memory = survey->device_info.memory_bytes;
    return tw_round_up(tw_at_most(MOST_BYTES, memory ? memory / 8 : UINT64_MAX), 1 << 20);
}

static twite_status time_chain(tw_survey *survey, chain kind, tw_device_task *task,
                               twite_roofline_trial *trial) {
    size_t links = kind.links;
    bool doubles = kind.doubles;
    size_t bytes = links <= 16 ? most_bytes(survey)
                               : tw_min(most_bytes(survey), LEAST_BYTES * (PEAK_LINKS / links));
    size_t length = bytes / (doubles ? sizeof(double) : sizeof(float));
    TW_TRY(tw_chain_task(task, survey->device, length, links, doubles));
    task->resident = survey->device_info.memory_bytes > 0;
    bool sustains = survey->metered && links == PEAK_LINKS;
    double seconds = survey->request->seconds / (sustains ? 2 : MOST_CHAINS);
    tw_item_times times;
    TW_TRY(tw_time_items(task, seconds, sustains ? survey->metering : NULL, &times));
    double gigaflops = 2e-9 * (double)links * (double)length;
    *trial = (twite_roofline_trial){sizeof *trial,
                                    "copy",
                                    doubles ? TWITE_F64 : TWITE_F32,
                                    TWITE_LEVEL_DRAM,
                                    2 * bytes,
                                    2 * (double)links,
                                    gigaflops / times.best,
                                    2e-9 * (double)bytes / times.best};
    if (sustains)
        survey->sustained[doubles] =
            (tw_sustained_peak){gigaflops * times.items / times.energy.seconds, times.energy,
                                tw_efficiency_of(gigaflops * times.items, &times.energy)};
    return TWITE_OK;
}

/* TWITE_ERROR_STOPPED is an interrupt. */
static twite_status measure_roofs(tw_survey *survey) {
    twite_roofline_trial trials[MOST_CHAINS];
    size_t count = 0;
    const chain *list = tw_survey_is_simulated(survey) ? simulated_chains : chains;
    for (size_t i = 0; list[i].links > 0; i++) {
        if (!tw_survey_roof_progress(survey, (double)i / MOST_CHAINS))
            return TWITE_ERROR_STOPPED;
        if (list[i].doubles && !survey->device_info.has_double)
            continue;
        tw_device_task task;
        twite_status status = time_chain(survey, list[i], &task, &trials[count++]);
        tw_device_task_free(&task);
        TW_TRY(status);
    }
    return tw_roofline_from_trials(trials, count, &survey->roofline);
}

static const struct {
    const char *title;
    size_t length; /* Of a transform; 0 for one FMA on each number. */
    bool resident;
} points[TW_DEVICE_POINTS] = {{"FFT 1024, kernel alone", 1024, true},
                              {"FFT 4096, kernel alone", 4096, true},
                              {"FFT 4096, from the host", 4096, false},
                              {"one FMA, from the host", 0, false}};

static twite_status add_point(tw_survey *survey, size_t index, tw_device_task *task) {
    size_t length = points[index].length;
    size_t floats = most_bytes(survey) / sizeof(float);
    TW_TRY(length ? tw_fft_task(task, survey->device, length, floats / 2 / length)
                  : tw_chain_task(task, survey->device, floats, 1, false));
    task->resident = points[index].resident;
    tw_item_times times;
    TW_TRY(tw_time_items(task, survey->request->seconds / 20, NULL, &times));
    twite_roofline_point point = {sizeof point,
                                  (double)floats * (length ? 2.5 * log2((double)length) : 2),
                                  2 * (double)task->bytes, .seconds = times.median};
    return tw_survey_add_point(survey, points[index].title, true, &point);
}

twite_status tw_survey_device(tw_survey *survey) {
    TW_TRY(tw_survey_take_roofs(survey, measure_roofs(survey)));
    for (size_t i = 0; i < TW_DEVICE_POINTS && tw_survey_step(survey, points[i].title); i++) {
        /* An FPGA's FFT is another design than its chains, with other roofs. */
        if ((points[i].resident && survey->device_info.memory_bytes == 0) ||
            (points[i].length && tw_survey_is_simulated(survey)))
            continue;
        tw_device_task task;
        twite_status status = add_point(survey, i, &task);
        tw_device_task_free(&task);
        TW_TRY(status);
    }
    return TWITE_OK;
}
