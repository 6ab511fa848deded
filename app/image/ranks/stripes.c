/* The FFT filters across ranks. Each rank filters a stripe of whole rows along them. Corner turns
 * then give each rank whole columns, and take them back. */
#include "app/image/ranks/barriers.h"

#include <math.h>

#include "core/error.h"
#include "core/fp_mode.h"
#include "image/pipeline.h"

/* Stripes are whole strips, so that rows share their transforms as they do in one pipeline. */
static size_t stripe_start(const tw_stripes *self, int rank) {
    uint64_t strips = tw_divide_up(self->grid->height, self->lines);
    size_t row = (size_t)(strips * (uint64_t)rank / (uint64_t)self->grid->team->size) * self->lines;
    return tw_min(row, self->grid->height);
}

static tw_rectangle stripe_of(const void *context, int rank) {
    const tw_stripes *self = context;
    size_t y = stripe_start(self, rank);
    return (tw_rectangle){0, y, self->grid->width, stripe_start(self, rank + 1) - y};
}

static float first_finite(void *context, float own) {
    tw_team *team = ((tw_stripes *)context)->grid->team;
    int first = isnan(own) ? team->size - 1 : team->rank;
    tw_team_reduce(team, &first, MPI_INT, MPI_MIN);
    tw_team_broadcast(team, &own, sizeof own, first);
    return own;
}

/* One turn is of `count` strips, one for each of the first ranks. */
static void plan_turn(const tw_stripes *self, size_t count, size_t strip_pitch) {
    tw_team *team = self->grid->team;
    for (int rank = 0; rank < team->size; rank++) {
        tw_rectangle stripe = stripe_of(self, rank);
        bool takes = (size_t)rank < count;
        self->spread_counts[rank] = takes ? (int)(self->source.area.height * self->lines) : 0;
        self->spread_places[rank] = takes ? (int)((size_t)rank * strip_pitch) : 0;
        self->gathered_counts[rank] =
            (size_t)team->rank < count ? (int)(stripe.height * self->lines) : 0;
        self->gathered_places[rank] = (int)(stripe.y * self->lines);
    }
}

static void turn(tw_team *team, const float *sent, const int *sent_counts, const int *sent_places,
                 float *received, const int *counts, const int *places) {
    double start = tw_team_start_talk(team);
    MPI_Alltoallv(sent, sent_counts, sent_places, MPI_FLOAT, received, counts, places, MPI_FLOAT,
                  MPI_COMM_WORLD);
    for (int rank = 0; rank < team->size; rank++) {
        size_t bytes = rank == team->rank ? 0 : (size_t)sent_counts[rank] * sizeof(float);
        team->traffic.messages += bytes > 0;
        team->traffic.bytes += bytes;
    }
    tw_team_end_talk(team, start);
}

/* A strip at a time for each rank: it is then in the cache for its transforms and its way back. */
static bool filter_columns(void *context, float *strips, size_t strip_pitch, bool has_holes) {
    tw_stripes *self = context;
    tw_team *team = self->grid->team;
    size_t count = tw_divide_up(self->grid->width, self->lines);
    for (size_t first = 0; first < count; first += (size_t)team->size) {
        float *parts = strips + first * strip_pitch;
        plan_turn(self, count - first, strip_pitch);
        turn(team, parts, self->spread_counts, self->spread_places, self->column_strip,
             self->gathered_counts, self->gathered_places);
        if (first + (size_t)team->rank < count)
            tw_line_filter_run(&self->down, self->column_strip, &self->scratch, NULL, 0);
        turn(team, self->column_strip, self->gathered_counts, self->gathered_places, parts,
             self->spread_counts, self->spread_places);
    }
    return tw_team_any(team, has_holes);
}

static twite_status plan_columns(tw_stripes *self, tw_isa isa, double sigma) {
    tw_arena *arena = &self->arena;
    tw_scratch_sizes sizes = {0};
    size_t ranks = (size_t)self->grid->team->size;
    TW_TRY(tw_line_filter_init(&self->down, arena, isa, self->grid->height, sigma, &sizes));
    self->scratch = (tw_scratch){tw_arena_array(arena, sizes.buffer, 1),
                                 .stack = tw_arena_array(arena, sizes.stack, 1)};
    self->column_strip = tw_arena_array(arena, self->grid->height, self->lines * sizeof(float));
    self->gathered_counts = tw_arena_array(arena, ranks, sizeof(int));
    self->gathered_places = tw_arena_array(arena, ranks, sizeof(int));
    self->spread_counts = tw_arena_array(arena, ranks, sizeof(int));
    self->spread_places = tw_arena_array(arena, ranks, sizeof(int));
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

twite_status tw_stripes_open(tw_stripes *self, const tw_grid *grid, twite_pipeline_options options,
                             size_t *memory) {
    tw_isa isa = TW_ISA_GENERIC;
    TW_TRY(tw_isa_select(&isa));
    *self = (tw_stripes){grid, tw_pointwise_kernels_for(isa)->strip_lines,
                         .peers = {first_finite, filter_columns, self}};
    TW_TRY(plan_columns(self, isa, options.steps->sigma));
    tw_rectangle stripe = stripe_of(self, grid->team->rank);
    size_t pixels = stripe.width * stripe.height;
    size_t source_bytes = tw_pixel_bytes(options.type);
    self->source =
        (tw_patch){tw_arena_array(&self->arena, pixels, source_bytes), stripe, options.type, 1};
    self->result =
        (tw_patch){tw_arena_array(&self->arena, pixels, sizeof(float)), stripe, TWITE_PIXEL_F32, 1};
    *memory += pixels * (source_bytes + sizeof(float)) + grid->height * self->lines * sizeof(float);
    if (self->arena.failed || pixels == 0)
        return self->arena.failed ? TWITE_ERROR_MEMORY : TWITE_OK;
    options.height = stripe.height;
    TW_TRY(twite_pipeline_create(&options, &self->pipeline));
    tw_fourier_share(tw_pipeline_plan(self->pipeline)->fourier, &self->peers);
    twite_pipeline_info info = {.size = sizeof info};
    TW_TRY(twite_pipeline_describe(self->pipeline, &info));
    *memory += info.memory;
    return TWITE_OK;
}

void tw_stripes_close(tw_stripes *self) {
    twite_pipeline_destroy(self->pipeline);
    tw_line_filter_free(&self->down);
    tw_arena_free(&self->arena);
}

/* A rank without rows still has its columns. */
static void filter_without_rows(tw_stripes *self) {
    tw_fp_mode mode = tw_fp_mode_enter();
    float nothing = 0;
    first_finite(self, NAN);
    if (filter_columns(self, &nothing, 0, false))
        filter_columns(self, &nothing, 0, false);
    tw_fp_mode_restore(mode);
}

void tw_stripes_filter(tw_stripes *self, const tw_patch *source, const tw_patch *target) {
    tw_division tiles = tw_grid_tiles(self->grid);
    tw_division stripes = {stripe_of, self};
    tw_grid_deal(self->grid, source, tiles, &self->source, stripes);
    if (self->pipeline) {
        twite_image from = tw_patch_view(&self->source, self->source.area);
        twite_image to = tw_patch_view(&self->result, self->result.area);
        twite_pipeline_run(self->pipeline, &from, &to);
    } else {
        filter_without_rows(self);
    }
    tw_grid_deal(self->grid, &self->result, stripes, target, tiles);
}
