#include "app/bench/survey.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "app/cli/device.h"
#include "app/cli/interrupt.h"
#include "app/cli/machine.h"
#include "app/cli/values.h"
#include "app/energy/meters.h"
#include "core/cpus.h"
#include "core/error.h"
#include "core/integer.h"

/* The progress bar gives the roofs as much room as this many steps. */
enum { ROOF_STEPS = 10, BAR_STEPS = 1000 };

enum { THREAD_MEGABYTES = 64 };

static twite_status parse_seconds(const char *text, void *field) {
    if (tw_parse_duration(text, field) == TWITE_OK &&
        *(double *)field <= TWITE_ROOFLINE_MAX_SECONDS)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a time above 0 and up to %d s",
                   TWITE_ROOFLINE_MAX_SECONDS);
}

#define FIELD(name) offsetof(tw_survey_request, name)

const tw_option tw_survey_options[] = {
    {"threads", "T", tw_parse_threads, FIELD(threads), .help = "default: the CPUs allowed"},
    {"seconds", "SECONDS", parse_seconds, FIELD(seconds),
     .help = "time for the roofs (default 3); the other\nmeasurements scale with it"},
    {0}};

tw_survey_request tw_default_survey(tw_console *console) {
    return (tw_survey_request){
        .seconds = 3, .metering = tw_default_metering(), .observer = tw_console_observer(console)};
}

/* Refuses more threads than the memory holds workloads for, and notes more than there are CPUs. */
static twite_status check_threads(size_t threads, tw_notes *notes) {
    size_t most = tw_max(tw_machine_memory() / THREAD_MEGABYTES >> 20, 1);
    if (threads > most)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--threads: each takes up to %d MiB, so this machine's memory holds %zu",
                       THREAD_MEGABYTES, most);
    if (threads > tw_cpus_allowed())
        tw_note(notes, "--threads: %zu threads take turns on the %zu CPUs allowed", threads,
                tw_cpus_allowed());
    return TWITE_OK;
}

/* Arm's kernels give no name. */
static void read_cpu_name(char *name, size_t size) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256];
    while (file && !*name && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        const char *value = strstr(line, ": ");
        if (value && strncmp(line, "model name", strlen("model name")) == 0)
            tw_clean_text(name, size, value + 2);
    }
    if (file)
        fclose(file);
}

static void report(tw_survey *self, double steps_done, const char *activity) {
    tw_load_look(&self->load);
    double share = steps_done / (double)(ROOF_STEPS + self->steps);
    tw_progress progress = {(uint64_t)(share * BAR_STEPS), BAR_STEPS, tw_clock() - self->start, NAN,
                            activity};
    tw_report_if_due(self->request->observer, &self->last_report, progress);
}

bool tw_survey_roof_progress(tw_survey *survey, double share) {
    report(survey, share * ROOF_STEPS, "roofs");
    return !tw_interrupted();
}

static int report_sweep(void *context, double share) {
    return !tw_survey_roof_progress(context, share);
}

bool tw_survey_step(tw_survey *survey, const char *activity) {
    survey->last_report = -INFINITY;
    report(survey, (double)(ROOF_STEPS + survey->steps_done++), activity);
    return !tw_interrupted();
}

static twite_status sustain_peaks(tw_survey *self) {
    for (int doubles = 0; doubles < 2; doubles++) {
        tw_sustained_peak *peak = &self->sustained[doubles];
        self->last_report = -INFINITY;
        report(self, ROOF_STEPS, "power at the peak");
        TW_TRY(tw_metering_begin(self->metering));
        TW_TRY(twite_roofline_sustain(self->roofline, doubles ? TWITE_F64 : TWITE_F32,
                                      fmin(self->request->seconds / 2, 10), &peak->gflops));
        TW_TRY(tw_metering_end(self->metering, &peak->energy));
        peak->gflops_per_watt =
            tw_efficiency_of(peak->gflops * peak->energy.seconds, &peak->energy);
    }
    return TWITE_OK;
}

static twite_status open_device(tw_survey *self) {
    twite_device_info *info = &self->device_info;
    TW_TRY(tw_open_device(self->request->device, &self->device, info));
    char title[sizeof info->name + sizeof info->description + 2];
    snprintf(title, sizeof title, "%s, %s", info->name, info->description);
    tw_clean_text(self->cpu, sizeof self->cpu, title);
    return TWITE_OK;
}

twite_status tw_survey_open(tw_survey *survey, const tw_survey_request *request, size_t steps,
                            tw_notes *notes) {
    *survey = (tw_survey){request,
                          notes,
                          request->threads ? request->threads : tw_cpus_allowed(),
                          .start = tw_clock(),
                          .last_report = -INFINITY,
                          .steps = steps};
    for (size_t i = 0; i < TW_COUNT(survey->sustained); i++)
        survey->sustained[i] = (tw_sustained_peak){NAN, {NAN, NAN, NAN, NAN, NAN}, {NAN, NAN}};
    TW_TRY(check_threads(survey->threads, notes));
    if (!twite_isa())
        return TWITE_ERROR_ARGUMENT;
    if (request->device)
        TW_TRY(open_device(survey));
    else
        read_cpu_name(survey->cpu, sizeof survey->cpu);
    if (request->output)
        TW_TRY(tw_output_open(&survey->output, request->output,
                              (tw_output_rules){.force = request->force}));
    TW_TRY(tw_metering_open(&request->metering, &survey->metering, notes));
    survey->metered = tw_metering_has_total(survey->metering) && !tw_survey_is_simulated(survey);
    /* A load that is not started watches no CPU, and stays unknown. */
    survey->load.other_cpus = NAN;
    if (!tw_survey_is_simulated(survey))
        tw_load_start(&survey->load, survey->threads);
    return TWITE_OK;
}

twite_status tw_survey_take_roofs(tw_survey *survey, twite_status status) {
    if (status == TWITE_ERROR_STOPPED)
        return TW_FAIL(status, "interrupted before the roofs were measured");
    TW_TRY(status);
    survey->roofs.size = sizeof survey->roofs;
    return twite_roofline_describe(survey->roofline, &survey->roofs);
}

twite_status tw_survey_measure_roofs(tw_survey *survey, size_t threads) {
    twite_roofline_options options = {sizeof options, threads, survey->request->seconds,
                                      report_sweep, survey};
    TW_TRY(tw_survey_take_roofs(survey, twite_roofline_create(&options, &survey->roofline)));
    return survey->metered ? sustain_peaks(survey) : TWITE_OK;
}

void tw_survey_close(tw_survey *survey) {
    twite_device_close(survey->device);
    twite_roofline_destroy(survey->roofline);
    tw_metering_close(survey->metering);
    tw_output_close(&survey->output);
}

twite_status tw_survey_add_point(tw_survey *survey, const char *name, bool is_ours,
                                 const twite_roofline_point *point) {
    tw_roofline_mark *mark = &survey->points[survey->point_count++];
    *mark = (tw_roofline_mark){name, is_ours, .place = {.size = sizeof mark->place}};
    TW_TRY(twite_roofline_locate(survey->roofline, point, &mark->place));
    if (mark->place.share > 1)
        tw_note_each(
            survey->notes,
            "%s: lies above its roof; its counts or threads differ, or the machine was busy "
            "while the roofs were measured",
            name);
    return TWITE_OK;
}

twite_status tw_survey_add_workload(tw_survey *survey, const tw_workload *workload,
                                    const tw_throughput *throughput) {
    tw_frame_cost cost = tw_workload_cost(workload);
    twite_roofline_point point = {sizeof point,
                                  cost.flops,
                                  cost.bytes,
                                  1 / throughput->frames_per_second,
                                  throughput->working_set,
                                  workload->precision == TWITE_F64 ? TWITE_F64 : TWITE_F32};
    return tw_survey_add_point(survey, workload->title, true, &point);
}
