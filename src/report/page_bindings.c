/* The page's table of what goes into a network, and what is made of its outputs. */
#include "report/page.h"
#include "report/redact.h"

enum {
    MOST_ROWS = 2000 /* Of all the networks of a model together. */
};

typedef struct {
    FILE *stream;
    size_t rows;
} table;

static void write_row(table *rows, const char *kind, phrase name, const char *use)
{
    if (rows->rows++ < MOST_ROWS) {
        page_print(rows->stream, "<tr><td>%s</td><td><code>%s</code></td><td>%s</td></tr>\n", kind,
                   name.text, phrase_of("%s", use).text);
    }
}

/* What the file calls the input or the output at `index`. */
static phrase name_at(const policy_port *ports, size_t count, size_t index)
{
    for (size_t i = 0; i < count; i++) {
        if (index >= ports[i].first && index - ports[i].first < ports[i].count) {
            return ports[i].count == 1
                       ? phrase_of("%.200s", ports[i].name)
                       : phrase_of("%.200s[%zu]", ports[i].name, index - ports[i].first);
        }
    }
    return phrase_of("%zu", index);
}

static void write_choice(table *rows, const model *loop, const policy *network)
{
    const policy_names *names = policy_describe_names(network);
    for (size_t i = 0; i < names->output_count; i++) {
        write_row(rows, "output", phrase_of("%.200s", names->outputs[i].name), "the scores");
    }
    const char *const *labels = names->labels;
    for (size_t i = 0; i < policy_score_count(network) && i < loop->action_count; i++) {
        write_row(rows, labels != NULL ? "label" : "score",
                  labels != NULL ? phrase_of("%.200s", labels[i]) : phrase_of("%zu", i),
                  phrase_of("the action %s", loop->actions[i].name).text);
    }
}

static void write_network(table *rows, const model *loop, const policy *network)
{
    const policy_names *names = policy_describe_names(network);
    for (size_t i = 0; i < policy_input_count(network); i++) {
        write_row(rows, "input", name_at(names->inputs, names->input_count, i),
                  loop->controller.input_texts[i]);
    }
    if (loop->controller.select == SELECT_ARGMAX || loop->controller.select == SELECT_SOFTMAX) {
        write_choice(rows, loop, network);
        return;
    }
    for (size_t i = 0; i < policy_output_count(network); i++) {
        write_row(rows, "output", name_at(names->outputs, names->output_count, i),
                  phrase_of("y%zu", i).text);
    }
}

void page_bindings(FILE *stream, const model *loop)
{
    const model_controller *controller = &loop->controller;
    table rows = {stream, 0};
    for (size_t i = 0; i < controller->network_count && rows.rows <= MOST_ROWS; i++) {
        page_print(stream,
                   "<details class=\"bindings\" %s><summary>How %s%s is connected</summary>"
                   "<div class=\"scroll\"><table>\n<thead><tr><th></th><th>in the network</th>"
                   "<th>in the model</th></tr></thead>\n",
                   controller->network_count == 1 ? "open" : "",
                   redact_path(controller->network_paths[i]).text,
                   controller->by_mode ? phrase_of(", for mode %zu,", i).text : "");
        write_network(&rows, loop, controller->networks[i]);
        page_print(stream, "</table></div></details>\n");
    }
    if (rows.rows > MOST_ROWS) {
        page_print(stream, "<p class=\"note\">Only the first %zu connections are shown.</p>\n",
                   (size_t)MOST_ROWS);
    }
}
