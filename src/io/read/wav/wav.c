/* WAV and RF64: where the samples lie, and what SDR programs note beside them. */
#include <expat.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/file_names.h"
#include "io/read/sample_check.h"
#include "io/read/wav/chunks.h"
#include "io/text/number.h"

enum { TAG_PCM = 1, TAG_FLOAT = 3, TAG_EXTENSIBLE = 0xFFFE };

enum { FIRST_CHUNK = 12, CHUNK_HEADER_BYTES = 8, MOST_CHUNKS = 4096, MOST_HEADER_BYTES = 16 << 20 };

/* Programs that write to a pipe give the data a size of 0, or one just below 2 or 4 GiB. */
enum { STAND_IN_MARGIN = 1 << 16 };

enum { MOST_KIWI_BYTES = 64 << 10 };

/* The start of a fmt chunk. */
typedef struct sample_format {
    uint16_t tag, channels;
    uint32_t rate, bytes_a_second;
    uint16_t step_bytes, bits;
    uint16_t extension_bytes, valid_bits;
    uint32_t speakers;
    uint16_t extended_tag;
} sample_format;

/* The start of an auxi chunk. A time is year, month, weekday, day, hour, minute, second, ms. */
typedef struct auxiliary {
    uint16_t start[8], stop[8];
    uint32_t centre;
} auxiliary;

typedef struct parser {
    tw_radio_file *file;
    bool has_format, has_long_sizes;
    sample_format format;
    struct {
        uint64_t riff, data;
    } sizes; /* As a ds64 chunk has them. */
    union {
        auxiliary fields;
        char xml[16 << 10];
    } auxi;
    size_t auxi_bytes;
    uint64_t kiwi_chunk; /* The offset of the last before the data, or 0. */
    tw_wav_walk walk;
    tw_kiwi_walk kiwi;
    tw_step_run run;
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

static twite_status read_chunk(parser *wav, tw_wav_chunk header, uint64_t body) {
    bool found = false;
    if (tw_wav_chunk_is(header, "fmt ") && !wav->has_format)
        return take(wav, body, tw_min(header.bytes, sizeof wav->format), &wav->format,
                    &wav->has_format);
    if (tw_wav_chunk_is(header, "ds64") && header.bytes >= sizeof wav->sizes && !wav->run.offset)
        return take(wav, body, sizeof wav->sizes, &wav->sizes, &wav->has_long_sizes);
    if (tw_wav_chunk_is(header, "kiwi") && header.bytes == TW_KIWI_TIME_BYTES && !wav->run.offset)
        wav->kiwi_chunk = body - CHUNK_HEADER_BYTES;
    if (tw_wav_chunk_is(header, "auxi") && header.bytes >= sizeof wav->auxi.fields) {
        wav->auxi_bytes = tw_min(header.bytes, sizeof wav->auxi);
        return take(wav, body, wav->auxi_bytes, &wav->auxi, &found);
    }
    return TWITE_OK;
}

/* Reads the chunks from `offset` on, until the first data chunk or the end. */
static twite_status walk(parser *wav, uint64_t offset) {
    for (size_t i = 0; i < MOST_CHUNKS; i++) {
        tw_wav_chunk header;
        bool found = false;
        TW_TRY(take(wav, offset, sizeof header, &header, &found));
        if (!found)
            break;
        offset += CHUNK_HEADER_BYTES;
        if (tw_wav_chunk_is(header, "data") && !wav->run.offset) {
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
static void plan_walk(parser *wav) {
    const tw_input_file *input = &wav->file->input;
    tw_interleaved *layout = &wav->layout;
    uint64_t offset = wav->run.offset;
    uint64_t bytes = wav->sizes.data;
    if (is_stand_in(wav))
        return;
    if (wav->kiwi_chunk + TW_KIWI_HEADER_BYTES == offset && bytes <= MOST_KIWI_BYTES) {
        wav->kiwi = (tw_kiwi_walk){wav->kiwi_chunk, (uint32_t)bytes,
                                   .packet_seconds =
                                       (double)bytes / wav->format.step_bytes / wav->format.rate};
        layout->find_run = tw_kiwi_find_run;
        layout->finder_state = &wav->kiwi;
        layout->finder_bytes = sizeof wav->kiwi;
        return;
    }
    uint64_t after = wav->sizes.riff + CHUNK_HEADER_BYTES - offset - bytes;
    uint64_t held = input->seekable ? input->size - offset : 0;
    if (!wav->has_long_sizes) {
        after = (uint32_t)after;
        bytes += held > bytes ? (held - bytes) >> 32 << 32 : 0;
    }
    bool has_sequel = after >= CHUNK_HEADER_BYTES && after <= INT32_MAX;
    wav->walk = (tw_wav_walk){bytes, offset + bytes + (has_sequel ? after : 0),
                              .has_sequel = has_sequel || bytes % 2};
    layout->find_run = tw_wav_find_run;
    layout->finder_state = &wav->walk;
    layout->finder_bytes = sizeof wav->walk;
}

static twite_status read_chunks(parser *wav) {
    const tw_input_file *input = &wav->file->input;
    if (!recognise(input->buffer, input->buffered))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: has no WAV header; for raw samples give `input_format=raw` and `dtype`",
                       input->name);
    tw_wav_chunk whole;
    memcpy(&whole, input->buffer, sizeof whole);
    if (tw_wav_chunk_is(whole, "RIFX"))
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: is a big-endian WAV (RIFX); convert it to a little-endian one",
                       input->name);
    wav->sizes.riff = whole.bytes;
    TW_TRY(walk(wav, FIRST_CHUNK));
    if (!wav->has_format || !wav->run.offset)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is cut or damaged: its header has no %s chunk; copy it again",
                       input->name, wav->has_format ? "data" : "fmt");
    plan_walk(wav);
    uint64_t end = wav->run.offset + wav->walk.first_bytes;
    return input->seekable && wav->walk.has_sequel ? walk(wav, end + end % 2) : TWITE_OK;
}

/* Bytes are unsigned in WAV, but some SDR programs write them as their radio gives them. */
static twite_status has_signed_bytes(parser *wav, bool *is_signed) {
    char room[TW_CHECKED_BYTES];
    tw_input_file *input = &wav->file->input;
    tw_arrival arrival = TW_HERE;
    TW_TRY(tw_input_reach(input, wav->run.offset + sizeof room, true, &arrival));
    tw_numbers numbers = {.bits = 8, .is_offset = true};
    TW_TRY(
        tw_view_telling_bytes(input, wav->run.offset, tw_input_known_end(input), room, &numbers));
    *is_signed = !wav->file->reading->trusts_dtype && tw_have_other_sign(numbers);
    if (*is_signed)
        tw_radio_note(wav->file,
                      "its bytes are plainly signed, against WAV's rule, and are read so");
    return TWITE_OK;
}

/* The name of a dtype, less its first letter. */
static twite_status read_number(parser *wav, const char **number) {
    static const char *const integers[] = {NULL, "u8_wav", "i16_le", "i24_le", "i32_le"};
    const sample_format *format = &wav->format;
    const char *name = wav->file->input.name;
    unsigned tag = format->tag == TAG_EXTENSIBLE ? format->extended_tag : format->tag;
    if (tag != TAG_PCM && tag != TAG_FLOAT)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: has compressed samples (WAV codec 0x%04X); convert it to PCM or float",
                       name, tag);
    size_t bytes = tw_divide_up(format->bits, 8);
    *number = tag == TAG_PCM       ? integers[bytes < TW_COUNT(integers) ? bytes : 0]
              : format->bits == 32 ? "f32_le"
              : format->bits == 64 ? "f64_le"
                                   : NULL;
    if (!*number || format->channels == 0 || format->rate == 0 ||
        bytes * format->channels != format->step_bytes)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: its fmt chunk is wrong: %u channels of %u bits at %u S/s, in blocks of "
                       "%u bytes; correct it",
                       name, format->channels, format->bits, format->rate, format->step_bytes);
    bool is_signed = false;
    if (bytes == 1 && !wav->file->recording.origins.dtype)
        TW_TRY(has_signed_bytes(wav, &is_signed));
    *number = is_signed ? "i8" : *number;
    return TWITE_OK;
}

static twite_status read_samples(parser *wav) {
    tw_radio_file *file = wav->file;
    tw_recording *recording = &file->recording;
    tw_wav_channels meaning = file->reading->wav;
    size_t channels = wav->format.channels;
    const char *number = NULL;
    TW_TRY(read_number(wav, &number));
    if (!recording->origins.dtype) {
        size_t streams = recording->origins.streams ? recording->streams : 1;
        bool paired = meaning == TW_WAV_UNSAID
                          ? channels == 2 * streams && !tw_name_says_audio(file->input.name)
                          : meaning != TW_WAV_REAL;
        if (recording->origins.streams && channels != (paired ? 2 : 1) * streams)
            return TW_FAIL(
                TWITE_ERROR_ARGUMENT,
                "%s: `pols=%zu` does not fit its channels (%zu); give `wav` and `select` instead",
                file->input.name, streams, channels);
        char name[16];
        snprintf(name, sizeof name, "%c%s", paired ? 'c' : 'r', number);
        recording->dtype = tw_dtype_named(name);
        recording->origins.dtype = meaning == TW_WAV_UNSAID ? "fmt chunk" : "fmt chunk, `wav`";
    }
    size_t parts = recording->dtype->complex_samples ? 2 : 1;
    wav->layout.exchanged = parts == 2 && meaning == TW_WAV_QI;
    if (!recording->origins.streams) {
        if (channels % parts || channels / parts > TW_MOST_STREAMS)
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "%s: I and Q take channels in pairs, and it has %zu; give `wav=real`",
                           file->input.name, channels);
        recording->streams = channels / parts;
        recording->origins.streams = "fmt chunk";
    }
    TW_OFFER(recording, rate, wav->format.rate, "fmt chunk");
    return TWITE_OK;
}

typedef struct tuning {
    double centre; /* 0 if it is not given. */
    bool is_dated;
    tw_utc start;
    double resolution;
} tuning;

static void read_definition(void *context, const XML_Char *element, const XML_Char **attributes) {
    tuning *found = context;
    for (; strcmp(element, "Definition") == 0 && *attributes; attributes += 2) {
        double value = 0;
        if (!tw_parse_decimal(attributes[1], &value) || value <= 0 || value > TW_HIGHEST_FREQUENCY)
            continue;
        if (strcmp(attributes[0], "RadioCenterFreq") == 0)
            found->centre = value;
        if (strcmp(attributes[0], "UTCSeconds") == 0)
            found->is_dated = tw_utc_from_unix(value, &found->start);
    }
}

/* SDR Console's. The chunk is padded, so an error after the definition is no fault. */
static twite_status read_xml(const parser *wav, tuning *found) {
    XML_Parser reader = XML_ParserCreate(wav->auxi.xml[1] == '\0' ? "UTF-16LE" : NULL);
    if (!reader)
        return TW_OUT_OF_MEMORY();
    XML_SetUserData(reader, found);
    XML_SetStartElementHandler(reader, read_definition);
    XML_Parse(reader, wav->auxi.xml, (int)wav->auxi_bytes, true);
    XML_ParserFree(reader);
    return TWITE_OK;
}

/* Some programs leave the chunk's times at zero. */
static twite_status read_auxiliary(const parser *wav, bool *is_unknown) {
    tw_radio_file *file = wav->file;
    tw_recording *recording = &file->recording;
    const uint16_t *start = wav->auxi.fields.start;
    char text[TW_UTC_TEXT_BYTES];
    snprintf(text, sizeof text, "%04u-%02u-%02uT%02u:%02u:%02u.%03u", start[0], start[1], start[3],
             start[4], start[5], start[6], start[7]);
    tuning found = {wav->auxi.fields.centre, .resolution = start[7] ? 1e-3 : 1};
    found.is_dated = start[7] < 1000 && tw_utc_parse(text, &found.start);
    if (!found.is_dated && start[0] != 0) {
        found = (tuning){.resolution = 1};
        TW_TRY(read_xml(wav, &found));
        *is_unknown = !found.is_dated && found.centre == 0;
    }
    if (found.is_dated && !recording->origins.start) {
        recording->start = found.start;
        recording->origins.start = "auxi chunk";
        file->start_resolution = found.resolution;
        file->has_host_clock = true;
    }
    if (found.centre > 0)
        TW_OFFER(recording, centre, found.centre, "auxi chunk");
    return TWITE_OK;
}

static twite_status open_file(tw_radio_file *file) {
    parser wav = {file, .layout = {&wav.run, 1, TW_END_OF_FILE, .promise = "data size"}};
    tw_recording *recording = &file->recording;
    bool is_unknown = false;
    TW_TRY(read_chunks(&wav));
    TW_TRY(read_samples(&wav));
    TW_TRY(read_auxiliary(&wav, &is_unknown));
    tw_read_file_name(file);
    if (is_unknown && (!recording->origins.start || !recording->origins.centre))
        tw_radio_note(file, "its auxi chunk is of an unknown kind; give `freq` and `start`");
    tw_recording_complete(recording);
    if (recording->origins.centre && !file->reading->given.origins.centre &&
        !recording->dtype->complex_samples) {
        tw_recording_set_dial(recording);
        if (!recording->origins.sideband)
            tw_radio_note(file, "is taken for upper-sideband audio above its dial frequency; "
                                "otherwise give `sideband` or `freq`");
    }
    if (wav.kiwi.data_bytes % tw_recording_step_bytes(recording) != 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: its data chunks end inside a sample; copy it again",
                       file->input.name);
    file->loses_packets = wav.kiwi.data_bytes > 0;
    return tw_interleaved_open(file, wav.layout);
}

const tw_radio_format tw_wav_format = {.name = "wav",
                                       .extensions = (const char *const[]){"wav", "rf64", NULL},
                                       .recognise = recognise,
                                       .open = open_file,
                                       .next = tw_interleaved_next,
                                       .fetch = tw_interleaved_fetch,
                                       .gapless = true};
