#include "app/radio/also.h"

#include <string.h>
#include <strings.h>

#include "app/cli/values.h"
#include "app/radio/framing.h"
#include "core/error.h"
#include "core/integer.h"

static const tw_option own_settings[] = {
    {"products", "NAME", tw_parse_products, .offset = 0},
    {"bits", "N", tw_parse_power_bits, .offset = offsetof(twite_output_options, bits)},
    {"band", "LOW:HIGH", tw_parse_band, .offset = offsetof(twite_output_options, band)}};

twite_status tw_parse_frames(const char *text, uint64_t *frames) {
    *frames = 0;
    if (strcasecmp(text, "all") == 0 ||
        tw_parse_in_range(text, 1, (uint64_t)1 << 62, frames) == TWITE_OK)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number of frames from 1 to 2^62, or all");
}

/* Returns what follows the last colon, and ends the text there. NULL if there is none. */
static const char *cut_last_field(char *text) {
    char *colon = strrchr(text, ':');
    if (colon)
        *colon = '\0';
    return colon ? colon + 1 : NULL;
}

/* NULL if the text after a comma is no setting, and so is part of the file's name. */
static const tw_option *setting_in(const char *text) {
    const char *colon = strchr(text, ':');
    if (colon && strchr(colon + 1, ':'))
        return NULL;
    for (const tw_option *own = own_settings; own < own_settings + TW_COUNT(own_settings); own++) {
        if (strncmp(text, own->name, strlen(own->name)) == 0 && text[strlen(own->name)] == '=')
            return own;
    }
    return NULL;
}

static twite_status cut_settings(char *text, twite_output_options *also) {
    const tw_option *own = NULL;
    for (char *comma; (comma = strrchr(text, ',')) && (own = setting_in(comma + 1));
         *comma = '\0') {
        if (own->parse(strchr(comma, '=') + 1, (char *)also + own->offset) != TWITE_OK)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "an output whose %s= is %s", own->name,
                           twite_error_message());
    }
    return TWITE_OK;
}

/* A time has its unit, so that it is not taken for frames. */
static bool parse_step(const char *text, twite_output_options *also) {
    return tw_parse_frames(text, &also->integrate) == TWITE_OK ||
           ((strchr(text, 's') || strstr(text, "min")) &&
            tw_parse_duration(text, &also->tsamp) == TWITE_OK);
}

/* From the right, since a file's name may have colons and commas too. */
twite_status tw_add_also(tw_radio_request *request, const char *text, tw_arena *arena) {
    if (request->output_count == TWITE_RUN_MAX_OUTPUTS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "among the %d that may be given",
                       TWITE_RUN_MAX_OUTPUTS - 1);
    char *label = tw_arena_array(arena, sizeof "--also " + strlen(text), 1);
    if (!label)
        return TWITE_ERROR_MEMORY;
    char *copy = stpcpy(label, "--also ");
    twite_output_options *also = &request->outputs[request->output_count++];
    *also = (twite_output_options){.output = memcpy(copy, text, strlen(text) + 1), .label = label};
    TW_TRY(cut_settings(copy, also));
    const char *step = cut_last_field(copy);
    const char *channels = cut_last_field(copy);
    if (channels && *copy && tw_parse_channels(channels, &also->channels) == TWITE_OK &&
        parse_step(step, also))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "FILE:CHANNELS:INTEGRATE with 1 to %d channels, such as fast.fil:8:128 or "
                   "fast.fil:8:1ms,products=ppqq,bits=8,band=1G:1.1G",
                   TWITE_SPECTROMETER_MAX_CHANNELS);
}

/* `sums_bands` tells that products were given. */
static twite_output_options with_shared(const twite_output_options *own,
                                        const twite_output_options *shared) {
    const double *band = own->band[0] < own->band[1] ? own->band : shared->band;
    return (twite_output_options){.channels = own->channels,
                                  .taps = shared->taps,
                                  .window = shared->window,
                                  .arith = shared->arith,
                                  .integrate = own->integrate,
                                  .tsamp = own->tsamp,
                                  .products = own->sums_bands ? own->products : shared->products,
                                  .kurtosis = shared->kurtosis,
                                  .blank_dc = shared->blank_dc,
                                  .output = own->output,
                                  .bits = own->bits,
                                  .sums_bands = own->sums_bands || shared->sums_bands,
                                  .label = own->label,
                                  .dm = shared->dm,
                                  .align = shared->align,
                                  .band = {band[0], band[1]}};
}

twite_status tw_share_options(tw_radio_request *request) {
    const twite_output_options shared = request->outputs[0];
    request->outputs->bits = 0;
    request->outputs->gain = 0;
    size_t takers = 0;
    for (size_t i = request->output_count; i-- > 0;) {
        twite_output_options *output = &request->outputs[i];
        if (i > 0)
            *output = with_shared(output, &shared);
        tw_storage storage = {0};
        if (output->output)
            TW_TRY(tw_choose_storage(output, &storage));
        bool takes = storage.format && storage.format->power_bits && output->bits == 0;
        takers += takes;
        if (takes || (i == 0 && takers == 0)) {
            output->bits = shared.bits;
            output->gain = shared.gain;
        }
    }
    return TWITE_OK;
}
