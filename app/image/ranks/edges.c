/* Each rank links its own tile. Then, round by round, it tells its neighbours which pixels of its
 * rim are strong, and links on from those that are news to it, until no rank has had any. */
#include "app/image/ranks/barriers.h"

#include <string.h>

#include "image/pipeline.h"

enum { WORD_BITS = 64 };

typedef struct linking {
    const tw_grid *grid;
    twite_pipeline *pipeline;
    twite_edge_planes planes;
    tw_rectangle area;
    bool had_news;
} linking;

/* The bits from `first` up to `end`, as far as they are in word `word` of a row. */
static uint64_t bits_between(size_t first, size_t end, size_t word) {
    size_t low = tw_clamp(first, word * WORD_BITS, (word + 1) * WORD_BITS) - word * WORD_BITS;
    size_t high = tw_clamp(end, word * WORD_BITS, (word + 1) * WORD_BITS) - word * WORD_BITS;
    return low < high ? UINT64_MAX >> (WORD_BITS - (high - low)) << low : 0;
}

static void keep_bits(const linking *self, size_t y, size_t word, uint64_t kept) {
    self->planes.weak[y * self->planes.row_words + word] &= kept;
    self->planes.strong[y * self->planes.row_words + word] &= kept;
}

/* Further out, the pipeline has taken the edge of its area for that of the image. */
static void clear_outside(const linking *self, tw_rectangle right) {
    size_t first = right.x - self->area.x;
    size_t end = first + right.width;
    size_t words = tw_divide_up(self->area.width, WORD_BITS);
    for (size_t y = 0; y < self->area.height; y++) {
        bool inside = self->area.y + y >= right.y && self->area.y + y < right.y + right.height;
        size_t left_words = inside ? tw_divide_up(first, WORD_BITS) : words;
        for (size_t word = 0; word < left_words; word++)
            keep_bits(self, y, word, inside ? bits_between(first, end, word) : 0);
        for (size_t word = end / WORD_BITS; word < words; word++)
            keep_bits(self, y, word, bits_between(first, end, word));
    }
}

/* A row of a rim travels as the words that hold it: the tiles above and below have the same
 * columns, and so the same words. A column travels as a bit for each row. */
static size_t rim_words(const linking *self, tw_rectangle rim, bool is_row) {
    if (tw_is_empty(rim))
        return 0;
    return tw_divide_up(is_row ? self->area.width : rim.height, WORD_BITS);
}

static uint64_t *strong_row(const linking *self, size_t y) {
    return self->planes.strong + (y - self->area.y) * self->planes.row_words;
}

static void pack_rim(const linking *self, tw_rectangle rim, bool is_row, uint64_t *words) {
    size_t bytes = rim_words(self, rim, is_row) * sizeof *words;
    size_t x = rim.x - self->area.x;
    if (is_row && bytes > 0)
        memcpy(words, strong_row(self, rim.y), bytes);
    else
        memset(words, 0, bytes);
    for (size_t i = 0; i < rim.height && !is_row; i++)
        words[i / WORD_BITS] |= (strong_row(self, rim.y + i)[x / WORD_BITS] >> x % WORD_BITS & 1)
                                << i % WORD_BITS;
}

static void seed(linking *self, size_t x, size_t y) {
    strong_row(self, y)[x / WORD_BITS] |= (uint64_t)1 << x % WORD_BITS;
    twite_pipeline_link(self->pipeline, x, y - self->area.y, 1, 1);
    self->had_news = true;
}

static void exchange_rim(void *context, tw_handover turn) {
    linking *self = context;
    const tw_grid *grid = self->grid;
    int peer = turn.to == MPI_PROC_NULL ? turn.from : turn.to;
    bool is_row = tw_grid_tile(grid, peer).y != grid->tile.y;
    uint64_t *own = (void *)grid->packed[0];
    uint64_t *theirs = (void *)grid->packed[1];
    size_t words = rim_words(self, turn.received, is_row);
    double start = tw_team_start_talk(grid->team);
    pack_rim(self, turn.sent, is_row, own);
    tw_team_swap(grid->team, own, rim_words(self, turn.sent, is_row) * sizeof *own, turn.to, theirs,
                 words * sizeof *theirs, turn.from);
    pack_rim(self, turn.received, is_row, own);
    tw_team_end_talk(grid->team, start);
    for (size_t word = 0; word < words; word++) {
        for (uint64_t news = theirs[word] & ~own[word]; news; news &= news - 1) {
            size_t place = word * WORD_BITS + (size_t)__builtin_ctzll(news);
            seed(self, is_row ? place : turn.received.x - self->area.x,
                 turn.received.y + (is_row ? 0 : place));
        }
    }
}

void tw_link_edges(const tw_grid *grid, twite_pipeline *pipeline, tw_rectangle area) {
    linking self = {grid, pipeline, {.size = sizeof self.planes}, .area = area};
    if (pipeline) {
        twite_pipeline_edges(pipeline, &self.planes);
        clear_outside(&self, tw_grid_around(grid, grid->tile, 1));
        twite_pipeline_link(pipeline, 0, 0, area.width, area.height);
    }
    do {
        self.had_news = false;
        tw_grid_visit_halo(grid, 1, exchange_rim, &self);
    } while (tw_team_any(grid->team, self.had_news));
    if (pipeline)
        tw_pipeline_end_linking(pipeline);
}
