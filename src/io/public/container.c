/* Reads the files of spectra that a module does, and turns any filterbank's header into axes. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/module.h"
#include "io/public/spectra.h"
#include "io/text/number.h"
#include "io/text/utc.h"
#include "io/write/axes.h"
#include "io/write/telescopes.h"

tw_stored_spectra tw_nothing_stored(void) {
    return (tw_stored_spectra){.first_megahertz = NAN,
                               .step_megahertz = NAN,
                               .mjd = NAN,
                               .time_step = NAN,
                               .ra_hours = NAN,
                               .dec_degrees = NAN,
                               .reference_megahertz = NAN};
}

static const char *name_from(twite_spectra *self, const char *text) {
    char clean[TW_STORED_TEXT_BYTES];
    const char *copy = tw_arena_text(&self->arena, tw_clean_text(clean, sizeof clean, text));
    return copy && strcmp(copy, "unknown") != 0 ? copy : "";
}

/* Writers put zeros for a start or a position that they do not know. */
static void place_in_time_and_sky(twite_axes *axes, const tw_stored_spectra *found) {
    axes->start = (twite_time){floor(found->mjd), fmod(found->mjd, 1)};
    axes->has_start = found->mjd > 0 && found->mjd < 2973484 &&
                      (found->later_seconds == 0 || tw_utc_add(&axes->start, found->later_seconds));
    axes->start = axes->has_start ? axes->start : (twite_time){0};
    double hours = found->ra_hours;
    double degrees = found->dec_degrees;
    if (*found->ra &&
        !(tw_parse_sexagesimal(found->ra, &hours) && tw_parse_sexagesimal(found->dec, &degrees)))
        return;
    if ((hours != 0 || degrees != 0) && fabs(hours) < 24 && fabs(degrees) <= 90) {
        axes->ra_hours = hours;
        axes->dec_degrees = degrees;
    }
}

void tw_spectra_describe(twite_spectra *self, const tw_stored_spectra *found) {
    twite_axes *axes = &self->axes;
    double last = found->first_megahertz + found->step_megahertz * (double)(axes->channels - 1);
    self->falls = found->step_megahertz < 0;
    axes->unit = found->has_bare_integers ? TW_COUNTS : NULL;
    axes->frequency_start = 1e6 * (self->falls ? last : found->first_megahertz);
    axes->frequency_step = 1e6 * fabs(found->step_megahertz);
    axes->bandwidth = axes->frequency_step * (double)axes->channels;
    axes->time_step = found->time_step > 0 ? found->time_step : (double)NAN;
    if (found->fine_channels > 0 && axes->channels % found->fine_channels == 0)
        axes->fine_channels = (size_t)found->fine_channels;
    place_in_time_and_sky(axes, found);
    axes->is_shifted = found->is_barycentric;
    axes->dm = fmax(found->dm, 0);
    /* A filterbank does not say to which frequency it was aligned. Twite's is the band's centre. */
    if (axes->dm > 0 && !isnan(found->reference_megahertz))
        axes->reference_freq =
            1e6 * (found->reference_megahertz > 0 ? found->reference_megahertz
                                                  : (found->first_megahertz + last) / 2);
    axes->input = name_from(self, found->input);
    axes->source = name_from(self, found->source);
    axes->telescope = *found->telescope ? name_from(self, found->telescope)
                                        : tw_telescope_name(found->telescope_id);
    if (axes->is_shifted || axes->reference_freq > 0)
        tw_note(&self->notes,
                "%s: is barycentred or dedispersed, so its times are not those at the telescope",
                self->file.name);
}

static void name_products(twite_axes *axes, const char *polarisation) {
    static const char *const both[] = {"PP", "QQ"};
    if (axes->products == 2 && strcmp(polarisation, "AABB") == 0)
        axes->product_names = both;
    if (axes->products == 4 && strcmp(polarisation, "IQUV") == 0)
        tw_name_products(axes, TWITE_PRODUCTS_STOKES);
    if (axes->products == 4 && strcmp(polarisation, "AABBCRCI") == 0)
        tw_name_products(axes, TWITE_PRODUCTS_COHERENCE);
}

twite_status tw_open_container(twite_spectra *self, const char *module) {
    tw_stored_spectra found = tw_nothing_stored();
    TW_TRY(tw_load_module(module, "all", TW_READING_ENTRY, (void **)&self->module));
    const char *cause = self->module ? self->module->open(self->file.name, &found, &self->state)
                                     : "its module is of another version";
    if (cause)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: cannot read: %s", self->file.name, cause);
    TW_TRY(tw_spectra_set_shape(self, found.products, found.channels));
    name_products(&self->axes, found.polarisation);
    tw_spectra_describe(self, &found);
    self->axes.expected_spectra = found.spectra;
    return TWITE_OK;
}
