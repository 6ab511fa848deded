/* A stage that keeps its last rows as they are, in a ring, and makes each result from those. */
#ifndef TW_IMAGE_STAGES_WINDOW_H
#define TW_IMAGE_STAGES_WINDOW_H

#include "image/plan.h"

typedef struct tw_window_stage tw_window_stage;

/* `rows` are those from y - reach to y + reach, padded to blocks. `scratch` is the stage's own. */
typedef void tw_window_fn(const tw_window_stage *window, const char *const *rows, char *scratch,
                          const tw_row_task *task);

struct tw_window_stage {
    tw_stage stage; /* With `reach` and `pixel_bytes`. */
    tw_window_fn *make;
    size_t source_bytes; /* Of a pixel; 0 for rows of edges. */
    /* It gives the rows above and below. A constant one also has zeros left and right. */
    twite_border border;
    size_t scratch_bytes;
    /* Gives a row with a layout of its own its left and right borders; or NULL. The row has margins
     * of 384 bytes. */
    void (*pad)(const tw_window_stage *window, char *row);

    /* tw_plan_window() sets these. */
    size_t slots, slot_bytes;
    size_t pointers_offset, scratch_offset;
};

void tw_plan_window(tw_image_plan *plan, tw_window_stage *window, twite_pixel_type type);

#endif
