#include "app/bench/job.h"

#include "app/cli/interrupt.h"
#include "core/error.h"
#include "core/integer.h"

/* The lengths of a measurement, as shares of the sweep's. Meters are slow to follow. */
static const double plain_share = 1.0 / 15;
static const double metered_share = 1.0 / 3;

static void list_throughputs(tw_kernel_result *kernel, size_t most) {
    for (size_t power = 1; power < 2 * most; power *= 2) {
        size_t threads = tw_min(power, most);
        if (threads > 1 && !tw_workload_is_batched(kernel->workload))
            kernel->throughputs[kernel->count++] = (tw_throughput){threads, .within = true};
        kernel->throughputs[kernel->count++] = (tw_throughput){.threads = threads};
    }
}

static twite_status time_kernel(const tw_survey *survey, tw_kernel_result *kernel) {
    double seconds = survey->request->seconds;
    list_throughputs(kernel, survey->threads);
    for (size_t i = 0; i < kernel->count && !tw_interrupted(); i++) {
        bool metered = survey->metered && (i == 0 || i + 1 == kernel->count);
        TW_TRY(tw_time_throughput(kernel->workload,
                                  seconds * (metered ? metered_share : plain_share),
                                  metered ? survey->metering : NULL, &kernel->throughputs[i]));
    }
    return tw_time_latency(kernel->workload, seconds * plain_share, &kernel->latency);
}

twite_status tw_bench_run(const tw_survey_request *request, const bool areas[TW_AREAS],
                          tw_bench_result *result, tw_notes *notes) {
    size_t count = 0;
    for (size_t i = 0; i < TW_WORKLOADS; i++) {
        if (areas[tw_workloads[i].area])
            result->kernels[count++].workload = &tw_workloads[i];
    }
    tw_survey *survey = &result->survey;
    TW_TRY(tw_survey_open(survey, request, count, notes));
    TW_TRY(tw_survey_measure_roofs(survey, 1));
    for (; result->count < count; result->count++) {
        tw_kernel_result *kernel = &result->kernels[result->count];
        if (tw_survey_step(survey, kernel->workload->title))
            TW_TRY(time_kernel(survey, kernel));
        if (tw_interrupted())
            break;
        TW_TRY(tw_survey_add_workload(survey, kernel->workload, kernel->throughputs));
        kernel->place = survey->points[survey->point_count - 1].place;
    }
    tw_load_finish(&survey->load, notes);
    if (result->count < count)
        tw_note(notes, "interrupted after %zu of %zu kernels", result->count, count);
    return TWITE_OK;
}
