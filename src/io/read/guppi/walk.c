#include "io/read/guppi/walk.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/text/number.h"

enum { USUAL_HEADER_BYTES = 8 << 10, DIRECT_BYTES = 512, SEARCH_BYTES = 1 << 20, KEY_BYTES = 9 };

static const char *const fixed_keys[TW_GUPPI_FIXED_KEYS] = {
    "BLOCSIZE", "OBSNCHAN", "NPOL", "NBITS", "OVERLAP", "NANTS", "OBSFREQ", "OBSBW"};

/* Only the describing header's values of these are used. */
static const char *const other_keys[] = {"TBIN",     "STT_IMJD", "STT_SMJD", "STT_OFFS",
                                         "SYNCTIME", "PIPERBLK", "PKTSIZE",  "PKTSTART",
                                         "PKTFMT",   "DIRECTIO", "DATATYPE", "CHAN_BW"};

/* For direct I/O, writers pad the header to 512 bytes, and most the samples too. Some add a whole
 * 512 to a header that needs none, and some pad or do not whatever DIRECTIO says. */
typedef struct tw_guppi_padding {
    bool of_header, is_never_empty, of_samples;
} tw_guppi_padding;

static const tw_guppi_padding paddings[] = {{true, false, true},
                                            {true, false, false},
                                            {true, true, false},
                                            {true, true, true},
                                            {false, false, false}};

typedef struct header_facts {
    tw_arrival state; /* TW_ABSENT if no whole header is there. */
    tw_guppi_header cards;
    uint64_t end;
    int64_t index;
    size_t changed_key; /* The first of the fixed ones that differs, or their count. */
    double changed_value;
} header_facts;

static double number_in(tw_guppi_header cards, const char *key) {
    char value[TW_GUPPI_CARD_BYTES];
    double number = 0;
    return tw_guppi_find(cards, key, value) && tw_parse_header_number(value, &number) ? number
                                                                                      : (double)NAN;
}

static twite_status read_header(tw_input_file *input, tw_guppi_framing *framing, uint64_t offset,
                                bool wait, header_facts *header) {
    *header = (header_facts){.index = TW_GUPPI_NO_INDEX, TW_GUPPI_FIXED_KEYS};
    tw_guppi_scan scan = TW_GUPPI_UNFINISHED;
    for (size_t wanted = USUAL_HEADER_BYTES;
         scan == TW_GUPPI_UNFINISHED && header->state == TW_HERE;
         wanted = tw_min(4 * wanted, sizeof framing->text)) {
        TW_TRY(tw_input_reach(input, offset + wanted, wait, &header->state));
        uint64_t known = tw_input_known_end(input);
        size_t bytes = known > offset ? tw_at_most(wanted, known - offset) : 0;
        TW_TRY(tw_input_read_at(input, offset, bytes, framing->text));
        scan = tw_guppi_scan_header(framing->text, bytes, &header->cards);
    }
    if (scan != TW_GUPPI_UNFINISHED)
        header->state = scan == TW_GUPPI_WHOLE ? TW_HERE : TW_ABSENT;
    if (header->state != TW_HERE)
        return TWITE_OK;
    header->end = offset + (header->cards.count + 1) * TW_GUPPI_CARD_BYTES;
    char value[TW_GUPPI_CARD_BYTES];
    uint64_t index = 0;
    if (tw_guppi_find(header->cards, "PKTIDX", value) && tw_parse_header_count(value, &index) &&
        index >> 60 == 0)
        header->index = (int64_t)index;
    for (size_t i = TW_GUPPI_FIXED_KEYS; i-- > 0;) {
        double number = number_in(header->cards, fixed_keys[i]);
        if (fabs(number - framing->fixed[i]) > 0) {
            header->changed_key = i;
            header->changed_value = number;
        }
    }
    return TWITE_OK;
}

/* Whether the 80 bytes before `offset` are a card with a value. */
static twite_status follows_a_card(const tw_input_file *input, uint64_t offset, uint64_t lowest,
                                   bool *follows) {
    char card[TW_GUPPI_CARD_BYTES];
    *follows = offset >= lowest + sizeof card && offset <= tw_input_known_end(input);
    if (!*follows)
        return TWITE_OK;
    TW_TRY(tw_input_read_at(input, offset - sizeof card, sizeof card, card));
    for (size_t i = 0; i < sizeof card; i++)
        *follows =
            *follows && (card[i] == '\r' || card[i] == '\n' || (card[i] >= ' ' && card[i] <= '~'));
    *follows = *follows && memchr(card, '=', KEY_BYTES) && memmem(card, sizeof card, "  ", 2);
    return TWITE_OK;
}

/* Searches on a little. Once it has found a header, the cursor is there and `searched` is 0. */
static twite_status search(tw_input_file *input, const tw_guppi_framing *framing,
                           tw_guppi_cursor *cursor, bool wait, tw_arrival *state) {
    uint64_t end = cursor->searched + SEARCH_BYTES;
    size_t mark_bytes = strlen(framing->mark);
    uint64_t found = 0;
    TW_TRY(tw_input_reach(input, end + mark_bytes, wait, state));
    TW_TRY(tw_input_find(input, cursor->searched, end, framing->mark, mark_bytes, &found));
    if (found == end) {
        cursor->searched = *state == TW_HERE ? end : cursor->searched;
        if (cursor->searched > cursor->offset + TW_GUPPI_MOST_HEADER_BYTES)
            cursor->offset = cursor->searched - TW_GUPPI_MOST_HEADER_BYTES;
        return TWITE_OK;
    }
    for (bool follows = true; follows; found -= follows ? TW_GUPPI_CARD_BYTES : 0)
        TW_TRY(follows_a_card(input, found, cursor->offset, &follows));
    *cursor = (tw_guppi_cursor){found, .has_skipped = true};
    *state = TW_HERE;
    return TWITE_OK;
}

static void start_search(tw_guppi_cursor *cursor, const header_facts *header) {
    uint64_t from = header->state == TW_HERE ? header->end : cursor->offset + 1;
    *cursor = (tw_guppi_cursor){from, from, true};
}

static uint64_t signature_of(tw_guppi_header cards) {
    uint64_t signature = 0;
    for (size_t i = 0; i < TW_GUPPI_FIXED_KEYS + TW_COUNT(other_keys); i++) {
        char value[TW_GUPPI_CARD_BYTES];
        tw_guppi_find(cards,
                      i < TW_GUPPI_FIXED_KEYS ? fixed_keys[i] : other_keys[i - TW_GUPPI_FIXED_KEYS],
                      value);
        for (size_t j = 0; j <= strlen(value); j++)
            signature = signature * 1000003 + (unsigned char)value[j];
    }
    return signature;
}

/* The offset of the header that describes the file. The first is at `*offset`, and has been read.
 */
static twite_status outvote(tw_input_file *input, tw_guppi_framing *framing, header_facts header,
                            uint64_t *offset) {
    uint64_t signatures[3] = {signature_of(header.cards)};
    uint64_t offsets[3] = {*offset};
    for (size_t i = 1; i < TW_COUNT(offsets); i++) {
        double bytes = number_in(header.cards, "BLOCSIZE");
        if (!(bytes >= 1 && bytes <= (input->seekable ? 0x1p32 : TW_GUPPI_LOOK_AHEAD_BYTES / 2.0)))
            return TWITE_OK;
        tw_guppi_cursor cursor = {header.end, .searched = header.end + (uint64_t)bytes};
        TW_TRY(tw_input_reach(input, cursor.searched + USUAL_HEADER_BYTES, true, &header.state));
        TW_TRY(search(input, framing, &cursor, false, &header.state));
        if (cursor.searched > 0)
            return TWITE_OK;
        TW_TRY(read_header(input, framing, offsets[i] = cursor.offset, true, &header));
        if (header.state != TW_HERE)
            return TWITE_OK;
        signatures[i] = signature_of(header.cards);
    }
    *offset = offsets[signatures[0] != signatures[1] && signatures[1] == signatures[2]];
    return TWITE_OK;
}

twite_status tw_guppi_find_start(tw_radio_file *file, tw_guppi_framing *framing,
                                 tw_guppi_cursor *cursor, int64_t *first_index,
                                 tw_guppi_header *description) {
    tw_input_file *input = &file->input;
    header_facts header;
    *cursor = (tw_guppi_cursor){0};
    strcpy(framing->mark, "BLOCSIZE");
    TW_TRY(read_header(input, framing, 0, true, &header));
    for (tw_arrival state = TW_HERE;
         header.state != TW_HERE && state == TW_HERE &&
         (input->seekable || cursor->searched < TW_GUPPI_LOOK_AHEAD_BYTES);) {
        if (cursor->searched == 0)
            start_search(cursor, &header);
        TW_TRY(search(input, framing, cursor, true, &state));
        if (cursor->searched == 0)
            TW_TRY(read_header(input, framing, cursor->offset, true, &header));
    }
    if (header.state != TW_HERE)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: has no whole GUPPI RAW header (cards of 80 bytes, then END); for raw "
                       "samples give `input_format=raw` and `dtype`",
                       input->name);
    if (cursor->offset > 0)
        tw_radio_note(file, "has no header before byte %" PRIu64 ", so it is read from there",
                      cursor->offset);
    cursor->has_skipped = false;
    *first_index = header.index;
    if (memmem(header.cards.cards, header.cards.count * TW_GUPPI_CARD_BYTES, "blocsize",
               strlen("blocsize")))
        strcpy(framing->mark, "blocsize");
    uint64_t offset = cursor->offset;
    TW_TRY(outvote(input, framing, header, &offset));
    if (offset != cursor->offset)
        tw_radio_note(file, "its first header differs from the next two, whose values are used");
    TW_TRY(read_header(input, framing, offset, true, &header));
    for (size_t i = 0; i < TW_GUPPI_FIXED_KEYS; i++)
        framing->fixed[i] = number_in(header.cards, fixed_keys[i]);
    *description = header.cards;
    return TWITE_OK;
}

/* Of up to 512 bytes. What the file lacks counts as blank. */
static twite_status is_blank(const tw_input_file *input, uint64_t offset, uint64_t end,
                             bool *blank) {
    char bytes[DIRECT_BYTES];
    uint64_t known = tw_input_known_end(input);
    size_t count = known > offset ? tw_at_most((size_t)(end - offset), known - offset) : 0;
    TW_TRY(tw_input_read_at(input, offset, count, bytes));
    *blank = true;
    for (size_t i = 0; i < count; i++)
        *blank = *blank && (bytes[i] == '\0' || bytes[i] == ' ');
    return TWITE_OK;
}

/* Where a block lies, if it has a certain padding. */
typedef struct extent {
    uint64_t header, samples, end, next;
} extent;

static extent extent_of(const tw_guppi_framing *framing, const tw_guppi_padding *padding,
                        uint64_t offset, uint64_t cards_end) {
    size_t cards = (size_t)(cards_end - offset);
    uint64_t samples =
        offset +
        (padding->of_header ? tw_round_up(cards + padding->is_never_empty, DIRECT_BYTES) : cards);
    return (extent){offset, samples, samples + framing->block_bytes,
                    samples +
                        tw_round_up(framing->block_bytes, padding->of_samples ? DIRECT_BYTES : 1)};
}

/* Whether what follows the block shows it whole: the end, or a header, which may be damaged or cut.
 */
static twite_status is_followed(tw_input_file *input, tw_guppi_framing *framing, extent block,
                                bool *whole) {
    uint64_t known = tw_input_known_end(input);
    *whole = known >= block.end && known <= block.next;
    if (known <= block.next)
        return TWITE_OK;
    bool is_inside = false;
    TW_TRY(follows_a_card(input, block.next, block.header, &is_inside));
    if (is_inside)
        return TWITE_OK;
    char keys[2][KEY_BYTES];
    size_t count = tw_at_most(KEY_BYTES, known - block.next);
    TW_TRY(tw_input_read_at(input, block.header, count, keys[0]));
    TW_TRY(tw_input_read_at(input, block.next, count, keys[1]));
    size_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences += keys[0][i] != keys[1][i];
    *whole = differences <= (count == KEY_BYTES);
    if (*whole)
        return TWITE_OK;
    header_facts next;
    TW_TRY(read_header(input, framing, block.next, false, &next));
    if (next.state != TW_HERE)
        return TWITE_OK;
    /* Cards that have slipped by a few bytes still parse, as if they were indented. */
    const char *mark = memmem(next.cards.cards, next.cards.count * TW_GUPPI_CARD_BYTES,
                              framing->mark, strlen(framing->mark));
    *whole = mark && (mark - next.cards.cards) % TW_GUPPI_CARD_BYTES == 0;
    return TWITE_OK;
}

/* Zeros that start just where a block ends were written in place of later ones. */
static twite_status ends_before_zeros(const tw_input_file *input, extent block, bool *whole) {
    enum { BEFORE = 4, AFTER = 32 };
    bool blank[2] = {true, false};
    if (tw_input_known_end(input) >= block.end + AFTER && block.end >= block.samples + BEFORE) {
        TW_TRY(is_blank(input, block.end - BEFORE, block.end, &blank[0]));
        TW_TRY(is_blank(input, block.end, block.end + AFTER, &blank[1]));
    }
    *whole = !blank[0] && blank[1];
    return TWITE_OK;
}

/* A padding that DIRECTIO does not lead one to expect must also be borne out by the bytes after
 * END. */
static twite_status fit_block(tw_input_file *input, tw_guppi_framing *framing, uint64_t offset,
                              uint64_t cards_end, extent *block, bool *whole) {
    const tw_guppi_padding *none = &paddings[TW_COUNT(paddings) - 1];
    const tw_guppi_padding *expected = framing->padding     ? framing->padding
                                       : framing->is_direct ? paddings
                                                            : none;
    const tw_guppi_padding *padding = expected;
    TW_TRY(is_followed(input, framing, *block = extent_of(framing, padding, offset, cards_end),
                       whole));
    for (size_t i = 0; !*whole && !framing->padding && i < TW_COUNT(paddings); i++) {
        padding = &paddings[i];
        *block = extent_of(framing, padding, offset, cards_end);
        bool blank = false;
        TW_TRY(is_blank(input, cards_end,
                        padding->of_header ? block->samples : cards_end + DIRECT_BYTES / 32,
                        &blank));
        if (blank == padding->of_header)
            TW_TRY(is_followed(input, framing, *block, whole));
    }
    if (!*whole)
        return ends_before_zeros(input, *block = extent_of(framing, expected, offset, cards_end),
                                 whole);
    /* A header that needs no padding tells nothing of it. */
    if ((cards_end - offset) % DIRECT_BYTES != 0 || padding->is_never_empty)
        framing->padding = padding;
    return TWITE_OK;
}

/* A change is damage to one header if the next has changed back. */
static twite_status check_change(const tw_radio_file *file, const header_facts *own,
                                 uint64_t offset, bool changes_back) {
    if (own->changed_key == TW_GUPPI_FIXED_KEYS || changes_back)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: %s changes to %.12g at byte %" PRIu64 "; split the file there",
                   file->input.name, fixed_keys[own->changed_key], own->changed_value, offset);
}

/* Leaves `samples` at 0 if the block is damaged. */
static twite_status try_block(tw_radio_file *file, tw_guppi_framing *framing,
                              tw_guppi_cursor *cursor, bool wait, tw_guppi_found *block) {
    tw_input_file *input = &file->input;
    header_facts own;
    header_facts next = {TW_ABSENT, .index = TW_GUPPI_NO_INDEX};
    extent place = {0};
    bool whole = false;
    TW_TRY(read_header(input, framing, cursor->offset, wait, &own));
    block->state = own.state;
    if (own.state == TW_HERE)
        TW_TRY(tw_input_reach(input, own.end + framing->block_bytes + USUAL_HEADER_BYTES, wait,
                              &block->state));
    if (block->state == TW_AWAITED ||
        (own.state == TW_ABSENT && tw_input_known_end(input) <= cursor->offset))
        return TWITE_OK;
    if (own.state == TW_HERE)
        TW_TRY(fit_block(input, framing, cursor->offset, own.end, &place, &whole));
    if (whole)
        TW_TRY(read_header(input, framing, place.next, wait, &next));
    block->state = next.state == TW_AWAITED ? TW_AWAITED : TW_HERE;
    if (block->state == TW_AWAITED)
        return TWITE_OK;
    bool is_damaged = own.changed_key < TW_GUPPI_FIXED_KEYS;
    TW_TRY(check_change(file, &own, cursor->offset,
                        next.state == TW_HERE && next.changed_key == TW_GUPPI_FIXED_KEYS));
    if (!whole || is_damaged) {
        start_search(cursor, &own);
        return TWITE_OK;
    }
    *block = (tw_guppi_found){TW_HERE, place.samples, own.index, next.index};
    cursor->offset = tw_lesser(place.next, tw_input_known_end(input));
    return TWITE_OK;
}

twite_status tw_guppi_find_block(tw_radio_file *file, tw_guppi_framing *framing,
                                 tw_guppi_cursor *cursor, bool wait, tw_guppi_found *block) {
    for (*block = (tw_guppi_found){.state = TW_HERE};
         block->state == TW_HERE && block->samples == 0;) {
        if (cursor->searched == 0) {
            TW_TRY(try_block(file, framing, cursor, wait, block));
            continue;
        }
        TW_TRY(search(&file->input, framing, cursor, wait, &block->state));
        if (cursor->searched == 0)
            tw_radio_note(file, "some of its blocks are damaged; they count as lost");
        /* The caller lets go of what has been searched, before more of a pipe is read. */
        if (cursor->searched > 0 && block->state == TW_HERE && !file->input.seekable)
            block->state = TW_AWAITED;
    }
    return TWITE_OK;
}
