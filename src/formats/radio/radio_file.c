#include "formats/radio/radio_file.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"
#include "formats/radio/foreign.h"

/* The surest marks come first. */
static const tw_radio_format *const formats[] = {&tw_wav_format,   &tw_sigmf_format,
                                                 &tw_guppi_format, &tw_dada_format,
                                                 &tw_vdif_format,  &tw_raw_format};

/* VDIF has no magic number: it takes a few frames to tell. */
enum { VDIF_PROBE_BYTES = 256 << 10 };

static twite_status named_format(const char *name, const tw_radio_format **format) {
    for (size_t i = 0; i < TW_COUNT(formats); i++) {
        if (strcasecmp(name, formats[i]->name) == 0) {
            *format = formats[i];
            return TWITE_OK;
        }
    }
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "--input-format: '%s' is not " TW_RADIO_FORMAT_NAMES,
                   name);
}

static twite_status recognise(const tw_input_file *file, const tw_radio_format **format,
                              const char **origin) {
    *origin = "content";
    for (size_t i = 0; i < TW_COUNT(formats); i++) {
        *format = formats[i];
        if (formats[i]->recognise && formats[i]->recognise(file->buffer, file->buffered))
            return TWITE_OK;
    }
    const char *foreign = tw_foreign_content(file->buffer, file->buffered);
    foreign = foreign ? foreign : tw_foreign_extension(file->name);
    if (foreign)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: is a %s file, which is not supported as input; give PSRDADA, VDIF, "
                       "GUPPI RAW, SigMF, WAV or raw samples",
                       file->name, foreign);
    *origin = "extension";
    for (size_t i = 0; i < TW_COUNT(formats); i++) {
        *format = formats[i];
        for (const char *const *extension = formats[i]->extensions; *extension; extension++) {
            if (tw_has_extension(file->name, *extension))
                return TWITE_OK;
        }
    }
    *origin = "default";
    *format = &tw_raw_format;
    return TWITE_OK;
}

static void note_unused_flags(const tw_radio_file *file) {
    const tw_reading *reading = file->reading;
    const struct {
        bool given;
        const tw_radio_format *format;
        const char *flag, *advice;
    } flags[] = {{reading->is_signed, &tw_vdif_format, "--signed", "; --dtype names the type"},
                 {reading->wav != TW_WAV_UNSAID, &tw_wav_format, "--wav", ""},
                 {reading->order != TW_ORDER_UNSAID, &tw_dada_format, "--order", ""}};
    for (size_t i = 0; i < TW_COUNT(flags); i++) {
        if (flags[i].given && file->format != flags[i].format)
            tw_note(file->notes, "%s is for %s input, and has no effect on %s%s", flags[i].flag,
                    flags[i].format->name, file->format->name, flags[i].advice);
    }
}

twite_status tw_radio_open(tw_radio_file *file, const char *path, const tw_reading *reading,
                           tw_notes *notes, tw_claims *claims) {
    *file = (tw_radio_file){reading,
                            notes,
                            claims,
                            .format_origin = "--input-format",
                            .recording = reading->given,
                            .unsupported_status = TWITE_ERROR_UNSUPPORTED,
                            .steps = TW_UNKNOWN_STEPS};
    const tw_radio_format *format = NULL;
    if (reading->format)
        TW_TRY(named_format(reading->format, &format));
    TW_TRY(tw_isa_select(&file->isa));
    tw_input_file *input = &file->input;
    TW_TRY(tw_input_open(input, path));
    TW_TRY(tw_claims_add(claims, &input->identity, false));
    TW_TRY(tw_input_peek(input, TW_PROBE_BYTES));
    if (input->buffered == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: is empty", input->name);
    if (!format)
        TW_TRY(recognise(input, &format, &file->format_origin));
    /* Raw samples need --dtype, so no pipe of them waits for this. A SigMF dataset has no mark. */
    bool guessed = !reading->format && strcmp(file->format_origin, "content") != 0;
    if (guessed && format != &tw_sigmf_format && !reading->given.origins.dtype) {
        TW_TRY(tw_input_peek(input, VDIF_PROBE_BYTES));
        if (tw_vdif_format.recognise(input->buffer, input->buffered)) {
            format = &tw_vdif_format;
            file->format_origin = "content";
        }
    }
    file->format = format;
    TW_TRY(format->open(file));
    TW_TRY(tw_recording_take_labels(&file->recording, &reading->given));
    note_unused_flags(file);
    return file->selected.count ? TWITE_OK : tw_radio_select(file);
}

void tw_radio_close(tw_radio_file *file) {
    if (file->format && file->format->close)
        file->format->close(file);
    file->format = NULL;
    tw_input_close(&file->input);
    tw_arena_free(&file->arena);
}

twite_status tw_radio_select(tw_radio_file *file) {
    tw_streams *streams = &file->streams;
    const tw_streams *wanted = file->reading->select.count ? &file->reading->select : streams;
    if (streams->count == 0) {
        for (; streams->count < file->recording.pols; streams->count++)
            streams->ids[streams->count] = (uint16_t)streams->count;
    }
    file->selected.count = wanted->count;
    for (size_t i = 0; i < wanted->count; i++) {
        size_t place = tw_streams_find(streams, wanted->ids[i]);
        char ids[TW_NAME_BYTES];
        if (place == streams->count)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: has no stream %u; --select takes %s",
                           file->input.name, wanted->ids[i], tw_streams_text(streams, ids));
        file->selected.ids[i] = (uint16_t)place;
    }
    return TWITE_OK;
}

twite_status tw_radio_check_gap(const tw_radio_file *file, double gap, double lost, double held) {
    /* A dropout of a second is believed however little has come before it. */
    double rate = file->recording.rate;
    double believable = fmax(100 * held, fmin(rate, 0x1p32));
    double seconds = gap / rate;
    if (lost <= believable && !(seconds >= 3600))
        return TWITE_OK;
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
