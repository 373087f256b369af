#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/number.h"
#include "support/test.h"

/* Any finite double, with extra weight on short decimals, powers of two and subnormals. */
static double draw(test_random *random)
{
    switch (test_below(random, 5)) {
    case 0:
        return (double)test_below(random, 100000) / pow(10, (double)test_below(random, 12));
    case 1:
        return ldexp(1, (int)test_below(random, 2098) - 1074);
    case 2:
        return ldexp((double)test_below(random, 1000), -1074);
    case 3:
        return test_uniform(random, -1, 1);
    default:
        return ldexp(test_uniform(random, -1, 1), (int)test_below(random, 2098) - 1074);
    }
}

/* The sign of the decimal `text` minus `value`. */
static int compare(const char *text, double value)
{
    mpfr_t read;
    mpfr_init2(read, 4000);
    mpfr_set_str(read, text, 10, MPFR_RNDN);
    const int sign = mpfr_cmp_d(read, value);
    mpfr_clear(read);
    return sign;
}

static int count_digits(const char *text)
{
    int count = 0;
    int zeros = 0;
    for (; *text != '\0' && *text != 'e'; text++) {
        if (*text >= '1' && *text <= '9') {
            count += (count > 0 ? zeros : 0) + 1;
            zeros = 0;
        } else if (*text == '0') {
            zeros++;
        }
    }
    return count;
}

static void check_parse(const char *text)
{
    double value = NAN;
    bool exact = false;
    CHECK(number_parse(&value, &exact, text) == strlen(text), "length of %s", text);
    CHECK(value == strtod(text, NULL), "%s read as %a", text, value);
    const bool equal = compare(text, value) == 0;
    CHECK(exact ? equal : !equal || count_digits(text) > 19, "exactness of %s", text);
}

TEST(number, parse_agrees_with_strtod_and_knows_when_it_rounded)
{
    test_random random = {1};
    for (int i = 0; i < 30000; i++) {
        char text[128];
        snprintf(text, sizeof text, "%.*g", 1 + (int)test_below(&random, 24), draw(&random));
        check_parse(text);
        snprintf(text, sizeof text, "%llue%d",
                 (unsigned long long)(test_bits(&random) >> test_below(&random, 64)),
                 (int)test_below(&random, 720) - 380);
        check_parse(text);
    }
}

TEST(number, parse_handles_the_edges)
{
    static const char *const texts[] = {"9007199254740993",
                                        "9007199254740995",
                                        "9007199254740993.0000000000000000000001",
                                        "1.7976931348623158e308",
                                        "1.7976931348623159e308",
                                        "9999999999999999999e308",
                                        "2.4703282292062327e-324",
                                        "2.4703282292062328e-324",
                                        "2.2250738585072011e-308",
                                        "0.500000000000000000000000000000",
                                        "0.000000000000000000000000000000",
                                        "1e23",
                                        "-1e9999",
                                        "1e-9999",
                                        "0e9999",
                                        "+.5",
                                        "5."};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        check_parse(texts[i]);
    }
    char tie[1100];
    snprintf(tie, sizeof tie, "9007199254740993.%01000d", 1);
    check_parse(tie);
}

TEST(number, parse_stops_where_the_number_does)
{
    static const struct {
        const char *text;
        size_t length;
    } cases[] = {{"", 0},      {".", 0},
                 {"-", 0},     {"inf", 0},
                 {"nan", 0},   {" 1", 0},
                 {"0x10", 1},  {"1e", 1},
                 {"1e+", 1},   {"1,5", 1},
                 {".e1", 0},   {"1.2.3", 3},
                 {"1E+2x", 4}, {"1e99999999999999999999999", 25}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double value = 0;
        CHECK(number_parse(&value, NULL, cases[i].text) == cases[i].length, "%s", cases[i].text);
    }
}

TEST(number, format_is_the_shortest_that_reads_back)
{
    test_random random = {2};
    for (int i = 0; i < 40000; i++) {
        const double value = draw(&random);
        char text[NUMBER_TEXT_SIZE];
        const size_t length = number_format(text, value);
        CHECK(length == strlen(text) && strtod(text, NULL) == value, "%a as %s", value, text);
        const int digits = count_digits(text);
        char other[NUMBER_TEXT_SIZE];
        if (digits > 1) {
            CHECK(strtod(number_format_down(other, value, digits - 1), NULL) != value &&
                      strtod(number_format_up(other, value, digits - 1), NULL) != value,
                  "%s could be shorter", text);
        }
    }
}

TEST(number, format_chooses_a_familiar_layout)
{
    static const char *const texts[] = {"0",
                                        "1",
                                        "-2.5",
                                        "0.1",
                                        "0.30000000000000004",
                                        "0.0001",
                                        "1e-5",
                                        "1200",
                                        "1e16",
                                        "1000000000000000",
                                        "1e23",
                                        "5e-324",
                                        "-1.25e-7",
                                        "1.7976931348623157e308"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char text[NUMBER_TEXT_SIZE];
        number_format(text, strtod(texts[i], NULL));
        CHECK(strcmp(text, texts[i]) == 0, "%s written as %s", texts[i], text);
    }
}

TEST(number, directed_formats_agree_with_mpfr)
{
    test_random random = {3};
    mpfr_t exact;
    mpfr_init2(exact, DBL_MANT_DIG);
    for (int i = 0; i < 10000; i++) {
        const double value = draw(&random);
        const int digits = 1 + (int)test_below(&random, 17);
        mpfr_set_d(exact, value, MPFR_RNDN);
        char ours[NUMBER_TEXT_SIZE];
        char theirs[64];
        mpfr_snprintf(theirs, sizeof theirs, "%.*RDe", digits - 1, exact);
        number_format_down(ours, value, digits);
        CHECK(strtold(ours, NULL) == strtold(theirs, NULL), "%s is not %s", ours, theirs);
        mpfr_snprintf(theirs, sizeof theirs, "%.*RUe", digits - 1, exact);
        number_format_up(ours, value, digits);
        CHECK(strtold(ours, NULL) == strtold(theirs, NULL), "%s is not %s", ours, theirs);
    }
    mpfr_clear(exact);
}
