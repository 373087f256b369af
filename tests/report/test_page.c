#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/made_up.h"
#include "report/page.h"
#include "report/page_map.h"

TEST(report_page, text_never_becomes_markup)
{
    char page[256] = "";
    FILE *stream = fmemopen(page, sizeof page, "w");
    REQUIRE(stream != NULL);
    page_print(stream, "<p title=\"%s\">%zu%% %s</p>", "\"'>", (size_t)12, "<b>&θ%s\xFF\x1B\n");
    fclose(stream);
    CHECK(strcmp(page, "<p title=\"&#34;&#39;&#62;\">12% &#60;b&#62;&#38;θ%s\uFFFD\uFFFD\n</p>") ==
              0,
          "wrote %s", page);
}

TEST(report_page, a_map_keeps_to_its_size)
{
    made_up subject;
    made_up_model(&subject, 3);
    made_up_cells(&subject, 30000, true, made_up_noise);
    map_view view;
    REQUIRE(view_choose(&view, &subject.loop, &subject.result.map, NULL, NULL) == SMALTO_OK);
    FILE *stream = fopen(test_path("map.html"), "w");
    REQUIRE(stream != NULL);
    REQUIRE(page_map(stream, &subject.loop, &subject.result, &view, NULL, 500000, NULL) ==
            SMALTO_OK);
    const long size = ftell(stream);
    fclose(stream);
    CHECK(size > 500000 && size < 540000, "%ld bytes", size);
    view_free(&view);
    cell_map_free(&subject.result.map);
}

TEST(report_page, a_chart_takes_any_numbers)
{
    const interval values[] = {{0, 0}, {-INFINITY, INFINITY}, {-1e308, 1e308}, {5e-324, 5e-324}};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        arena pool = {0};
        chart plot = {0};
        for (series_style style = SERIES_BAND; style <= SERIES_LEVEL; style++) {
            series *data = chart_add(&plot, &pool, style, COLOUR_INK, "label", 1);
            REQUIRE(data != NULL);
            series_add(data, 1, values[i]);
        }
        FILE *stream = fopen(test_path("chart.html"), "w");
        REQUIRE(stream != NULL);
        smalto_error error = {0};
        CHECK(page_chart(stream, &plot, PAGE_CHART_HEIGHT, "", &error) == SMALTO_OK &&
                  ftell(stream) > 1000,
              "case %zu: %s", i, error.message);
        fclose(stream);
        arena_free(&pool);
    }
}

TEST(report_page, a_safe_share_is_rounded_outward)
{
    const cell_tally nearly = {.volume = {[VERDICT_SAFE] = 0.99999, [VERDICT_UNSAFE] = 0.00001}};
    const cell_tally exact = {.volume = {[VERDICT_SAFE] = 0.7, [VERDICT_UNSAFE] = 0.3}};
    CHECK(strcmp(phrase_safe_share(&nearly).text, "99.9% to 100%") == 0 &&
              strcmp(phrase_safe_share(&exact).text, "70%") == 0,
          "%s and %s", phrase_safe_share(&nearly).text, phrase_safe_share(&exact).text);
}

TEST(report_page, a_share_never_claims_more_than_it_is)
{
    CU_ASSERT_STRING_EQUAL(phrase_share(0.779873, ROUND_DOWN).text, "77.9%");
    CU_ASSERT_STRING_EQUAL(phrase_share(0.7, ROUND_DOWN).text, "70%");
    CU_ASSERT_STRING_EQUAL(phrase_share(0.1, ROUND_UP).text, "10%");
    CU_ASSERT_STRING_EQUAL(phrase_share(0.9999, ROUND_UP).text, "under 100%");
    CU_ASSERT_STRING_EQUAL(phrase_share(1e-9, ROUND_DOWN).text, "over 0%");
    test_random random = {7};
    for (size_t i = 0; i < 2000; i++) {
        const double share = pow(10, test_uniform(&random, -4.9, -0.001));
        const double down = strtod(phrase_share(share, ROUND_DOWN).text, NULL) / 100;
        const double up = strtod(phrase_share(share, ROUND_UP).text, NULL) / 100;
        CHECK(down <= share && share <= up && up <= 1.101 * down, "%g: %g, %g", share, down, up);
    }
}
