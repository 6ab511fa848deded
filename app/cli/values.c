#include "app/cli/values.h"

#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "io/text/number.h"
#include "twite/channelizer.h"

twite_status tw_parse_bits(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, (const char *const[]){"8", "32", NULL}, &choice));
    *(size_t *)field = choice == 0 ? 8 : 32;
    return TWITE_OK;
}

twite_status tw_parse_power_bits(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, (const char *const[]){"2", "4", "8", "16", "32", NULL}, &choice));
    *(size_t *)field = (size_t)2 << choice;
    return TWITE_OK;
}

twite_status tw_parse_dm(const char *text, void *field) {
    double *dm = field;
    if (tw_parse_decimal(text, dm) && *dm >= 0)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a dispersion measure in pc/cm^3, of 0 or more");
}

twite_status tw_parse_gain(const char *text, void *field) {
    double *gain = field;
    if (tw_parse_decimal(text, gain) && *gain >= TWITE_MIN_GAIN && *gain <= TWITE_MAX_GAIN)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number from %g to %g", TWITE_MIN_GAIN, TWITE_MAX_GAIN);
}

twite_status tw_parse_threads(const char *text, void *field) {
    return tw_parse_size(text, 1, TWITE_MAX_THREADS, field);
}

twite_status tw_parse_band(const char *text, void *field) {
    double *band = field;
    char low[128];
    size_t length = strcspn(text, ":");
    snprintf(low, sizeof low, "%.*s", (int)length, text);
    if (text[length] && length < sizeof low && tw_parse_hertz(low, &band[0]) &&
        tw_parse_hertz(text + length + 1, &band[1]) && band[0] < band[1])
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a lower and a higher frequency, such as 1420M:1421M");
}
