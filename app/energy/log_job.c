#include "app/energy/log_job.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "app/cli/interrupt.h"
#include "app/cli/progress.h"
#include "core/error.h"

/* An Arduino restarts when its port is opened, which takes it two seconds. */
static const double first_row_seconds = 3;

/* Times from here up are dates, in Unix time: 1973 and later. */
static const double least_unix_time = 1e8;

typedef struct reading {
    tw_energy_job *job;
    const tw_energy_request *request;
    double scale;
    bool is_held; /* The latest row repeats a counter's value, and has not been added. */
    double value;
} reading;

static double window_end(double given, double first_time) {
    return first_time >= least_unix_time && given < least_unix_time ? first_time + given : given;
}

static void place_window(const reading *self, double first_time) {
    tw_integral *integral = &self->job->integral;
    double from = window_end(self->request->from, first_time);
    integral->run = (tw_span){.from = from, .to = window_end(self->request->to, first_time)};
    integral->idle = (tw_span){.from = from - self->request->metering.idle_seconds, .to = from};
    self->job->trace_zero = first_time >= least_unix_time ? first_time : 0;
}

/* A counter that moves more seldom than the rows come was gathering energy in between. */
static void add_row(void *context, double seconds, double value) {
    reading *self = context;
    self->job->integral.is_counter = tw_log_counts_energy(&self->job->log);
    if (self->job->log.rows == 1 && !self->request->command)
        place_window(self, seconds);
    self->is_held =
        self->job->integral.is_counter && self->job->log.rows > 1 && value == self->value;
    self->value = value;
    if (!self->is_held)
        tw_integral_add(&self->job->integral, seconds, self->scale * value);
}

static twite_status read_some(reading *self) {
    return tw_log_read_some(&self->job->log, add_row, self);
}

static twite_status conclude(const reading *self, tw_notes *notes) {
    tw_energy_job *job = self->job;
    tw_integral *integral = &job->integral;
    const char *name = job->log.lines.file.name;
    TW_TRY(tw_log_conclude(&job->log, notes));
    if (self->is_held)
        tw_integral_add(integral, job->log.seconds, self->scale * self->value);
    tw_integral_finish(integral);
    if (integral->previous.count == 0)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: needs readings at two times or more to give an energy", name);
    if (integral->gaps)
        tw_note(notes,
                "%s: a straight line bridges %" PRIu64 " gap%s, of %.6g s in all, from %.15g s",
                name, integral->gaps, integral->gaps == 1 ? "" : "s", integral->gap_seconds,
                integral->first_gap);
    if (integral->run.joules < 0)
        tw_note(notes, "%s: the power is negative; if the sensor is reversed, give --scale %s=-1",
                name, TW_LOG_DOMAIN);
    if (integral->idle.seconds > 0)
        job->idle_seconds = integral->idle.seconds;
    if (integral->run.seconds > 0)
        job->total = tw_energy_use_of(integral->run.seconds, integral->run.joules,
                                      integral->idle.joules / job->idle_seconds);
    job->trace_run_from = integral->run.from;
    return TWITE_OK;
}

static twite_status read_whole(reading *self, tw_notes *notes) {
    tw_log *log = &self->job->log;
    const tw_integral *integral = &self->job->integral;
    const tw_span *run = &integral->run;
    const char *name = log->lines.file.name;
    /* A stream may never end. */
    while (!tw_log_ended(log) && !tw_interrupted() &&
           (log->lines.file.seekable || log->rows == 0 || log->seconds <= run->to))
        TW_TRY(read_some(self));
    if (tw_interrupted() && log->lines.file.seekable)
        return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted at line %" PRIu64, name,
                       log->lines.number);
    TW_TRY(conclude(self, notes));
    if (run->seconds == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: runs from %.15g s to %.15g s, of which --from and --to leave nothing",
                       name, integral->first_time, log->seconds);
    if ((isfinite(run->from) && run->from < integral->first_time) ||
        (isfinite(run->to) && run->to > log->seconds))
        tw_note(notes,
                "%s: runs only from %.15g s to %.15g s, so less is measured than was asked for",
                name, integral->first_time, log->seconds);
    return TWITE_OK;
}

/* Reads what has come already. The bound is for a writer that is faster than we are. */
static twite_status catch_up(reading *self) {
    enum { MOST_READS = 64 };
    const tw_log *log = &self->job->log;
    struct pollfd readable = {.fd = log->lines.file.descriptor, .events = POLLIN};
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
    double idle_seconds = self->request->metering.idle_seconds;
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
    tw_input_file *file = &log->lines.file;
    tw_input_consume(file, file->buffered);
    if (tw_input_read_some(file, TW_LONGEST_LINE) != TWITE_OK)
        file->ended = true;
}

static twite_status read_live(reading *self, tw_notes *notes) {
    tw_energy_job *job = self->job;
    tw_log *log = &job->log;
    const tw_input_file *file = &log->lines.file;
    if (S_ISREG(file->identity.st_mode))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: with a command, --log takes a FIFO or a serial device; for a file, give "
            "--from and --to instead",
            file->name);
    log->is_live = true;
    TW_TRY(read_until_start(self));
    double start = tw_clock();
    TW_TRY(tw_subject_start(&job->subject, self->request->command));
    char fault[TW_NOTE_BYTES] = "";
    while (tw_subject_wait(&job->subject, file->ended ? -1 : file->descriptor, -1)) {
        if (*fault)
            discard_some(log);
        else if (catch_up(self) != TWITE_OK)
            snprintf(fault, sizeof fault, "%s", twite_error_message());
    }
    double seconds = tw_clock() - start;
    if (*fault || catch_up(self) != TWITE_OK || conclude(self, notes) != TWITE_OK)
        tw_note(notes, "energy is not measured: %s", *fault ? fault : twite_error_message());
    else if (job->integral.run.seconds == 0)
        tw_note(notes, "energy is not measured: %s gave no rows while the command ran", file->name);
    else if (fabs(job->total.seconds - seconds) > 0.05 * seconds + 0.05)
        tw_note(notes, "%s: the joules are those of %.4g s of rows, but the command took %.4g s",
                file->name, job->total.seconds, seconds);
    job->total.seconds = seconds;
    job->trace_zero = fmax(job->integral.run.from, job->integral.first_time);
    return TWITE_OK;
}

twite_status tw_energy_from_log(tw_energy_job *job, const tw_energy_request *request,
                                tw_notes *notes) {
    const tw_metering_request *metering = &request->metering;
    reading self = {job, request, .scale = 1};
    for (size_t i = 0; i < metering->scale_count; i++) {
        if (strcmp(metering->scale_domains[i], TW_LOG_DOMAIN) != 0)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "--scale: with --log, give %s=FACTOR",
                           TW_LOG_DOMAIN);
        self.scale *= metering->scale_factors[i];
    }
    job->integral.trace = job->trace;
    if (job->trace)
        snprintf(job->trace->names[0], sizeof job->trace->names[0], "mean");
    job->log.is_live = job->log.lines.is_serial;
    return request->command ? read_live(&self, notes) : read_whole(&self, notes);
}
