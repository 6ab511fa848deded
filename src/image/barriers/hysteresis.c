/* A sweep down the planes and one up, without a branch, light most chains. A flood follows the
 * rest from word to word, so even a spiral costs only its length. */
#include "image/barriers/hysteresis.h"

#include "image/kernels/features.h"

enum { LEAST_BAND_ROWS = 32 };

/* When the flood's stack is full, all rows are searched again. It holds this share of their words,
 * so the work that filled it pays for the search. */
enum { STACK_SHARE = 16, LEAST_STACK = 64 };

struct tw_hysteresis {
    tw_barrier barrier;
    tw_stage reader;
    const tw_feature_kernels *kernels;
    uint64_t *planes; /* Row 0. Rows -2, -1 and `height` are zeros. */
    size_t words, row_words;
    size_t stack_size, stack_offset, found_offset;
    size_t bands; /* Of the running finish. */
};

static uint64_t *row_at(const tw_hysteresis *self, size_t y) {
    return self->planes + y * self->row_words;
}

/* It touches no row outside its own, which may be another thread's. */
typedef struct flood {
    const tw_hysteresis *owner;
    size_t first_row, end_row;
    ptrdiff_t strong; /* From a weak word to its strong one. */
    uint64_t **stack; /* Weak words whose strong pixels may light others. */
    size_t depth;
    bool overflowed;
    uint64_t *found;
} flood;

static flood start_flood(const tw_hysteresis *self, size_t first_row, size_t end_row,
                         char *memory) {
    return (flood){self,
                   first_row,
                   end_row,
                   (ptrdiff_t)tw_edge_plane_words(self->words),
                   (void *)(memory + self->stack_offset),
                   .found = (void *)(memory + self->found_offset)};
}

static void fill_and_push(flood *self, uint64_t *word, uint64_t seeds) {
    uint64_t lit = word[self->strong] | seeds;
    uint64_t runs = *word | lit;
    TW_FILL_RUNS(lit, runs, TW_BLOCK);
    word[self->strong] = lit;
    if (self->depth < self->owner->stack_size)
        self->stack[self->depth++] = word;
    else
        self->overflowed = true;
}

static inline void light(flood *self, uint64_t *word, uint64_t near) {
    uint64_t seeds = near & *word & ~word[self->strong];
    if (seeds)
        fill_and_push(self, word, seeds);
}

static inline void light_sides(flood *self, uint64_t *word, uint64_t lit) {
    light(self, word - 1, lit << (TW_BLOCK - 1));
    light(self, word + 1, lit >> (TW_BLOCK - 1));
}

static void flood_from(flood *self, uint64_t *start, uint64_t seeds) {
    const uint64_t *top = row_at(self->owner, self->first_row);
    const uint64_t *end = row_at(self->owner, self->end_row);
    size_t row_words = self->owner->row_words;
    fill_and_push(self, start, seeds);
    while (self->depth > 0) {
        uint64_t *word = self->stack[--self->depth];
        uint64_t lit = word[self->strong];
        light_sides(self, word, lit);
        uint64_t *beside[] = {word - row_words, word + row_words};
        for (size_t i = 0; i < 2; i++) {
            if (beside[i] < top || beside[i] >= end)
                continue;
            light(self, beside[i], lit | lit << 1 | lit >> 1);
            light_sides(self, beside[i], lit);
        }
    }
}

/* Floods from each pixel of these rows that touches a strong one. */
static void search(flood *self, size_t first, size_t end) {
    const tw_hysteresis *owner = self->owner;
    const uint64_t *zeros = owner->planes - owner->row_words;
    for (size_t y = first; y < end; y++) {
        uint64_t *row = row_at(owner, y);
        if (!owner->kernels->touch(y > self->first_row ? row - owner->row_words : zeros, row,
                                   y + 1 < self->end_row ? row + owner->row_words : zeros,
                                   owner->words, self->found))
            continue;
        for (size_t i = 0; i < owner->words; i++) {
            if (self->found[i] & ~row[(size_t)self->strong + i])
                flood_from(self, row + i, self->found[i]);
        }
    }
}

static void recover(flood *self) {
    while (self->overflowed) {
        self->overflowed = false;
        search(self, self->first_row, self->end_row);
    }
}

static size_t band_start(const tw_hysteresis *self, size_t band) {
    return self->reader.size.height * band / self->bands;
}

static void link_bands(const void *context, size_t band, size_t end_band, const tw_scratch *own) {
    const tw_hysteresis *self = context;
    for (; band < end_band; band++) {
        size_t first = band_start(self, band);
        size_t end = band_start(self, band + 1);
        for (size_t y = first + 1; y < end; y++)
            self->kernels->spread(row_at(self, y - 1), row_at(self, y), self->words);
        for (size_t y = end - 1; y > first; y--)
            self->kernels->spread(row_at(self, y), row_at(self, y - 1), self->words);
        flood within = start_flood(self, first, end, own->buffer);
        search(&within, first, end);
        recover(&within);
    }
}

static twite_status finish(tw_barrier *barrier, const tw_scratch *team) {
    tw_hysteresis *self = (tw_hysteresis *)barrier;
    size_t height = self->reader.size.height;
    /* One for each thread: the seams between them are closed by a single one. */
    self->bands = tw_clamp(height / LEAST_BAND_ROWS, 1, tw_crew_threads(team->crew));
    tw_share(team, self->bands, link_bands, self);
    flood across = start_flood(self, 0, height, team->buffer);
    for (size_t band = 1; band < self->bands; band++)
        search(&across, band_start(self, band) - 1, band_start(self, band) + 1);
    recover(&across);
    return TWITE_OK;
}

void tw_hysteresis_link(tw_hysteresis *self, tw_rectangle seeds, const tw_scratch *team) {
    tw_image_size size = self->reader.size;
    if (seeds.width > size.width / 2 && seeds.height > size.height / 2) {
        finish(&self->barrier, team);
        return;
    }
    flood across = start_flood(self, 0, size.height, team->buffer);
    for (size_t y = seeds.y; y < seeds.y + seeds.height && seeds.width > 0; y++) {
        uint64_t *row = row_at(self, y);
        for (size_t i = seeds.x / TW_BLOCK; i * TW_BLOCK < seeds.x + seeds.width; i++) {
            if (row[(size_t)across.strong + i])
                flood_from(&across, row + i, 0);
        }
    }
    recover(&across);
}

twite_edge_planes tw_hysteresis_planes(const tw_hysteresis *self) {
    return (twite_edge_planes){sizeof(twite_edge_planes), self->planes,
                               self->planes + tw_edge_plane_words(self->words), self->row_words};
}

static void give(const tw_stage *stage, char *state,
                 const tw_row_task *task) { // NOLINT(readability-non-const-parameter)
    (void)state;
    const tw_hysteresis *self =
        (const void *)((const char *)stage - offsetof(tw_hysteresis, reader));
    const uint64_t *strong = row_at(self, task->y) + tw_edge_plane_words(self->words);
    self->kernels->expand(strong, stage->size.last_block, task->result, task->result_ahead);
    self->kernels->expand(strong + stage->size.last_block / TW_BLOCK, TW_BLOCK, task->last_block,
                          task->result_ahead);
}

twite_status tw_plan_hysteresis(tw_image_plan *plan) {
    size_t row_bytes = tw_edge_row_bytes(plan->size.width);
    tw_hysteresis *self = tw_plan_array(plan, 1, sizeof *self);
    uint64_t *padded = tw_plan_array(plan, plan->size.height + 3, row_bytes);
    if (!self || !padded)
        return TWITE_ERROR_MEMORY;
    *self = (tw_hysteresis){.reader = {.pixel_bytes = 1, .give = give},
                            .kernels = tw_feature_kernels_for(plan->isa),
                            .words = tw_edge_words(plan->size.width),
                            .row_words = row_bytes / sizeof(uint64_t)};
    self->planes = padded + 2 * self->row_words;
    self->barrier =
        (tw_barrier){{self->planes, .row_stride = (ptrdiff_t)row_bytes}, .finish = finish};
    self->stack_size = tw_max(plan->size.height * self->words / STACK_SHARE, LEAST_STACK);
    self->found_offset = tw_plan_reserve(plan, self->words * sizeof(uint64_t));
    self->stack_offset = tw_plan_reserve(plan, self->stack_size * sizeof(uint64_t *));
    tw_plan_barrier(plan, &self->barrier, &self->reader, TWITE_PIXEL_U8);
    plan->hysteresis = self;
    return TWITE_OK;
}
