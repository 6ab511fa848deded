/* The 3 x 3 gradients, from rows of floats that are padded with their border. */
#include <string.h>

#include "core/error.h"
#include "image/stages/stages.h"
#include "image/stages/window.h"

typedef struct gradient {
    tw_window_stage window;
    tw_separable_fn *kernel;
} gradient;

static void pad(const tw_window_stage *window, char *row) {
    tw_image_size size = window->stage.size;
    size_t pixels = size.width / size.channels;
    size_t bytes = size.channels * sizeof(float);
    const ptrdiff_t outside[] = {-1, (ptrdiff_t)pixels};
    for (size_t i = 0; i < TW_COUNT(outside); i++) {
        char *to = row + outside[i] * (ptrdiff_t)bytes;
        size_t place = tw_border_place(window->border, outside[i], pixels);
        if (place < pixels)
            memcpy(to, row + place * bytes, bytes);
        else
            memset(to, 0, bytes);
    }
}

static void make(const tw_window_stage *window, const char *const *rows,
                 char *scratch, // NOLINT(readability-non-const-parameter)
                 const tw_row_task *task) {
    (void)scratch;
    tw_run_on_rows(((const gradient *)window)->kernel,
                   (tw_separable_span){.rows = rows, .channels = window->stage.size.channels},
                   window->stage.size, task);
}

twite_status tw_plan_padded_gradient(tw_image_plan *plan, tw_gradient_result result,
                                     twite_border border) {
    TW_TRY(tw_plan_conversion(plan, TWITE_PIXEL_F32));
    gradient *self = tw_plan_array(plan, 1, sizeof *self);
    if (!self)
        return TWITE_ERROR_MEMORY;
    *self = (gradient){{{1, .pixel_bytes = sizeof(float)}, make, sizeof(float), border, .pad = pad},
                       tw_separable_kernels_for(plan->isa)->gradient[result]};
    tw_plan_window(plan, &self->window, TWITE_PIXEL_F32);
    return TWITE_OK;
}
