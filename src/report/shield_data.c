/* The results of a shield analysis for programs. */
#include <math.h>

#include "report/csv.h"
#include "report/shield.h"
#include "report/summary.h"

static const char *action_name(const model *loop, uint8_t action)
{
    return action != BEST_NO_ACTION ? loop->actions[action].name : NULL;
}

static cJSON *verification_json(const verify_result *result)
{
    return result->loop != NULL ? summary_json(result, NULL) : cJSON_CreateNull();
}

static void write_best(cJSON *json, const shield_result *result)
{
    const best_result *best = &result->best;
    json_text(json, "verdict", verdict_name(verdict_of(result->loop, best->tally.worst)));
    summary_write_tally(json, &best->tally);
    json_count(json, "cells", best->map.count);
    json_text(json, "stopped", stop_reason_name(best->stopped));
    json_number(json, "work", (double)best->work / 1e9);
    summary_write_notes(json, result->loop, best->notes);
}

static void write_table(cJSON *json, const shield_result *result)
{
    if (result->shielded == NULL) {
        json_null(json, "shield");
        return;
    }
    const shield *table = result->shielded->shield;
    cJSON *members = json_object(json, "shield");
    json_text(members, "sha256", table->hash);
    json_count(members, "regions", table->count);
    cJSON *inputs = json_array(members, "inputs");
    for (size_t i = 0; i < table->input_count; i++) {
        json_text(inputs, NULL, result->loop->variables[table->inputs[i]].name);
    }
    json_bool(members, "reads_step", table->timed);
    json_number(members, "touched", result->best.touched);
    json_number(members, "override_rate",
                result->decisions > 0 ? (double)result->overrides / (double)result->decisions
                                      : NAN);
}

static void write_example(cJSON *json, const shield_result *result, const shield_example *example)
{
    const model *loop = result->loop;
    const size_t source = result->avoidable.sources[example->box];
    const interval risk = result->avoidable.map.bounds[example->box];
    const interval least = result->best.map.bounds[source];
    cJSON *entry = json_object(json, NULL);
    summary_write_state(entry, "state", loop, example->state);
    json_bounds(entry, "before", risk.lo, risk.hi);
    json_bounds(entry, "best", least.lo, least.hi);
    json_text(entry, "policy_action", action_name(loop, result->best.starts[source].policy));
    json_text(entry, "best_action", action_name(loop, result->best.starts[source].action));
    if (example->overridden) {
        cJSON *override = json_object(entry, "override");
        json_count(override, "step", example->step);
        json_text(override, "from", loop->actions[example->chosen].name);
        json_text(override, "to", loop->actions[example->taken].name);
    } else {
        json_null(entry, "override");
    }
}

cJSON *shield_json(const shield_result *result)
{
    const uint64_t work = result->before.found.work + result->best.work + result->after.found.work;
    cJSON *json = cJSON_CreateObject();
    summary_write_heading(json, result->loop);
    json_number(json, "avoidable", result->avoidable.share);
    write_table(json, result);
    json_add(json, "before", verification_json(&result->before));
    json_add(json, "after", verification_json(&result->after));
    write_best(json_object(json, "best"), result);
    cJSON *worst_avoidable = json_array(json, "worst_avoidable");
    for (size_t i = 0; i < result->avoidable.listed_count; i++) {
        write_example(worst_avoidable, result, &result->examples[i]);
    }
    json_number(json, "seconds", round(result->seconds * 1e3) / 1e3);
    json_number(json, "work", (double)work / 1e9);
    summary_write_audit(
        json, audit_sum(audit_sum(result->before.audit, result->best_audit), result->after.audit));
    summary_write_provenance(json, result->loop, &result->options);
    return json;
}

static void write_action(FILE *stream, const model *loop, uint8_t action, char end)
{
    csv_write_text(stream, action != BEST_NO_ACTION ? loop->actions[action].name : "", "");
    fputc(end, stream);
}

void shield_write_csv(FILE *stream, const shield_result *result)
{
    const model *loop = result->loop;
    const avoidable_set *found = &result->avoidable;
    csv_write_heading(stream, loop, loop->state_count,
                      "lower,upper,best_lower,best_upper,policy_action,best_action");
    for (size_t box = 0; box < found->map.count; box++) {
        const size_t source = found->sources[box];
        csv_write_intervals(stream, avoidable_box(found, box), loop->state_count);
        csv_write_intervals(stream, &found->map.bounds[box], 1);
        csv_write_intervals(stream, &result->best.map.bounds[source], 1);
        write_action(stream, loop, result->best.starts[source].policy, ',');
        write_action(stream, loop, result->best.starts[source].action, '\n');
    }
}
