#include "io/read/guppi/places.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"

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
static int64_t usual_move(const tw_guppi_found *blocks, size_t count, const double *stated,
                          size_t stated_count) {
    int64_t usual = 0;
    size_t most = 1;
    for (size_t i = 0; i < count + stated_count; i++) {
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
static int64_t common_divisor(const tw_guppi_found *blocks, size_t count, const double *stated,
                              size_t stated_count) {
    int64_t usual = usual_move(blocks, count, stated, stated_count);
    int64_t divisor = usual;
    for (size_t i = 0; i < count; i++) {
        int64_t move = move_of(&blocks[i]);
        bool is_at_an_end = i == 0 || i + 1 == count || blocks[i + 1].next_index < 0 ||
                            blocks[i + 1].index != blocks[i].next_index ||
                            blocks[i - 1].next_index != blocks[i].index;
        bool is_stated = false;
        for (size_t j = 0; j < stated_count; j++)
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
static double choose_step(double divisor, size_t moves, const double *stated, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (stated[i] == divisor && divisor > 0)
            return divisor;
    }
    for (size_t i = 0; i < count; i++) {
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

void tw_guppi_places_init(tw_guppi_places *self, const tw_guppi_found *blocks, size_t count,
                          int64_t first_index, const double *stated, size_t stated_count) {
    size_t rising = 0;
    size_t still = 0;
    for (size_t i = 0; i < count; i++) {
        rising += move_of(&blocks[i]) > 0;
        still += blocks[i].index >= 0 && blocks[i].index == blocks[i].next_index;
    }
    bool advances = rising > 0 && rising >= still;
    int64_t divisor = advances ? common_divisor(blocks, count, stated, stated_count) : 0;
    int64_t first = count > 0 && blocks->index >= 0 ? blocks->index : first_index;
    *self = (tw_guppi_places){first > 0 ? first : 0,
                              choose_step((double)divisor, rising, stated, stated_count),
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
        tw_note(file->notes,
                "%s: a block has the PKTIDX of the one before, but other samples; it is taken to "
                "follow on",
                file->input.name);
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
        tw_note(file->notes, "%s: some of its blocks are repeats; they are left out",
                file->input.name);
        return TWITE_OK;
    }
    if (own >= 0 && self->placed > 0 && (next >= 0 ? next == own + step : own < expected))
        return out_of_step(file, expected - step, own);
    tw_note(file->notes, "%s: a block has a PKTIDX that no other bears out; it is left out",
            file->input.name);
    self->is_uncertain = true;
    return TWITE_OK;
}

twite_status tw_guppi_place(const tw_radio_file *file, tw_guppi_places *self,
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
