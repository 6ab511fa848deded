/* The energy job with an external meter: a whole log, or the rows that come during a command. */
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <string.h>

#include "app/cli/interrupt.h"
#include "app/cli/progress.h"
#include "app/energy/job.h"
#include "core/error.h"

/* An Arduino restarts when its port is opened, which takes it two seconds. */
static const double first_row_seconds = 3;

/* Times from here up are dates, in Unix time: 1973 and later. */
static const double least_unix_time = 1e8;

typedef struct reading {
    tw_energy_job *job;
    double scale;
    bool is_held; /* The latest row repeats a counter's value, and has not been added. */
    double value;
} reading;

static double window_end(double given, double first_time) {
    return first_time >= least_unix_time && given < least_unix_time ? first_time + given : given;
}

static void place_window(tw_energy_job *job, double first_time) {
    double from = window_end(job->request->from, first_time);
    job->integral.run = (tw_span){.from = from, .to = window_end(job->request->to, first_time)};
    job->integral.idle = (tw_span){.from = from - job->request->metering.idle_seconds, .to = from};
    job->trace_zero = first_time >= least_unix_time ? first_time : 0;
}

/* A counter that moves more seldom than the rows come was gathering energy in between. */
static void add_row(void *context, double seconds, double value) {
    reading *self = context;
    tw_energy_job *job = self->job;
    job->integral.is_counter = tw_log_counts_energy(&job->log);
    if (job->log.rows == 1 && !job->request->command)
        place_window(job, seconds);
    self->is_held = job->integral.is_counter && job->log.rows > 1 && value == self->value;
    self->value = value;
    if (!self->is_held)
        tw_integral_add(&job->integral, seconds, self->scale * value);
}

static twite_status read_some(reading *self) {
    return tw_log_read_some(&self->job->log, add_row, self);
}

static twite_status conclude(const reading *self) {
    tw_energy_job *job = self->job;
    tw_integral *integral = &job->integral;
    const char *name = job->log.file.name;
    TW_TRY(tw_log_conclude(&job->log, job->notes));
    if (self->is_held)
        tw_integral_add(integral, job->log.seconds, self->scale * self->value);
    tw_integral_finish(integral);
    if (integral->previous.count == 0)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: needs readings at two times or more to give an energy", name);
    if (integral->gaps)
        tw_note(job->notes,
                "%s: a straight line bridges %" PRIu64 " gap%s, of %.6g s in all, from %.15g s",
                name, integral->gaps, integral->gaps == 1 ? "" : "s", integral->gap_seconds,
                integral->first_gap);
    if (integral->run.joules < 0)
        tw_note(job->notes,
                "%s: the power is negative; if the sensor is reversed, give --scale %s=-1", name,
                TW_LOG_DOMAIN);
    if (integral->idle.seconds > 0)
        job->idle_seconds = integral->idle.seconds;
    if (integral->run.seconds > 0)
        job->total = tw_energy_use_of(integral->run.seconds, integral->run.joules,
                                      integral->idle.joules / job->idle_seconds);
    job->trace_run_from = integral->run.from;
    return TWITE_OK;
}

static twite_status read_whole(reading *self) {
    tw_log *log = &self->job->log;
    const tw_integral *integral = &self->job->integral;
    const tw_span *run = &integral->run;
    const char *name = log->file.name;
    /* A stream may never end. */
    while (!tw_log_ended(log) && !tw_interrupted() &&
           (log->file.seekable || log->rows == 0 || log->seconds <= run->to))
        TW_TRY(read_some(self));
    if (tw_interrupted() && log->file.seekable)
        return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted at line %" PRIu64, name, log->line);
    TW_TRY(conclude(self));
    if (run->seconds == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: runs from %.15g s to %.15g s, of which --from and --to leave nothing",
                       name, integral->first_time, log->seconds);
    if ((isfinite(run->from) && run->from < integral->first_time) ||
        (isfinite(run->to) && run->to > log->seconds))
        tw_note(self->job->notes,
                "%s: runs only from %.15g s to %.15g s, so less is measured than was asked for",
                name, integral->first_time, log->seconds);
    return TWITE_OK;
}

/* Reads what has come already. The bound is for a writer that is faster than we are. */
static twite_status catch_up(reading *self) {
    enum { MOST_READS = 64 };
    const tw_log *log = &self->job->log;
    struct pollfd readable = {.fd = log->file.descriptor, .events = POLLIN};
    for (int i = 0; i < MOST_READS && !tw_log_ended(log) && poll(&readable, 1, 0) > 0; i++)
        TW_TRY(read_some(self));
    return TWITE_OK;
}

static twite_status read_for(reading *self, double seconds, uint64_t enough_rows) {
    const tw_log *log = &self->job->log;
    double end = tw_clock() + seconds;
    while (tw_clock() < end && log->rows < enough_rows && !tw_log_ended(log) && !tw_interrupted())
        TW_TRY(read_some(self));
    return catch_up(self);
}

/* The log's clock need not be ours, so the spans run between the rows that have come by then. */
static twite_status read_until_start(reading *self) {
    const tw_log *log = &self->job->log;
    tw_integral *integral = &self->job->integral;
    double idle_seconds = self->job->request->metering.idle_seconds;
    integral->idle = integral->run = (tw_span){.from = INFINITY, .to = INFINITY};
    TW_TRY(read_for(self, first_row_seconds, 1));
    if (log->rows > 0 && idle_seconds > 0) {
        integral->idle.from = log->seconds;
        TW_TRY(read_for(self, idle_seconds, UINT64_MAX));
    }
    integral->idle.to = integral->run.from = log->rows > 0 ? log->seconds : -INFINITY;
    return TWITE_OK;
}

/* A writer must not be left to block on a full pipe, since it may be the command itself. */
static void discard_some(tw_log *log) {
    tw_input_file *file = &log->file;
    tw_input_consume(file, file->buffered);
    if (tw_input_read_some(file, TW_LONGEST_LINE) != TWITE_OK)
        file->ended = true;
}

static twite_status read_live(reading *self) {
    tw_energy_job *job = self->job;
    tw_log *log = &job->log;
    const tw_input_file *file = &log->file;
    if (S_ISREG(file->identity.st_mode))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: with a command, --log takes a FIFO or a serial device; for a file, give "
            "--from and --to instead",
            file->name);
    log->is_live = true;
    TW_TRY(read_until_start(self));
    double start = tw_clock();
    TW_TRY(tw_subject_start(&job->subject, job->request->command));
    char fault[TW_NOTE_BYTES] = "";
    while (tw_subject_wait(&job->subject, file->ended ? -1 : file->descriptor, -1)) {
        if (*fault)
            discard_some(log);
        else if (catch_up(self) != TWITE_OK)
            snprintf(fault, sizeof fault, "%s", twite_error_message());
    }
    double seconds = tw_clock() - start;
    if (*fault || catch_up(self) != TWITE_OK || conclude(self) != TWITE_OK)
        tw_note(job->notes, "energy is not measured: %s", *fault ? fault : twite_error_message());
    else if (job->integral.run.seconds == 0)
        tw_note(job->notes, "energy is not measured: %s gave no rows while the command ran",
                file->name);
    else if (fabs(job->total.seconds - seconds) > 0.05 * seconds + 0.05)
        tw_note(job->notes,
                "%s: the joules are those of %.4g s of rows, but the command took %.4g s",
                file->name, job->total.seconds, seconds);
    job->total.seconds = seconds;
    job->trace_zero = fmax(job->integral.run.from, job->integral.first_time);
    return TWITE_OK;
}

twite_status tw_energy_from_log(tw_energy_job *job) {
    const tw_metering_request *metering = &job->request->metering;
    reading self = {job, .scale = 1};
    for (size_t i = 0; i < metering->scale_count; i++) {
        if (strcmp(metering->scale_domains[i], TW_LOG_DOMAIN) != 0)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "--scale: with --log, give %s=FACTOR",
                           TW_LOG_DOMAIN);
        self.scale *= metering->scale_factors[i];
    }
    job->integral.trace = job->trace;
    if (job->trace)
        snprintf(job->trace->names[0], sizeof job->trace->names[0], "mean");
    job->log.is_live = job->log.is_serial;
    TW_TRY(job->request->command ? read_live(&self) : read_whole(&self));
    job->log_domain = (tw_domain_use){{.name = TW_LOG_DOMAIN,
                                       .meter = "log",
                                       .source = job->log.file.name,
                                       .readable = true,
                                       .in_total = true},
                                      .use = job->total};
    job->domains = &job->log_domain;
    job->domain_count = 1;
    return TWITE_OK;
}
