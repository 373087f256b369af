/* The example that docs/method.md follows by hand, read from that page. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/verify.h"
#include "support/test.h"
#include "system/load.h"

/* Verifies the page's model, for the starts in `initial`. */
static cell_tally verify_example(const char *page, const char *initial, analysis_options options)
{
    const char *start = strstr(page, "```json\n");
    REQUIRE(start != NULL);
    start += strlen("```json\n");
    char *text = strndup(start, strcspn(start, "`"));
    const model_overrides overrides = {.initial = &initial, .initial_count = 1};
    model *loop = NULL;
    REQUIRE(text != NULL && model_load_text(&loop, text, NULL, &overrides, NULL) == SMALTO_OK);
    free(text);
    verify_result result;
    REQUIRE(verify_run(&result, loop, &options, NULL) == SMALTO_OK);
    const cell_tally tally = result.found.tally;
    verify_result_free(&result);
    model_free(loop);
    return tally;
}

TEST(worked_example, the_program_gives_the_bounds_that_were_found_by_hand)
{
    const char *page = test_read("docs/method.md");
    REQUIRE(page != NULL);
    size_t rows = 0;
    for (const char *row = strstr(page, "\n| ["); row != NULL; row = strstr(row + 1, "\n| [")) {
        char words[5][16];
        if (sscanf(row, "\n| [%15[0-9.], %15[0-9.]] | %15s | %15s | %15s", words[0], words[1],
                   words[2], words[3], words[4]) != 5) {
            continue;
        }
        rows++;
        char initial[40];
        snprintf(initial, sizeof initial, "x=%s:%s", words[0], words[1]);
        const analysis_options one_cell = {.method = method_named("unroll"), .max_cells = 1};
        const cell_tally tally = verify_example(page, initial, one_cell);
        CHECK(fabs(tally.mean.lo - strtod(words[2], NULL)) < 1e-12 &&
                  fabs(tally.mean.hi - strtod(words[3], NULL)) < 1e-12,
              "%s: [%g, %g]", initial, tally.mean.lo, tally.mean.hi);
        for (verdict judged = VERDICT_SAFE; judged <= VERDICT_UNDECIDED; judged++) {
            CHECK(tally.volume[judged] == (strcmp(words[4], verdict_name(judged)) == 0),
                  "%s is not %s", initial, words[4]);
        }
    }
    CHECK(rows == 5, "%zu rows were found", rows);
    const analysis_options fine = {.aim = AIM_GAP, .has_precision = true, .precision = 1e-6};
    const interval mean = verify_example(page, "x=0:4", fine).mean;
    CHECK(strstr(page, "= 0.065625.") != NULL && interval_contains(mean, 0.065625) &&
              mean.hi - mean.lo <= 1e-6,
          "the mean is in [%g, %g]", mean.lo, mean.hi);
}
