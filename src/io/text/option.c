#include "io/text/option.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "io/text/number.h"
#include "io/text/text.h"

twite_status tw_parse_switch(const char *text, void *field) {
    (void)text;
    *(bool *)field = true;
    return TWITE_OK;
}

twite_status tw_parse_text(const char *text, void *field) {
    *(const char **)field = text;
    return TWITE_OK;
}

twite_status tw_parse_long_duration(const char *text, void *field) {
    size_t length = strlen(text);
    if (length > 0 && tolower((unsigned char)text[length - 1]) == 'm')
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a time with a whole unit, such as 10min or 10ms");
    return tw_parse_duration(text, field);
}

twite_status tw_parse_in_range(const char *text, uint64_t lowest, uint64_t highest,
                               uint64_t *value) {
    if (tw_parse_count(text, value) && *value >= lowest && *value <= highest)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a whole number from %" PRIu64 " to %" PRIu64, lowest,
                   highest);
}

twite_status tw_parse_size(const char *text, size_t lowest, size_t highest, size_t *value) {
    uint64_t wide = 0;
    TW_TRY(tw_parse_in_range(text, lowest, highest, &wide));
    *value = (size_t)wide;
    return TWITE_OK;
}

twite_status tw_parse_choice(const char *text, const char *const *words, int *choice) {
    *choice = tw_find_word(words, text);
    if (*choice >= 0)
        return TWITE_OK;
    tw_set_message("%s", words[0]);
    for (size_t i = 1; words[i]; i++)
        tw_set_message("%s%s%s", twite_error_message(), words[i + 1] ? ", " : " or ", words[i]);
    return TWITE_ERROR_ARGUMENT;
}

twite_status tw_parse_duration(const char *text, void *field) {
    double *seconds = field;
    if (tw_parse_seconds(text, seconds) && *seconds > 0)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a time above 0, such as 0.5 or 10ms");
}
