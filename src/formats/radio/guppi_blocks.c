#include "formats/radio/guppi_blocks.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "formats/number.h"

enum {
    USUAL_HEADER_BYTES = 8 << 10,
    DIRECT_BYTES = 512,
    LEAST_GROWTH_BYTES = 1 << 20,
    /* A pipe is read ahead by one block to learn the step of PKTIDX, and by more if they fit. */
    LOOK_AHEAD_BLOCKS = 8,
    LOOK_AHEAD_BYTES = 32 << 20
};

static const char *const fixed_keys[TW_GUPPI_FIXED_KEYS] = {
    "BLOCSIZE", "OBSNCHAN", "NPOL", "NBITS", "OVERLAP", "NANTS", "OBSFREQ", "OBSBW"};

typedef enum arrival { HERE, AWAITED, ABSENT } arrival;

typedef struct block_header {
    arrival state;
    tw_guppi_header cards;
    uint64_t samples; /* Their offset. */
    uint64_t index;   /* PKTIDX, or 0. */
} block_header;

static uint64_t known_end(const tw_input_file *input) {
    return input->seekable ? input->size : input->position + input->buffered;
}

/* Whether the bytes before `end` can be read. A pipe's buffer grows with what comes, not with what
 * a header promises. */
static twite_status reach(tw_input_file *input, uint64_t end, bool wait, arrival *state) {
    while (known_end(input) < end && !input->seekable && !input->ended) {
        size_t room = tw_max(input->capacity - 1, 2 * input->buffered + LEAST_GROWTH_BYTES);
        size_t bytes = tw_at_most(room, end - input->position);
        TW_TRY(wait ? tw_input_peek(input, bytes) : tw_input_read_some(input, bytes));
        if (!wait)
            break;
    }
    *state = known_end(input) >= end ? HERE : input->seekable || input->ended ? ABSENT : AWAITED;
    return TWITE_OK;
}

static twite_status load_cards(tw_radio_file *file, uint64_t offset, bool wait,
                               block_header *header) {
    tw_guppi *guppi = file->state;
    tw_input_file *input = &file->input;
    for (size_t wanted = USUAL_HEADER_BYTES;; wanted = tw_min(4 * wanted, sizeof guppi->text)) {
        TW_TRY(reach(input, offset + wanted, wait, &header->state));
        size_t bytes =
            known_end(input) > offset ? tw_at_most(wanted, known_end(input) - offset) : 0;
        TW_TRY(tw_input_read_at(input, offset, bytes, guppi->text));
        tw_guppi_scan scan = tw_guppi_scan_header(guppi->text, bytes, &header->cards);
        if (scan == TW_GUPPI_NOT_CARDS && offset > 0)
            return TW_FAIL(TWITE_ERROR_DATA,
                           "%s: has no header at byte %" PRIu64
                           "; check BLOCSIZE and DIRECTIO, or cut the file there",
                           input->name, offset);
        if (scan == TW_GUPPI_WHOLE)
            header->state = HERE;
        else if (scan == TW_GUPPI_NOT_CARDS)
            header->state = ABSENT;
        if (scan == TW_GUPPI_WHOLE || header->state != HERE)
            return TWITE_OK;
    }
}

twite_status tw_guppi_first_header(tw_radio_file *file, tw_guppi_header *header) {
    block_header first;
    TW_TRY(load_cards(file, 0, true, &first));
    *header = first.cards;
    if (first.state == HERE)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: has no whole GUPPI RAW header (cards of 80 bytes, then END); for raw "
                   "samples give --input-format raw and --dtype",
                   file->input.name);
}

static twite_status check_fixed(tw_radio_file *file, uint64_t offset, tw_guppi_header cards) {
    tw_guppi *guppi = file->state;
    for (size_t i = 0; i < TW_GUPPI_FIXED_KEYS; i++) {
        char value[TW_GUPPI_CARD_BYTES];
        double number = NAN;
        if (!tw_guppi_find(cards, fixed_keys[i], value) || !tw_parse_header_number(value, &number))
            number = NAN;
        if (offset == 0)
            guppi->fixed[i] = number;
        if (fabs(number - guppi->fixed[i]) > 0)
            return TW_FAIL(TWITE_ERROR_DATA,
                           "%s: %s changes to %.12g at byte %" PRIu64 "; split the file there",
                           file->input.name, fixed_keys[i], number, offset);
    }
    return TWITE_OK;
}

static twite_status read_count(const tw_radio_file *file, tw_guppi_header cards, const char *key,
                               uint64_t *count) {
    char value[TW_GUPPI_CARD_BYTES];
    *count = 0;
    if (!tw_guppi_find(cards, key, value) || tw_parse_header_count(value, count))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA, "%s: %s is '%.40s', not a whole number; correct the header",
                   file->input.name, key, value);
}

static twite_status read_header(tw_radio_file *file, uint64_t offset, bool wait,
                                block_header *header) {
    TW_TRY(load_cards(file, offset, wait, header));
    if (header->state != HERE)
        return TWITE_OK;
    TW_TRY(check_fixed(file, offset, header->cards));
    uint64_t direct = 0;
    TW_TRY(read_count(file, header->cards, "DIRECTIO", &direct));
    header->samples = offset + tw_round_up((header->cards.count + 1) * TW_GUPPI_CARD_BYTES,
                                           direct ? DIRECT_BYTES : 1);
    return read_count(file, header->cards, "PKTIDX", &header->index);
}

static void note_cut(const tw_radio_file *file, uint64_t whole_bytes) {
    if (whole_bytes > 0 && known_end(&file->input) > whole_bytes)
        tw_note(file->notes, "%s: ends inside a block, which is left out", file->input.name);
}

static twite_status out_of_step(const tw_radio_file *file, uint64_t from, uint64_t to) {
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: PKTIDX goes from %" PRIu64 " to %" PRIu64
                   ", which is not a later block; split the file there%s",
                   file->input.name, from, to,
                   file->input.seekable ? "" : ", or read it from a file");
}

/* `gap` of the `lost` blocks come at once. */
static twite_status check_gap(const tw_radio_file *file, double gap, double lost, uint64_t held) {
    double stride = (double)((const tw_guppi *)file->state)->stride;
    return gap > 0 ? tw_radio_check_gap(file, gap * stride, lost * stride, (double)held * stride)
                   : TWITE_OK;
}

/* Of the moves of PKTIDX from each block to the next. */
typedef struct census {
    uint64_t blocks; /* Whole ones. */
    uint64_t moves, divisor, longest;
    uint64_t last_index; /* Of a whole block. */
} census;

/* PKTIDX always rises, or else it never moves. */
static bool can_follow(const census *seen, uint64_t index) {
    return index >= seen->last_index &&
           (seen->moves == 0 || (index > seen->last_index) == (seen->divisor > 0));
}

static void count_move(census *seen, uint64_t move) {
    seen->moves++;
    seen->longest = move > seen->longest ? move : seen->longest;
    while (move != 0) {
        uint64_t rest = seen->divisor % move;
        seen->divisor = move;
        move = rest;
    }
}

static twite_status take_census(tw_radio_file *file, census *seen) {
    tw_guppi *guppi = file->state;
    for (uint64_t offset = 0;; seen->blocks++) {
        block_header header;
        TW_TRY(read_header(file, offset, true, &header));
        if (header.state == HERE) {
            if (offset == 0)
                guppi->first_index = header.index;
            else if (!can_follow(seen, header.index))
                return out_of_step(file, seen->last_index, header.index);
            else
                count_move(seen, header.index - seen->last_index);
            uint64_t end = header.samples + guppi->block_bytes;
            if (!file->input.seekable && offset > 0 &&
                (seen->blocks == LOOK_AHEAD_BLOCKS || end > LOOK_AHEAD_BYTES))
                return TWITE_OK;
            TW_TRY(reach(&file->input, end, true, &header.state));
        }
        if (header.state != HERE) {
            note_cut(file, offset);
            return TWITE_OK;
        }
        seen->last_index = header.index;
        offset = header.samples + guppi->block_bytes;
    }
}

/* The blocks outvote the header, except that a single move may be a gap. */
static double choose_step(const census *seen, const double *stated, size_t count) {
    double divisor = (double)seen->divisor;
    for (size_t i = 0; i < count; i++) {
        if (stated[i] == divisor && divisor > 0)
            return divisor;
    }
    for (size_t i = 0; i < count; i++) {
        bool divides = stated[i] >= 1 && stated[i] == floor(stated[i]) && stated[i] < divisor &&
                       fmod(divisor, stated[i]) == 0;
        if (divisor == 0 ? stated[i] > 0 : divides && seen->moves == 1)
            return stated[i];
    }
    return divisor;
}

/* The blocks, whole or lost, before the one with this PKTIDX. */
static uint64_t blocks_before(const tw_guppi *guppi, uint64_t index) {
    return (index - guppi->first_index) / (uint64_t)guppi->index_step;
}

twite_status tw_guppi_survey(tw_radio_file *file, const double *stated, size_t stated_count) {
    tw_guppi *guppi = file->state;
    census seen = {0};
    TW_TRY(take_census(file, &seen));
    if (seen.divisor > (uint64_t)1 << 53)
        return out_of_step(file, guppi->first_index, guppi->first_index + seen.divisor);
    guppi->index_step = choose_step(&seen, stated, stated_count);
    guppi->index_advances = seen.divisor > 0;
    if (seen.blocks == 0 && !file->unsupported[0]) {
        snprintf(file->unsupported, sizeof file->unsupported,
                 "has no whole block: it ends within the first, of %zu bytes (BLOCSIZE)",
                 guppi->block_bytes);
        file->unsupported_status = TWITE_ERROR_DATA;
    }
    uint64_t blocks = seen.blocks;
    if (guppi->index_advances && blocks > 1) {
        blocks = blocks_before(guppi, seen.last_index) + 1;
        double lost = (double)blocks - (double)seen.blocks;
        TW_TRY(check_gap(file, fmin((double)seen.longest / guppi->index_step - 1, lost), lost,
                         seen.blocks));
    }
    if (file->input.seekable)
        file->steps = blocks ? (blocks - 1) * guppi->stride + guppi->block_steps : 0;
    return TWITE_OK;
}

static twite_status place_block(const tw_radio_file *file, uint64_t index, uint64_t *place) {
    const tw_guppi *guppi = file->state;
    *place = guppi->found;
    if (!guppi->index_advances || guppi->found == 0)
        return TWITE_OK;
    uint64_t move = index - guppi->last_index;
    if (index <= guppi->last_index || move % (uint64_t)guppi->index_step != 0)
        return out_of_step(file, guppi->last_index, index);
    *place = blocks_before(guppi, index);
    return file->input.seekable ? TWITE_OK
                                : check_gap(file, (double)move / guppi->index_step - 1,
                                            (double)(*place - guppi->found), guppi->found + 1);
}

/* A block gives its overlap only where the next block does not. */
static twite_status add_block(tw_radio_file *file) {
    tw_guppi *guppi = file->state;
    block_header header;
    TW_TRY(read_header(file, guppi->next_header, false, &header));
    if (header.state == HERE)
        TW_TRY(reach(&file->input, header.samples + guppi->block_bytes, false, &header.state));
    guppi->ended = header.state == ABSENT;
    if (guppi->ended)
        note_cut(file, guppi->next_header);
    if (header.state != HERE)
        return TWITE_OK;
    uint64_t place = 0;
    TW_TRY(place_block(file, header.index, &place));
    guppi->last_first = place * guppi->stride;
    if (guppi->count > 0) {
        tw_guppi_block *before = &guppi->blocks[guppi->count - 1];
        before->count = tw_at_most(guppi->block_steps, guppi->last_first - before->first);
    }
    guppi->blocks[guppi->count++] =
        (tw_guppi_block){header.samples, guppi->last_first, guppi->block_steps};
    guppi->last_index = header.index;
    guppi->next_header = header.samples + guppi->block_bytes;
    guppi->found++;
    return TWITE_OK;
}

/* No later block changes the steps before this. */
static uint64_t settled_end(const tw_guppi *guppi) {
    return guppi->found ? guppi->last_first + (guppi->ended ? guppi->block_steps : guppi->stride)
                        : 0;
}

static void drop_blocks_before(tw_radio_file *file, uint64_t first) {
    tw_guppi *guppi = file->state;
    size_t gone = 0;
    while (gone < guppi->count && guppi->blocks[gone].first + guppi->blocks[gone].count <= first)
        gone++;
    guppi->count -= gone;
    memmove(guppi->blocks, guppi->blocks + gone, guppi->count * sizeof *guppi->blocks);
    uint64_t kept = guppi->count ? guppi->blocks[0].offset : guppi->next_header;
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
    stretch->count = most < end - first ? most : end - first;
    return stretch->buffered && !stretch->lost && file->input.seekable
               ? buffer_block(&file->input, guppi->blocks[0].offset, guppi->block_bytes)
               : TWITE_OK;
}
