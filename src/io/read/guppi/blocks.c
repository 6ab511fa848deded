#include "io/read/guppi/blocks.h"

#include <string.h>

#include "core/error.h"
#include "core/integer.h"

/* A pipe is read ahead by one block to learn the step of PKTIDX, and by more if they fit. */
enum { CENSUS_BLOCKS = 256, PIPE_CENSUS_BLOCKS = 8 };

static void note_cut(const tw_radio_file *file, const tw_guppi_cursor *cursor, uint64_t blocks) {
    if (blocks > 0 && cursor->searched > 0)
        tw_note(file->notes, "%s: ends inside a block, which is left out", file->input.name);
}

/* Moves on to the next block that has a place. */
static twite_status find_placed(tw_radio_file *file, tw_guppi_cursor *cursor,
                                tw_guppi_places *places, tw_guppi_found *block) {
    tw_guppi *guppi = file->state;
    uint64_t before = places->next;
    for (bool is_placed = false; !is_placed;) {
        TW_TRY(tw_guppi_find_block(file, &guppi->framing, cursor, false, block));
        if (block->state == TW_ABSENT)
            note_cut(file, cursor, places->placed);
        if (block->state != TW_HERE)
            return TWITE_OK;
        places->is_uncertain = places->is_uncertain || cursor->has_skipped;
        cursor->has_skipped = false;
        TW_TRY(tw_guppi_place(file, places, block, guppi->framing.block_bytes, &is_placed));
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

static twite_status take_census(tw_radio_file *file, tw_guppi_found *blocks, size_t *count,
                                bool *ended) {
    tw_guppi *guppi = file->state;
    tw_guppi_cursor cursor = guppi->cursor;
    bool is_pipe = !file->input.seekable;
    for (*count = 0, *ended = false;
         !*ended && *count < (is_pipe ? PIPE_CENSUS_BLOCKS : CENSUS_BLOCKS);) {
        uint64_t end = cursor.offset + (*count > 0 ? guppi->framing.block_bytes : 0);
        if (is_pipe &&
            end > TW_GUPPI_LOOK_AHEAD_BYTES + (*count > 0 ? 0 : guppi->framing.block_bytes))
            break;
        TW_TRY(tw_guppi_find_block(file, &guppi->framing, &cursor, true, &blocks[*count]));
        *ended = blocks[*count].state == TW_ABSENT;
        *count += blocks[*count].state == TW_HERE;
    }
    return TWITE_OK;
}

twite_status tw_guppi_survey(tw_radio_file *file, int64_t first_index, const double *stated,
                             size_t stated_count, uint64_t *samples) {
    tw_guppi *guppi = file->state;
    tw_guppi_found blocks[CENSUS_BLOCKS];
    size_t count = 0;
    bool ended = false;
    TW_TRY(take_census(file, blocks, &count, &ended));
    tw_guppi_places_init(&guppi->places, blocks, count, first_index, stated, stated_count);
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
    stretch->count = most < end - first ? most : end - first;
    return stretch->buffered && !stretch->lost && file->input.seekable
               ? buffer_block(&file->input, guppi->blocks[0].offset, guppi->framing.block_bytes)
               : TWITE_OK;
}
