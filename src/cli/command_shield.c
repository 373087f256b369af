/* smalto shield: where failure was avoidable, and a shield that avoids it. */
#include <stdlib.h>

#include "base/array.h"
#include "base/machine.h"
#include "cli/command.h"
#include "report/shield.h"

enum {
    OWN_AIM,
    OWN_AXES,
    OWN_SLICE
};

static const option options[] = {
    [OWN_AIM] = {"aim", "map|gap|worst|verdict",
                 "What to refine for the policy and the shielded loop, as in verify. The default "
                 "is the gap, and then the map.",
                 .kind = OPTION_CHOICE},
    [OWN_AXES] = {"axes", "X,Y", "Draw the maps along these variables.", .kind = OPTION_TEXT},
    [OWN_SLICE] = {"slice", "NAME=VALUE", "Draw only the starts with this value.",
                   .kind = OPTION_TEXT, .repeats = true},
};

typedef struct {
    invocation *call;
    view_request view;
    folder_request folder;
    shield_stage stage;
    const shield_result *result;
} task;

static void show_progress(void *context, const cell_tally *tally)
{
    static const char *const names[] = {"policy", "best controller", "shielded loop"};
    const task *job = context;
    terminal_progress("%.1f s: %s, %zu cells, mean %s", clock_now() - job->call->started,
                      names[job->stage], tally->count, phrase_bounds(tally->mean).text);
}

static smalto_status add_files(output *group, const void *context, smalto_error *error)
{
    const task *job = context;
    return shield_save(group, job->result, &job->view, error);
}

static smalto_status save(const task *job, smalto_error *error)
{
    terminal_progress("Writing the results");
    machine_release_memory();
    return invocation_save(&job->folder, &(folder_content){add_files, job, NULL}, error);
}

static smalto_status deliver(task *job, const shield_result *result, smalto_error *error)
{
    job->result = result;
    invocation *call = job->call;
    const char *folder = call->common[COMMON_OUT].text;
    const smalto_status status = folder != NULL ? save(job, error) : SMALTO_OK;
    terminal_clear_progress();
    if (!call->json && status != SMALTO_ERR_INTERNAL) {
        shield_write_text(stdout, result);
    } else if (status == SMALTO_OK) {
        TRY(json_write(stdout, shield_json(result), error));
    }
    if (status == SMALTO_OK && !call->json && result->shielded != NULL) {
        if (folder != NULL) {
            terminal_print("\n" SHIELD_FILE ", shield.c, the map and report.html are in %s\n",
                           folder);
        } else if (result->shielded->shield->count > 0) {
            terminal_print("\nTo keep the shield, use --out DIR.\n");
        }
    }
    invocation_judge(call,
                     result->shielded != NULL ? result->after.found.judged : VERDICT_UNDECIDED);
    return status;
}

static analysis_options verify_settings(task *job)
{
    invocation *call = job->call;
    analysis_options settings = invocation_verify_options(call);
    if (call->own[OWN_AIM].count > 0) {
        settings.aim = (aim)call->own[OWN_AIM].whole;
    } else if (call->common[COMMON_REQUIRE_SAFE].count == 0) {
        settings.aim = AIM_GAP;
        settings.then_map = true;
    }
    settings.will_save = call->common[COMMON_OUT].text != NULL;
    settings.progress = show_progress;
    settings.context = job;
    return settings;
}

static smalto_status check(const task *job, const model *loop, smalto_error *error)
{
    const smalto_status status = shield_check(loop, error);
    if (status != SMALTO_OK) {
        error_prefix(error, "%s: ", job->call->operand);
        return status;
    }
    if (job->folder.path == NULL) {
        return job->view.axes == NULL && job->view.slice_count == 0
                   ? SMALTO_OK
                   : (smalto_status)FAIL_INPUT(
                         error, "--axes and --slice shape the maps, which only --out DIR writes");
    }
    TRY(view_check(loop, &job->view, error));
    return folder_probe(&job->folder, NULL, error);
}

static smalto_status analyse(task *job, const model *loop, smalto_error *error)
{
    job->folder = invocation_folder(job->call, PART_SHIELD, loop);
    TRY(check(job, loop, error));
    char *path = file_within(job->call->common[COMMON_OUT].text, SHIELD_FILE);
    if (path == NULL) {
        return FAIL_MEMORY(error);
    }
    const shield_options asked = {verify_settings(job), path, &job->stage};
    shield_result result;
    smalto_status status = shield_run(&result, loop, &asked, error);
    if (status == SMALTO_OK) {
        status = deliver(job, &result, error);
        job->result = NULL;
        shield_result_free(&result);
    }
    free(path);
    return status;
}

static smalto_status run(invocation *call, smalto_error *error)
{
    task job = {.call = call,
                .view = {.axes = call->own[OWN_AXES].text,
                         .slices = call->own[OWN_SLICE].texts,
                         .slice_count = call->own[OWN_SLICE].count}};
    model_overrides overrides = invocation_overrides(call);
    overrides.unshielded = true;
    model *loop = NULL;
    TRY(invocation_load(&loop, call, &overrides, error));
    const smalto_status status = analyse(&job, loop, error);
    model_free(loop);
    return status;
}

const command shield_command = {
    .name = "shield",
    .operand = "MODEL",
    .summary = "Find where failure was avoidable, and make a shield that avoids it.",
    .description =
        "For a controller that chooses among actions, bounds the risk of the best controller under "
        "the same faults, and maps the starts where the policy is unsafe and the best is safe. It "
        "makes a table that overrides the policy where that pays, and verifies the shielded loop. "
        "A shield that the model already names is left out. The limits on work and time are for "
        "the whole analysis, and --require-safe judges the shielded loop.",
    .example = "models/pendulum.json --horizon 20 --out results",
    .rank = 4,
    .common = ((TAKES_MODEL | TAKES_REFINEMENT) & ~(TAKES(COMMON_SHIELD) | TAKES(COMMON_AIM))) |
              TAKES(COMMON_OUT) | TAKES(COMMON_REQUIRE_SAFE),
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run};
