/* A slot is settled once it has a frame of every selected thread, or once the file has gone a
 * horizon past a frame that is as late. So a file with no losses never waits. */
#include "formats/radio/vdif_order.h"

#include <math.h>

#include "core/error.h"
#include "core/integer.h"

/* One read is still in L2 when it is unpacked. */
enum { READ_BYTES = 512 << 10, MOST_HORIZON_BYTES = 256 << 20, HORIZON_SETS = 4 };

static const int64_t no_slot = INT64_MIN;

static int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static void note_cut(const tw_radio_file *file, uint64_t bytes) {
    const tw_vdif *vdif = file->state;
    if (bytes % vdif->frame_bytes != 0)
        tw_note(file->notes, "%s: ends inside a frame, which is left out", file->input.name);
}

twite_status tw_vdif_start_order(tw_radio_file *file) {
    tw_vdif *vdif = file->state;
    vdif->horizon =
        tw_max(TW_VDIF_HORIZON_BYTES / vdif->frame_bytes, HORIZON_SETS * file->streams.count);
    if (vdif->horizon > MOST_HORIZON_BYTES / vdif->frame_bytes)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: a frame of each of its %zu threads is above the limit of %d MiB in all",
                       file->input.name, file->streams.count,
                       MOST_HORIZON_BYTES / HORIZON_SETS >> 20);
    file->mingled_steps = (uint64_t)(vdif->horizon / file->streams.count) * vdif->frame_steps;
    vdif->highest = -1;
    vdif->table_slots = 2 * vdif->horizon / file->selected.count;
    vdif->table = tw_arena_array(&file->arena, 2 * vdif->horizon, sizeof *vdif->table);
    for (size_t i = 0; i < file->streams.count; i++)
        vdif->noted_threads[file->streams.ids[i]] = true;
    if (file->input.seekable)
        note_cut(file, file->input.size);
    return vdif->table ? TWITE_OK : TWITE_ERROR_MEMORY;
}

/* The buffer starts with a frame. */
static uint64_t buffered_end(const tw_radio_file *file) {
    const tw_vdif *vdif = file->state;
    return (file->input.position + file->input.buffered) / vdif->frame_bytes;
}

static tw_vdif_header header_of(const tw_radio_file *file, uint64_t frame) {
    const tw_vdif *vdif = file->state;
    return tw_vdif_header_at(file->input.buffer +
                             (frame * vdif->frame_bytes - file->input.position));
}

static int64_t slot_of(const tw_vdif *vdif, tw_vdif_header header) {
    bool usable = tw_vdif_matches(header, vdif->model) && vdif->places[tw_vdif_thread(header)] >= 0;
    return usable ? tw_vdif_slot(vdif, tw_vdif_stamp(vdif, header)) : no_slot;
}

static void note_late(const tw_radio_file *file) {
    tw_vdif *vdif = file->state;
    if (!vdif->noted_late)
        tw_note(file->notes,
                "%s: some frames are repeats, or over %zu frames out of order; they are left out",
                file->input.name, vdif->horizon);
    vdif->noted_late = true;
}

static twite_status check_jump(const tw_radio_file *file, uint64_t frame, int64_t slot) {
    const tw_vdif *vdif = file->state;
    double jump = fabs((double)(slot - vdif->highest)) - 1;
    if (jump <= 0 || vdif->sought)
        return TWITE_OK;
    double steps = (double)vdif->frame_steps;
    uint64_t frames =
        file->input.seekable ? file->input.size / vdif->frame_bytes : buffered_end(file);
    double lost = fmax(jump, (double)slot - (double)frame / (double)vdif->threads);
    return tw_radio_check_gap(file, jump * steps, lost * steps,
                              (double)frames / (double)vdif->threads * steps);
}

/* Each frame comes here once. */
static twite_status examine(tw_radio_file *file, uint64_t frame) {
    tw_vdif *vdif = file->state;
    tw_vdif_header header = header_of(file, frame);
    /* The next file has its own turn to be noted. */
    bool own = !file->input.sequel || frame * vdif->frame_bytes < file->input.size;
    if (!tw_vdif_matches(header, vdif->model)) {
        if (own && !tw_vdif_is_flagged(header) && !vdif->noted_damage)
            tw_note(file->notes,
                    "%s: the header at byte %ju is unlike the first; such frames count as lost",
                    file->input.name, (uintmax_t)(frame * vdif->frame_bytes));
        vdif->noted_damage |= !tw_vdif_is_flagged(header);
        vdif->invalid_run++;
        return TWITE_OK;
    }
    vdif->invalid_run = 0;
    size_t thread = tw_vdif_thread(header);
    if (own && !vdif->noted_threads[thread] && file->reading->select.count == 0)
        tw_note(file->notes,
                "%s: thread %zu first appears at byte %ju and is left out; if "
                "it is a stream and not a damaged header, name it in --select",
                file->input.name, thread, (uintmax_t)(frame * vdif->frame_bytes));
    vdif->noted_threads[thread] = true;
    int64_t slot = slot_of(vdif, header);
    if (slot == no_slot)
        return TWITE_OK;
    TW_TRY(check_jump(file, frame, slot));
    TW_TRY(tw_vdif_check_stamp(file, tw_vdif_stamp(vdif, header)));
    if (slot < 0 || (slot >= vdif->wanted_from && slot < vdif->table_end))
        note_late(file);
    vdif->highest = later(vdif->highest, slot);
    vdif->sought = false;
    return TWITE_OK;
}

static twite_status seek(tw_radio_file *file, int64_t slot) {
    tw_vdif *vdif = file->state;
    int64_t number = later(slot + vdif->first_number, 0);
    int64_t second = vdif->first_second + number / vdif->frame_rate;
    uint64_t frame = 0;
    TW_TRY(tw_vdif_bisect(file, second << TW_VDIF_NUMBER_BITS | number % vdif->frame_rate, &frame));
    if (frame <= buffered_end(file) + vdif->horizon)
        return TWITE_OK;
    vdif->live = vdif->examined = frame - vdif->horizon;
    vdif->sought = true;
    return tw_input_read_from(&file->input, vdif->live * vdif->frame_bytes, READ_BYTES);
}

static twite_status read_more(tw_radio_file *file) {
    tw_vdif *vdif = file->state;
    tw_input_file *input = &file->input;
    size_t dead = (size_t)(vdif->live * vdif->frame_bytes - input->position);
    /* Frames that wait are moved only for as many that go. */
    if (dead >= input->buffered - dead)
        tw_input_consume(input, dead);
    if (buffered_end(file) - vdif->live < 2 * vdif->horizon)
        TW_TRY(tw_input_read_some(input, tw_round_up(input->buffered + READ_BYTES, 4096)));
    for (uint64_t end = buffered_end(file); vdif->examined < end; vdif->examined++)
        TW_TRY(examine(file, vdif->examined));
    return TWITE_OK;
}

typedef struct sorting {
    uint64_t recent; /* The first frame within the horizon. */
    int64_t soonest; /* The first slot that has a frame, or INT64_MAX. */
    int64_t limit;   /* Slots before it get no more frames. */
    size_t rows;     /* Of the table. */
} sorting;

static sorting fill_table(const tw_radio_file *file) {
    tw_vdif *vdif = file->state;
    size_t streams = file->selected.count;
    uint64_t start = file->input.position / vdif->frame_bytes;
    uint64_t end = buffered_end(file);
    sorting sorted = {end - tw_at_most(vdif->horizon, end), INT64_MAX,
                      .rows = tw_at_most(vdif->table_slots, 2 * (end - vdif->live))};
    memset(vdif->table, 0, sorted.rows * streams * sizeof *vdif->table);
    int64_t highest[2] = {no_slot, no_slot}; /* Before the recent frames, and among them. */
    for (uint64_t frame = vdif->live; frame < end; frame++) {
        tw_vdif_header header = header_of(file, frame);
        int64_t slot = slot_of(vdif, header);
        highest[frame >= sorted.recent] = later(highest[frame >= sorted.recent], slot);
        if (slot < vdif->table_first)
            continue;
        sorted.soonest = earlier(sorted.soonest, slot);
        uint64_t row = (uint64_t)(slot - vdif->table_first);
        if (row >= sorted.rows)
            continue;
        uint32_t *entry =
            &vdif->table[row * streams + (size_t)vdif->places[tw_vdif_thread(header)]];
        if (*entry)
            note_late(file);
        else
            *entry = (uint32_t)(frame - start + 1);
    }
    /* One frame that is stamped too late must not write off those that are still coming. */
    sorted.limit = earlier(highest[0] + 1, highest[1] == no_slot ? INT64_MAX : highest[1]);
    if (file->input.ended && file->input.seekable)
        sorted.limit = later((int64_t)(file->steps / vdif->frame_steps),
                             file->input.sequel ? vdif->highest + 1 : 0);
    else if (file->input.ended)
        sorted.limit = vdif->highest + 1 + (int64_t)(vdif->invalid_run / vdif->threads);
    return sorted;
}

static bool is_full(const uint32_t *row, size_t streams) {
    size_t held = 0;
    while (held < streams && row[held])
        held++;
    return held == streams;
}

static void settle(tw_radio_file *file, int64_t first) {
    tw_vdif *vdif = file->state;
    size_t streams = file->selected.count;
    vdif->table_first = vdif->table_end = first;
    sorting sorted = fill_table(file);
    vdif->table_lost = sorted.soonest > first;
    if (vdif->table_lost)
        vdif->table_end = later(first, earlier(sorted.soonest, sorted.limit));
    for (size_t row = 0; !vdif->table_lost && row < sorted.rows; row++, vdif->table_end++) {
        if (vdif->table_end >= sorted.limit && !is_full(vdif->table + row * streams, streams))
            break;
    }
    for (uint64_t end = buffered_end(file); vdif->live < end; vdif->live++) {
        if (slot_of(vdif, header_of(file, vdif->live)) < vdif->table_end)
            continue;
        if (vdif->live >= sorted.recent || vdif->table_end < sorted.limit)
            break;
        note_late(file);
    }
}

twite_status tw_vdif_next(tw_radio_file *file, uint64_t first, uint64_t most, tw_stretch *stretch) {
    tw_vdif *vdif = file->state;
    int64_t slot = (int64_t)(first / vdif->frame_steps);
    *stretch = (tw_stretch){first, .buffered = true};
    if (slot > vdif->table_end) {
        vdif->wanted_from = vdif->table_end = slot;
        if (file->input.seekable)
            TW_TRY(seek(file, slot));
    }
    if (slot == vdif->table_end) {
        TW_TRY(read_more(file));
        settle(file, slot);
    }
    if (slot == vdif->table_end) {
        stretch->ended = file->input.ended;
        if (stretch->ended)
            note_cut(file, file->input.position + file->input.buffered);
        return TWITE_OK;
    }
    uint64_t count = (uint64_t)vdif->table_end * vdif->frame_steps - first;
    stretch->count = most < count ? most : count;
    stretch->lost = vdif->table_lost;
    return TWITE_OK;
}
