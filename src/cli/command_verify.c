/* smalto verify: the bounds, the map and the verdict. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/save.h"
#include "base/array.h"
#include "cli/command.h"
#include "report/summary.h"

enum {
    OWN_AXES,
    OWN_SLICE,
    OWN_RESUME
};

static const option options[] = {
    [OWN_AXES] = {"axes", "X,Y",
                  "Draw the map along these variables. The default is the two on which the bounds "
                  "depend most.",
                  .kind = OPTION_TEXT},
    [OWN_SLICE] =
        {"slice", "NAME=VALUE",
         "Draw only the starts with this value, instead of the worst case over that variable.",
         .kind = OPTION_TEXT, .repeats = true},
    [OWN_RESUME] = {"resume", "DIR",
                    "Go on refining the run that --out saved in this folder. Give --out again to "
                    "save the result.",
                    .kind = OPTION_FOLDER},
};

static void print_saved(const invocation *call, const verify_result *result,
                        const folder_request *folder, save_outcome *saved)
{
    terminal_clear_progress();
    if (call->json) {
        fputs(saved->summary, stdout);
    } else {
        summary_write_text(stdout, result);
        terminal_print("\nThe map, the cells and report.html are in %s\n", folder->path);
    }
    if (saved->tighter_run != NULL && !call->json) {
        const char *slash = folder->path[strlen(folder->path) - 1] == '/' ? "" : "/";
        const bool proved = saved->tighter == TIGHTER_PROVED;
        terminal_print("An earlier run of this question %s tighter, and is kept in %s%s%s\n",
                       proved ? "is" : "claims to be", folder->path, slash, saved->tighter_run);
        terminal_print("%s\n", proved ? "To go on from it, give that folder to --resume."
                                      : "An earlier release made it, so its bounds may be wrong; "
                                        "--resume proves them again.");
        saved->files.moved[PART_VERIFY] = false;
    }
    invocation_tell(folder, &saved->files);
}

static smalto_status print_unsaved(const invocation *call, const verify_result *result,
                                   smalto_error *error)
{
    terminal_clear_progress();
    if (call->json) {
        return json_write(stdout, summary_json(result, NULL), error);
    }
    summary_write_text(stdout, result);
    return SMALTO_OK;
}

static smalto_status deliver(invocation *call, verify_result *result, const folder_request *folder,
                             const view_request *view, smalto_error *error)
{
    invocation_judge(call, result->found.judged);
    if (folder->path == NULL) {
        return print_unsaved(call, result, error);
    }
    terminal_progress("Writing the results");
    save_outcome saved;
    const smalto_status status =
        save_verification(&saved, folder, result, &result->session, view, &call->stop, error);
    if (status == SMALTO_OK) {
        print_saved(call, result, folder, &saved);
    } else if (!call->json && status != SMALTO_ERR_INTERNAL) {
        /* A full disk should not cost people the answer too; programs get the one error object. */
        (void)print_unsaved(call, result, NULL);
    }
    free(saved.summary);
    return status;
}

static smalto_status verify_model(invocation *call, const model *loop, smalto_error *error)
{
    const view_request view = {.axes = call->own[OWN_AXES].text,
                               .slices = call->own[OWN_SLICE].texts,
                               .slice_count = call->own[OWN_SLICE].count};
    folder_request folder = invocation_folder(call, PART_VERIFY, loop);
    folder.resumed = call->own[OWN_RESUME].text;
    if (folder.path != NULL) {
        TRY(view_check(loop, &view, error));
        TRY(folder_probe(&folder, NULL, error));
    } else if (view.axes != NULL || view.slice_count > 0) {
        return FAIL_INPUT(error, "--axes and --slice shape the map, which only --out DIR writes; "
                                 "to verify a slice alone, use --initial NAME=VALUE");
    }
    analysis_options settings = invocation_verify_options(call);
    settings.pool = call->pool;
    settings.resume = call->own[OWN_RESUME].text;
    settings.will_save = folder.path != NULL;
    verify_result result;
    TRY(verify_run(&result, loop, &settings, error));
    const smalto_status status = deliver(call, &result, &folder, &view, error);
    verify_result_free(&result);
    return status;
}

static smalto_status run(invocation *call, smalto_error *error)
{
    const model_overrides overrides = invocation_overrides(call);
    model *loop = NULL;
    TRY(invocation_load(&loop, call, &overrides, error));
    const smalto_status status = verify_model(call, loop, error);
    model_free(loop);
    return status;
}

const command verify_command = {
    .name = "verify",
    .operand = "MODEL",
    .summary = "Prove bounds on the probability of failure from every start.",
    .description = "Tiles the model's initial box with cells, and proves for each a lower and an "
                   "upper bound on the probability of failure within the horizon. A cell is safe "
                   "if its upper bound is at most the threshold, and unsafe if its lower bound is "
                   "above it. Every stop, even by Ctrl-C, leaves sound bounds.",
    .example = "models/pendulum.json --out pendulum-map",
    .rank = 1,
    .common = TAKES_MODEL | TAKES_REFINEMENT | TAKES(COMMON_OUT) | TAKES(COMMON_REQUIRE_SAFE),
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run};
