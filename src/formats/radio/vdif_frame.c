#include "formats/radio/vdif_frame.h"

#include <inttypes.h>

#include "core/error.h"
#include "core/integer.h"

enum { WITNESSES = 16, NEAR_FRAMES = 4096, LEAST_PROBES = 64 };

bool tw_vdif_is_plausible(tw_vdif_header header) {
    size_t bytes = tw_vdif_frame_bytes(header);
    return !tw_vdif_is_flagged(header) && bytes > tw_vdif_header_bytes(header) &&
           bytes <= TW_VDIF_MOST_FRAME_BYTES;
}

/* Close in time but not the same frame, which raw samples that repeat would give. */
static bool is_neighbour(tw_vdif_header a, tw_vdif_header b) {
    if ((a.words[1] ^ b.words[1]) >> TW_VDIF_NUMBER_BITS)
        return false;
    if (a.words[0] != b.words[0])
        return b.words[0] == a.words[0] + 1 && (b.words[1] & 0xFFFFFF) < NEAR_FRAMES;
    if (a.words[1] == b.words[1])
        return tw_vdif_thread(a) != tw_vdif_thread(b);
    return b.words[1] - a.words[1] + NEAR_FRAMES < 2 * NEAR_FRAMES;
}

static bool is_borne_out(const char *frame, size_t bytes) {
    tw_vdif_header model = tw_vdif_header_at(frame);
    size_t length = tw_vdif_frame_bytes(model);
    size_t neighbours = 0;
    size_t strangers = 0;
    for (size_t i = 1; i <= WITNESSES && i * length + sizeof model <= bytes; i++) {
        tw_vdif_header header = tw_vdif_header_at(frame + i * length);
        if (tw_vdif_matches(header, model))
            neighbours += is_neighbour(model, header);
        else
            strangers += !tw_vdif_is_flagged(header);
    }
    return neighbours > strangers;
}

bool tw_vdif_find_model(const char *head, size_t bytes, size_t *offset) {
    for (*offset = 0; *offset + TW_VDIF_HEADER_BYTES <= bytes; *offset += 8) {
        tw_vdif_header header = tw_vdif_header_at(head + *offset);
        if (tw_vdif_is_plausible(header) && *offset % tw_vdif_frame_bytes(header) == 0 &&
            is_borne_out(head + *offset, bytes - *offset))
            return true;
    }
    return false;
}

twite_status tw_vdif_check_stamp(const tw_radio_file *file, int64_t stamp) {
    const tw_vdif *vdif = file->state;
    double frame_rate = file->recording.rate / (double)vdif->frame_steps;
    if (tw_vdif_number(stamp) >= vdif->frame_rate)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: has a frame number %" PRId64 ", but its sample rate (%s) makes %.9g "
                       "frames a second; give the right rate with --rate",
                       file->input.name, tw_vdif_number(stamp), file->recording.origins.rate,
                       frame_rate);
    if (!vdif->whole_rate && tw_vdif_second(stamp) != vdif->first_second)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: its sample rate makes %.9g frames a second, not a whole number; give "
                       "the right rate with --rate",
                       file->input.name, frame_rate);
    return TWITE_OK;
}

/* INT64_MAX if there is no usable frame nearby, which errs towards the start of the file. */
static twite_status stamp_near(const tw_radio_file *file, uint64_t frame, int64_t *stamp) {
    const tw_vdif *vdif = file->state;
    size_t probes =
        tw_at_most(LEAST_PROBES + 2 * vdif->threads, file->input.size / vdif->frame_bytes - frame);
    *stamp = INT64_MAX;
    for (size_t i = 0; i < probes && *stamp == INT64_MAX; i++) {
        tw_vdif_header header;
        TW_TRY(tw_input_read_at(&file->input, (frame + i) * vdif->frame_bytes, sizeof header,
                                &header));
        if (tw_vdif_matches(header, vdif->model) && vdif->places[tw_vdif_thread(header)] >= 0)
            *stamp = tw_vdif_stamp(vdif, header);
    }
    return TWITE_OK;
}

twite_status tw_vdif_bisect(const tw_radio_file *file, int64_t stamp, uint64_t *frame) {
    const tw_vdif *vdif = file->state;
    *frame = 0;
    for (uint64_t end = file->input.size / vdif->frame_bytes; *frame < end;) {
        uint64_t middle = *frame + (end - *frame) / 2;
        int64_t found = 0;
        TW_TRY(stamp_near(file, middle, &found));
        if (found < stamp)
            *frame = middle + 1;
        else
            end = middle;
    }
    return TWITE_OK;
}
