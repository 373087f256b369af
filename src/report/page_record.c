/* The page's sections on what was assumed, and on what was run. */
#include <string.h>

#include "analysis/verify.h"
#include "report/page.h"
#include "report/summary.h"
#include "system/shield.h"

enum {
    MOST_ROWS = 200
};

static phrase value_of(interval value)
{
    return phrase_number(interval_middle(value), 10);
}

static phrase range_of(interval least, interval most)
{
    const phrase from = value_of(least);
    const phrase to = value_of(most);
    return strcmp(from.text, to.text) == 0 ? from : phrase_of("%s to %s", from.text, to.text);
}

static void write_starts(FILE *stream, const model *loop)
{
    page_print(stream, "<li>A run starts with no fault behind it and with");
    for (size_t i = 0; i < loop->state_count && i < MOST_ROWS; i++) {
        const model_variable *variable = &loop->variables[i];
        page_print(stream, "%s <code>%s</code> %s %s", i > 0 ? "," : "",
                   phrase_of("%s", variable->name).text,
                   variable->low.hi < variable->high.lo ? "from" : "=",
                   range_of(variable->low, variable->high).text);
    }
    page_print(stream, "%s. Nothing is claimed of other starts%s.</li>\n",
               loop->state_count > MOST_ROWS ? " and so on" : "",
               loop->endless ? "" : phrase_of(", or of what follows step %zu", loop->horizon).text);
}

static void write_failure(FILE *stream, const model *loop)
{
    page_print(stream, "<li>A run fails if ");
    if (loop->fail != NULL) {
        page_print(stream, "the <code>fail</code> condition holds %s, ",
                   loop->ode != NULL ? "at any moment" : "at its start or after a move");
    }
    if (loop->reach != NULL && !loop->endless) {
        page_print(stream, "%sit has not met <code>reach</code> by the horizon, ",
                   loop->fail != NULL ? "if " : "");
    }
    if (loop->final != NULL) {
        page_print(stream, "%s<code>final</code> does not hold at the horizon, ",
                   loop->fail != NULL || loop->reach != NULL ? "if " : "");
    }
    page_print(stream, "or if an expression that it needs has no value.%s</li>\n",
               loop->endless && loop->reach != NULL
                   ? " With no horizon, a run that never meets the goal does not count as failed."
                   : "");
}

static void write_controller(FILE *stream, const model *loop)
{
    page_print(stream, "<li>The plant moves exactly as the model's equations say, in the "
                       "arithmetic of real numbers.</li>\n");
    if (loop->shield != NULL) {
        page_print(stream, "<li>A shield may override the controller's action. It reads the true "
                           "state, without noise or sensor faults.</li>\n");
    }
    if (loop->controller.network_count == 0) {
        return;
    }
    page_print(stream, "<li>The controller computes with its network's stored weights");
    if (loop->controller.output_error > 0) {
        page_print(stream, ", and each output is within %s of the exact one.</li>\n",
                   phrase_number(loop->controller.output_error, 10).text);
    } else {
        page_print(stream, ", exactly. Rounding in a deployed copy is not covered: "
                           "<code>output_error</code> would cover it.</li>\n");
    }
}

static void write_fault(FILE *stream, const model_fault *fault)
{
    static const char *const effects[] = {[FAULT_TWICE] = "the action is applied twice",
                                          [FAULT_REPLACE] = "the action is replaced",
                                          [FAULT_DISTORT] = "the controls are distorted",
                                          [FAULT_HOLD] =
                                              "the previous step's controls are applied again",
                                          [FAULT_SENSOR] = "the network reads faulty inputs"};
    page_print(stream, "<li>In each step%s, %s",
               fault->when != NULL ? " where a condition holds" : "", effects[fault->kind]);
    if (fault->name != NULL) {
        page_print(stream, " (<code>%s</code>)", phrase_of("%s", fault->name).text);
    }
    page_print(stream, " with probability %s",
               range_of(fault->probability.least, fault->probability.most).text);
    if (fault->persists) {
        page_print(stream, ", or %s if that happened in the step before",
                   range_of(fault->persist.least, fault->persist.most).text);
    }
    page_print(stream, ".</li>\n");
}

static phrase law_of(const model_noise *noise)
{
    switch (noise->law) {
    case NOISE_NORMAL:
        return phrase_of("normal, with mean %s and deviation %s", value_of(noise->a).text,
                         value_of(noise->b).text);
    case NOISE_UNIFORM:
        return phrase_of("uniform from %s", range_of(noise->a, noise->b).text);
    case NOISE_DISCRETE:
        return phrase_of("drawn from %zu values", noise->count);
    case NOISE_WORST_RANGE:
        return phrase_of("the worst value from %s", range_of(noise->a, noise->b).text);
    case NOISE_WORST_VALUES:
        break;
    }
    return phrase_of("the worst of %zu values", noise->count);
}

void page_assumptions(FILE *stream, const model *loop)
{
    page_print(stream, "<p>This is a statement about the model. It assumes:</p>\n<ul>\n");
    write_starts(stream, loop);
    write_failure(stream, loop);
    write_controller(stream, loop);
    bool ranges = false;
    for (size_t i = 0; i < loop->fault_count && i < MOST_ROWS; i++) {
        const model_fault *fault = &loop->faults[i];
        write_fault(stream, fault);
        ranges = ranges || fault->probability.least.hi < fault->probability.most.lo ||
                 (fault->persists && fault->persist.least.hi < fault->persist.most.lo);
    }
    for (size_t i = 0; i < loop->noise_count && i < MOST_ROWS; i++) {
        page_print(stream, "<li>The noise <code>%s</code> is %s, anew in each step.</li>\n",
                   phrase_of("%s", loop->noises[i].name).text, law_of(&loop->noises[i]).text);
    }
    page_print(stream, "<li>%sThere are no %sfaults and no %snoise.</li>\n</ul>\n",
               ranges ? "Within a range of probabilities, the worst counts at each step. " : "",
               loop->fault_count > 0 ? "other " : "", loop->noise_count > 0 ? "other " : "");
}

void page_notes(FILE *stream, unsigned notes)
{
    for (unsigned bit = 1; bit != 0 && bit <= notes; bit <<= 1) {
        if ((notes & bit) != 0 && summary_note(bit) != NULL) {
            page_print(stream, "<p><strong>Note.</strong> %s</p>\n", summary_note(bit));
        }
    }
}

static void write_row(FILE *stream, const char *name, const char *value)
{
    page_print(stream, "<tr><th>%s</th><td>%s</td></tr>\n", name, value);
}

static void write_file(FILE *stream, const char *name, const char *path, const char *hash)
{
    page_print(stream, "<tr><th>%s</th><td>%s<br>SHA-256 <code>%s</code></td></tr>\n", name,
               path != NULL ? path : "given as text", hash);
}

static phrase describe_options(const refine_options *options)
{
    phrase text = phrase_of(
        "aim %s, precision %s, method %s, threads %d", verify_aim_name(options->settings.target),
        phrase_number(options->settings.precision, 10).text,
        options->only != NULL ? options->only->name : "auto", options->settings.threads);
    if (options->work > 0) {
        phrase_append(&text, ", work %s", phrase_number((double)options->work / 1e9, 6).text);
    }
    if (options->cells > 0) {
        phrase_append(&text, ", at most %zu cells", options->cells);
    }
    if (options->bytes > 0) {
        phrase_append(&text, ", at most %zu MiB", options->bytes >> 20);
    }
    return text;
}

void page_record(FILE *stream, const model *const *loops, size_t count,
                 const page_provenance *record)
{
    const model *loop = loops[0];
    page_section(stream, "record", "Record");
    page_print(stream, "<table>\n");
    write_file(stream, "Model", loop->path, loop->hash);
    for (size_t i = 0; i < count; i++) {
        const model_controller *controller = &loops[i]->controller;
        for (size_t k = 0; k < controller->network_count && k < MOST_ROWS; k++) {
            write_file(stream, "Network", controller->network_paths[k],
                       policy_hash(controller->networks[k]));
        }
    }
    if (loop->shield != NULL) {
        write_file(stream, "Shield", loop->shield->path, loop->shield->hash);
    }
    if (loop->constant_count > 0) {
        page_print(stream, "<tr><th>Constants</th><td>");
        for (size_t i = 0; i < loop->constant_count && i < MOST_ROWS; i++) {
            page_print(stream, "%s%s = %s", i > 0 ? ", " : "",
                       phrase_of("%s", loop->constants[i].name).text,
                       value_of(loop->constants[i].value).text);
        }
        page_print(stream, "</td></tr>\n");
    }
    write_row(stream, "Horizon", loop->endless ? "inf" : phrase_of("%zu", loop->horizon).text);
    write_row(stream, "Threshold", phrase_threshold(loop).text);
    write_row(stream, "Options", describe_options(record->options).text);
    write_row(stream, "Time", phrase_of("%s s", phrase_number(record->seconds, 3).text).text);
    write_row(stream, "Smalto", record->version);
    page_print(stream,
               "</table>\n<details><summary>The model file</summary><pre>%s</pre></details>\n",
               loop->text);
    if (record->summary != NULL) {
        page_print(stream,
                   "<details><summary>The results as JSON</summary><pre>%s</pre></details>\n",
                   record->summary);
    }
}
