#include "formats/radio/reader.h"

#include <inttypes.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"
#include "formats/radio/foreign.h"

/* Small enough to be in L2 still when the spectrometer takes it. */
enum { STREAM_BYTES = 512 << 10 };

static const tw_radio_format *const formats[] = {&tw_dada_format, &tw_raw_format};

static twite_status named_format(const char *name, const tw_radio_format **format) {
    for (size_t i = 0; i < TW_COUNT(formats); i++) {
        if (strcasecmp(name, formats[i]->name) == 0) {
            *format = formats[i];
            return TWITE_OK;
        }
    }
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "--input-format: '%s' is not dada or raw", name);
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
        return TW_FAIL(
            TWITE_ERROR_UNSUPPORTED,
            "%s: is a %s file, which is not supported as input; give PSRDADA or raw samples",
            file->name, foreign);
    *origin = "extension";
    for (size_t i = 0; i < TW_COUNT(formats); i++) {
        *format = formats[i];
        if (tw_has_extension(file->name, formats[i]->name))
            return TWITE_OK;
    }
    *origin = "default";
    *format = &tw_raw_format;
    return TWITE_OK;
}

twite_status tw_reader_open(tw_reader *reader, const char *path, const char *format_name,
                            const tw_recording *given, tw_notes *notes) {
    *reader = (tw_reader){.format_origin = "--input-format", .recording = *given, .notes = notes};
    if (format_name)
        TW_TRY(named_format(format_name, &reader->format));
    tw_input_file *file = &reader->file;
    TW_TRY(tw_input_open(file, path));
    TW_TRY(tw_input_peek(file, TW_PROBE_BYTES));
    if (file->buffered == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: is empty", file->name);
    if (!reader->format)
        TW_TRY(recognise(file, &reader->format, &reader->format_origin));
    TW_TRY(reader->format->read_header(reader));
    tw_input_consume(file, (size_t)reader->header_bytes);
    return TWITE_OK;
}

void tw_reader_close(tw_reader *reader) {
    tw_input_close(&reader->file);
}

static uint64_t sample_bytes(const tw_reader *reader) {
    const tw_input_file *file = &reader->file;
    if (!file->seekable)
        return reader->streamed_bytes + file->buffered - reader->handed_bytes;
    return file->size > reader->header_bytes ? file->size - reader->header_bytes : 0;
}

uint64_t tw_reader_steps(const tw_reader *reader) {
    return sample_bytes(reader) / tw_recording_step_bytes(&reader->recording);
}

twite_status tw_reader_read_at(const tw_reader *reader, uint64_t first, size_t count,
                               void *samples) {
    size_t step_bytes = tw_recording_step_bytes(&reader->recording);
    return tw_input_read_at(&reader->file, reader->header_bytes + first * step_bytes,
                            count * step_bytes, samples);
}

twite_status tw_reader_map(const tw_reader *reader, uint64_t first, size_t count,
                           tw_window_user *use, void *context) {
    size_t step_bytes = tw_recording_step_bytes(&reader->recording);
    return tw_with_mapped_window(&reader->file, reader->header_bytes + first * step_bytes,
                                 count * step_bytes, use, context);
}

twite_status tw_reader_next(tw_reader *reader, const void **samples, size_t *count) {
    tw_input_file *file = &reader->file;
    size_t step_bytes = tw_recording_step_bytes(&reader->recording);
    tw_input_consume(file, reader->handed_bytes);
    reader->handed_bytes = 0;
    TW_TRY(tw_input_read_some(file, tw_max(STREAM_BYTES, step_bytes)));
    *samples = file->buffer;
    *count = file->buffered / step_bytes;
    reader->handed_bytes = *count * step_bytes;
    reader->streamed_bytes += reader->handed_bytes;
    return TWITE_OK;
}

bool tw_reader_ended(const tw_reader *reader) {
    return reader->file.ended && reader->file.buffered - reader->handed_bytes <
                                     tw_recording_step_bytes(&reader->recording);
}

bool tw_reader_is_short(const tw_reader *reader) {
    uint64_t bytes = sample_bytes(reader);
    return bytes < reader->promised_bytes && reader->header_bytes + bytes != reader->promised_bytes;
}

void tw_reader_note_cut(const tw_reader *reader) {
    uint64_t bytes = sample_bytes(reader);
    bool cut_sample = bytes % tw_recording_step_bytes(&reader->recording) != 0;
    if (tw_reader_is_short(reader))
        tw_note(reader->notes,
                "%s: is shorter than its FILE_SIZE of %" PRIu64 " bytes%s; all its %" PRIu64
                " whole samples count",
                reader->file.name, reader->promised_bytes,
                cut_sample ? ", and ends inside a sample" : "", tw_reader_steps(reader));
    else if (cut_sample)
        tw_note(reader->notes, "%s: ends inside a sample; all its %" PRIu64 " whole samples count",
                reader->file.name, tw_reader_steps(reader));
}
