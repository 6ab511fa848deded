/* Each rank finds the maxima of its tile. Which of them stay depends on all stronger ones, so the
 * leader chooses. */
#include "app/image/ranks/barriers.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/fp_mode.h"
#include "image/barriers/corners.h"
#include "image/kernels/features.h"
#include "image/pipeline.h"
#include "image/steps.h"

typedef struct search {
    const tw_grid *grid;
    const tw_patch *scores;
    tw_rectangle area; /* The tile, and the pixel around it. */
    double quality;
    float peak;
    twite_corner *found;
    size_t count, capacity;
    tw_arena arena;
} search;

static twite_status reserve(search *self, size_t count) {
    if (count <= self->capacity)
        return TWITE_OK;
    size_t capacity = tw_max(count, 2 * self->capacity);
    twite_corner *grown = reallocarray(self->found, capacity, sizeof *grown);
    if (!grown)
        return TW_FAIL(TWITE_ERROR_MEMORY, "out of memory for the corners; raise their quality");
    self->found = grown;
    self->capacity = capacity;
    return TWITE_OK;
}

/* The image's outermost pixels are no corners, and a halo's are another rank's. */
static twite_status keep(search *self, const float *row, size_t y, const uint32_t *columns,
                         size_t count) {
    if (y == 0 || y + 1 == self->area.height)
        return TWITE_OK;
    TW_TRY(reserve(self, self->count + count));
    for (const uint32_t *x = columns; x < columns + count; x++) {
        if (*x > 0 && *x + 1 < self->area.width)
            self->found[self->count++] =
                (twite_corner){(uint32_t)self->area.x + *x, (uint32_t)(self->area.y + y), row[*x]};
    }
    return TWITE_OK;
}

/* The kernel reads whole blocks, and a pixel on each side, so rows are copied between zeros. */
static twite_status find_maxima(search *self) {
    tw_isa isa = TW_ISA_GENERIC;
    TW_TRY(tw_isa_select(&isa));
    twite_image view = tw_patch_view(self->scores, self->area);
    size_t padded = tw_round_up(view.width, TW_BLOCK);
    size_t pitch = padded + TW_BLOCK;
    float *ring = tw_arena_array(&self->arena, 3 * pitch + TW_BLOCK, sizeof(float));
    uint32_t *columns = tw_arena_array(&self->arena, padded, sizeof *columns);
    if (!ring || !columns)
        return TWITE_ERROR_MEMORY;
    ring += TW_BLOCK;
    memcpy(ring, tw_view_row(&view, 0), view.width * sizeof(float));
    for (size_t y = 0; y < view.height; y++) {
        float *own = ring + y % 3 * pitch;
        float *below = ring + (y + 1) % 3 * pitch;
        if (y + 1 < view.height)
            memcpy(below, tw_view_row(&view, y + 1), view.width * sizeof(float));
        const char *rows[] = {(char *)(ring + (y + 2) % 3 * pitch), (char *)own, (char *)below};
        size_t count = tw_feature_kernels_for(isa)->maxima(
            rows, padded, tw_corner_floor(self->peak, self->quality), &self->peak, columns);
        TW_TRY(keep(self, own, y, columns, count));
    }
    return TWITE_OK;
}

static void drop_weak(search *self) {
    tw_team_reduce(self->grid->team, &self->peak, MPI_FLOAT, MPI_MAX);
    float floor = tw_corner_floor(self->peak, self->quality);
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (self->found[i].score > floor)
            self->found[kept++] = self->found[i];
    }
    self->count = kept;
}

static twite_status gather(search *self) {
    tw_team *team = self->grid->team;
    uint64_t total = self->count;
    tw_team_reduce(team, &total, MPI_UINT64_T, MPI_SUM);
    TW_TRY(tw_team_agree(team, team->rank == 0 ? reserve(self, tw_at_most(SIZE_MAX - 1, total) + 1)
                                               : TWITE_OK));
    if (team->rank > 0) {
        tw_team_send(team, &self->count, sizeof self->count, 0);
        tw_team_send(team, self->found, self->count * sizeof *self->found, 0);
    }
    for (int rank = 1; rank < team->size && team->rank == 0; rank++) {
        size_t count = 0;
        tw_team_receive(team, &count, sizeof count, rank);
        tw_team_receive(team, self->found + self->count, count * sizeof *self->found, rank);
        self->count += count;
    }
    return TWITE_OK;
}

static twite_status choose(search *self, twite_pipeline *whole) {
    tw_team *team = self->grid->team;
    TW_TRY(tw_team_agree(team, tw_is_empty(self->area) ? TWITE_OK : find_maxima(self)));
    drop_weak(self);
    TW_TRY(gather(self));
    return tw_team_agree(
        team, whole ? tw_corners_choose(tw_pipeline_plan(whole)->corners, self->found, self->count)
                    : TWITE_OK);
}

twite_status tw_choose_corners(const tw_grid *grid, const tw_patch *scores,
                               const twite_image_step *step, twite_pipeline *whole) {
    twite_image_step settled;
    TW_TRY(tw_step_read(&settled, step, "step"));
    search self = {grid, scores, tw_grid_around(grid, grid->tile, 1), .quality = settled.quality};
    tw_fp_mode mode = tw_fp_mode_enter();
    twite_status status = choose(&self, whole);
    tw_fp_mode_restore(mode);
    free(self.found);
    tw_arena_free(&self.arena);
    return status;
}
