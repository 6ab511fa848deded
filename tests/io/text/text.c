/* Numbers, times and text as people write them. */
#include <math.h>

#include "core/integer.h"
#include "io/text/number.h"
#include "io/text/text.h"
#include "io/text/utc.h"
#include "support/testing.h"

/* A NaN means that the text is refused. */
typedef struct spelling {
    const char *text;
    double value;
} spelling;

static void assert_reads(bool (*parse)(const char *, double *), const spelling *cases) {
    for (; cases->text; cases++) {
        double value = 0;
        bool read = parse(cases->text, &value);
        if (read == !!isnan(cases->value) ||
            (read && fabs(value - cases->value) > 1e-15 * fabs(cases->value)))
            fail_msg("'%s' gave %d, %.17g", cases->text, read, value);
    }
}

TEST(frequencies) {
    assert_reads(tw_parse_hertz,
                 (const spelling[]){
                     {"1G", 1e9},     {"1420.4M", 1420.4e6}, {"2.4e6", 2.4e6}, {"800MHz", 8e8},
                     {"800mhz", 8e8}, {"2.4 MS/s", 2.4e6},   {"48K", 48e3},    {"-5k", -5e3},
                     {"1Msps", 1e6},  {"10hz", 10},          {"", NAN},        {"M", NAN},
                     {"1,5M", NAN},   {"0x10", NAN},         {"inf", NAN},     {"nan", NAN},
                     {"1e999", NAN},  {"1e308G", NAN},       {"10ms", NAN},    {"1MM", NAN},
                     {NULL, 0}});
}

TEST(times) {
    assert_reads(tw_parse_seconds, (const spelling[]){{"0.5", 0.5},
                                                      {"10ms", 0.01},
                                                      {"10MS", 0.01},
                                                      {"64us", 64e-6},
                                                      {"64\u00b5s", 64e-6},
                                                      {"64u", 64e-6},
                                                      {"2min", 120},
                                                      {"1h", 3600},
                                                      {"3 s", 3},
                                                      {"1MHz", NAN},
                                                      {NULL, 0}});
}

TEST(angles) {
    assert_reads(tw_parse_sexagesimal, (const spelling[]){{"-00:30:00", -0.5},
                                                          {"+68:45", 68.75},
                                                          {"10 15 36", 10.26},
                                                          {"12.5", 12.5},
                                                          {"1:61:00", NAN},
                                                          {"1:-2:3", NAN},
                                                          {"1:2:3:4", NAN},
                                                          {"1:", NAN},
                                                          {"--1", NAN},
                                                          {NULL, 0}});
}

TEST(counts_keep_all_their_digits) {
    uint64_t count = 0;
    assert_true(tw_parse_count("18446744073709551615", &count) && count == UINT64_MAX);
    assert_true(tw_parse_count("256Ki", &count) && count == 262144);
    assert_true(tw_parse_count("1.1k", &count) && count == 1100);
    assert_true(tw_parse_count("1600000000.0", &count) && count == 1600000000);
    static const char *const refused[] = {
        "18446744073709551616", "2e19", "-1", "1.5", "1e-30", "", "8 bits"};
    for (size_t i = 0; i < TW_COUNT(refused); i++)
        assert_false(tw_parse_count(refused[i], &count));
}

static void assert_instant(const char *text, double later, const char *expected) {
    tw_utc instant;
    char formatted[TW_UTC_TEXT_BYTES];
    assert_true(tw_utc_parse(text, &instant) && tw_utc_add(&instant, later));
    assert_string_equal(tw_utc_format(instant, 9, formatted), expected);
}

TEST(instants) {
    static const char *const same[] = {
        "2024-03-01T00:30:05.25Z", "2024-03-01-00:30:05.250",      "2024-3-1 0:30:05,25 UTC",
        "20240301T003005.25",      "2024-02-29T19:00:05.25-05:30", "2024-03-01t02:30:05.25+0200"};
    for (size_t i = 0; i < TW_COUNT(same); i++)
        assert_instant(same[i], 0, "2024-03-01T00:30:05.250000000Z");
    assert_instant("2024-03-01", 1e-9, "2024-03-01T00:00:00.000000001Z");
    static const char *const refused[] = {"",
                                          "2023-02-29",
                                          "01/02/2024",
                                          "2024-13-01",
                                          "2024-03-01T24:00",
                                          "2024-03-01T12:60",
                                          "2024-03-01T12:00:60",
                                          "2024-03-01T12",
                                          "2024-03-01T12:00 CET",
                                          "1700-01-01"};
    tw_utc instant;
    for (size_t i = 0; i < TW_COUNT(refused); i++)
        assert_false(tw_utc_parse(refused[i], &instant));
}

TEST(leap_seconds_count) {
    assert_instant("2016-12-31T23:59:59", 1.5, "2016-12-31T23:59:60.500000000Z");
    assert_instant("2016-12-31T23:59:59", 2, "2017-01-01T00:00:00.000000000Z");
    assert_instant("2017-01-01T00:59:60+01:00", 0, "2016-12-31T23:59:60.000000000Z");
}

TEST(text_becomes_one_line_of_utf8) {
    char clean[32];
    assert_string_equal(tw_clean_text(clean, sizeof clean, "a\033[2J\nb\xc2\x9b"), "a?[2J?b?");
    assert_string_equal(tw_clean_text(clean, sizeof clean, "Nan\u00e7ay \U0001F4E1"),
                        "Nan\u00e7ay \U0001F4E1");
    assert_string_equal(tw_clean_text(clean, sizeof clean, "Nan\347ay"), "Nan?ay");
    assert_string_equal(tw_clean_text(clean, sizeof clean, "\xed\xa0\x80"), "???");
    assert_string_equal(tw_clean_text(clean, 4, "ab\u00e7"), "ab");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(frequencies),
                                       cmocka_unit_test(times),
                                       cmocka_unit_test(angles),
                                       cmocka_unit_test(counts_keep_all_their_digits),
                                       cmocka_unit_test(instants),
                                       cmocka_unit_test(leap_seconds_count),
                                       cmocka_unit_test(text_becomes_one_line_of_utf8)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
