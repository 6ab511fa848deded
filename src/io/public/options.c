#include "io/public/options.h"

#include <math.h>

#include "core/error.h"
#include "core/sized.h"
#include "io/write/axes.h"
#include "twite/channelizer.h"

twite_status tw_read_output_options(twite_output_options *options,
                                    const twite_output_options *given) {
    TW_TRY(tw_sized_read(options, sizeof *options, TW_SIZE_THROUGH(twite_output_options, label),
                         given, "options"));
    if (options->kind != TWITE_PROFILES)
        TW_TRY(tw_check_choice("kind", (int)options->kind, TWITE_VOLTAGES));
    TW_TRY(tw_check_choice("products", (int)options->products, TWITE_PRODUCTS_STOKES));
    TW_TRY(tw_check_choice("output_order", (int)options->output_order, TWITE_ORDER_TFP));
    if (!(options->tsamp >= 0 && isfinite(options->tsamp)))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "tsamp is %g; it must be a time above 0",
                       options->tsamp);
    if (options->bits == 1 || options->bits > 32 || (options->bits & (options->bits - 1)))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "bits is %zu; it must be 2, 4, 8, 16 or 32",
                       options->bits);
    if (!(options->dm >= 0 && options->period >= 0 && options->subint >= 0 &&
          isfinite(options->dm + options->period + options->subint)))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "`dm`, `period` and `subint` must be finite, and not negative");
    if (!(options->band[0] <= options->band[1] && isfinite(options->band[0] + options->band[1])))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "`band` must be two frequencies, with the lower first");
    if (options->kind == TWITE_PROFILES
            ? options->integrate || options->tsamp > 0 || options->blank_dc || options->mask ||
                  options->align || tw_has_band(options->band) || options->bits ||
                  options->gain != 0
            : options->period > 0 || options->polyco || options->bins || options->subint > 0)
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "folding takes `period` or `polyco`, `bins` and `subint`, in place of "
            "`integrate`, `tsamp`, `blank_dc`, `mask`, `align`, `band`, `bits` and `gain`");
    if (options->gain != 0 && !(options->gain >= TWITE_MIN_GAIN && options->gain <= TWITE_MAX_GAIN))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "gain is %g; it must be from %g to %g", options->gain,
                       TWITE_MIN_GAIN, TWITE_MAX_GAIN);
    if (options->kind == TWITE_VOLTAGES &&
        (options->integrate || options->tsamp > 0 || options->products || options->kurtosis != 0 ||
         options->blank_dc || options->mask))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "voltages take no `integrate`, `tsamp`, `products`, `kurtosis`, `blank_dc` or `mask`");
    if (options->kind == TWITE_POWERS && !options->output &&
        (options->bits % 32 != 0 || options->gain != 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "`bits` and `gain` are those of a file of powers; give `output`");
    return TWITE_OK;
}
