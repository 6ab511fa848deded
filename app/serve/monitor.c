#include "app/serve/monitor.h"

#include <json-c/linkhash.h>
#include <math.h>
#include <stdlib.h>

#include "app/serve/server.h"
#include "core/clock.h"
#include "core/integer.h"
#include "io/read/live/live.h"

/* Less than the time between two of a run's flushes, so that each brings a draft. */
static const double draft_seconds = 0.1;

/* The load is that of about so long. */
static const double load_seconds = 1;

struct tw_monitor {
    const char *input;
    twite_run *const *run;
    tw_speller *spell;
    tw_display display;
    tw_server server;
    const twite_axes *axes; /* NULL before the first samples. */
    uint64_t spectra;
    double load;
    double updated, waited; /* The clock, and the input's waiting, when that was measured. */
};

static const struct {
    const char *key, *name, *type, *help;
} metrics[] = {
    {"samples", "samples_total", "counter", "Time steps so far, lost ones included."},
    {"spectra", "spectra_total", "counter", "Spectra of the main output so far."},
    {"lost_share", "lost_ratio", "gauge", "The share of the latest frames that were lost."},
    {"load", "load_ratio", "gauge",
     "The share of the time that was not spent waiting for samples."},
    {"backlog", "backlog_ratio", "gauge", "The share of the ring that waits to be computed."},
};

static json_object *axes_as_json(const twite_axes *axes) {
    if (!axes)
        return TW_JSON_OBJECT({{"channels", NULL}});
    return TW_JSON_OBJECT({
        {"source", tw_json_text(axes->source)},
        {"telescope", tw_json_text(axes->telescope)},
        {"start_utc", tw_json_utc(axes->has_start ? &axes->start : NULL)},
        {"channels", tw_json_count(axes->channels)},
        {"frequency_start_hz", tw_json_number(axes->frequency_start)},
        {"frequency_step_hz", tw_json_number(axes->frequency_step)},
    });
}

static json_object *status_as_json(const tw_monitor *self) {
    const tw_run_context *run = self->axes ? &(*self->run)->context : NULL;
    const struct tw_live *live = run ? run->reader->file.live : NULL;
    json_object *notes = tw_json_array();
    for (size_t i = 0; run && i < run->notes->count; i++)
        tw_json_append(notes, tw_json_text(self->spell(run->notes->lines[i]).text));
    twite_packet_counts counts = live ? tw_live_counts(live) : (twite_packet_counts){0};
    json_object *status = TW_JSON_OBJECT({
        {"input", tw_json_text(tw_input_name(self->input))},
        {"samples", tw_json_count(run ? run->naming.steps_before + run->steps : 0)},
        {"spectra", tw_json_count(self->spectra)},
        {"lost_share",
         tw_json_number(self->display.row_count ? self->display.lost_share : (double)NAN)},
        {"load", tw_json_number(self->load)},
        {"backlog", live ? tw_json_number(tw_live_backlog(live)) : NULL},
        {"packets", tw_is_live(self->input) ? tw_packet_counts_as_json(counts) : NULL},
        {"notes", notes},
    });
    return tw_json_merge(status, axes_as_json(self->axes));
}

/* In Prometheus's text format. What is unknown is left out. */
static char *status_as_metrics(const json_object *status) {
    char *text = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&text, &bytes);
    if (!stream)
        return NULL;
    for (size_t i = 0; i < TW_COUNT(metrics); i++) {
        json_object *value = json_object_object_get(status, metrics[i].key);
        if (value)
            fprintf(stream, "# HELP twite_%s %s\n# TYPE twite_%s %s\ntwite_%s %s\n",
                    metrics[i].name, metrics[i].help, metrics[i].name, metrics[i].type,
                    metrics[i].name, json_object_get_string(value));
    }
    json_object *packets = json_object_object_get(status, "packets");
    json_object_iter each;
    if (packets) {
        fputs("# HELP twite_packets_total Packets, by what became of them.\n"
              "# TYPE twite_packets_total counter\n",
              stream);
        json_object_object_foreachC(packets, each) {
            fprintf(stream, "twite_packets_total{fate=\"%s\"} %s\n", each.key,
                    json_object_get_string(each.val));
        }
    }
    fclose(stream);
    return text;
}

/* The caller holds the display's lock, unless the server has not started. */
static void publish_status(tw_monitor *self) {
    json_object *status = status_as_json(self);
    free(self->server.metrics);
    free(self->server.status);
    self->server.metrics = status_as_metrics(status);
    self->server.status = tw_json_dump(status);
}

/* While a viewer is looking, the spectra wait for the next row. */
static void publish(tw_monitor *self) {
    if (pthread_mutex_trylock(&self->display.lock) != 0)
        return;
    tw_display_publish(&self->display);
    publish_status(self);
    pthread_mutex_unlock(&self->display.lock);
}

static void measure_load(tw_monitor *self) {
    double now = tw_clock();
    double waited = (*self->run)->context.reader->file.input.waited_seconds;
    double seconds = now - self->updated;
    double load = fmin(fmax(1 - (waited - self->waited) / seconds, 0), 1);
    double share = isnan(self->load) ? 1 : fmin(seconds / load_seconds, 1);
    self->load = share < 1 ? self->load + share * (load - self->load) : load;
    self->updated = now;
    self->waited = waited;
}

static twite_status begin(void *context, const twite_axes *axes) {
    tw_monitor *self = context;
    self->axes = axes;
    self->updated = tw_clock();
    self->waited = (*self->run)->context.reader->file.input.waited_seconds;
    TW_TRY(tw_display_begin(&self->display, axes));
    publish(self);
    return TWITE_OK;
}

/* A run gives powers one spectrum at a time. */
static twite_status add(void *context, const twite_block *block) {
    tw_monitor *self = context;
    self->spectra += !block->is_draft;
    tw_display_add(&self->display, self->axes, block);
    return TWITE_OK;
}

static twite_status flush(void *context) {
    measure_load(context);
    publish(context);
    return TWITE_OK;
}

twite_sink tw_monitor_sink(tw_monitor *self) {
    return (twite_sink){sizeof(twite_sink),
                        self,
                        begin,
                        add,
                        flush,
                        .takes_drafts = 1,
                        .is_accessory = 1,
                        .draft_seconds = draft_seconds};
}

twite_status tw_monitor_start(const char *place, const char *input, twite_run *const *run,
                              tw_speller *spell, tw_monitor **started) {
    static tw_monitor only;
    tw_monitor *self = *started = &only;
    *self = (tw_monitor){input, run, spell, .server.display = &self->display, .load = NAN};
    pthread_mutex_init(&self->display.lock, NULL);
    publish_status(self);
    return tw_server_start(&self->server, place);
}

const char *tw_monitor_url(const tw_monitor *self) {
    return self->server.url;
}
