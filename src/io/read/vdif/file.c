#include "io/read/vdif/file.h"

#include <inttypes.h>

#include "core/error.h"
#include "core/integer.h"

enum { READ_BYTES = 128 << 10, LEAST_PROBES = 64, MEDIAN_STAMPS = 5 };

twite_status tw_vdif_refuse_stamp(const tw_radio_file *file, int64_t stamp) {
    const tw_vdif *vdif = file->state;
    double slot_rate = file->recording.rate / (double)vdif->packet_steps;
    if (tw_vdif_number(stamp) >= vdif->slot_rate)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: has a frame number %" PRId64 ", but its sample rate (%s) makes %.9g "
                       "frames a second; give the right rate with `rate`",
                       file->input.name, tw_vdif_number(stamp), file->recording.origins.rate,
                       slot_rate);
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: its sample rate makes %.9g frames a second, not a whole number; give "
                   "the right rate with `rate`",
                   file->input.name, slot_rate);
}

void tw_vdif_weigh_stamp(tw_vdif *vdif, int64_t stamp) {
    if (tw_vdif_number(stamp) >= vdif->doubt.half)
        vdif->doubt.half = 0;
    else if (vdif->doubt.last_second > 0)
        vdif->doubt.witnesses += tw_vdif_second(stamp) > vdif->doubt.last_second;
    else if (tw_vdif_number(stamp) == vdif->doubt.half - 1)
        vdif->doubt.last_second = tw_vdif_second(stamp);
}

twite_status tw_vdif_check_rate(const tw_radio_file *file) {
    const tw_vdif *vdif = file->state;
    if (vdif->doubt.half == 0 || vdif->doubt.witnesses < MEDIAN_STAMPS)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: its seconds have half the frames that its EDV 1 header says, so that "
                   "states twice the true rate; give `rate=%.15g`",
                   file->input.name, file->recording.rate / 2);
}

const char *tw_vdif_date(const tw_radio_file *file, int64_t slot, tw_utc *time) {
    const tw_vdif *vdif = file->state;
    int64_t seconds = tw_vdif_seconds_in(vdif, slot + vdif->first_number);
    int64_t number = slot + vdif->first_number - seconds * vdif->slot_rate;
    double slot_rate = file->recording.rate / (double)vdif->packet_steps;
    *time = (tw_utc){.day = TW_MJD_OF_2000};
    return tw_utc_add(time, (double)(vdif->first_second + seconds)) &&
                   (number == 0 || tw_utc_add(time, (double)number / slot_rate))
               ? "epoch, second, frame number"
               : NULL;
}

twite_status tw_vdif_piece_at(tw_radio_file *file, uint64_t offset, tw_vdif_piece *piece,
                              const char **bytes) {
    const tw_vdif *vdif = file->state;
    tw_input_file *input = &file->input;
    if (offset < input->position || offset > input->position + input->buffered)
        TW_TRY(tw_input_read_from(input, offset, READ_BYTES));
    for (;;) {
        size_t passed = (size_t)(offset - input->position);
        *bytes = input->buffer + passed;
        *piece = tw_vdif_first_piece(vdif->model, *bytes, input->buffered - passed, input->ended);
        if (piece->kind != TW_VDIF_UNDECIDED || input->ended)
            return TWITE_OK;
        if (input->seekable)
            tw_input_consume(input, passed);
        TW_TRY(tw_input_peek(input, input->buffered + tw_max(vdif->packet_bytes, READ_BYTES)));
    }
}

twite_status tw_vdif_stamp_near(tw_radio_file *file, uint64_t offset, int64_t *stamp) {
    const tw_vdif *vdif = file->state;
    uint64_t end = offset + (LEAST_PROBES + 2 * vdif->threads) * vdif->packet_bytes;
    int64_t stamps[MEDIAN_STAMPS];
    size_t count = 0;
    for (tw_vdif_piece piece = {.bytes = 1};
         offset < end && piece.bytes > 0 && count < MEDIAN_STAMPS; offset += piece.bytes) {
        const char *bytes = NULL;
        TW_TRY(tw_vdif_piece_at(file, offset, &piece, &bytes));
        if (piece.kind != TW_VDIF_WHOLE)
            continue;
        tw_vdif_header header = tw_vdif_header_at(bytes);
        if (!tw_vdif_is_flagged(header) && vdif->places[tw_vdif_thread(header)] >= 0)
            stamps[count++] = tw_vdif_stamp(vdif, header);
    }
    *stamp = count > 0 ? tw_median_time(stamps, count) : INT64_MAX;
    return TWITE_OK;
}

twite_status tw_vdif_bisect(tw_radio_file *file, int64_t stamp, uint64_t *offset) {
    const tw_vdif *vdif = file->state;
    uint64_t packet = 0;
    for (uint64_t end = file->input.size / vdif->packet_bytes; packet < end;) {
        uint64_t middle = packet + (end - packet) / 2;
        int64_t found = 0;
        TW_TRY(tw_vdif_stamp_near(file, middle * vdif->packet_bytes, &found));
        if (found < stamp)
            packet = middle + 1;
        else
            end = middle;
    }
    *offset = packet * vdif->packet_bytes;
    return TWITE_OK;
}
