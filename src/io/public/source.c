/* A program's own source, as a format. */
#include <inttypes.h>

#include "core/integer.h"
#include "core/sized.h"
#include "io/public/recording.h"

typedef struct state {
    twite_source source;
    uint64_t given; /* The steps of its stretches so far. */
} state;

static twite_status open_file(tw_radio_file *file) {
    const twite_source *source = &((state *)(file->state = file->reading->source_state))->source;
    tw_recording *recording = &file->recording;
    if (recording->origins.dtype || recording->origins.streams || file->reading->select.count ||
        file->reading->format)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: describes its own samples, so it takes no `dtype`, `pols`, `select` or "
                       "`input_format`",
                       file->input.name);
    recording->origins.dtype = recording->origins.streams = recording->origins.coarse_channels =
        "the source";
    recording->dtype = tw_dtype_of(source->sample_type, source->complex_samples != 0);
    recording->streams = source->streams;
    recording->coarse_channels = source->coarse_channels;
    tw_recording_complete(recording);
    file->loses_streams = source->streams > 1;
    return TWITE_OK;
}

static twite_status retune(tw_radio_file *file, double freq) {
    if (!(freq >= 0 && freq <= TW_HIGHEST_FREQUENCY))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: is retuned to %g Hz", file->input.name, freq);
    file->recording.centre = freq;
    file->recording.origins.centre = "the source";
    return TWITE_OK;
}

/* Steps before `first` are asked for and dropped, since a source cannot seek. */
static twite_status next(tw_radio_file *file, uint64_t first, uint64_t most, tw_stretch *stretch) {
    state *self = file->state;

    bool is_wanted = first == self->given;
    uint64_t asked = is_wanted ? most : first - self->given;
    *stretch = (tw_stretch){.first = first, .buffered = true};
    if (asked == 0)
        return TWITE_OK;
    twite_stretch latest = {TWITE_STRETCH_END, 0, 0};
    TW_TRY(self->source.next(self->source.context, self->given, asked, &latest));
    TW_TRY(tw_check_choice("the stretch's kind", (int)latest.kind, TWITE_STRETCH_WAIT));
    uint64_t count =
        latest.kind == TWITE_STRETCH_SAMPLES || latest.kind == TWITE_STRETCH_GAP ? latest.count : 0;
    if (count > asked)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: gave %" PRIu64 " steps, where %" PRIu64 " were the most",
                       file->input.name, count, asked);
    self->given += count;
    stretch->count = is_wanted ? count : 0;
    stretch->lost = latest.kind == TWITE_STRETCH_GAP;
    stretch->ended = latest.kind == TWITE_STRETCH_END;
    stretch->retuned = latest.kind == TWITE_STRETCH_RETUNE;
    return stretch->retuned ? retune(file, latest.freq) : TWITE_OK;
}

static twite_status fetch(const tw_radio_file *file, const twite_planes *planes) {
    const twite_source *source = &((const state *)file->state)->source;
    return source->fetch(source->context, planes);
}

static const tw_radio_format format = {
    .name = "source", .open = open_file, .next = next, .fetch = fetch};

twite_status twite_recording_from_source(const twite_source *source,
                                         const twite_recording_options *options,
                                         twite_recording **opened) {
    if (!opened)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "opened is NULL");
    *opened = NULL;
    state first = {.given = 0};
    twite_source *own = &first.source;
    TW_TRY(tw_sized_read(own, sizeof *own, TW_SIZE_THROUGH(twite_source, fetch), source, "source"));
    TW_TRY(tw_check_choice("sample_type", (int)own->sample_type, TWITE_SAMPLE_F32));
    own->streams = tw_max(own->streams, 1);
    own->coarse_channels = tw_max(own->coarse_channels, 1);
    if (!own->next || !own->fetch)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the source's %s is NULL",
                       own->next ? "fetch" : "next");
    if (own->streams > TW_MOST_STREAMS ||
        own->coarse_channels > TWITE_SPECTROMETER_MAX_INPUTS / own->streams)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "a source has at most %d streams, and %d inputs in all", TW_MOST_STREAMS,
                       TWITE_SPECTROMETER_MAX_INPUTS);
    const char *name = own->name ? own->name : "source";
    return tw_recording_open((tw_paths){&name, 1}, options, &format, &first, sizeof first, opened);
}
