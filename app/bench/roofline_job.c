#include "app/bench/roofline_job.h"

#include "app/bench/device_roofs.h"
#include "app/bench/roofline_figure.h"
#include "app/cli/interrupt.h"
#include "core/error.h"

/* Each kernel runs for this share of the sweep's time. */
static const double kernel_share = 0.05;

static twite_status add_workloads(tw_survey *survey, tw_notes *notes) {
    for (const tw_workload *each = tw_workloads; each < tw_workloads + TW_WORKLOADS; each++) {
        if (!each->on_roofline || !tw_survey_step(survey, each->title))
            continue;
        tw_throughput throughput = {.threads = survey->threads};
        TW_TRY(
            tw_time_throughput(each, survey->request->seconds * kernel_share, NULL, &throughput));
        if (!tw_interrupted())
            TW_TRY(tw_survey_add_workload(survey, each, &throughput, notes));
    }
    return TWITE_OK;
}

twite_status tw_roofline_run(const tw_roofline_request *request, tw_survey *survey,
                             tw_notes *notes) {
    tw_figure_format format = TW_FIGURE_PNG;
    if (request->survey.output)
        TW_TRY(tw_figure_format_for(request->survey.output, &format));
    size_t steps = 0;
    for (size_t i = 0; i < TW_WORKLOADS; i++)
        steps += tw_workloads[i].on_roofline;
    TW_TRY(tw_survey_open(survey, &request->survey,
                          request->survey.device ? TW_DEVICE_POINTS : steps, notes));
    TW_TRY(survey->device ? tw_survey_take_roofs(survey, tw_measure_device_roofs(survey))
                          : tw_survey_measure_roofs(survey, survey->threads));
    TW_TRY((survey->device ? tw_add_device_points : add_workloads)(survey, notes));
    tw_survey_judge_load(survey, notes);
    for (size_t i = 0; i < request->point_count; i++) {
        const tw_user_point *given = &request->points[i];
        twite_roofline_point point = {sizeof point, given->flops, given->bytes,
                                      .seconds = given->seconds};
        TW_TRY(tw_survey_add_point(survey, given->name, false, &point, notes));
    }
    if (!request->survey.output)
        return TWITE_OK;
    return tw_draw_roofline(survey, &survey->output, format);
}
