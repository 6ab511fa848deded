#include "app/image/ranks/tiles.h"

#include <string.h>

#include "app/cli/interrupt.h"
#include "app/image/ranks/barriers.h"
#include "core/error.h"
#include "image/barriers/corners.h"
#include "image/pipeline.h"

/* EDGES is local steps that end in full hysteresis. The last two are of one step. */
typedef enum leg_kind { LOCAL, EDGES, FILTER, CORNERS } leg_kind;

typedef struct tw_leg {
    leg_kind kind;
    twite_pipeline_options options; /* As for the whole image. */
    size_t halo;
    size_t buffer; /* Of its target. */
    tw_patch source, target;
    twite_pipeline *pipeline;
    tw_stripes stripes;
} tw_leg;

static leg_kind kind_of(const twite_image_step *step) {
    switch (step->operation) {
    case TWITE_IMAGE_CANNY:
        return step->one_hop ? LOCAL : EDGES;
    case TWITE_IMAGE_LOWPASS:
    case TWITE_IMAGE_HIGHPASS:
        return FILTER;
    case TWITE_IMAGE_CORNERS:
        return CORNERS;
    default:
        return LOCAL;
    }
}

/* Spells out the scores that a list of corners takes by default. Returns the new count. */
static size_t copy_steps(twite_image_step *steps, const twite_image_step *given, size_t count) {
    memcpy(steps, given, count * sizeof *steps);
    if (count == 0 || kind_of(&given[count - 1]) != CORNERS ||
        (count > 1 && given[count - 2].operation == TWITE_IMAGE_HARRIS))
        return count;
    steps[count - 1] =
        (twite_image_step){sizeof *steps, TWITE_IMAGE_HARRIS, .measure = TWITE_CORNER_EIGEN,
                           .full_scale = given[count - 1].full_scale};
    steps[count] = given[count - 1];
    return count + 1;
}

/* A pipeline of one pixel tells the reach of the steps. With one hop, Canny reaches the pixel
 * further that linking needs. */
static twite_status measure_leg(tw_leg *leg) {
    twite_image_step steps[TWITE_IMAGE_MAX_STEPS];
    twite_pipeline_options options = leg->options;
    options.steps = memcpy(steps, options.steps, options.step_count * sizeof *steps);
    options.width = options.height = 1;
    steps[options.step_count - 1].one_hop = 1;
    twite_pipeline *probe = NULL;
    TW_TRY(twite_pipeline_create(&options, &probe));
    const tw_image_plan *plan = tw_pipeline_plan(probe);
    leg->halo = leg->kind == CORNERS ? 1 : plan->chains->halo;
    leg->target.type = plan->type;
    twite_pipeline_destroy(probe);
    return TWITE_OK;
}

static twite_status cut_legs(tw_tiles *self, twite_pipeline_options options) {
    size_t count = copy_steps(self->steps, options.steps, options.step_count);
    self->legs = tw_arena_array(&self->arena, count, sizeof *self->legs);
    if (!self->legs)
        return TWITE_ERROR_MEMORY;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && kind_of(&self->steps[end - 1]) == LOCAL &&
               kind_of(&self->steps[end]) <= EDGES)
            end++;
        tw_leg *leg = &self->legs[self->leg_count++];
        options.steps = &self->steps[first];
        options.step_count = end - first;
        *leg = (tw_leg){kind_of(&self->steps[end - 1]), .options = options};
        TW_TRY(measure_leg(leg));
        options.type = leg->target.type;
    }
    return TWITE_OK;
}

static char *make_pixels(tw_tiles *self, tw_rectangle area, size_t pixel_bytes) {
    size_t bytes = tw_saturating_product(area.width * pixel_bytes, area.height);
    self->memory = tw_saturating_sum(self->memory, bytes);
    return tw_arena_array(&self->arena, bytes, 1);
}

/* All patches have the widest halo. A leg works in place where it can: any that has read its source
 * before it writes, and local steps that keep the size of a pixel. Others go to another buffer. */
static twite_status make_patches(tw_tiles *self, const twite_pipeline_options *options,
                                 bool keeps_source) {
    twite_pixel_type type = options->type;
    size_t channels = tw_max(options->channels, 1);
    size_t halo = 1; /* Measuring the range of the source takes this much. */
    size_t pixel_bytes[3] = {tw_pixel_bytes(type)};
    size_t buffer = 0;
    for (tw_leg *leg = self->legs; leg < self->legs + self->leg_count; leg++) {
        halo = tw_max(halo, leg->halo);
        size_t bytes = tw_pixel_bytes(leg->kind == CORNERS ? leg->options.type : leg->target.type);
        bool resizes = leg->kind == LOCAL && bytes != tw_pixel_bytes(leg->options.type);
        if (resizes || (buffer == 0 && keeps_source))
            buffer = buffer != 1 ? 1 : keeps_source ? 2 : 0;
        leg->buffer = buffer;
        pixel_bytes[buffer] = tw_max(pixel_bytes[buffer], bytes);
    }
    tw_rectangle area = tw_grid_around(&self->grid, self->grid.tile, halo);
    char *pixels[TW_COUNT(pixel_bytes)];
    for (size_t i = 0; i < TW_COUNT(pixels); i++)
        pixels[i] = make_pixels(self, area, channels * pixel_bytes[i]);
    self->patch_memory = self->memory;
    self->result = self->source = (tw_patch){pixels[0], area, type, channels};
    for (tw_leg *leg = self->legs; leg < self->legs + self->leg_count; leg++) {
        leg->source = self->result;
        self->result = leg->target =
            (tw_patch){pixels[leg->buffer], area, leg->target.type, channels};
    }
    return self->arena.failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

twite_status tw_tiles_open(tw_tiles *self, tw_team *team, const twite_pipeline_options *options,
                           bool keeps_source) {
    *self = (tw_tiles){.threads = 1};
    tw_grid_open(&self->grid, team, &self->arena, options->width, options->height);
    twite_status status = cut_legs(self, *options);
    return tw_team_agree(team,
                         status == TWITE_OK ? make_patches(self, options, keeps_source) : status);
}

static void release_legs(tw_tiles *self) {
    for (size_t i = 0; i < self->leg_count; i++) {
        tw_leg *leg = &self->legs[i];
        twite_pipeline_destroy(leg->pipeline);
        tw_stripes_close(&leg->stripes);
        leg->pipeline = NULL;
        leg->stripes = (tw_stripes){0};
    }
    self->memory = self->patch_memory;
}

bool tw_tiles_set_scales(tw_tiles *self, const twite_image_step *steps, size_t count) {
    bool changed = false;
    for (size_t i = 0; i < count; i++) {
        twite_image_step *own = &self->steps[i];
        changed = changed || own->low != steps[i].low || own->high != steps[i].high ||
                  own->full_scale != steps[i].full_scale;
        own->low = steps[i].low;
        own->high = steps[i].high;
        own->full_scale = steps[i].full_scale;
    }
    if (changed)
        release_legs(self);
    return changed;
}

void tw_tiles_close(tw_tiles *self) {
    release_legs(self);
    tw_grid_close(&self->grid);
    tw_arena_free(&self->arena);
}

static tw_rectangle area_of(const tw_tiles *self, const tw_leg *leg) {
    return tw_grid_around(&self->grid, self->grid.tile, leg->halo);
}

static twite_status equip_leg(tw_tiles *self, tw_leg *leg) {
    twite_pipeline_options options = leg->options;
    if (leg->kind == FILTER)
        return tw_stripes_open(&leg->stripes, &self->grid, options, &self->memory);
    if (leg->kind == CORNERS ? self->grid.team->rank > 0 : tw_is_empty(self->grid.tile))
        return TWITE_OK;
    if (leg->kind == CORNERS) {
        options.threads = 1;
    } else {
        options.width = area_of(self, leg).width;
        options.height = area_of(self, leg).height;
    }
    TW_TRY(twite_pipeline_create(&options, &leg->pipeline));
    tw_pipeline_watch(leg->pipeline, tw_interrupt_watch());
    twite_pipeline_info info = {.size = sizeof info};
    TW_TRY(twite_pipeline_describe(leg->pipeline, &info));
    self->memory = tw_saturating_sum(self->memory, info.memory);
    self->threads = tw_max(self->threads, info.threads);
    return TWITE_OK;
}

twite_status tw_tiles_equip(tw_tiles *self) {
    twite_status status = TWITE_OK;
    for (size_t i = 0; i < self->leg_count && status == TWITE_OK; i++)
        status = equip_leg(self, &self->legs[i]);
    return tw_team_agree(self->grid.team, status);
}

/* The pipeline's calls cannot fail here: it has its memory, and the views are ours. */
static void run_local_leg(const tw_tiles *self, const tw_leg *leg) {
    tw_rectangle area = area_of(self, leg);
    if (!leg->pipeline) {
        if (leg->kind == EDGES)
            tw_link_edges(&self->grid, NULL, area);
        return;
    }
    twite_image source = tw_patch_view(&leg->source, area);
    twite_image target = tw_patch_view(&leg->target, area);
    if (leg->kind == LOCAL) {
        twite_pipeline_run(leg->pipeline, &source, &target);
        return;
    }
    size_t rows = 0;
    twite_pipeline_push(leg->pipeline, &source, &rows);
    tw_link_edges(&self->grid, leg->pipeline, area);
    twite_pipeline_pull(leg->pipeline, &target, &rows);
}

twite_status tw_tiles_run(tw_tiles *self) {
    for (size_t i = 0; i < self->leg_count; i++) {
        tw_leg *leg = &self->legs[i];
        if (i > 0)
            TW_TRY(tw_team_agree_to_go_on(self->grid.team, TWITE_OK));
        tw_grid_fill_halo(&self->grid, &leg->source, leg->halo);
        if (leg->kind == CORNERS)
            TW_TRY(tw_choose_corners(&self->grid, &leg->source, leg->options.steps, leg->pipeline));
        else if (leg->kind == FILTER)
            tw_stripes_filter(&leg->stripes, &leg->source, &leg->target);
        else
            run_local_leg(self, leg);
    }
    return TWITE_OK;
}

const twite_corner *tw_tiles_corners(const tw_tiles *self, size_t *count) {
    return tw_corners_list(tw_pipeline_plan(self->legs[self->leg_count - 1].pipeline)->corners,
                           count);
}
