#include "io/public/recording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sized.h"
#include "io/file/scope.h"
#include "io/read/facts.h"
#include "io/read/live/live.h"
#include "io/read/settings.h"

char *twite_time_format(twite_time time, char text[TWITE_TIME_TEXT_BYTES]) {
    return tw_utc_format(time, 9, text);
}

static twite_status apply_setting(twite_recording *self, const char *name, const char *given) {
    void *field = NULL;
    const tw_option *option = tw_find_setting(name, &self->request, &field);
    if (!option || !given)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%.80s: %s", name,
                       option ? "has no value" : "is no setting of a recording");
    const char *value = tw_arena_text(&self->arena, given);
    if (!value)
        return TWITE_ERROR_MEMORY;
    int is_on = 1;
    twite_status status =
        option->value
            ? TWITE_OK
            : tw_parse_choice(value, (const char *const[]){"false", "true", NULL}, &is_on);
    if (status == TWITE_OK && is_on)
        status = option->parse(value, field);
    return status == TWITE_OK
               ? status
               : TW_FAIL(status, "%s: '%.80s' is not %s", name, value, twite_error_message());
}

static bool is_cancelled(void *context) {
    const twite_recording_options *options = context;
    return options->cancelled && options->cancelled(options->context) != 0;
}

static twite_status open_reader(twite_recording *self, tw_paths paths,
                                const twite_recording_options *options) {
    if (options)
        TW_TRY(tw_sized_read(&self->options, sizeof self->options,
                             TW_SIZE_THROUGH(twite_recording_options, context), options,
                             "options"));
    for (const char *const *setting = self->options.settings; setting && *setting; setting += 2)
        TW_TRY(apply_setting(self, setting[0], setting[1]));
    const char **copies = tw_arena_array(&self->arena, paths.count, sizeof *copies);
    for (size_t i = 0; copies && i < paths.count; i++) {
        if (!paths.list[i])
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "paths[%zu] is NULL", i);
        copies[i] = tw_arena_text(&self->arena, paths.list[i]);
    }
    if (self->arena.failed)
        return TWITE_ERROR_MEMORY;
    self->request.paths = copies;
    self->request.path_count = paths.count;
    TW_TRY(tw_reader_open(&self->reader, &self->request, &self->notes));
    if (self->reader.file.unsupported[0])
        tw_note(&self->notes, "%s: %s", self->reader.name, self->reader.file.unsupported);
    return TWITE_OK;
}

twite_status tw_recording_open(tw_paths paths, const twite_recording_options *options,
                               const tw_radio_format *format, const void *state, size_t state_bytes,
                               twite_recording **opened) {
    if (!paths.list || paths.count == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "there is no path; give one or more");
    twite_recording *self = calloc(1, sizeof *self + state_bytes);
    if (!self)
        return TW_OUT_OF_MEMORY();
    self->request.reading.source_format = format;
    self->request.reading.source_state = state ? memcpy(self + 1, state, state_bytes) : NULL;
    self->watch = (tw_watch){is_cancelled, &self->options};
    tw_scope before = tw_scope_enter(&self->watch);
    twite_status status = open_reader(self, paths, options);
    tw_scope_leave(before);
    if (status == TWITE_OK)
        *opened = self;
    else
        twite_recording_close(self);
    return status;
}

twite_status twite_recording_open(const char *const *paths, size_t count,
                                  const twite_recording_options *options,
                                  twite_recording **opened) {
    if (!opened)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "opened is NULL");
    *opened = NULL;
    return tw_recording_open((tw_paths){paths, count}, options, NULL, NULL, 0, opened);
}

void twite_recording_close(twite_recording *recording) {
    if (!recording)
        return;
    tw_reader_close(&recording->reader);
    tw_arena_free(&recording->arena);
    free(recording);
}

twite_status tw_recording_check_free(const twite_recording *recording) {
    if (!recording)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "recording is NULL");
    if (recording->has_run)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: is in use by a run", recording->reader.name);
    return tw_reader_check_supported(&recording->reader);
}

twite_status twite_recording_describe(const twite_recording *recording,
                                      twite_recording_info *info) {
    if (!recording)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "recording is NULL");
    const tw_reader *reader = &recording->reader;
    const tw_recording *known = &reader->recording;
    const tw_origins *origins = &known->origins;
    twite_recording_info ours = {.format = reader->file.format->name,
                                 .complex_samples = known->dtype && known->dtype->complex_samples,
                                 .streams = known->streams,
                                 .coarse_channels = known->coarse_channels,
                                 .steps = reader->steps,
                                 .position = reader->position - reader->first,
                                 .rate = origins->rate ? known->rate : (double)NAN,
                                 .freq = origins->centre ? known->centre : (double)NAN,
                                 .bandwidth = origins->bandwidth || known->dtype ? known->bandwidth
                                                                                 : (double)NAN,
                                 .lower_sideband = known->lower_sideband,
                                 .has_start = origins->start != NULL,
                                 .start = known->start,
                                 .can_repeat = tw_reader_can_repeat(reader)};
    return tw_sized_write(info, &ours, sizeof ours,
                          TW_SIZE_THROUGH(twite_recording_info, can_repeat), "info");
}

twite_status twite_recording_packets(const twite_recording *recording,
                                     twite_packet_counts *counts) {
    if (!recording)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "recording is NULL");
    if (!recording->reader.file.live)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "%s: is not live", recording->reader.name);
    twite_packet_counts ours = tw_live_counts(recording->reader.file.live);
    return tw_sized_write(counts, &ours, sizeof ours,
                          TW_SIZE_THROUGH(twite_packet_counts, dropped_by_overload), "counts");
}

static char *make_report(const tw_reader *reader, bool as_json) {
    if (as_json)
        return tw_json_dump(tw_reader_facts(reader, NULL, NULL));
    char *text = NULL;
    size_t bytes = 0;
    FILE *table = open_memstream(&text, &bytes);
    if (!table)
        return NULL;
    json_object_put(tw_reader_facts(reader, table, NULL));
    fclose(table);
    return text;
}

twite_status twite_recording_report(const twite_recording *recording, int as_json, char **text) {
    if (!recording || !text)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is NULL", text ? "recording" : "text");
    tw_scope before = tw_scope_enter(NULL);
    *text = make_report(&recording->reader, as_json);
    tw_scope_leave(before);
    return *text ? TWITE_OK : TW_OUT_OF_MEMORY();
}

const char *twite_recording_note(const twite_recording *recording, size_t index) {
    return recording && index < recording->notes.count ? recording->notes.lines[index] : NULL;
}
