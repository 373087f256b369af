/* What the file calls the policy's inputs, outputs and scores, and its files of data. */
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "policy/onnx/wiring.h"

/* Appends a port that follows those before it. False if memory ran out. */
static bool add_port(policy_port *ports, size_t *count, arena *pool, const definition *source)
{
    const size_t first = *count > 0 ? ports[*count - 1].first + ports[*count - 1].count : 0;
    const char *name = arena_text(pool, source->name);
    ports[(*count)++] = (policy_port){name, first, source->value->count};
    return name != NULL;
}

static bool keep_ports(policy_names *names, arena *pool, const runner *run)
{
    policy_port *inputs = arena_array(pool, run->graph->n_input + 1, sizeof *inputs);
    policy_port *outputs = arena_array(pool, run->output_count, sizeof *outputs);
    bool kept = inputs != NULL && outputs != NULL;
    names->inputs = inputs;
    names->outputs = outputs;
    for (size_t i = 0; kept && i < run->graph->n_input; i++) {
        const definition *input = wiring_find(run, run->graph->input[i]->name);
        if (input != NULL && input->rank == 1) {
            kept = add_port(inputs, &names->input_count, pool, input);
        }
    }
    for (size_t i = 0; kept && i < run->output_count; i++) {
        kept = add_port(outputs, &names->output_count, pool, wiring_find(run, run->outputs[i]));
    }
    /* An ArgMax that was expanded to another shape is still one output. */
    if (kept && run->output_count == 1) {
        outputs->count = policy_output_count(run->in->network);
    }
    return kept;
}

/* The list of labels, one for each score, of a classifier or a ZipMap that the outputs need. */
static const onnx_attribute *find_labels(const runner *run, size_t scores)
{
    for (size_t i = 0; i < run->graph->n_node; i++) {
        const onnx_node *node = run->graph->node[i];
        for (size_t k = 0; run->needs[i] == NEED_VALUES && k < node->n_attribute; k++) {
            const onnx_attribute *list = node->attribute[k];
            if ((strcmp(list->name, "classlabels_strings") == 0 && list->n_strings == scores) ||
                (strcmp(list->name, "classlabels_int64s") == 0 && list->n_ints == scores)) {
                return list;
            }
        }
    }
    return NULL;
}

static bool keep_labels(policy_names *names, arena *pool, const runner *run)
{
    const policy *network = run->in->network;
    const size_t scores = policy_score_count(network);
    const onnx_attribute *list = find_labels(run, scores);
    const double *numbers = network->labels;
    if (list == NULL && numbers == NULL) {
        return true;
    }
    const char **labels = arena_array(pool, scores, sizeof *labels);
    bool kept = labels != NULL;
    names->labels = labels;
    const bool texts = numbers == NULL && strcmp(list->name, "classlabels_strings") == 0;
    names->text_labels = texts;
    for (size_t i = 0; kept && i < scores; i++) {
        char number[NUMBER_TEXT_SIZE];
        if (!texts) {
            number_format(number, numbers != NULL ? numbers[i] : (double)list->ints[i]);
        }
        labels[i] = arena_text(pool, texts ? list->strings[i] : number);
        kept = labels[i] != NULL;
    }
    return kept;
}

static bool keep_data_paths(policy *network, const importer *in)
{
    size_t count = 0;
    for (const external_file *file = in->externals; file != NULL; file = file->next) {
        count++;
    }
    network->data_paths = arena_array(&network->name_pool, count + 1, sizeof(const char *));
    bool kept = network->data_paths != NULL;
    for (const external_file *file = in->externals; kept && file != NULL; file = file->next) {
        char *beside = file_beside(in->path, file->location);
        const char *path = beside != NULL ? arena_text(&network->name_pool, beside) : NULL;
        free(beside);
        network->data_paths[network->data_path_count++] = path;
        kept = path != NULL;
    }
    return kept;
}

smalto_status onnx_keep_names(const runner *run)
{
    policy *network = run->in->network;
    return keep_ports(&network->names, &network->name_pool, run) &&
                   keep_labels(&network->names, &network->name_pool, run) &&
                   keep_data_paths(network, run->in)
               ? SMALTO_OK
               : FAIL_MEMORY(run->in->error);
}
