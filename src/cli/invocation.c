/* From a command's options to the settings of the library. */
#include "cli/command.h"
#include "cli/interrupt.h"

model_overrides invocation_overrides(const invocation *call)
{
    const option_value *given = call->common;
    return (model_overrides){.horizon = given[COMMON_HORIZON].text,
                             .threshold = given[COMMON_THRESHOLD].text,
                             .set = given[COMMON_SET].texts,
                             .set_count = given[COMMON_SET].count,
                             .initial = given[COMMON_INITIAL].texts,
                             .initial_count = given[COMMON_INITIAL].count,
                             .network = given[COMMON_NETWORK].text,
                             .network_dir = given[COMMON_NETWORK_DIR].text};
}

static bool is_cancelled(void *context)
{
    (void)context;
    return interrupt_received();
}

const watch *invocation_watch(invocation *call)
{
    interrupt_catch();
    const double seconds = call->common[COMMON_TIME].number;
    call->limit = (watch){seconds > 0 ? call->started + seconds : 0, is_cancelled, NULL};
    return &call->limit;
}

static void show_progress(void *context, const cell_tally *tally)
{
    const invocation *call = context;
    terminal_progress("%.1f s: %zu cells, mean gap %.3g, undecided %.3g%%, worst %.3g to %.3g",
                      watch_now() - call->started, tally->count, tally->mean.hi - tally->mean.lo,
                      100 * tally->volume[VERDICT_UNDECIDED], tally->worst.lo, tally->worst.hi);
}

verify_options invocation_verify_options(invocation *call)
{
    const option_value *given = call->common;
    const bool implied = given[COMMON_REQUIRE_SAFE].count > 0 && given[COMMON_AIM].count == 0;
    return (verify_options){.use = (method_choice)given[COMMON_METHOD].whole,
                            .target = implied ? AIM_VERDICT : (aim)given[COMMON_AIM].whole,
                            .has_precision = given[COMMON_PRECISION].count > 0,
                            .precision = given[COMMON_PRECISION].number,
                            .work = given[COMMON_WORK].number,
                            .seconds = given[COMMON_TIME].number,
                            .cells = (size_t)given[COMMON_MAX_CELLS].whole,
                            .bytes = (size_t)given[COMMON_MEMORY].whole,
                            .threads = invocation_threads(call),
                            .limit = invocation_watch(call),
                            .progress = show_progress,
                            .context = call};
}

int invocation_threads(const invocation *call)
{
    const option_value *given = &call->common[COMMON_THREADS];
    return given->count > 0 ? (int)given->whole : verify_default_threads();
}

void invocation_judge(invocation *call, verdict judged)
{
    if (call->common[COMMON_REQUIRE_SAFE].count > 0 && judged != VERDICT_SAFE) {
        call->status = judged == VERDICT_UNSAFE ? STATUS_VIOLATED : STATUS_UNDECIDED;
    }
}
