#include "io/read/guppi/blocks.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

/* A pipe is read ahead by one block to learn the step of PKTIDX, and by more if they fit. */
enum { CENSUS_BLOCKS = 256, PIPE_CENSUS_BLOCKS = 8 };

enum { MOST_UNCONFIRMED_BLOCKS = 128 };

/* 0 if it is not known. */
static int64_t move_of(const tw_guppi_found *block) {
    return block->index >= 0 && block->next_index >= 0 ? block->next_index - block->index : 0;
}

/* One damaged index makes two wrong moves, which add up to two right ones. */
static bool is_half_of_a_pair(const tw_guppi_found *blocks, size_t count, size_t i, int64_t step) {
    return (i + 1 < count && move_of(&blocks[i]) + move_of(&blocks[i + 1]) == 2 * step) ||
           (i > 0 && move_of(&blocks[i - 1]) + move_of(&blocks[i]) == 2 * step);
}

/* The most common move, if it is stated or was seen twice; otherwise 0. */
static int64_t usual_move(const tw_guppi_found *blocks, size_t count, const double *stated) {
    int64_t usual = 0;
    size_t most = 1;
    for (size_t i = 0; i < count + TW_GUPPI_STATED_STEPS; i++) {
        bool is_stated = i >= count && stated[i - count] < 0x1p60 &&
                         stated[i - count] == floor(stated[i - count]);
        int64_t move = i < count ? move_of(&blocks[i]) : is_stated ? (int64_t)stated[i - count] : 0;
        size_t votes = is_stated;
        for (size_t j = 0; j < count && move > 0; j++)
            votes += move_of(&blocks[j]) == move ||
                     (is_stated && is_half_of_a_pair(blocks, count, j, move));
        usual = votes > most ? move : usual;
        most = tw_max(votes, most);
    }
    return usual;
}

/* Of the moves that are not plainly damage. */
static int64_t common_divisor(const tw_guppi_found *blocks, size_t count, const double *stated) {
    int64_t usual = usual_move(blocks, count, stated);
    int64_t divisor = usual;
    for (size_t i = 0; i < count; i++) {
        int64_t move = move_of(&blocks[i]);
        bool is_at_an_end = i == 0 || i + 1 == count || blocks[i + 1].next_index < 0 ||
                            blocks[i + 1].index != blocks[i].next_index ||
                            blocks[i - 1].next_index != blocks[i].index;
        bool is_stated = false;
        for (size_t j = 0; j < TW_GUPPI_STATED_STEPS; j++)
            is_stated = is_stated || (stated[j] == (double)move && move > 0 && usual % move == 0);
        if (usual > 0 &&
            ((is_at_an_end && !is_stated) || is_half_of_a_pair(blocks, count, i, usual)))
            continue;
        while (move > 0) {
            int64_t rest = divisor % move;
            divisor = move;
            move = rest;
        }
    }
    return divisor;
}

/* The blocks outvote the header, except that a single move may be a gap. */
static double choose_step(double divisor, size_t moves, const double *stated) {
    for (size_t i = 0; i < TW_GUPPI_STATED_STEPS; i++) {
        if (stated[i] == divisor && divisor > 0)
            return divisor;
    }
    for (size_t i = 0; i < TW_GUPPI_STATED_STEPS; i++) {
        bool divides = stated[i] >= 1 && stated[i] == floor(stated[i]) && stated[i] < divisor &&
                       fmod(divisor, stated[i]) == 0;
        if (divisor == 0 ? stated[i] > 0 : divides && moves == 1)
            return stated[i];
    }
    return divisor;
}

/* At an end of the file nothing confirms an index. Blocks are large, so one is believed all the
 * same if it is some whole blocks from the expected one, and not that with one bit of a digit
 * flipped. */
static bool is_believable(int64_t index, int64_t expected, int64_t step) {
    char digits[2][24];
    int length = snprintf(digits[0], sizeof digits[0], "%020" PRId64, index);
    snprintf(digits[1], sizeof digits[1], "%020" PRId64, expected);
    int flips = 0;
    for (int i = 0; i < length; i++)
        flips += __builtin_popcount((unsigned char)(digits[0][i] ^ digits[1][i]));
    int64_t distance = index > expected ? index - expected : expected - index;
    return distance % step == 0 && distance / step <= MOST_UNCONFIRMED_BLOCKS &&
           (flips != 1 || distance == step);
}

static void find_first_index(tw_guppi_places *self, const tw_guppi_found *blocks, size_t count,
                             int64_t header_index) {
    int64_t step = (int64_t)self->index_step;
    int64_t own = blocks->index;
    int64_t next = blocks->next_index;
    bool is_next_confirmed = count > 1 && blocks[1].index == next && move_of(&blocks[1]) > 0 &&
                             move_of(&blocks[1]) % step == 0;
    self->first_index = own;
    if (own < 0 || (is_next_confirmed && own != next &&
                    (own > next || !is_believable(own, next - step, step)))) {
        self->first_index = next - step;
        /* One writer gives its second block the index 0, and its first none or another's. */
        self->is_uncertain = own >= 0 && next != 0;
    } else if (header_index >= 0 && header_index < own &&
               is_believable(header_index, own - step, step)) {
        self->first_index = header_index;
    }
}

/* From the file's first few blocks, perhaps none. */
static void start_places(tw_guppi_places *self, const tw_guppi_found *blocks, size_t count,
                         int64_t first_index, const double *stated) {
    size_t rising = 0;
    size_t still = 0;
    for (size_t i = 0; i < count; i++) {
        rising += move_of(&blocks[i]) > 0;
        still += blocks[i].index >= 0 && blocks[i].index == blocks[i].next_index;
    }
    bool advances = rising > 0 && rising >= still;
    int64_t divisor = advances ? common_divisor(blocks, count, stated) : 0;
    int64_t first = count > 0 && blocks->index >= 0 ? blocks->index : first_index;
    *self = (tw_guppi_places){first > 0 ? first : 0, choose_step((double)divisor, rising, stated),
                              .index_advances = advances};
    /* Where damage has left no two headers side by side, the stated step may still fit. */
    if (!advances && count > 1 && blocks[1].index > blocks[0].index && blocks[0].index >= 0 &&
        still == 0)
        self->index_advances = self->index_step >= 1 && self->index_step < 0x1p60 &&
                               self->index_step == floor(self->index_step);
    if (self->index_advances)
        find_first_index(self, blocks, count, first_index);
}

static twite_status out_of_step(const tw_radio_file *file, int64_t from, int64_t to) {
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: PKTIDX goes from %" PRId64 " to %" PRId64
                   ", which is not a later block; split the file there%s",
                   file->input.name, from, to,
                   file->input.seekable ? "" : ", or read it from a file");
}

/* `*lost` becomes the number of blocks that are missing before this one, or -1 if it has no place.
 */
static twite_status find_gap(const tw_radio_file *file, tw_guppi_places *self,
                             const tw_guppi_found *block, bool has_same_samples, int64_t *lost) {
    int64_t step = (int64_t)self->index_step;
    int64_t expected = self->first_index + (int64_t)self->next * step - self->lag;
    int64_t own = block->index;
    int64_t next = block->next_index;
    bool repeats = own >= 0 && own == expected - step && self->placed > 0;
    bool is_on_grid = own > expected && (own - expected) % step == 0;
    *lost = 0;
    if (own == expected && own >= 0)
        return TWITE_OK;
    if (!self->is_uncertain && next >= 0 && next == expected + step &&
        !(repeats && has_same_samples))
        return TWITE_OK;
    if (repeats && !has_same_samples && !self->is_uncertain &&
        (next == expected || self->placed == 1)) {
        tw_radio_note(file, "a block has the PKTIDX of the one before, but other samples; it is "
                            "taken to follow on");
        self->lag += step;
        return TWITE_OK;
    }
    if (is_on_grid && (next >= 0 ? next >= own && (next - own) % step == 0
                                 : is_believable(own, expected, step))) {
        *lost = (own - expected) / step;
        return TWITE_OK;
    }
    *lost = -1;
    if (repeats && has_same_samples) {
        tw_radio_note(file, "some of its blocks are repeats; they are left out");
        return TWITE_OK;
    }
    if (own >= 0 && self->placed > 0 && (next >= 0 ? next == own + step : own < expected))
        return out_of_step(file, expected - step, own);
    tw_radio_note(file, "a block has a PKTIDX that no other bears out; it is left out");
    self->is_uncertain = true;
    return TWITE_OK;
}

/* Takes each whole block in turn. Unless it is left out, its place is then the one before `next`.
 */
static twite_status place_block(const tw_radio_file *file, tw_guppi_places *self,
                                const tw_guppi_found *block, size_t block_bytes, bool *is_placed) {
    char samples[TW_GUPPI_COMPARED_BYTES] = {0};
    TW_TRY(tw_input_read_at(&file->input, block->samples, tw_min(sizeof samples, block_bytes),
                            samples));
    int64_t lost = 0;
    if (self->index_advances)
        TW_TRY(find_gap(file, self, block,
                        memcmp(samples, self->latest_samples, sizeof samples) == 0, &lost));
    else if (self->is_uncertain && self->placed > 0)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is damaged before byte %" PRIu64
                       ", and has no PKTIDX to place the rest by; split the file there",
                       file->input.name, block->samples);
    *is_placed = lost >= 0;
    if (!*is_placed)
        return TWITE_OK;
    memcpy(self->latest_samples, samples, sizeof samples);
    self->next += (uint64_t)lost + 1;
    self->placed++;
    self->is_uncertain = false;
    return TWITE_OK;
}

/* Moves on to the next block that has a place. */
static twite_status find_placed(tw_radio_file *file, tw_guppi_cursor *cursor,
                                tw_guppi_places *places, tw_guppi_found *block) {
    tw_guppi *guppi = file->state;
    uint64_t before = places->next;
    for (bool is_placed = false; !is_placed;) {
        TW_TRY(tw_guppi_find_block(file, &guppi->framing, cursor, false, block));
        if (block->state == TW_ABSENT && places->placed > 0 && cursor->searched > 0)
            tw_radio_note(file, "ends inside a block, which is left out");
        if (block->state != TW_HERE)
            return TWITE_OK;
        places->is_uncertain = places->is_uncertain || cursor->has_skipped;
        cursor->has_skipped = false;
        TW_TRY(place_block(file, places, block, guppi->framing.block_bytes, &is_placed));
        if (!is_placed && !file->input.seekable) {
            block->state = TW_AWAITED;
            return TWITE_OK;
        }
    }
    double stride = (double)guppi->stride;
    double blocks = (double)tw_input_known_end(&file->input) / (double)guppi->framing.block_bytes;
    return tw_radio_check_gap(file, (double)(places->next - 1 - before) * stride,
                              (double)(places->next - places->placed) * stride, blocks * stride);
}

static twite_status take_census(tw_radio_file *file, tw_guppi_found *blocks, size_t *count) {
    tw_guppi *guppi = file->state;
    tw_guppi_cursor cursor = guppi->cursor;
    bool is_pipe = !file->input.seekable;
    for (*count = 0; *count < (is_pipe ? PIPE_CENSUS_BLOCKS : CENSUS_BLOCKS);) {
        uint64_t end = cursor.offset + (*count > 0 ? guppi->framing.block_bytes : 0);
        if (is_pipe &&
            end > TW_GUPPI_LOOK_AHEAD_BYTES + (*count > 0 ? 0 : guppi->framing.block_bytes))
            break;
        TW_TRY(tw_guppi_find_block(file, &guppi->framing, &cursor, true, &blocks[*count]));
        if (blocks[*count].state == TW_ABSENT)
            break;
        *count += blocks[*count].state == TW_HERE;
    }
    return TWITE_OK;
}

twite_status tw_guppi_survey(tw_radio_file *file, int64_t first_index,
                             const double stated[TW_GUPPI_STATED_STEPS], uint64_t *samples) {
    tw_guppi *guppi = file->state;
    tw_guppi_found blocks[CENSUS_BLOCKS];
    size_t count = 0;
    TW_TRY(take_census(file, blocks, &count));
    start_places(&guppi->places, blocks, count, first_index, stated);
    *samples = count > 0 ? blocks[0].samples : 0;
    if (count == 0)
        tw_radio_unsupported(file, TWITE_ERROR_DATA, "has no whole block of %zu bytes (BLOCSIZE)",
                             guppi->framing.block_bytes);
    if (!file->input.seekable)
        return TWITE_OK;
    tw_guppi_cursor cursor = guppi->cursor;
    tw_guppi_places places = guppi->places;
    for (tw_guppi_found block = {.state = count > 0 ? TW_HERE : TW_ABSENT}; block.state == TW_HERE;)
        TW_TRY(find_placed(file, &cursor, &places, &block));
    file->steps = places.next > 0 ? (places.next - 1) * guppi->stride + guppi->block_steps : 0;
    return TWITE_OK;
}

/* A block gives its overlap only where the next block does not. */
static twite_status add_block(tw_radio_file *file) {
    tw_guppi *guppi = file->state;
    tw_guppi_found block;
    TW_TRY(find_placed(file, &guppi->cursor, &guppi->places, &block));
    guppi->ended = block.state == TW_ABSENT;
    if (block.state != TW_HERE)
        return TWITE_OK;
    uint64_t first = (guppi->places.next - 1) * guppi->stride;
    if (guppi->count > 0) {
        tw_guppi_block *before = &guppi->blocks[guppi->count - 1];
        before->count = tw_at_most(guppi->block_steps, first - before->first);
    }
    guppi->blocks[guppi->count++] = (tw_guppi_block){block.samples, first, guppi->block_steps};
    return TWITE_OK;
}

/* No later block changes the steps before this. */
static uint64_t settled_end(const tw_guppi *guppi) {
    uint64_t blocks = guppi->places.next;
    return blocks > 0
               ? (blocks - 1) * guppi->stride + (guppi->ended ? guppi->block_steps : guppi->stride)
               : 0;
}

static void drop_blocks_before(tw_radio_file *file, uint64_t first) {
    tw_guppi *guppi = file->state;
    size_t gone = 0;
    while (gone < guppi->count && guppi->blocks[gone].first + guppi->blocks[gone].count <= first)
        gone++;
    guppi->count -= gone;
    memmove(guppi->blocks, guppi->blocks + gone, guppi->count * sizeof *guppi->blocks);
    uint64_t kept = guppi->count ? guppi->blocks[0].offset : guppi->cursor.offset;
    if (!file->input.seekable)
        tw_input_consume(&file->input, (size_t)(kept - file->input.position));
}

static twite_status buffer_block(tw_input_file *input, uint64_t offset, size_t bytes) {
    TW_TRY(tw_input_read_from(input, offset, bytes));
    while (input->buffered < bytes && !input->ended)
        TW_TRY(tw_input_read_some(input, bytes));
    return TWITE_OK;
}

/* The end of the steps that follow on from the first block. */
static twite_status extend(tw_radio_file *file, uint64_t wanted, uint64_t *end) {
    tw_guppi *guppi = file->state;
    const tw_guppi_block *blocks = guppi->blocks;
    size_t last = 0;
    while (!tw_radio_must_buffer(file) && blocks[last].first + guppi->stride < wanted) {
        if (last + 1 == guppi->count && !guppi->ended && guppi->count < TW_GUPPI_STRETCH_BLOCKS)
            TW_TRY(add_block(file));
        if (last + 1 == guppi->count ||
            blocks[last + 1].first > blocks[last].first + blocks[last].count)
            break;
        last++;
    }
    *end = last + 1 < guppi->count ? blocks[last].first + blocks[last].count : settled_end(guppi);
    return TWITE_OK;
}

twite_status tw_guppi_next(tw_radio_file *file, uint64_t first, uint64_t most,
                           tw_stretch *stretch) {
    tw_guppi *guppi = file->state;
    *stretch = (tw_stretch){first, .buffered = tw_radio_must_buffer(file)};
    drop_blocks_before(file, first);
    while (first >= settled_end(guppi) && !guppi->ended) {
        TW_TRY(add_block(file));
        drop_blocks_before(file, first);
        if (!file->input.seekable)
            break;
    }
    if (first >= settled_end(guppi)) {
        stretch->ended = guppi->ended;
        return TWITE_OK;
    }
    uint64_t end = guppi->blocks[0].first;
    stretch->lost = first < end;
    if (!stretch->lost)
        TW_TRY(extend(file, first + most, &end));
    stretch->count = tw_lesser(most, end - first);
    return stretch->buffered && !stretch->lost && file->input.seekable
               ? buffer_block(&file->input, guppi->blocks[0].offset, guppi->framing.block_bytes)
               : TWITE_OK;
}
