#include "image/barriers/corners.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "image/kernels/features.h"
#include "image/stages/stages.h"
#include "image/stages/window.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

typedef struct list {
    _Alignas(TW_CACHE_LINE) twite_corner *corners;
    size_t count, capacity;
    float peak;  /* The best score that its thread has seen. What is far below is not listed. */
    bool failed; /* To grow. */
} list;

struct tw_corners {
    list sorted[2]; /* The first holds the result. */
    tw_barrier barrier;
    tw_image_size size;
    double quality;
    size_t most;
    twite_image mask; /* Without pixels if there is none. */
    list *candidates; /* A thread claims one for good when it first needs it. */
    atomic_size_t claimed;
    /* A bit for each pixel that is too near to a corner, and the half-widths of the rows of the
     * disc that a corner adds. NULL where no other pixel is too near. */
    uint64_t *taken;
    size_t row_words;
    uint32_t *half_widths;
    size_t radius;
};

typedef struct finder {
    tw_window_stage window;
    const tw_feature_kernels *kernels;
    tw_corners *owner;
} finder;

typedef struct finder_state {
    list *candidates;
    uint32_t columns[];
} finder_state;

static bool reserve(list *self, size_t count) {
    if (count <= self->capacity)
        return true;
    size_t capacity = tw_max(count, 2 * self->capacity);
    twite_corner *grown = realloc(self->corners, capacity * sizeof *grown);
    self->failed |= !grown;
    if (grown) {
        self->corners = grown;
        self->capacity = capacity;
    }
    return grown;
}

static float score_at(const char *scores, size_t x) {
    float score = 0;
    memcpy(&score, scores + x * sizeof score, sizeof score);
    return score;
}

static bool is_wanted(const twite_image *mask, size_t x, size_t y) {
    return !mask->pixels || tw_view_row(mask, y)[(ptrdiff_t)x * mask->pixel_stride];
}

static float masked_peak(const twite_image *mask, size_t y, const char *scores, float peak) {
    for (size_t x = 0; x < mask->width; x++) {
        float score = score_at(scores, x);
        if (score > peak && isfinite(score) && is_wanted(mask, x, y))
            peak = score;
    }
    return peak;
}

/* The outermost pixels count for the peak, but are no corners. */
static void find(const tw_window_stage *window, const char *const *rows, char *scratch,
                 const tw_row_task *task) {
    const finder *self = (const finder *)window;
    tw_corners *owner = self->owner;
    finder_state *state = (void *)scratch;
    if (!state->candidates)
        state->candidates = &owner->candidates[owner->claimed++];
    list *found = state->candidates;
    const twite_image *mask = &owner->mask;
    float peak = found->peak;
    size_t count =
        self->kernels->maxima(rows, tw_padded_width(owner->size),
                              tw_corner_floor(peak, owner->quality), &peak, state->columns);
    found->peak = mask->pixels ? masked_peak(mask, task->y, rows[1], found->peak) : peak;
    if (task->y == 0 || task->y + 1 == owner->size.height || !reserve(found, found->count + count))
        return;
    for (size_t i = 0; i < count; i++) {
        twite_corner corner = {state->columns[i], (uint32_t)task->y,
                               score_at(rows[1], state->columns[i])};
        if (corner.x > 0 && corner.x + 1 < owner->size.width && is_wanted(mask, corner.x, task->y))
            found->corners[found->count++] = corner;
    }
}

static void swap_lists(list *two) {
    list first = two[0];
    two[0] = two[1];
    two[1] = first;
}

static size_t digit_of(const twite_corner *corner, size_t field, unsigned shift) {
    uint32_t key = 0;
    memcpy(&key, (const char *)corner + field, sizeof key);
    return key >> shift & (DIGITS - 1);
}

/* Stable and rising, by the lowest bits of a field. Positive floats are ordered as their bits. */
static void sort_by(list *two, size_t field, unsigned bits) {
    for (unsigned shift = 0; shift < bits; shift += DIGIT_BITS) {
        size_t places[DIGITS + 1] = {0};
        const twite_corner *corners = two[0].corners;
        size_t count = two[1].count = two[0].count;
        for (size_t i = 0; i < count; i++)
            places[digit_of(&corners[i], field, shift) + 1]++;
        for (size_t i = 1; i < DIGITS; i++)
            places[i] += places[i - 1];
        for (size_t i = 0; i < count; i++)
            two[1].corners[places[digit_of(&corners[i], field, shift)]++] = corners[i];
        swap_lists(two);
    }
}

static void take_disc(const tw_corners *self, twite_corner centre) {
    size_t end = tw_min(centre.y + self->radius + 1, self->size.height);
    for (size_t y = centre.y - tw_min(centre.y, self->radius); y < end; y++) {
        size_t half = self->half_widths[y < centre.y ? centre.y - y : y - centre.y];
        size_t left = centre.x - tw_min(centre.x, half);
        size_t right = tw_min(centre.x + half, self->size.width - 1);
        uint64_t *row = self->taken + y * self->row_words;
        uint64_t bits = UINT64_MAX << left % TW_BLOCK;
        for (size_t i = left / TW_BLOCK; i < right / TW_BLOCK; i++, bits = UINT64_MAX)
            row[i] |= bits;
        row[right / TW_BLOCK] |= bits & UINT64_MAX >> (TW_BLOCK - 1 - right % TW_BLOCK);
    }
}

static void choose(tw_corners *self) {
    list *chosen = &self->sorted[1];
    if (self->taken)
        memset(self->taken, 0, self->size.height * self->row_words * sizeof(uint64_t));
    chosen->count = 0;
    for (size_t i = self->sorted[0].count; i > 0 && chosen->count < self->most; i--) {
        twite_corner corner = self->sorted[0].corners[i - 1];
        if (self->taken) {
            if (self->taken[corner.y * self->row_words + corner.x / TW_BLOCK] >>
                    corner.x % TW_BLOCK &
                1)
                continue;
            take_disc(self, corner);
        }
        chosen->corners[chosen->count++] = corner;
    }
    swap_lists(self->sorted);
}

static tw_corners *owner_of(tw_barrier *barrier) {
    return (void *)((char *)barrier - offsetof(tw_corners, barrier));
}

static twite_status make_room(tw_corners *self, size_t count, bool has_failed) {
    if (has_failed || !reserve(&self->sorted[0], count) || !reserve(&self->sorted[1], count))
        return TW_FAIL(TWITE_ERROR_MEMORY, "out of memory for the corners; raise their quality");
    return TWITE_OK;
}

twite_status tw_corners_choose(tw_corners *self, const twite_corner *candidates, size_t count) {
    TW_TRY(make_room(self, count, false));
    for (size_t i = 0; i < count; i++)
        self->sorted[0].corners[i] = candidates[i];
    self->sorted[0].count = count;
    sort_by(self->sorted, offsetof(twite_corner, x), tw_log2(self->size.width) + 1);
    sort_by(self->sorted, offsetof(twite_corner, y), tw_log2(self->size.height) + 1);
    sort_by(self->sorted, offsetof(twite_corner, score), 31);
    choose(self);
    return TWITE_OK;
}

static twite_status finish(tw_barrier *barrier, const tw_scratch *team) {
    tw_corners *self = owner_of(barrier);
    list all = {0};
    for (size_t i = 0; i < self->claimed; i++) {
        all.count += self->candidates[i].count;
        all.peak = fmaxf(all.peak, self->candidates[i].peak);
        all.failed |= self->candidates[i].failed;
    }
    TW_TRY(make_room(self, all.count, all.failed));
    float floor = tw_corner_floor(all.peak, self->quality);
    size_t count = 0;
    for (const list *found = self->candidates; found < self->candidates + self->claimed; found++) {
        for (size_t i = 0; i < found->count; i++) {
            self->sorted[0].corners[count] = found->corners[i];
            count += found->corners[i].score > floor;
        }
    }
    self->sorted[0].count = count;
    if (team->crew)
        sort_by(self->sorted, offsetof(twite_corner, y), tw_log2(self->size.height) + 1);
    sort_by(self->sorted, offsetof(twite_corner, score), 31);
    choose(self);
    return TWITE_OK;
}

static void reset(tw_barrier *barrier) {
    tw_corners *self = owner_of(barrier);
    for (list *found = self->candidates; found < self->candidates + self->claimed; found++)
        *found = (list){found->corners, .capacity = found->capacity};
}

static void release(tw_barrier *barrier) {
    tw_corners *self = owner_of(barrier);
    for (size_t i = 0; i < self->claimed; i++)
        free(self->candidates[i].corners);
    free(self->sorted[0].corners);
    free(self->sorted[1].corners);
}

void tw_corners_mask(tw_corners *self, twite_image mask) {
    self->mask = mask;
}

const twite_corner *tw_corners_list(const tw_corners *self, size_t *count) {
    *count = self->sorted[0].count;
    return self->sorted[0].corners;
}

static void plan_disc(tw_corners *self, tw_image_plan *plan, double distance) {
    distance = fmin(distance, (double)(self->size.width + self->size.height));
    self->radius = tw_min((size_t)ceil(distance) - 1, self->size.height);
    self->row_words = tw_padded_width(self->size) / TW_BLOCK;
    self->taken = tw_plan_array(plan, self->size.height, self->row_words * sizeof(uint64_t));
    self->half_widths = tw_plan_array(plan, self->radius + 1, sizeof *self->half_widths);
    uint64_t half = (uint64_t)distance;
    for (uint64_t y = 0; y <= self->radius && self->half_widths; y++) {
        while (half > 0 && (double)(half * half + y * y) >= distance * distance)
            half--;
        self->half_widths[y] = (uint32_t)half;
    }
}

twite_status tw_plan_corners(tw_image_plan *plan, const twite_image_step *step) {
    TW_TRY(tw_plan_conversion(plan, TWITE_PIXEL_F32));
    tw_corners *self = tw_plan_array(plan, 1, sizeof *self);
    finder *stage = tw_plan_array(plan, 1, sizeof *stage);
    if (!self || !stage)
        return TWITE_ERROR_MEMORY;
    self->barrier = (tw_barrier){.reset = reset, .finish = finish, .release = release};
    self->size = plan->size;
    self->quality = step->quality;
    self->most = step->max_corners ? step->max_corners : SIZE_MAX;
    self->candidates = tw_plan_array(plan, plan->most_threads, sizeof(list));
    if (step->distance > 1)
        plan_disc(self, plan, step->distance);
    if (plan->arena.failed)
        return TWITE_ERROR_MEMORY;
    *stage = (finder){{{.reach = 1},
                       find,
                       sizeof(float),
                       TWITE_BORDER_CONSTANT,
                       .scratch_bytes = sizeof(finder_state) + plan->size.width * sizeof(uint32_t)},
                      tw_feature_kernels_for(plan->isa),
                      self};
    tw_plan_window(plan, &stage->window, TWITE_PIXEL_DEFAULT);
    tw_plan_barrier(plan, &self->barrier, NULL, TWITE_PIXEL_DEFAULT);
    plan->corners = self;
    return TWITE_OK;
}
