#include "image/stages/window.h"

#include <string.h>

#include "image/kernels/features.h"

enum { MARGIN_LINES = 6 };

/* The slot after the ring is all zeros. */
static char *slot_at(const tw_window_stage *self, char *state, size_t slot) {
    return state + slot * self->slot_bytes + (size_t)MARGIN_LINES * TW_CACHE_LINE;
}

static char *room(const tw_stage *stage, char *state, size_t y) {
    const tw_window_stage *self = (const tw_window_stage *)stage;
    return slot_at(self, state, (uint32_t)y % (uint32_t)self->slots);
}

static void take(const tw_stage *stage, char *state, size_t y, const char *row) {
    const tw_window_stage *self = (const tw_window_stage *)stage;
    char *slot = room(stage, state, y);
    size_t bytes = stage->size.width * self->source_bytes;
    if (row != slot)
        memcpy(slot, row, bytes);
    if (self->pad)
        self->pad(self, slot);
    else if (self->border == TWITE_BORDER_CONSTANT && stage->size.width % TW_BLOCK != 0)
        memset(slot + bytes, 0, tw_padded_width(stage->size) * self->source_bytes - bytes);
}

static void give(const tw_stage *stage, char *state, const tw_row_task *task) {
    const tw_window_stage *self = (const tw_window_stage *)stage;
    if (task->newest)
        take(stage, state, task->y + stage->reach, task->newest);
    const char **rows = (const char **)(void *)(state + self->pointers_offset);
    for (size_t i = 0; i <= 2 * stage->reach; i++) {
        ptrdiff_t y = (ptrdiff_t)(task->y + i) - (ptrdiff_t)stage->reach;
        size_t place = tw_border_place(self->border, y, stage->size.height);
        rows[i] = place < stage->size.height ? room(stage, state, place)
                                             : slot_at(self, state, self->slots);
    }
    self->make(self, rows, state + self->scratch_offset, task);
}

void tw_plan_window(tw_image_plan *plan, tw_window_stage *window, twite_pixel_type type) {
    tw_stage *stage = &window->stage;
    size_t rows = 2 * stage->reach + 1;
    size_t row_bytes = window->source_bytes ? tw_padded_width(plan->size) * window->source_bytes
                                            : tw_edge_row_bytes(plan->size.width);
    window->slots = tw_min(rows, plan->size.height);
    /* An odd number of lines keeps the rows in different sets. */
    window->slot_bytes =
        ((tw_divide_up(row_bytes, TW_CACHE_LINE) + (size_t)2 * MARGIN_LINES) | 1) * TW_CACHE_LINE;
    window->pointers_offset =
        (window->slots + (window->border == TWITE_BORDER_CONSTANT)) * window->slot_bytes;
    window->scratch_offset =
        window->pointers_offset + tw_round_up(rows * sizeof(char *), TW_CACHE_LINE);
    stage->state_bytes = window->scratch_offset + window->scratch_bytes;
    stage->room = room;
    stage->take = take;
    stage->give = give;
    tw_plan_stage(plan, stage, type);
}
