/* Feeds the packets of a VDIF file or pipe to their reassembly. */
#include <inttypes.h>
#include <math.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/vdif/file.h"

/* One read is still in L2 when it is unpacked. */
enum { READ_BYTES = 512 << 10, MOST_HORIZON_BYTES = 256 << 20, HORIZON_SLOTS = 4 };

twite_status tw_vdif_start_stream(tw_radio_file *file) {
    tw_vdif *vdif = file->state;
    size_t horizon = tw_max(TW_VDIF_HORIZON_BYTES / vdif->packet_bytes,
                            HORIZON_SLOTS * tw_max(file->streams.count, vdif->threads));
    if (horizon > MOST_HORIZON_BYTES / vdif->packet_bytes)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: a frame of each of its %zu threads is above the limit of %d MiB in all",
                       file->input.name, file->streams.count,
                       MOST_HORIZON_BYTES / HORIZON_SLOTS >> 20);
    for (size_t i = 0; i < file->streams.count; i++)
        vdif->noted_threads[file->streams.ids[i]] = true;
    const tw_input_file *input = &file->input;
    size_t packets = input->seekable || input->ended
                         ? tw_at_most(SIZE_MAX, tw_input_known_end(input) / vdif->packet_bytes)
                         : SIZE_MAX;
    return tw_reassembly_init(&vdif->order, &file->arena,
                              (tw_reassembly_options){file->selected.count, vdif->packet_bytes,
                                                      vdif->threads, horizon, packets});
}

static void note_order(const tw_radio_file *file) {
    tw_vdif *vdif = file->state;
    if (!vdif->noted_order)
        tw_radio_note(file,
                      "some frames are repeats, have a time that no other bears out, or are over "
                      "%zu frames out of order; they are left out",
                      vdif->order.options.horizon_packets);
    vdif->noted_order = true;
}

/* Junk that starts with the flag of an invalid packet is most likely one, and so is a seek's. */
static void note_damage(const tw_radio_file *file, tw_vdif_piece piece, const char *bytes) {
    tw_vdif *vdif = file->state;
    bool is_expected = piece.kind == TW_VDIF_JUNK &&
                       (vdif->follows_junk || (tw_vdif_is_flagged(tw_vdif_header_at(bytes)) &&
                                               piece.bytes >= vdif->packet_bytes));
    if (piece.kind == TW_VDIF_CUT)
        tw_radio_note(file, "ends inside a frame, which is left out");
    if (piece.kind == TW_VDIF_CUT || is_expected || vdif->noted_damage)
        return;
    tw_radio_note(file, "has no whole frame at byte %" PRIu64 "; what is damaged counts as lost",
                  vdif->position);
    vdif->noted_damage = true;
}

/* Time that goes back for a whole horizon is no damage, and would cost the rest of the file. */
static twite_status leave_out(const tw_radio_file *file) {
    tw_vdif *vdif = file->state;
    note_order(file);
    if (++vdif->unplaced <= vdif->order.options.horizon_packets)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: its time runs backwards or leaves the file's span before byte %" PRIu64
                   "; split the file there, or correct its time stamps",
                   file->input.name, vdif->position);
}

static twite_status add_packet(tw_radio_file *file, tw_vdif_header header) {
    tw_vdif *vdif = file->state;
    size_t thread = tw_vdif_thread(header);
    if (!vdif->noted_threads[thread] && file->reading->select.count == 0)
        tw_radio_note(
            file,
            "thread %zu first appears at byte %" PRIu64
            " and is left out; if it is a stream and not a damaged header, name it in `select`",
            thread, vdif->position);
    vdif->noted_threads[thread] = true;
    if (vdif->places[thread] < 0) {
        if (tw_streams_find(&file->streams, thread) < file->streams.count)
            vdif->last_unselected = (int64_t)vdif->position;
        return TWITE_OK;
    }
    int64_t stamp = tw_vdif_stamp(vdif, header);
    bool is_in_turn = stamp == vdif->last_stamps[thread] + 1;
    vdif->last_stamps[thread] = stamp;
    if (!tw_vdif_has_slot(vdif, stamp))
        return is_in_turn ? tw_vdif_refuse_stamp(file, stamp) : leave_out(file);
    tw_vdif_weigh_stamp(vdif, stamp);
    tw_timed_packet packet = {tw_vdif_slot(vdif, stamp), (int64_t)vdif->position};
    if (packet.slot < vdif->end_slot &&
        tw_reassembly_add(&vdif->order, (size_t)vdif->places[thread], packet, NULL))
        vdif->unplaced = 0;
    else if (packet.slot < 0 || packet.slot >= vdif->wanted_from)
        return leave_out(file);
    return TWITE_OK;
}

static twite_status add_buffered_packets(tw_radio_file *file) {
    tw_vdif *vdif = file->state;
    const tw_input_file *input = &file->input;
    while (tw_reassembly_has_room(&vdif->order)) {
        size_t passed = (size_t)(vdif->position - input->position);
        const char *bytes = input->buffer + passed;
        tw_vdif_piece piece =
            tw_vdif_first_piece(vdif->model, bytes, input->buffered - passed, input->ended);
        if (piece.kind == TW_VDIF_UNDECIDED)
            break;
        if (piece.kind != TW_VDIF_WHOLE)
            note_damage(file, piece, bytes);
        else if (!tw_vdif_is_flagged(tw_vdif_header_at(bytes)))
            TW_TRY(add_packet(file, tw_vdif_header_at(bytes)));
        vdif->follows_junk = piece.kind == TW_VDIF_JUNK;
        vdif->position += piece.bytes;
    }
    return TWITE_OK;
}

static twite_status read_more(tw_radio_file *file) {
    tw_vdif *vdif = file->state;
    tw_input_file *input = &file->input;
    int64_t oldest = tw_reassembly_oldest(&vdif->order);
    uint64_t wanted = oldest == TW_NO_PACKET ? vdif->position : (uint64_t)oldest;
    /* The survey and a seek leave a file's buffer elsewhere. */
    if (wanted < input->position || wanted > input->position + input->buffered)
        return tw_input_read_from(input, wanted, READ_BYTES);
    size_t dead = (size_t)(wanted - input->position);
    /* Packets that wait are moved only for as many that go. */
    if (dead >= input->buffered - dead)
        tw_input_consume(input, dead);
    return tw_reassembly_has_room(&vdif->order)
               ? tw_input_read_some(input, tw_round_up(input->buffered + READ_BYTES, 4096))
               : TWITE_OK;
}

/* A short skip is quicker read through. */
static twite_status skip_to(tw_radio_file *file, int64_t slot) {
    tw_vdif *vdif = file->state;
    const tw_reassembly_options *options = &vdif->order.options;
    vdif->wanted_from = slot;
    if (!file->input.seekable ||
        slot - vdif->order.end <= (int64_t)(4 * options->horizon_packets / vdif->threads))
        return TWITE_OK;
    int64_t number = slot + vdif->first_number > 0 ? slot + vdif->first_number : 0;
    int64_t second = vdif->first_second + number / vdif->slot_rate;
    uint64_t offset = 0;
    TW_TRY(tw_vdif_bisect(file, second << TW_VDIF_NUMBER_BITS | number % vdif->slot_rate, &offset));
    vdif->position = offset - tw_at_most(options->horizon_packets * vdif->packet_bytes, offset);
    vdif->follows_junk = true;
    tw_reassembly_restart(&vdif->order, slot);
    return TWITE_OK;
}

static twite_status find_end_of_pipe(tw_radio_file *file) {
    tw_vdif *vdif = file->state;
    tw_believed_span span;
    TW_TRY(tw_reassembly_find_end(&vdif->order, tw_vdif_far_slots(vdif), &span));
    int64_t last =
        span.last_position > vdif->last_unselected ? span.last_position : vdif->last_unselected;
    vdif->end_slot = span.last_slot + 1 +
                     tw_vdif_slots_in(vdif, (int64_t)(vdif->position - vdif->packet_bytes) - last);
    return TWITE_OK;
}

static twite_status check_gap(const tw_radio_file *file) {
    const tw_vdif *vdif = file->state;
    double steps = (double)vdif->packet_steps;
    double slot_bytes = (double)(vdif->packet_bytes * vdif->threads);
    double gap = (double)(vdif->order.end - vdif->order.first);
    double lost = fmax(gap, (double)vdif->order.end - (double)vdif->position / slot_bytes);
    uint64_t held = file->input.seekable ? file->input.size : vdif->position;
    return tw_radio_check_gap(file, gap * steps, lost * steps, (double)held / slot_bytes * steps);
}

static twite_status settle_more(tw_radio_file *file, bool *ended) {
    tw_vdif *vdif = file->state;
    const tw_input_file *input = &file->input;
    TW_TRY(read_more(file));
    TW_TRY(add_buffered_packets(file));
    TW_TRY(tw_vdif_check_rate(file));
    *ended = input->ended && vdif->position == input->position + input->buffered;
    if (*ended && vdif->end_slot == INT64_MAX)
        TW_TRY(find_end_of_pipe(file));
    if (*ended)
        tw_reassembly_settle_until(&vdif->order, vdif->end_slot);
    else
        tw_reassembly_settle(&vdif->order, (int64_t)vdif->position);
    if (vdif->order.repeated + vdif->order.stray > 0)
        note_order(file);
    return vdif->order.are_lost ? check_gap(file) : TWITE_OK;
}

twite_status tw_vdif_next(tw_radio_file *file, uint64_t first, uint64_t most, tw_stretch *stretch) {
    tw_vdif *vdif = file->state;
    tw_reassembly *order = &vdif->order;
    int64_t slot = (int64_t)(first / vdif->packet_steps);
    *stretch = (tw_stretch){first, .buffered = true};
    if (slot > order->end)
        TW_TRY(skip_to(file, slot));
    if (slot >= order->end) {
        bool ended = false;
        tw_reassembly_release(order, slot);
        TW_TRY(settle_more(file, &ended));
        stretch->ended = ended && slot == order->end;
    }
    if (slot < order->end) {
        stretch->count = tw_lesser(most, (uint64_t)order->end * vdif->packet_steps - first);
        stretch->lost = order->are_lost;
    }
    return TWITE_OK;
}
