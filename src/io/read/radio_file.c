#include "io/read/radio_file.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/foreign.h"

static const tw_radio_format *const formats[] = {
#define TW_FORMAT(name) &tw_##name##_format,
#include "io/read/formats.def"
#undef TW_FORMAT
};

static const char format_names[] = "one of"
#define TW_FORMAT(name) " " #name
#include "io/read/formats.def"
#undef TW_FORMAT
                                   ", or for udp:// vdif, spead or counted";

/* VDIF has no magic number: it takes a few packets to tell. */
enum { VDIF_PROBE_BYTES = 256 << 10 };

static twite_status named_format(const char *name, const tw_radio_format **format) {
    for (size_t i = 0; i < TW_COUNT(formats); i++) {
        if (strcasecmp(name, formats[i]->name) == 0) {
            *format = formats[i];
            return TWITE_OK;
        }
    }
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "`input_format`: '%s' is not %s", name, format_names);
}

const tw_radio_format *tw_radio_format_of_content(const char *head, size_t bytes) {
    for (size_t i = 0; i < TW_COUNT(formats); i++) {
        if (formats[i]->recognise && formats[i]->recognise(head, bytes))
            return formats[i];
    }
    return NULL;
}

const tw_radio_format *tw_radio_format_of_name(const char *path) {
    for (size_t i = 0; i < TW_COUNT(formats); i++) {
        for (const char *const *extension = formats[i]->extensions; *extension; extension++) {
            if (tw_has_extension(path, *extension))
                return formats[i];
        }
    }
    return NULL;
}

static twite_status recognise(tw_radio_file *file) {
    tw_input_file *input = &file->input;
    file->format_origin = "content";
    file->format = tw_radio_format_of_content(input->buffer, input->buffered);
    if (file->format)
        return TWITE_OK;
    const char *foreign = tw_foreign_kind(input->name, input->buffer, input->buffered);
    if (foreign)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: is a %s file, which is not supported as input; give PSRDADA, VDIF, "
                       "GUPPI RAW, SigMF, WAV or raw samples",
                       input->name, foreign);
    const tw_radio_format *named = tw_radio_format_of_name(input->name);
    /* Raw samples need `dtype`, so no pipe of them waits for this. A SigMF dataset has no mark. */
    if (named != &tw_sigmf_format && !file->reading->given.origins.dtype) {
        TW_TRY(tw_input_peek(input, VDIF_PROBE_BYTES));
        if (tw_vdif_format.recognise(input->buffer, input->buffered)) {
            file->format = &tw_vdif_format;
            return TWITE_OK;
        }
    }
    file->format_origin = named ? "extension" : "default";
    file->format = named ? named : &tw_raw_format;
    return TWITE_OK;
}

static void note_unused_flags(const tw_radio_file *file) {
    const tw_reading *reading = file->reading;
    const tw_live_options *live = &reading->live;
    const char *name = file->format->name;
    bool is_udp = file->live && strncasecmp(file->input.name, "udp", 3) == 0;
    const struct {
        bool given;
        const char *format, *flag, *advice;
    } flags[] = {{reading->is_signed, "vdif", "`signed`", "; `dtype` names the type"},
                 {reading->wav != TW_WAV_UNSAID, "wav", "`wav`", ""},
                 {reading->bit_order != TW_BITS_UNSAID, "guppi", "`bit_order`", ""},
                 {reading->order != TWITE_ORDER_DEFAULT, "dada", "`order`", ""},
                 {live->timeout > 0 && !file->live, "live", "`timeout`", ""},
                 {live->ring_bytes > 0 && !file->live, "live", "`ring`", ""},
                 {live->interface && !is_udp, "multicast", "`interface`", ""},
                 {live->gain.is_given && (is_udp || !file->live), "an SDR's", "`rf_gain`", ""},
                 {live->sync_time.day > 0, "spead", "`sync_time`", ""},
                 {live->header_bytes > 0, "counted", "`header_bytes`", ""},
                 {live->trailer_bytes > 0, "counted", "`trailer_bytes`", ""},
                 {live->counter.bytes > 0, "counted", "`counter`", ""},
                 {live->counter_step > 0, "counted", "`counter_step`", ""}};
    for (size_t i = 0; i < TW_COUNT(flags); i++) {
        if (flags[i].given && strcmp(name, flags[i].format) != 0)
            tw_note(file->notes, "%s is for %s input, and has no effect on %s%s", flags[i].flag,
                    flags[i].format, name, flags[i].advice);
    }
}

/* Opens the files, and tells their format. */
static twite_status open_input(tw_radio_file *file, tw_paths paths) {
    if (file->reading->format)
        TW_TRY(named_format(file->reading->format, &file->format));
    tw_input_file *input = &file->input;
    if (strstr(paths.list[0], "://") && access(paths.list[0], F_OK) != 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: is no file; a live source starts with udp://, rtltcp:// or soapy://",
                       paths.list[0]);
    TW_TRY(tw_input_open(input, paths.list[0]));
    TW_TRY(tw_claims_add(file->claims, &input->identity, false));
    for (size_t i = 1; i < paths.count; i++) {
        struct stat identity;
        TW_TRY(tw_input_append(input, paths.list[i], &identity));
        TW_TRY(tw_claims_add(file->claims, &identity, false));
    }
    TW_TRY(tw_input_peek(input, TW_PROBE_BYTES));
    if (input->buffered == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: is empty", input->name);
    return file->format ? TWITE_OK : recognise(file);
}

twite_status tw_radio_open(tw_radio_file *file, tw_paths paths, const tw_reading *reading,
                           tw_notes *notes, tw_claims *claims) {
    *file = (tw_radio_file){reading,
                            notes,
                            claims,
                            .format_origin = "`input_format`",
                            .recording = reading->given,
                            .unsupported_status = TWITE_ERROR_UNSUPPORTED,
                            .steps = TWITE_UNKNOWN_STEPS};
    TW_TRY(tw_isa_select(&file->isa));
    bool is_live = !reading->source_format && tw_is_live(paths.list[0]);
    const tw_dtype *dtype = reading->given.dtype;
    if (dtype && dtype->is_packed && !is_live)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`dtype`: %s is for packets from udp:// only",
                       dtype->name);
    if (reading->source_format || is_live)
        file->input = (tw_input_file){paths.list[0], .descriptor = -1};
    else
        TW_TRY(open_input(file, paths));
    if (reading->source_format) {
        file->format = reading->source_format;
        file->format_origin = "the program";
    }
    /* A pipe's first bytes have only just come. */
    if (reading->given.starts_now && !file->input.seekable)
        file->recording.start = tw_utc_now();
    file->format = is_live ? &tw_live_format : file->format;
    TW_TRY(file->format->open(file));
    file->input.may_read_ahead = true;
    TW_TRY(tw_recording_take_labels(&file->recording, &reading->given));
    note_unused_flags(file);
    if (paths.count > 1 && file->format == &tw_raw_format)
        tw_note(notes, "the files have no times to check, so they are joined as given");
    else if (paths.count > 1 && file->format != &tw_vdif_format)
        tw_note(notes, "%s: is read on from %s, as cat would join them", paths.list[1],
                file->input.name);
    return file->selected.count ? TWITE_OK : tw_radio_select(file);
}

void tw_radio_close(tw_radio_file *file) {
    if (file->live)
        file->format->close(file);
    file->live = NULL;
    tw_input_close(&file->input);
    tw_arena_free(&file->arena);
}

void tw_radio_note(const tw_radio_file *file, const char *format, ...) {
    char words[TW_NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    tw_note(file->notes, "%s: %s", file->input.name, words);
}

void tw_radio_unsupported(tw_radio_file *file, twite_status status, const char *format, ...) {
    if (file->unsupported[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(file->unsupported, sizeof file->unsupported, format, arguments);
    va_end(arguments);
    file->unsupported_status = status;
}

twite_status tw_radio_check_supported(const tw_radio_file *file) {
    return file->unsupported[0]
               ? TW_FAIL(file->unsupported_status, "%s: %s", file->input.name, file->unsupported)
               : TWITE_OK;
}

/* A format says more exactly what is wrong with its header. This catches whatever it lets by. */
static twite_status check_limits(const tw_radio_file *file) {
    const tw_recording *given = &file->recording;
    bool is_read = !file->unsupported[0];
    const char *wrong =
        given->streams > TW_MOST_STREAMS || (is_read && given->streams == 0) ? "number of streams"
        : is_read && given->coarse_channels == 0                             ? "number of channels"
        : given->origins.rate && !(given->rate >= TW_LOWEST_RATE && given->rate <= TW_HIGHEST_RATE)
            ? "`rate`"
        : given->origins.centre && !(fabs(given->centre) <= TW_HIGHEST_FREQUENCY) ? "`freq`"
                                                                                  : NULL;
    return wrong ? TW_FAIL(TWITE_ERROR_DATA, "%s: its header gives an impossible %s",
                           file->input.name, wrong)
                 : TWITE_OK;
}

twite_status tw_radio_select(tw_radio_file *file) {
    TW_TRY(check_limits(file));
    tw_streams *streams = &file->streams;
    const tw_streams *wanted = file->reading->select.count ? &file->reading->select : streams;
    if (streams->count == 0) {
        for (; streams->count < file->recording.streams; streams->count++)
            streams->ids[streams->count] = (uint16_t)streams->count;
    }
    file->selected.count = wanted->count;
    for (size_t i = 0; i < wanted->count; i++) {
        size_t place = tw_streams_find(streams, wanted->ids[i]);
        char ids[TW_NAME_BYTES];
        if (place == streams->count)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: has no stream %u; `select` takes %s",
                           file->input.name, wanted->ids[i], tw_streams_text(streams, ids));
        file->selected.ids[i] = (uint16_t)place;
    }
    return TWITE_OK;
}

bool tw_radio_is_gap(const tw_radio_file *file, double gap, double lost, double held) {
    /* A dropout of a second is believed however little has come before it. */
    double rate = file->recording.rate;
    return lost <= fmax(100 * held, fmin(rate, 0x1p32)) && !(gap / rate >= 3600);
}

twite_status tw_radio_check_gap(const tw_radio_file *file, double gap, double lost, double held) {
    if (tw_radio_is_gap(file, gap, lost, held))
        return TWITE_OK;
    double seconds = gap / file->recording.rate;
    char jump[64];
    if (isnan(seconds))
        snprintf(jump, sizeof jump, "%.6g samples", gap);
    else
        snprintf(jump, sizeof jump, "%.6g %s", seconds < 86400 ? seconds : seconds / 86400,
                 seconds < 86400 ? "s" : "days");
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: its time jumps by %s, too far to be lost data; split the file there, or "
                   "correct its time stamps",
                   file->input.name, jump);
}

twite_status tw_radio_refuse_gap(const char *before, const char *after, double steps, double rate) {
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: does not follow on from %s: it starts %.9g %s %s that ends; give the "
                   "files in order, with none left out",
                   after, before, fabs(isnan(rate) ? steps : steps / rate),
                   isnan(rate) ? "samples" : "s", steps > 0 ? "after" : "before");
}
