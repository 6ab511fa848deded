/* Runs a 3 x 3 kernel down an image, and gives it its borders. */
#include <string.h>

#include "core/error.h"
#include "image/stages/stages.h"

typedef struct rolling {
    tw_stage stage;
    tw_rolling_fn *kernel;
    tw_rolling_groups groups;
    float scale;
    bool mirrors; /* Or else it repeats the border. */
    size_t source_bytes;
    size_t bottom_row; /* The one that stands for the row below the image. */
    size_t kept_pitch; /* The state starts with what is kept of an even row, and of an odd one. */
    size_t bottom_offset;
    size_t unwanted_offset; /* For the result of a row that is only taken. */
} rolling;

/* Keeps task->newest in place of the row two above it, and makes the row between them. */
static void roll(const rolling *self, char *state, size_t parity, const tw_row_task *task) {
    self->kernel(&(tw_rolling_span){task->newest, state + parity * self->kept_pitch,
                                    state + !parity * self->kept_pitch, task->result,
                                    task->last_block, self->stage.size.width, self->scale,
                                    task->source_ahead, .result_ahead = task->result_ahead});
}

static void keep(const rolling *self, char *state, size_t parity, const char *row) {
    char *unwanted = state + self->unwanted_offset;
    roll(self, state, parity,
         &(tw_row_task){.newest = row, .result = unwanted, .last_block = unwanted});
}

static void save_bottom(const rolling *self, char *state, size_t y, const char *row) {
    if (y == self->bottom_row)
        memcpy(state + self->bottom_offset, row, self->stage.size.width * self->source_bytes);
}

static void take(const tw_stage *stage, char *state, size_t y, const char *row) {
    const rolling *self = (const rolling *)stage;
    save_bottom(self, state, y, row);
    keep(self, state, y % 2, row);
    if (y == 0 && !self->mirrors)
        keep(self, state, 1, row);
}

static void give(const tw_stage *stage, char *state, const tw_row_task *given) {
    const rolling *self = (const rolling *)stage;
    tw_row_task task = *given;
    if (task.newest)
        save_bottom(self, state, task.y + 1, task.newest);
    else
        task.newest = state + self->bottom_offset;
    if (task.y == 0 && self->mirrors)
        keep(self, state, 1, task.newest);
    roll(self, state, (task.y + 1) % 2, &task);
}

static size_t give_rows(const tw_stage *stage, char *state, const tw_rows_task *task) {
    const rolling *self = (const rolling *)stage;
    size_t parity = (task->y + 1) % 2;
    size_t rows = self->groups.rows;
    ptrdiff_t ahead = (ptrdiff_t)tw_round_up(task->rows_ahead, rows);
    /* The bottom row has to be saved as it passes. */
    size_t groups =
        tw_min(task->count, self->bottom_row - tw_min(self->bottom_row, task->y + 1)) / rows;
    self->groups.run[task->streams](&(tw_rolling_span){
        task->newest, state + parity * self->kept_pitch, state + !parity * self->kept_pitch,
        task->result, NULL, stage->size.width, self->scale, ahead * task->source_pitch,
        ahead * task->result_pitch, groups, task->source_pitch, task->result_pitch});
    return groups * rows;
}

twite_status tw_plan_rolling(tw_image_plan *plan, tw_rolling_operator kind, float scale,
                             twite_pixel_type type) {
    bool from_bytes = plan->type == TWITE_PIXEL_U8;
    if (!from_bytes)
        TW_TRY(tw_plan_conversion(plan, TWITE_PIXEL_F32));
    rolling *self = tw_plan_array(plan, 1, sizeof *self);
    if (!self)
        return TWITE_ERROR_MEMORY;
    const tw_rolling_kernels *kernels = tw_rolling_kernels_for(plan->isa);
    *self = (rolling){{1, tw_rolling_result_bytes(kind, from_bytes), .take = take, .give = give},
                      (from_bytes ? kernels->from_bytes : kernels->from_floats)[kind],
                      (from_bytes ? kernels->byte_groups : kernels->float_groups)[kind],
                      scale,
                      tw_rolling_mirrors(kind),
                      .source_bytes = tw_pixel_bytes(plan->type)};
    if (self->groups.rows && plan->size.width >= TW_ROLLING_LEAST_GROUP_WIDTH)
        self->stage.give_rows = give_rows;
    size_t width = tw_padded_width(plan->size);
    self->bottom_row = plan->size.height - 1 - (self->mirrors && plan->size.height > 1);
    self->kept_pitch = width * tw_rolling_kept_bytes(kind, from_bytes) + TW_CACHE_LINE;
    self->bottom_offset = 2 * self->kept_pitch;
    self->unwanted_offset = self->bottom_offset + width * self->source_bytes;
    self->stage.state_bytes = self->unwanted_offset + width * self->stage.pixel_bytes;
    tw_plan_stage(plan, &self->stage, type);
    return TWITE_OK;
}
