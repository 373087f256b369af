/* How the unrolling spends its work. */
#include "abstraction/portfolio.h"
#include "support/test.h"
#include "system/load.h"

/* The network's float32 rounding holds a band of starts open, and no walk narrows that. Walking
 * each half that meets it leaves 0.037 undecided. */
TEST(unroll, cells_that_rounding_holds_open_are_not_walked_again_and_again)
{
    model *loop = NULL;
    REQUIRE(model_load(&loop, "models/cartpole_tight.json", NULL, NULL) == SMALTO_OK);
    const analysis_options options = {.method = &unroll_method, .threads = 1, .work = 1};
    portfolio_result result;
    REQUIRE(portfolio_run(&result, loop, &options, NULL) == SMALTO_OK);
    const double undecided = result.tally.volume[VERDICT_UNDECIDED];
    CHECK(undecided < 0.027, "%g is undecided", undecided);
    portfolio_result_free(&result);
    model_free(loop);
}
