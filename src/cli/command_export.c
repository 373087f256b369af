/* smalto export: the abstraction, for PRISM or Storm. */
#include "api/save.h"
#include "base/array.h"
#include "cli/command.h"
#include "markov/files/write.h"
#include "report/export_files.h"
#include "report/summary.h"

enum {
    OWN_FORMAT,
    OWN_OUT,
    OWN_FLAT,
    OWN_MAX_TRANSITIONS
};

#define QUOTE(x) #x
#define QUOTE_VALUE(x) QUOTE(x)

static const option options[] = {
    [OWN_FORMAT] = {"format", "prism|prism-language|drn",
                    "PRISM's explicit files, the PRISM language, or Storm's DRN.", "prism",
                    .kind = OPTION_CHOICE},
    [OWN_OUT] = {"out", "DIR", "Write the files into this folder.", .kind = OPTION_FOLDER,
                 .required = true},
    [OWN_FLAT] = {"flat", NULL,
                  "Write the classic interval MDP, with one state for each cell. Its bounds are "
                  "looser.",
                  .kind = OPTION_FLAG},
    [OWN_MAX_TRANSITIONS] = {"max-transitions", "N", "Refuse to write a larger model.",
                             QUOTE_VALUE(EXPORT_DEFAULT_TRANSITIONS), .least = 1, .most = 2e9,
                             .kind = OPTION_WHOLE},
};

/* Beyond this, PRISM takes minutes to build a model from its language. */
static const size_t LANGUAGE_STATES = 10000;

static void print_text(const export_result *result, const char *folder)
{
    const model *loop = result->bounds.loop;
    const layout *exported = &result->exported;
    const refine_result *found = &result->bounds.found;
    terminal_print("%s: %s, by the exported model's own bounds\n", loop->name,
                   verdict_name(found->judged));
    terminal_print("Safe means that no start fails %s with a probability above %s.\n\n",
                   phrase_horizon(loop).text, phrase_threshold(loop).text);
    terminal_print("  Worst probability  %s\n", phrase_bounds(found->tally.worst).text);
    terminal_print("  Mean probability   %s\n", phrase_bounds(found->tally.mean).text);
    terminal_print("  Cells              %zu, method %s, stopped by %s\n", found->map.count,
                   found->used->name, stop_reason_name(found->stopped));
    terminal_print("  Exported model     %zu states, %zu transitions, %u for each step\n",
                   exported->process.state_count, exported->process.transition_count,
                   exported->stride);
    const bool drn = result->options.format == EXPORT_DRN;
    const size_t zeros = write_raised_zeros(exported, drn);
    if (zeros > 0) {
        terminal_print("  Lower bounds of 0  %zu, written as 1e-300 since %s refuses 0\n", zeros,
                       drn ? "Storm" : "PRISM");
    }
    summary_write_notes_text(stdout, loop, found->notes | summary_model_notes(loop));
    terminal_print("\n%s, model.props and cells.csv are in %s\n",
                   export_file(result->options.format, 0), folder);
}

static smalto_status deliver(invocation *call, const export_result *result,
                             const folder_request *folder, smalto_error *error)
{
    terminal_progress("Writing the model");
    folder_outcome saved;
    TRY(save_export(&saved, folder, result, error));
    invocation_tell(folder, &saved);
    terminal_clear_progress();
    const size_t states = result->exported.process.state_count;
    if (result->options.format == EXPORT_PRISM_LANGUAGE && states > LANGUAGE_STATES) {
        terminal_warn("PRISM is slow to build %zu states from its language; --format prism loads "
                      "far sooner",
                      states);
    }
    if (call->json) {
        TRY(json_write(stdout, export_json(result), error));
    } else {
        print_text(result, folder->path);
    }
    invocation_judge(call, result->bounds.found.judged);
    return SMALTO_OK;
}

static smalto_status export_model(invocation *call, const model *loop, smalto_error *error)
{
    const export_options asked = {.format = (export_format)call->own[OWN_FORMAT].whole,
                                  .flat = call->own[OWN_FLAT].count > 0,
                                  .most_transitions = call->own[OWN_MAX_TRANSITIONS].whole};
    folder_request folder = invocation_folder(call, PART_EXPORT, loop);
    folder.path = call->own[OWN_OUT].text;
    folder.format = asked.format;
    TRY(folder_probe(&folder, NULL, error));
    const analysis_options refining = invocation_verify_options(call);
    export_result result;
    TRY(export_run(&result, loop, &refining, &asked, error));
    const smalto_status status = deliver(call, &result, &folder, error);
    export_result_free(&result);
    return status;
}

static smalto_status run(invocation *call, smalto_error *error)
{
    const model_overrides overrides = invocation_overrides(call);
    model *loop = NULL;
    TRY(invocation_load(&loop, call, &overrides, error));
    const smalto_status status = export_model(call, loop, error);
    model_free(loop);
    return status;
}

const command export_command = {
    .name = "export",
    .operand = "MODEL",
    .summary = "Write the abstraction as an interval MDP for PRISM or Storm.",
    .description = "Refines as verify does, and writes the result as a model that other checkers "
                   "load. The first property of model.props, at the state that cells.csv gives for "
                   "a cell, is that cell's upper bound.",
    .example = "models/pendulum.json --max-cells 2000 --format prism --out pendulum-prism",
    .rank = 5,
    .common = TAKES_MODEL | TAKES_REFINEMENT | TAKES(COMMON_REQUIRE_SAFE),
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run};
