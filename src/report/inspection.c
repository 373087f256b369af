#include "report/inspection.h"

#include "report/plain.h"
#include "report/text.h"

static const struct {
    const char *name, *phrase;
} HEADS[] = {
    [POLICY_HEAD_NONE] = {"none", "the scores"},
    [POLICY_HEAD_SOFTMAX] = {"softmax", "the softmax of the scores"},
    [POLICY_HEAD_LOG_SOFTMAX] = {"log_softmax", "the log-softmax of the scores"},
    [POLICY_HEAD_ARGMAX] = {"argmax", "the choice with the highest score"},
};

const char *inspection_head_name(policy_head head)
{
    return HEADS[head].name;
}

static void add_ports(cJSON *json, const char *key, const policy_port *ports, size_t count)
{
    cJSON *list = json_array(json, key);
    for (size_t i = 0; i < count; i++) {
        cJSON *entry = json_object(list, NULL);
        json_text(entry, "name", ports[i].name);
        json_count(entry, "first", ports[i].first);
        json_count(entry, "count", ports[i].count);
    }
}

static void add_names(cJSON *json, const policy *network)
{
    const policy_names *names = policy_describe_names(network);
    add_ports(json, "graph_inputs", names->inputs, names->input_count);
    add_ports(json, "graph_outputs", names->outputs, names->output_count);
    if (names->labels != NULL) {
        cJSON *labels = json_array(json, "labels");
        for (size_t i = 0; i < policy_score_count(network); i++) {
            json_text(labels, NULL, names->labels[i]);
        }
    }
    json_bool(json, "ignores_inputs", policy_ignores_inputs(network));
}

static void add_network(cJSON *json, const policy *network, const char *path)
{
    const policy_description about = policy_describe(network);
    json_count(json, "format", 1);
    json_text(json, "network", path);
    json_text(json, "type", about.format);
    json_text(json, "sha256", policy_hash(network));
    json_count(json, "inputs", policy_input_count(network));
    json_count(json, "scores", policy_score_count(network));
    json_count(json, "outputs", policy_output_count(network));
    json_text(json, "head", HEADS[about.head].name);
    add_names(json, network);
    cJSON *layers = json_array(json, "layers");
    for (size_t i = 0; i < about.layer_count; i++) {
        const layer_description layer = policy_describe_layer(network, i);
        cJSON *entry = json_object(layers, NULL);
        json_count(entry, "neurons", layer.width);
        json_count(entry, "weights", layer.weights);
        json_text(entry, "activation", layer.activation);
    }
    if (about.tree_count > 0) {
        cJSON *trees = json_object(json, "trees");
        json_count(trees, "count", about.tree_count);
        json_count(trees, "leaves", about.leaf_count);
        json_count(trees, "depth", about.tree_depth);
    }
}

static void add_comparison(cJSON *json, const recording_comparison *result, double tolerance)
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

cJSON *inspection_json(const inspection_findings *found)
{
    cJSON *json = cJSON_CreateObject();
    add_network(json, found->network, found->path);
    if (found->recording != NULL) {
        add_comparison(json, &found->comparison, found->tolerance);
    }
    return json;
}

/* A line for each port, as in `y0 and y1: "action"`. */
static void write_ports(FILE *stream, const policy_port *ports, size_t count, const char *before,
                        const char *after)
{
    for (size_t i = 0; i < count; i++) {
        const policy_port *port = &ports[i];
        plain_print(stream, "          %s%zu%s", before, port->first, after);
        if (port->count > 1) {
            plain_print(stream, " %s %s%zu%s", port->count == 2 ? "and" : "to", before,
                        port->first + port->count - 1, after);
        }
        plain_print(stream, ": \"%s\"\n", port->name);
    }
}

static void write_network(FILE *stream, const policy *network, const char *path)
{
    const policy_description about = policy_describe(network);
    plain_print(stream, "Network   %s\n", path);
    plain_print(stream, "SHA-256   %s\n", policy_hash(network));
    plain_print(stream, "Inputs    %zu\n", policy_input_count(network));
    const policy_names *names = policy_describe_names(network);
    write_ports(stream, names->inputs, names->input_count, "inputs[", "]");
    for (size_t i = 0; i < about.layer_count; i++) {
        const layer_description layer = policy_describe_layer(network, i);
        plain_print(stream, "Layer %-3zu %zu %s, with %zu weight%s\n", i + 1, layer.width,
                    layer.activation, layer.weights, layer.weights == 1 ? "" : "s");
    }
    if (about.tree_count > 0) {
        plain_print(stream, "Trees     %zu, with %zu %s and depth %zu\n", about.tree_count,
                    about.leaf_count, about.leaf_count == 1 ? "leaf" : "leaves", about.tree_depth);
    }
    const size_t outputs = policy_output_count(network);
    plain_print(stream, "Scores    %zu\n", policy_score_count(network));
    for (size_t i = 0; names->labels != NULL && i < policy_score_count(network); i++) {
        const char *quote = names->text_labels ? "\"" : "";
        plain_print(stream, "          actions[%zu]: the label %s%s%s\n", i, quote,
                    names->labels[i], quote);
    }
    plain_print(stream, "Outputs   y0");
    if (outputs > 1) {
        plain_print(stream, " %s y%zu", outputs == 2 ? "and" : "to", outputs - 1);
    }
    plain_print(stream, ": %s\n", HEADS[about.head].phrase);
    write_ports(stream, names->outputs, names->output_count, "y", "");
    if (policy_ignores_inputs(network)) {
        plain_print(stream, "Note      The outputs ignore all the inputs.\n");
    }
}

static void write_comparison(FILE *stream, const recording_comparison *result, const char *path)
{
    plain_print(stream, "Compared  %zu of %zu rows match; the largest difference is %s\n",
                result->rows - result->mismatches, result->rows,
                phrase_number(result->largest_difference, 2).text);
    if (result->mismatches > 0) {
        plain_print(stream, "Worst     %s:%zu: y%zu is %s, but %s was recorded\n", path,
                    result->line, result->output, phrase_number(result->computed, 9).text,
                    phrase_number(result->recorded, 9).text);
    }
}

void inspection_write_text(FILE *stream, const inspection_findings *found)
{
    write_network(stream, found->network, found->path);
    if (found->recording != NULL) {
        write_comparison(stream, &found->comparison, found->recording);
    }
}
