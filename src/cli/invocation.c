/* From a command's options to the settings of the library. */
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "cli/command.h"
#include "cli/interrupt.h"
#include "report/text.h"

model_overrides invocation_overrides(const invocation *call)
{
    return common_overrides(call->common);
}

smalto_status invocation_load(model **loop, invocation *call, const model_overrides *overrides,
                              smalto_error *error)
{
    TRY(model_load(loop, call->operand, overrides, error));
    const smalto_status status = inputs_add_model(&call->inputs, *loop, error);
    if (status != SMALTO_OK) {
        model_free(*loop);
        *loop = NULL;
    }
    return status;
}

folder_request invocation_folder(const invocation *call, folder_part results, const model *loop)
{
    return (folder_request){.path = call->common[COMMON_OUT].text,
                            .command = results,
                            .loop = loop,
                            .inputs = &call->inputs};
}

void invocation_tell(const folder_request *folder, const folder_outcome *outcome)
{
    for (folder_part part = 0; part < PART_COUNT; part++) {
        if (outcome->moved[part]) {
            terminal_warn("earlier results in %s have moved to its folder %s", folder->path,
                          folder_shelf(part));
        }
    }
    if (outcome->renamed) {
        terminal_warn("%s has a file of your own under the name of a result, so that result's name "
                      "starts with " FOLDER_PREFIX,
                      folder->path);
    }
}

smalto_status invocation_save(const folder_request *folder, const folder_content *content,
                              smalto_error *error)
{
    folder_outcome outcome;
    TRY(folder_save(&outcome, folder, content, error));
    invocation_tell(folder, &outcome);
    return SMALTO_OK;
}

static bool is_cancelled(void *context)
{
    (void)context;
    return interrupt_received();
}

const stop_token *invocation_stop_token(invocation *call)
{
    interrupt_catch();
    const double seconds = call->common[COMMON_TIME].number;
    call->stop = (stop_token){seconds > 0 ? call->started + seconds : 0, is_cancelled, NULL};
    return &call->stop;
}

static void show_progress(void *context, const cell_tally *tally)
{
    const invocation *call = context;
    terminal_progress(
        "%.1f s: %zu cells, mean gap %s, undecided %s, worst %s", clock_now() - call->started,
        tally->count, phrase_rounded(tally->mean.hi - tally->mean.lo, 3, ROUND_UP).text,
        phrase_volume(tally, VERDICT_UNDECIDED).text, phrase_bounds(tally->worst).text);
}

/* Once it has freed a large block, glibc would keep later ones in its heap, where they stay
 * resident after they are freed. */
static void return_large_blocks(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
}

analysis_options invocation_verify_options(invocation *call)
{
    if (call->common[COMMON_MEMORY].count > 0) {
        return_large_blocks();
    }
    analysis_options options = common_verify_options(call->common);
    options.threads = invocation_threads(call);
    options.stop = invocation_stop_token(call);
    options.progress = show_progress;
    options.context = call;
    return options;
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
