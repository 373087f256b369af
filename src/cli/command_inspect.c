/* smalto inspect: what was read from a network file, checked against recorded outputs. */
#include "base/array.h"
#include "base/json.h"
#include "cli/command.h"
#include "policy/recording.h"

enum {
    OWN_OUTPUT,
    OWN_COMPARE,
    OWN_TOLERANCE,
    OWN_NO_SCALING
};

static const option options[] = {
    [OWN_OUTPUT] =
        {"output", "NAME",
         "Read this output of the graph instead of its first. Several are joined in order.",
         .kind = OPTION_TEXT, .repeats = true},
    [OWN_COMPARE] = {"compare", "FILE",
                     "A CSV file of recorded inputs and outputs to check the network against.",
                     .kind = OPTION_FILE},
    [OWN_TOLERANCE] = {"tolerance", "E",
                       "How far an output may be from the recorded one, as a share of the row's "
                       "largest output, or of 1 if that is more.",
                       "1e-4", .kind = OPTION_NUMBER},
    [OWN_NO_SCALING] = {"no-scaling", NULL, "Leave out the scaling in a .nnet header.",
                        .kind = OPTION_FLAG},
};

static const struct {
    const char *name, *phrase;
} HEADS[] = {
    [POLICY_HEAD_NONE] = {"none", "the scores"},
    [POLICY_HEAD_SOFTMAX] = {"softmax", "the softmax of the scores"},
    [POLICY_HEAD_LOG_SOFTMAX] = {"log_softmax", "the log-softmax of the scores"},
    [POLICY_HEAD_ARGMAX] = {"argmax", "the choice with the highest score"},
};

static void write_ports(cJSON *json, const char *key, const policy_port *ports, size_t count)
{
    cJSON *list = json_array(json, key);
    for (size_t i = 0; i < count; i++) {
        cJSON *entry = json_object(list, NULL);
        json_text(entry, "name", ports[i].name);
        json_count(entry, "first", ports[i].first);
        json_count(entry, "count", ports[i].count);
    }
}

static void write_names(cJSON *json, const policy *network)
{
    const policy_names *names = policy_describe_names(network);
    write_ports(json, "graph_inputs", names->inputs, names->input_count);
    write_ports(json, "graph_outputs", names->outputs, names->output_count);
    if (names->labels != NULL) {
        cJSON *labels = json_array(json, "labels");
        for (size_t i = 0; i < policy_score_count(network); i++) {
            json_text(labels, NULL, names->labels[i]);
        }
    }
    json_bool(json, "ignores_inputs", policy_ignores_inputs(network));
}

static void write_network(cJSON *json, const policy *network, const char *path)
{
    const policy_outline outline = policy_describe(network);
    json_count(json, "format", 1);
    json_text(json, "network", path);
    json_text(json, "type", outline.format);
    json_text(json, "sha256", policy_hash(network));
    json_count(json, "inputs", policy_input_count(network));
    json_count(json, "scores", policy_score_count(network));
    json_count(json, "outputs", policy_output_count(network));
    json_text(json, "head", HEADS[outline.head].name);
    write_names(json, network);
    cJSON *layers = json_array(json, "layers");
    for (size_t i = 0; i < outline.layer_count; i++) {
        const policy_layer_outline layer = policy_describe_layer(network, i);
        cJSON *entry = json_object(layers, NULL);
        json_count(entry, "neurons", layer.width);
        json_count(entry, "weights", layer.weights);
        json_text(entry, "activation", layer.activation);
    }
    if (outline.tree_count > 0) {
        cJSON *trees = json_object(json, "trees");
        json_count(trees, "count", outline.tree_count);
        json_count(trees, "leaves", outline.leaf_count);
        json_count(trees, "depth", outline.tree_depth);
    }
}

static void write_comparison(cJSON *json, const recording_comparison *result, double tolerance)
{
    cJSON *comparison = json_object(json, "comparison");
    json_bool(comparison, "matches", result->mismatches == 0);
    json_count(comparison, "rows", result->rows);
    json_count(comparison, "mismatches", result->mismatches);
    json_number(comparison, "tolerance", tolerance);
    json_number(comparison, "largest_difference", result->largest_difference);
    cJSON *worst = json_object(comparison, "worst");
    json_count(worst, "line", result->line);
    json_count(worst, "output", result->output);
    json_number(worst, "recorded", result->recorded);
    json_number(worst, "computed", result->computed);
}

/* A line for each port, as in `y0 and y1: "action"`. */
static void print_ports(const policy_port *ports, size_t count, const char *before,
                        const char *after)
{
    for (size_t i = 0; i < count; i++) {
        const policy_port *port = &ports[i];
        terminal_print("          %s%zu%s", before, port->first, after);
        if (port->count > 1) {
            terminal_print(" %s %s%zu%s", port->count == 2 ? "and" : "to", before,
                           port->first + port->count - 1, after);
        }
        terminal_print(": \"%s\"\n", port->name);
    }
}

static void print_network(const policy *network, const char *path)
{
    const policy_outline outline = policy_describe(network);
    terminal_print("Network   %s\n", path);
    terminal_print("SHA-256   %s\n", policy_hash(network));
    terminal_print("Inputs    %zu\n", policy_input_count(network));
    const policy_names *names = policy_describe_names(network);
    print_ports(names->inputs, names->input_count, "inputs[", "]");
    for (size_t i = 0; i < outline.layer_count; i++) {
        const policy_layer_outline layer = policy_describe_layer(network, i);
        terminal_print("Layer %-3zu %zu %s, with %zu weight%s\n", i + 1, layer.width,
                       layer.activation, layer.weights, layer.weights == 1 ? "" : "s");
    }
    if (outline.tree_count > 0) {
        terminal_print("Trees     %zu, with %zu %s and depth %zu\n", outline.tree_count,
                       outline.leaf_count, outline.leaf_count == 1 ? "leaf" : "leaves",
                       outline.tree_depth);
    }
    const size_t outputs = policy_output_count(network);
    terminal_print("Scores    %zu\n", policy_score_count(network));
    for (size_t i = 0; names->labels != NULL && i < policy_score_count(network); i++) {
        const char *quote = names->text_labels ? "\"" : "";
        terminal_print("          actions[%zu]: the label %s%s%s\n", i, quote, names->labels[i],
                       quote);
    }
    terminal_print("Outputs   y0");
    if (outputs > 1) {
        terminal_print(" %s y%zu", outputs == 2 ? "and" : "to", outputs - 1);
    }
    terminal_print(": %s\n", HEADS[outline.head].phrase);
    print_ports(names->outputs, names->output_count, "y", "");
    if (policy_ignores_inputs(network)) {
        terminal_print("Note      The outputs ignore all the inputs.\n");
    }
}

static void print_comparison(const recording_comparison *result, const char *path)
{
    terminal_print("Compared  %zu of %zu rows match; the largest difference is %.2g\n",
                   result->rows - result->mismatches, result->rows, result->largest_difference);
    if (result->mismatches > 0) {
        terminal_print("Worst     %s:%zu: y%zu is %.9g, but %.9g was recorded\n", path,
                       result->line, result->output, result->computed, result->recorded);
    }
}

static smalto_status report(invocation *call, const policy *network, smalto_error *error)
{
    const char *recording = call->own[OWN_COMPARE].text;
    const double tolerance = call->own[OWN_TOLERANCE].number;
    recording_comparison result = {0};
    if (recording != NULL) {
        TRY(recording_compare(&result, network, recording, tolerance, error));
    }
    call->status = result.mismatches > 0 ? STATUS_VIOLATED : STATUS_RAN;
    if (call->json) {
        cJSON *json = cJSON_CreateObject();
        write_network(json, network, call->operand);
        if (recording != NULL) {
            write_comparison(json, &result, tolerance);
        }
        return json_write(stdout, json, error);
    }
    print_network(network, call->operand);
    if (recording != NULL) {
        print_comparison(&result, recording);
    }
    return SMALTO_OK;
}

static smalto_status run(invocation *call, smalto_error *error)
{
    const policy_options settings = {.ignore_scaling = call->own[OWN_NO_SCALING].count > 0,
                                     .outputs = call->own[OWN_OUTPUT].texts,
                                     .output_count = call->own[OWN_OUTPUT].count};
    policy *network = NULL;
    TRY(policy_load(&network, call->operand, &settings, error));
    const smalto_status status = report(call, network, error);
    policy_free(network);
    return status;
}

const command inspect_command = {
    .name = "inspect",
    .operand = "NETWORK",
    .summary = "Show what Smalto reads from a network file.",
    .description = "Lists the layers or trees of an ONNX or .nnet file, and where its scores are. "
                   "With --compare it runs the network on recorded inputs, and the exit status is "
                   "1 unless its outputs match the recorded ones on every row.",
    .example = "policy.onnx --compare recorded.csv",
    .rank = 7,
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run,
};
