/* Runs a 3 x 3 kernel down an image, and gives it its borders. */
#include <string.h>

#include "core/error.h"
#include "image/stages/stages.h"

/* A copy of a block, between the pixels on either side of it. */
enum { END_BYTES = TW_CACHE_LINE + TW_BLOCK * sizeof(float) + TW_CACHE_LINE };

typedef struct rolling {
    tw_stage stage;
    tw_rolling_fn *kernel;
    float scale;
    bool mirrors; /* Or else it repeats the border. */
    size_t source_bytes, kept_bytes;
    size_t bottom_row; /* The one that stands for the row below the image. */
    /* In the state, after the copies of the first and the last block. */
    size_t kept_offsets[2]; /* For even and for odd rows. */
    size_t bottom_offset;
    size_t unwanted_offset; /* For the result of a row that is only taken. */
} rolling;

static inline void copy_ends(const rolling *self, const char *row, char *first, char *last,
                             size_t bytes) {
    tw_image_size size = self->stage.size;
    size_t inset = self->mirrors && size.width > 1;
    size_t rest = size.width - size.last_block;
    if (size.last_block > 0) {
        memcpy(first - bytes, row + inset * bytes, bytes);
        memcpy(first, row, TW_BLOCK * bytes);
        memcpy(first + TW_BLOCK * bytes, row + TW_BLOCK * bytes, bytes);
    }
    memcpy(last - bytes, row + (size.last_block ? size.last_block - 1 : inset) * bytes, bytes);
    if (rest == TW_BLOCK)
        memcpy(last, row + size.last_block * bytes, TW_BLOCK * bytes);
    else
        memcpy(last, row + size.last_block * bytes, rest * bytes);
    memcpy(last + rest * bytes, row + (size.width - 1 - inset) * bytes, bytes);
}

/* Keeps task->newest in place of the row two above it, and makes the row between them. */
static void roll(const rolling *self, char *state, size_t parity, const tw_row_task *task) {
    size_t last_block = self->stage.size.last_block;
    char *first = state + TW_CACHE_LINE;
    char *last = first + END_BYTES;
    if (self->source_bytes == 1)
        copy_ends(self, task->newest, first, last, 1);
    else
        copy_ends(self, task->newest, first, last, sizeof(float));
    char *above = state + self->kept_offsets[parity];
    const char *middle = state + self->kept_offsets[!parity];
    /* The ends come last, when the stores of their copies are done. */
    if (last_block > 0) {
        size_t kept = TW_BLOCK * self->kept_bytes;
        self->kernel(&(tw_rolling_span){
            task->newest + TW_BLOCK * self->source_bytes, above + kept, middle + kept,
            task->result + TW_BLOCK * self->stage.pixel_bytes, last_block - TW_BLOCK, self->scale,
            task->source_ahead, task->result_ahead});
        self->kernel(&(tw_rolling_span){first, above, middle, task->result, TW_BLOCK, self->scale,
                                        (ptrdiff_t)((uintptr_t)task->newest - (uintptr_t)first) +
                                            task->source_ahead,
                                        task->result_ahead});
    }
    size_t kept = last_block * self->kept_bytes;
    uintptr_t source = (uintptr_t)task->newest + last_block * self->source_bytes;
    self->kernel(&(tw_rolling_span){
        last, above + kept, middle + kept, task->last_block, TW_BLOCK, self->scale,
        (ptrdiff_t)(source - (uintptr_t)last) + task->source_ahead, task->result_ahead});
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
                      scale,
                      kind != TW_ROLLING_DIRECTED_L1 && kind != TW_ROLLING_DIRECTED_L2,
                      tw_pixel_bytes(plan->type),
                      .kept_bytes = tw_rolling_kept_bytes(kind, from_bytes)};
    size_t width = tw_padded_width(plan->size);
    self->bottom_row = plan->size.height - 1 - (self->mirrors && plan->size.height > 1);
    self->kept_offsets[0] = (size_t)2 * END_BYTES;
    self->kept_offsets[1] = self->kept_offsets[0] + width * self->kept_bytes;
    self->bottom_offset = self->kept_offsets[1] + width * self->kept_bytes;
    self->unwanted_offset = self->bottom_offset + width * self->source_bytes;
    self->stage.state_bytes = self->unwanted_offset + width * self->stage.pixel_bytes;
    tw_plan_stage(plan, &self->stage, type);
    return TWITE_OK;
}
