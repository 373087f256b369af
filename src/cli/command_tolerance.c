#include "cli/command.h"

#include "base/array.h"
#include "report/tolerance.h"

enum {
    OWN_VARY,
    OWN_NETWORK,
    OWN_VALUES,
    OWN_RESOLUTION,
    OWN_AIM
};

enum {
    MOST_NETWORKS = 32
};

static const option options[] = {
    [OWN_VARY] = {"vary", "NAME=LO:HI", "The constant to vary, and its range.", .kind = OPTION_TEXT,
                  .required = true},
    [OWN_NETWORK] = {"network", "FILE",
                     "Use this network instead of the model's. Several are compared.",
                     .kind = OPTION_FILE, .repeats = true},
    [OWN_VALUES] = {"values", "N", "How many evenly spaced values the curve has.", "11", .least = 1,
                    .most = TOLERANCE_MOST_VALUES, .kind = OPTION_WHOLE},
    [OWN_RESOLUTION] = {"resolution", "E",
                        "Stop searching when the safe range ends this near to an unsafe value. The "
                        "default is a thousandth of the range.",
                        .kind = OPTION_NUMBER, .above = true},
    [OWN_AIM] = {"aim", "map|gap|worst|verdict",
                 "What to refine at each value, as in verify. The default is the worst case, the "
                 "gap and the map in turn.",
                 .kind = OPTION_CHOICE},
};

typedef struct {
    invocation *call;
    const char *name;
    size_t count;
    model *loops[MOST_NETWORKS];
} comparison;

static void show_progress(void *context, size_t controller, interval values)
{
    const comparison *job = context;
    phrase where = phrase_of("%s = %.6g", job->name, values.lo);
    if (values.lo < values.hi) {
        phrase_append(&where, " to %.6g", values.hi);
    }
    if (job->count > 1) {
        phrase_append(&where, ", network %zu of %zu", controller + 1, job->count);
    }
    terminal_progress("%.1f s: verifying %s", clock_now() - job->call->started, where.text);
}

static smalto_status load_all(comparison *job, smalto_error *error)
{
    const option_value *networks = &job->call->own[OWN_NETWORK];
    if (networks->count > MOST_NETWORKS) {
        return FAIL_INPUT(error,
                          "--network is given %zu times; compare at most %d networks at once",
                          networks->count, MOST_NETWORKS);
    }
    model_overrides overrides = invocation_overrides(job->call);
    do {
        overrides.network = networks->count > 0 ? networks->texts[job->count] : NULL;
        TRY(invocation_load(&job->loops[job->count], job->call, &overrides, error));
    } while (++job->count < networks->count);
    return SMALTO_OK;
}

static smalto_status add_files(output *group, const void *context, smalto_error *error)
{
    return tolerance_save(group, context, error);
}

static smalto_status publish(invocation *call, const tolerance_result *result,
                             const folder_request *request, smalto_error *error)
{
    terminal_clear_progress();
    const char *folder = request->path;
    const smalto_status status =
        folder != NULL ? invocation_save(request, &(folder_content){add_files, result, NULL}, error)
                       : SMALTO_OK;
    /* A full disk should not cost people the answer too; programs get the one error object. */
    if (!call->json && status != SMALTO_ERR_INTERNAL) {
        tolerance_write_text(stdout, result);
    } else if (status == SMALTO_OK) {
        TRY(json_write(stdout, tolerance_json(result), error));
    }
    if (status == SMALTO_OK && folder != NULL && !call->json) {
        terminal_print("\nThe plot, the table and report.html are in %s\n", folder);
    }
    verdict worst = VERDICT_SAFE;
    for (size_t i = 0; i < result->count && worst != VERDICT_UNSAFE; i++) {
        const verdict judged = tolerance_verdict(&result->findings[i], &result->options.range);
        worst = judged != VERDICT_SAFE ? judged : worst;
    }
    invocation_judge(call, worst);
    return status;
}

static smalto_status compare(comparison *job, smalto_error *error)
{
    invocation *call = job->call;
    const option_value *vary = &call->own[OWN_VARY];
    if (vary->count > 1) {
        return FAIL_INPUT(error,
                          "--vary is given twice; vary one constant, and fix others with --set");
    }
    TRY(load_all(job, error));
    tolerance_options asked = {
        .values = (size_t)call->own[OWN_VALUES].whole,
        .resolution = call->own[OWN_RESOLUTION].number,
        .has_aim = call->own[OWN_AIM].count + call->common[COMMON_REQUIRE_SAFE].count > 0,
        .progress = show_progress,
        .context = job};
    const smalto_status read = tolerance_read_range(&asked.range, job->loops[0], vary->text, error);
    if (read != SMALTO_OK) {
        error_prefix(error, "--vary %s: ", vary->text);
        return read;
    }
    const folder_request folder = invocation_folder(call, PART_TOLERANCE, job->loops[0]);
    if (folder.path != NULL) {
        TRY(folder_probe(&folder, NULL, error));
    }
    job->name = asked.range.name;
    asked.verify = invocation_verify_options(call);
    if (call->own[OWN_AIM].count > 0) {
        asked.verify.aim = (aim)call->own[OWN_AIM].whole;
    }
    asked.verify.pool = call->pool;
    tolerance_result result;
    TRY(tolerance_run(&result, (const model *const *)job->loops, job->count, &asked, error));
    const smalto_status status = publish(call, &result, &folder, error);
    tolerance_result_free(&result);
    return status;
}

static smalto_status run(invocation *call, smalto_error *error)
{
    comparison job = {.call = call};
    const smalto_status status = compare(&job, error);
    for (size_t i = 0; i < job.count; i++) {
        model_free(job.loops[i]);
    }
    return status;
}

const command tolerance_command = {
    .name = "tolerance",
    .operand = "MODEL",
    .summary = "Find how large a constant may be before the model is unsafe.",
    .description =
        "Varies one constant, such as a fault's rate, over a range. It proves safety for "
        "every value from the range's start up to some point, finds the least value "
        "that it can prove unsafe, and traces the bounds across the range. The limits on "
        "work and time are for the whole analysis.",
    .example = "models/cartpole_tight.json --vary p=0:0.5 --out results",
    .rank = 3,
    .common = ((TAKES_MODEL | TAKES_REFINEMENT) & ~(TAKES(COMMON_NETWORK) | TAKES(COMMON_AIM))) |
              TAKES(COMMON_OUT) | TAKES(COMMON_REQUIRE_SAFE),
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run};
