#include "analysis/shield.h"

#include <stdlib.h>

#include "abstraction/witness.h"
#include "analysis/counterexample/scenario.h"
#include "analysis/verify_memory.h"
#include "base/array.h"
#include "base/count.h"
#include "base/tuning.h"
#include "system/load.h"

typedef struct {
    shield_result *result;
    const shield_options *options;
    stop_token whole, slice;
} analysis;

smalto_status shield_check(const model *loop, smalto_error *error)
{
    TRY(shield_check_model(loop, error));
    if (loop->endless) {
        return FAIL_INPUT(error, "a shield is made for a number of steps; give a long --horizon, "
                                 "then check it with verify --shield FILE --horizon inf");
    }
    return SMALTO_OK;
}

static size_t map_bytes(const cell_map *map)
{
    return map->count * (map->sides + 2) * sizeof(interval);
}

/* The time until the deadline, less what writing the results so far will take. */
static double seconds_left(const analysis *job, double now)
{
    const shield_result *result = job->result;
    const double left = job->whole.deadline - now;
    /* The policy's cells are only drawn, and a row of avoidable.csv is a long one. */
    const size_t rows = result->before.found.map.count / 4 + result->best.map.count +
                        2 * result->avoidable.map.count;
    const double saving = verify_saving_seconds(result->options.time) +
                          verify_cell_seconds(result->loop) * (double)rows;
    return job->options->verify.will_save
               ? greater(left - tuning->shield_saving_share * saving, left / 4)
               : left;
}

/* Starts a stage, and returns its options. */
static analysis_options begin_stage(analysis *job, shield_stage stage)
{
    const shield_result *result = job->result;
    const analysis_options *all = &result->options;
    analysis_options options = job->options->verify;
    if (job->options->stage != NULL) {
        *job->options->stage = stage;
    }
    /* Of the work and the time that the earlier stages have left. */
    const double share = stage == SHIELD_BEFORE ? tuning->shield_before_share
                         : stage == SHIELD_BEST ? tuning->shield_best_share
                                                : 1.0;
    const double spent = (double)(result->before.found.work + result->best.work) / 1e9;
    options.work = share * greater(all->work - spent, all->work / 20);
    const double now = clock_now();
    job->slice = job->whole;
    if (job->whole.deadline > now) {
        options.time = share * seconds_left(job, now);
        job->slice.deadline = now + options.time;
    }
    /* A tenth is for what the allocator keeps of earlier stages. */
    const size_t held = all->memory / 10 + map_bytes(&result->before.found.map) +
                        map_bytes(&result->best.map) + map_bytes(&result->avoidable.map) +
                        result->file.size;
    options.memory =
        all->memory > held + VERIFY_LEAST_BYTES ? all->memory - held : VERIFY_LEAST_BYTES;
    options.is_stage = true;
    if (options.will_save && stage == SHIELD_AFTER) {
        options.spare_seconds_per_cell =
            tuning->shield_saving_share / 2 * verify_cell_seconds(result->loop);
    }
    options.will_save = false;
    options.stop = &job->slice;
    options.pool = NULL;
    return options;
}

static smalto_status verify_stage(verify_result *found, analysis *job, const model *loop,
                                  shield_stage stage, smalto_error *error)
{
    analysis_options options = begin_stage(job, stage);
    /* A verdict alone would leave the avoidable starts unmapped. */
    if (stage == SHIELD_BEFORE && options.aim == AIM_VERDICT) {
        options.aim = AIM_GAP;
        options.then_map = true;
    }
    return verify_run(found, loop, &options, error);
}

/* No simulation takes the best controller's choices, but its lower bounds hold for the policy too,
 * unless that learns of the step's noise or faults before it chooses. */
static smalto_status audit_best(analysis *job, int threads, smalto_error *error)
{
    shield_result *result = job->result;
    const model *loop = result->loop;
    bool reads_more = loop->group_count > 0 && loop->groups[0].sensor;
    const tape *const reading[] = {loop->controller.inputs, loop->controller.law};
    for (size_t i = 0; i < loop->noise_count * COUNT_OF(reading); i++) {
        const tape *code = reading[i % COUNT_OF(reading)];
        reads_more |= code != NULL && tape_reads(code, loop->slots.noise + i / COUNT_OF(reading));
    }
    const audit_claims claims = {.loop = loop,
                                 .tour = audit_tour_map,
                                 .source = &result->best.map,
                                 .cell_count = result->best.map.count,
                                 .lower_only = true};
    const audit_options options = {audit_work(result->best.work), threads, &job->whole};
    return reads_more ? invariant_status(error)
                      : audit_run(&result->best_audit, &claims, &options, error);
}

static smalto_status find_best(analysis *job, smalto_error *error)
{
    shield_result *result = job->result;
    const analysis_options options = begin_stage(job, SHIELD_BEST);
    analysis_options resolved = verify_resolve(&options);
    verify_divide_memory(&resolved, result->loop);
    /* A shield could only put a safe policy's proof at risk. */
    const bool is_safe = result->before.found.judged == VERDICT_SAFE;
    /* Making the shield may take half of the time that is meant for verifying it. */
    stop_token grace = job->slice;
    grace.deadline += grace.deadline < job->whole.deadline ? options.time / 2 : 0.0;
    TRY(best_run(&result->best, result->loop, &resolved, is_safe ? NULL : &grace, error));
    return audit_best(job, resolved.threads, error);
}

static smalto_status write_file(shield_result *result, smalto_error *error)
{
    shield table;
    if (!regions_to_table(&table, &result->best.regions, result->loop)) {
        return FAIL_MEMORY(error);
    }
    const smalto_status status = shield_write(&result->file, &table, result->loop, error);
    regions_free(&result->best.regions);
    return status;
}

/* What is verified is the file as a user would load it, and nothing else of the synthesis. */
static smalto_status make_shield(analysis *job, smalto_error *error)
{
    shield_result *result = job->result;
    TRY(write_file(result, error));
    TRY(model_reload(&result->shielded, result->loop, NULL, error));
    return model_add_shield(result->shielded, &result->file, job->options->path, error);
}

/* An empty scenario has no faults, and the likeliest of all other draws. */
static bool find_override(shield_example *example, const model *shielded, const stop_token *stop)
{
    runner *machine = runner_new(shielded, stop);
    if (machine == NULL) {
        return false;
    }
    scenario draws = scenario_for(shielded);
    const run_source source = scenario_source(&draws);
    const size_t steps = smaller(shielded->horizon, tuning->shield_example_steps);
    run_trace trace = {0};
    const run_end end = run_whole(machine, example->state, steps, &source, &trace);
    for (size_t step = 0; step < trace.row_count && !example->overridden; step++) {
        example->overridden = trace.rows[step].override != RUN_NO_ACTION;
        example->step = step;
        example->chosen = trace.rows[step].action;
        example->taken = trace.rows[step].override;
    }
    run_trace_free(&trace);
    runner_free(machine);
    return end != RUN_NO_MEMORY;
}

static smalto_status find_examples(analysis *job, smalto_error *error)
{
    shield_result *result = job->result;
    const avoidable_set *found = &result->avoidable;
    for (size_t i = 0; i < found->listed_count; i++) {
        shield_example *example = &result->examples[i];
        example->box = found->listed[i];
        example->state = calloc(result->loop->state_count, sizeof(double));
        if (example->state == NULL) {
            return FAIL_MEMORY(error);
        }
        witness_inside(example->state, result->loop, avoidable_box(found, example->box));
        if (result->shielded != NULL && !find_override(example, result->shielded, &job->whole)) {
            return FAIL_MEMORY(error);
        }
    }
    return SMALTO_OK;
}

static smalto_status count_overrides(analysis *job, smalto_error *error)
{
    shield_result *result = job->result;
    const model *loop = result->shielded;
    gsl_rng generator = {gsl_rng_taus2, malloc(gsl_rng_taus2->size)};
    runner *machine = runner_new(loop, &job->whole);
    double *start = calloc(loop->state_count, sizeof *start);
    bool going = generator.state != NULL && machine != NULL && start != NULL;
    if (going) {
        gsl_rng_set(&generator, 1);
    }
    const run_source source = run_random_source(&generator);
    const size_t steps = smaller(loop->horizon, tuning->shield_rate_steps);
    run_trace trace = {0};
    uint64_t work = 0;
    for (size_t rows = 0; going && rows < tuning->shield_rate_rows &&
                          work < tuning->shield_rate_work && !stop_is_due(&job->whole);
         rows += trace.row_count) {
        run_random_start(start, loop, &generator);
        going = run_whole(machine, start, steps, &source, &trace) != RUN_NO_MEMORY;
        work += run_take_work(machine);
        for (size_t i = 0; i < trace.row_count; i++) {
            result->decisions += trace.rows[i].decided;
            result->overrides += trace.rows[i].override != RUN_NO_ACTION;
        }
    }
    run_trace_free(&trace);
    free(start);
    runner_free(machine);
    free(generator.state);
    return going ? SMALTO_OK : FAIL_MEMORY(error);
}

static smalto_status analyse(analysis *job, smalto_error *error)
{
    shield_result *result = job->result;
    const model *loop = result->loop;
    TRY(verify_stage(&result->before, job, loop, SHIELD_BEFORE, error));
    TRY(find_best(job, error));
    if (!stop_is_cancelled(&job->whole)) {
        TRY(make_shield(job, error));
        TRY(count_overrides(job, error));
    }
    TRY(avoidable_find(&result->avoidable, loop, &result->before.found.map, &result->best, error));
    TRY(find_examples(job, error));
    return result->shielded != NULL
               ? verify_stage(&result->after, job, result->shielded, SHIELD_AFTER, error)
               : SMALTO_OK;
}

smalto_status shield_run(shield_result *result, const model *loop, const shield_options *options,
                         smalto_error *error)
{
    const double started = clock_now();
    *result = (shield_result){.loop = loop, .options = verify_resolve(&options->verify)};
    result->options.stop = NULL;
    result->options.progress = NULL;
    result->options.context = NULL;
    TRY(shield_check(loop, error));
    TRY(verify_check_memory(&result->options, loop, error));
    analysis job = {.result = result, .options = options};
    job.whole = options->verify.stop != NULL ? *options->verify.stop : (stop_token){0};
    const smalto_status status = analyse(&job, error);
    result->seconds = clock_now() - started;
    if (status != SMALTO_OK) {
        shield_result_free(result);
    }
    return status;
}

void shield_result_free(shield_result *result)
{
    verify_result_free(&result->before);
    verify_result_free(&result->after);
    best_result_free(&result->best);
    avoidable_free(&result->avoidable);
    for (size_t i = 0; i < AVOIDABLE_LISTED; i++) {
        free(result->examples[i].state);
    }
    free(result->file.bytes);
    model_free(result->shielded);
    *result = (shield_result){0};
}
