/* Takes the input as each kind of value that flags and headers hold. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fuzzing.h"
#include "io/text/number.h"
#include "io/text/text.h"
#include "io/text/utc.h"

static void check_instant(tw_utc instant) {
    char text[TW_UTC_TEXT_BYTES];
    tw_utc again;
    REQUIRE(instant.fraction >= 0 && instant.fraction <= 1);
    /* Before 1972, UTC's seconds and steps were not whole. The last instants round to 10000. */
    if (instant.day >= 41317 && instant.day < 2973483) {
        REQUIRE(tw_utc_parse(tw_utc_format(instant, 9, text), &again));
        REQUIRE(fabs(tw_utc_seconds_between(instant, again)) < 1e-9);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    REQUIRE(text);
    double value = 0;
    uint64_t count = 0;
    REQUIRE(!tw_parse_decimal(text, &value) || isfinite(value));
    REQUIRE(!tw_parse_hertz(text, &value) || isfinite(value));
    REQUIRE(!tw_parse_seconds(text, &value) || isfinite(value));
    REQUIRE(!tw_parse_sexagesimal(text, &value) || isfinite(value));
    if (tw_parse_count(text, &count) && tw_parse_decimal(text, &value))
        REQUIRE(fabs((double)count - value) <= 1e-15 * value);
    tw_utc instant;
    if (tw_utc_parse(text, &instant))
        check_instant(instant);
    if (tw_utc_parse_mjd(text, &instant))
        check_instant(instant);
    /* cairo fails on text that is not valid UTF-8, and mbstowcs() is the judge of that here. */
    char clean[40];
    tw_clean_text(clean, sizeof clean, text);
    REQUIRE(setlocale(LC_CTYPE, "C.UTF-8"));
    REQUIRE(mbstowcs(NULL, clean, 0) != (size_t)-1 && !strpbrk(clean, "\n\r\033"));
    free(text);
    return 0;
}
