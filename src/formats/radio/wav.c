/* WAV and RF64: where the samples lie, and what SDR programs note beside them. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "formats/radio/interleaved.h"
#include "formats/radio/wav_format.h"

enum { FIRST_CHUNK = 12, CHUNK_HEADER_BYTES = 8, MOST_CHUNKS = 4096, MOST_HEADER_BYTES = 16 << 20 };

/* Programs that write to a pipe give the data a size of 0, or one just below 2 or 4 GiB. */
enum { STAND_IN_MARGIN = 1 << 16 };

typedef struct chunk {
    char id[4];
    uint32_t bytes;
} chunk;

/* The start of an auxi chunk. A time is year, month, weekday, day, hour, minute, second, ms. */
typedef struct auxiliary {
    uint16_t start[8], stop[8];
    uint32_t centre;
} auxiliary;

typedef struct parser {
    tw_radio_file *file;
    bool has_format, has_long_sizes;
    char format[TW_WAV_FORMAT_BYTES];
    struct {
        uint64_t riff, data;
    } sizes; /* As a ds64 chunk has them. */
    auxiliary auxi;
    tw_run run;
    tw_interleaved layout;
} parser;

static bool recognise(const char *head, size_t bytes) {
    static const char *const marks[] = {"RIFF", "RF64", "BW64", "RIFX"};
    for (size_t i = 0; i < TW_COUNT(marks) && bytes >= FIRST_CHUNK; i++) {
        if (memcmp(head, marks[i], 4) == 0 && memcmp(head + 8, "WAVE", 4) == 0)
            return true;
    }
    return false;
}

/* Leaves `to` as it is unless the input has all the bytes. */
static twite_status take(parser *wav, uint64_t offset, size_t bytes, void *to, bool *found) {
    tw_input_file *input = &wav->file->input;
    if (!input->seekable) {
        if (offset + bytes > MOST_HEADER_BYTES)
            return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                           "%s: has over %d MiB before its samples; give it as a file", input->name,
                           MOST_HEADER_BYTES >> 20);
        TW_TRY(tw_input_peek(input, (size_t)offset + bytes));
    }
    *found = offset + bytes <= (input->seekable ? input->size : input->buffered);
    return *found ? tw_input_read_at(input, offset, bytes, to) : TWITE_OK;
}

static bool is_chunk(chunk header, const char *id) {
    return memcmp(header.id, id, sizeof header.id) == 0;
}

static twite_status read_chunk(parser *wav, chunk header, uint64_t body) {
    bool found = false;
    if (is_chunk(header, "fmt ") && !wav->has_format)
        return take(wav, body, tw_min(header.bytes, sizeof wav->format), wav->format,
                    &wav->has_format);
    if (is_chunk(header, "ds64") && header.bytes >= sizeof wav->sizes && !wav->run.offset)
        return take(wav, body, sizeof wav->sizes, &wav->sizes, &wav->has_long_sizes);
    if (is_chunk(header, "auxi") && header.bytes >= sizeof wav->auxi)
        return take(wav, body, sizeof wav->auxi, &wav->auxi, &found);
    return TWITE_OK;
}

/* Reads the chunks from `offset` on, until the first data chunk or the end. */
static twite_status walk(parser *wav, uint64_t offset) {
    for (size_t i = 0; i < MOST_CHUNKS; i++) {
        chunk header;
        bool found = false;
        TW_TRY(take(wav, offset, sizeof header, &header, &found));
        if (!found)
            break;
        offset += CHUNK_HEADER_BYTES;
        if (is_chunk(header, "data") && !wav->run.offset) {
            wav->run.offset = offset;
            if (!wav->has_long_sizes)
                wav->sizes.data = header.bytes;
            break;
        }
        TW_TRY(read_chunk(wav, header, offset));
        offset += (uint64_t)header.bytes + header.bytes % 2;
    }
    return TWITE_OK;
}

static bool is_stand_in(const parser *wav) {
    uint64_t bytes = wav->sizes.data;
    if (bytes == 0 || wav->has_long_sizes)
        return bytes == 0 || bytes > INT64_MAX;
    bool near_limit = (bytes + STAND_IN_MARGIN - 1) % (UINT32_C(1) << 31) < STAND_IN_MARGIN;
    const tw_input_file *input = &wav->file->input;
    return near_limit && !(input->seekable && input->size == wav->sizes.riff + CHUNK_HEADER_BYTES);
}

/* The size of the data may have wrapped, or date from before the recorder was stopped. So it ends
 * the samples only where the size of the whole says that something follows them. */
static void find_end(parser *wav) {
    const tw_input_file *input = &wav->file->input;
    uint64_t offset = wav->run.offset;
    uint64_t bytes = wav->sizes.data;
    if (is_stand_in(wav))
        return;
    uint64_t after = wav->sizes.riff + CHUNK_HEADER_BYTES - offset - bytes;
    uint64_t held = input->seekable ? input->size - offset : 0;
    if (!wav->has_long_sizes) {
        after = (uint32_t)after;
        bytes += held > bytes ? (held - bytes) >> 32 << 32 : 0;
    }
    wav->layout.promised_bytes = bytes;
    if (bytes % 2 || (after >= CHUNK_HEADER_BYTES && after <= INT32_MAX))
        wav->layout.end = offset + bytes;
    else if (held > bytes)
        tw_note(wav->file->notes,
                "%s: has %" PRIu64 " bytes more than its header says, which count as samples",
                input->name, held - bytes);
}

static twite_status read_chunks(parser *wav) {
    const tw_input_file *input = &wav->file->input;
    if (!recognise(input->buffer, input->buffered))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: has no WAV header; for raw samples give --input-format raw and --dtype",
                       input->name);
    chunk whole;
    memcpy(&whole, input->buffer, sizeof whole);
    if (is_chunk(whole, "RIFX"))
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: is a big-endian WAV (RIFX); convert it to a little-endian one",
                       input->name);
    wav->sizes.riff = whole.bytes;
    TW_TRY(walk(wav, FIRST_CHUNK));
    if (!wav->has_format || !wav->run.offset)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is cut or damaged: its header has no %s chunk; copy it again",
                       input->name, wav->has_format ? "data" : "fmt");
    find_end(wav);
    uint64_t end = wav->layout.end;
    return input->seekable && end < input->size ? walk(wav, end + end % 2) : TWITE_OK;
}

static twite_status read_samples(parser *wav) {
    tw_radio_file *file = wav->file;
    tw_recording *recording = &file->recording;
    tw_wav_channels meaning = file->reading->wav;
    tw_wav_samples samples;
    TW_TRY(tw_wav_read_format(file->input.name, wav->format, &samples));
    if (!recording->origins.dtype) {
        size_t streams = recording->origins.pols ? recording->pols : 1;
        bool paired =
            meaning == TW_WAV_UNSAID ? samples.channels == 2 * streams : meaning != TW_WAV_REAL;
        if (recording->origins.pols && samples.channels != (paired ? 2 : 1) * streams)
            return TW_FAIL(
                TWITE_ERROR_ARGUMENT,
                "%s: --pols %zu does not fit its channels (%zu); give --wav and --select instead",
                file->input.name, streams, samples.channels);
        char name[16];
        snprintf(name, sizeof name, "%c%s", paired ? 'c' : 'r', samples.number);
        recording->dtype = tw_dtype_named(name);
        recording->origins.dtype = meaning == TW_WAV_UNSAID ? "fmt chunk" : "fmt chunk, --wav";
    }
    size_t parts = recording->dtype->complex_samples ? 2 : 1;
    wav->layout.exchanged = parts == 2 && meaning == TW_WAV_QI;
    if (!recording->origins.pols) {
        if (samples.channels % parts || samples.channels / parts > TW_MOST_STREAMS)
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "%s: I and Q take channels in pairs, and it has %zu; give --wav real",
                           file->input.name, samples.channels);
        recording->pols = samples.channels / parts;
        recording->origins.pols = "fmt chunk";
    }
    if (!recording->origins.rate) {
        recording->rate = samples.rate;
        recording->origins.rate = "fmt chunk";
    }
    return TWITE_OK;
}

/* Some programs fill the chunk with XML, and some leave its times at zero. */
static void read_auxiliary(const parser *wav) {
    tw_radio_file *file = wav->file;
    tw_recording *recording = &file->recording;
    const uint16_t *start = wav->auxi.start;
    char text[TW_UTC_TEXT_BYTES];
    snprintf(text, sizeof text, "%04u-%02u-%02uT%02u:%02u:%02u.%03u", start[0], start[1], start[3],
             start[4], start[5], start[6], start[7]);
    tw_utc time;
    bool dated = start[7] < 1000 && tw_utc_parse(text, &time);
    if (!dated && start[0] != 0) {
        if (!recording->origins.start || !recording->origins.centre)
            tw_note(file->notes,
                    "%s: its auxi chunk is of an unknown kind; give --freq and --start",
                    file->input.name);
        return;
    }
    if (dated && !recording->origins.start) {
        recording->start = time;
        recording->origins.start = "auxi chunk";
        file->start_resolution = start[7] ? 1e-3 : 1;
    }
    if (wav->auxi.centre && !recording->origins.centre) {
        recording->centre = wav->auxi.centre;
        recording->origins.centre = "auxi chunk";
    }
}

static twite_status open_file(tw_radio_file *file) {
    parser wav = {file, .layout = {&wav.run, 1, TW_END_OF_FILE, .promise = "data size"}};
    TW_TRY(read_chunks(&wav));
    TW_TRY(read_samples(&wav));
    read_auxiliary(&wav);
    tw_recording_complete(&file->recording);
    return tw_interleaved_open(file, wav.layout);
}

const tw_radio_format tw_wav_format = {.name = "wav",
                                       .extensions = (const char *const[]){"wav", "rf64", NULL},
                                       .recognise = recognise,
                                       .open = open_file,
                                       .next = tw_interleaved_next,
                                       .fetch = tw_interleaved_fetch,
                                       .gapless = true};
