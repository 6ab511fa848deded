#include "app/look/look.h"

#include <stdlib.h>

#include "app/look/figure.h"
#include "app/look/spectrum_figure.h"

static twite_status begin(void *context, const twite_axes *axes) {
    tw_look *self = context;
    if (self->plot)
        TW_TRY(tw_open_plot(&self->file, self->plot, &(*self->run)->context.naming));
    return tw_overview_init(&self->overview, axes->products - axes->signed_products,
                            tw_all_columns(axes->channels));
}

/* A run gives powers one spectrum at a time. */
static twite_status add(void *context, const twite_block *block) {
    tw_overview_add(&((tw_look *)context)->overview, block->values);
    return TWITE_OK;
}

static void end(void *context, int is_worthless) {
    tw_look *self = context;
    (void)is_worthless;
    tw_overview_free(&self->overview);
    tw_output_close(&self->file);
}

static twite_status find_tones(tw_look *self, const twite_result *result) {
    tw_found_tones *longer = reallocarray(self->found, self->tunings + 1, sizeof *longer);
    if (!longer)
        return TW_OUT_OF_MEMORY();
    self->found = longer;
    tw_found_tones *own = &longer[self->tunings++];
    own->result = result;
    own->count = tw_find_tones(&self->overview, result, own->tones, self->most_tones);
    return TWITE_OK;
}

static twite_status draw(tw_look *self, const twite_result *result) {
    tw_figure_format format = TW_FIGURE_PNG;
    TW_TRY(tw_figure_format_for(self->plot, &format));
    tw_naming_clear_earlier(&(*self->run)->context.naming, &self->file, NULL);
    tw_digest digest = {0};
    twite_status drawn = tw_digest_add(&digest, &self->overview);
    if (drawn == TWITE_OK)
        drawn = tw_draw_spectrum_figure(&self->file, format, &digest, result->axes,
                                        (tw_spectrum_view){.flattens = self->flattens});
    tw_arena_free(&digest.arena);
    return drawn == TWITE_OK || !result->path ? drawn
                                              : TW_FAIL(drawn, "%s; the spectra are whole, in %s",
                                                        twite_error_message(), result->path);
}

static twite_status commit(void *context, const twite_result *result) {
    tw_look *self = context;
    if (self->most_tones > 0)
        TW_TRY(find_tones(self, result));
    if (self->plot)
        TW_TRY(draw(self, result));
    end(self, false);
    return TWITE_OK;
}

twite_status tw_look_check(const tw_look *look) {
    if (look->flattens && !look->plot)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`flatten` is for a picture; give `plot` too");
    return look->plot ? tw_figure_format_for(look->plot, &(tw_figure_format){0}) : TWITE_OK;
}

twite_sink tw_look_sink(tw_look *look) {
    return (twite_sink){sizeof(twite_sink), look, begin, add, .commit = commit, .abandon = end,
                        .is_accessory = 1};
}

const tw_found_tones *tw_look_tones(const tw_look *look, const twite_result *result) {
    for (size_t i = 0; i < look->tunings; i++) {
        if (look->found[i].result == result)
            return &look->found[i];
    }
    return NULL;
}
