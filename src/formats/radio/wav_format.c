/* libsndfile is shown the fmt chunk alone. Given a whole file, it would neither say where the
 * samples lie nor take the sizes that recorders leave, and it would consume a pipe. */
#include "formats/radio/wav_format.h"

#include <sndfile.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

enum { TAG_PCM = 1, TAG_FLOAT = 3, TAG_EXTENSIBLE = 0xFFFE };

/* Where these fields lie in the chunk. */
enum { TAG = 0, BLOCK_BYTES = 12, EXTENDED_TAG = 24 };

typedef struct empty_wav {
    char bytes[20 + TW_WAV_FORMAT_BYTES + 8];
    sf_count_t position;
} empty_wav;

static sf_count_t length_of(void *context) {
    return sizeof((empty_wav *)context)->bytes;
}

static sf_count_t position_of(void *context) {
    return ((empty_wav *)context)->position;
}

static sf_count_t seek(sf_count_t offset, int whence, void *context) {
    empty_wav *wav = context;
    offset += whence == SEEK_CUR ? wav->position : whence == SEEK_END ? length_of(wav) : 0;
    wav->position = offset < 0 ? 0 : (sf_count_t)tw_at_most(sizeof wav->bytes, (uint64_t)offset);
    return wav->position;
}

static sf_count_t read_bytes(void *to, sf_count_t count, void *context) {
    empty_wav *wav = context;
    size_t bytes = tw_at_most(sizeof wav->bytes - (size_t)wav->position, (uint64_t)count);
    memcpy(to, wav->bytes + wav->position, bytes);
    wav->position += (sf_count_t)bytes;
    return (sf_count_t)bytes;
}

static twite_status ask_library(const char *name, const char *chunk, SF_INFO *info) {
    empty_wav wav = {.bytes = "RIFF\x3c\0\0\0WAVEfmt \x28"};
    memcpy(wav.bytes + 20, chunk, TW_WAV_FORMAT_BYTES);
    memcpy(wav.bytes + 20 + TW_WAV_FORMAT_BYTES, "data\0\0\0", 8);
    SF_VIRTUAL_IO calls = {length_of, seek, read_bytes, NULL, position_of};
    SNDFILE *sound = sf_open_virtual(&calls, SFM_READ, info, &wav);
    if (!sound)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: its fmt chunk is wrong (%.80s); give --input-format raw and --dtype",
                       name, sf_strerror(NULL));
    sf_close(sound);
    return TWITE_OK;
}

static unsigned field_at(const char *chunk, size_t offset) {
    uint16_t field = 0;
    memcpy(&field, chunk + offset, sizeof field);
    return field;
}

twite_status tw_wav_read_format(const char *name, const char chunk[TW_WAV_FORMAT_BYTES],
                                tw_wav_samples *samples) {
    static const struct {
        int subtype;
        unsigned bytes;
        const char *number;
    } numbers[] = {{SF_FORMAT_PCM_U8, 1, "u8_wav"}, {SF_FORMAT_PCM_16, 2, "i16_le"},
                   {SF_FORMAT_PCM_24, 3, "i24_le"}, {SF_FORMAT_PCM_32, 4, "i32_le"},
                   {SF_FORMAT_FLOAT, 4, "f32_le"},  {SF_FORMAT_DOUBLE, 8, "f64_le"}};
    /* Before the library starts a decoder, which may print. */
    unsigned tag = field_at(chunk, field_at(chunk, TAG) == TAG_EXTENSIBLE ? EXTENDED_TAG : TAG);
    if (tag != TAG_PCM && tag != TAG_FLOAT)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: has compressed samples (WAV codec 0x%04X); convert it to PCM or float",
                       name, tag);
    SF_INFO info = {0};
    TW_TRY(ask_library(name, chunk, &info));
    for (size_t i = 0; i < TW_COUNT(numbers); i++) {
        if (numbers[i].subtype == (info.format & SF_FORMAT_SUBMASK) &&
            numbers[i].bytes * (unsigned)info.channels == field_at(chunk, BLOCK_BYTES)) {
            *samples = (tw_wav_samples){(size_t)info.channels, info.samplerate, numbers[i].number};
            return TWITE_OK;
        }
    }
    return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                   "%s: its bits and channels do not fill its blocks of %u bytes; give "
                   "--input-format raw and --dtype",
                   name, field_at(chunk, BLOCK_BYTES));
}
