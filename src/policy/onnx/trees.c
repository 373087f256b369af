/* TreeEnsembleClassifier and TreeEnsembleRegressor: what their leaves mean.
 *
 * The specification leaves much of that open. An output on which onnxruntime and ONNX's reference
 * evaluator differ is refused; docs/trees.md has the cases. */
#include <math.h>
#include <string.h>

#include "policy/onnx/operators.h"
#include "policy/onnx/tree_lists.h"

/* How far from 1 the leaves may sum, and still be probabilities. */
static const double TOTAL_TOLERANCE = 1e-3;

/* onnxruntime takes the smaller result of the logistic function as 1 minus the larger, so its error
 * does not shrink with it. */
static const double LOGISTIC_ERROR = 0x1p-22;

#define DISPUTED_LABEL "a label on which runtimes disagree, because "
#define DISPUTED_SCORES "a list of scores on which runtimes disagree, because "

static bool has_transform(const onnx_call *call, const char *name)
{
    return strcmp(call_text(call, "post_transform", "NONE"), name) == 0;
}

/* Reads all that classifiers and regressors share. */
static smalto_status read_forest(tree_summary *summary, const onnx_call *call, const char *prefix,
                                 size_t score_count)
{
    const tensor *x = call->operands[0];
    network_builder *builder = &call->in->builder;
    forest *trees = &call->in->network->trees;
    if (trees->tree_count > 0) {
        return FAIL_INPUT(call->error, "the graph has a second ensemble of trees. Export one");
    }
    if (x->count == 0 || (x->shape.rank > 0 && x->shape.dims[x->shape.rank - 1] != x->count)) {
        return call_misfit(call);
    }
    if (score_count == 0 || score_count > NETWORK_MAX_NEURONS) {
        return FAIL_INPUT(call->error, "it must have from 1 to %d outputs. Export the model again",
                          NETWORK_MAX_NEURONS);
    }
    const bool rounds = call->in->network->arithmetic != ARITHMETIC_REAL;
    *trees = (forest){.feature_count = x->count,
                      .column_count = score_count,
                      .score_count = score_count,
                      .divisor = 1.0,
                      .rounds = rounds,
                      .narrow_features = rounds && x->type != TYPE_FLOAT64};
    TRY(tree_lists_read(trees, summary, call, prefix));
    /* The search itself allows for no coarser rounding of a feature than float32's. */
    const bool coarse = builder->format != NULL && builder->format->unit > FORMAT_FLOAT32.unit;
    if (coarse || builder->graph->layer_count > 0 ||
        !builder_are_inputs(builder, x->values, x->count)) {
        TRY(builder_outputs(builder, x->values, x->count));
    }
    call->in->feature_layers = builder->graph->layer_count;
    return SMALTO_OK;
}

static smalto_status check_base_count(const onnx_call *call, const tree_summary *summary)
{
    const size_t columns = call->in->network->trees.column_count;
    if (summary->base_count != 0 && summary->base_count != columns) {
        return FAIL_INPUT(call->error,
                          "it has %zu base_values for %zu scores, on which runtimes disagree. "
                          "Export it with one for each score, or with none",
                          summary->base_count, columns);
    }
    return SMALTO_OK;
}

/* For one target or two classes. Where a weight is missing, onnxruntime may drop the base value or
 * a score, or take the leaf's threshold instead. */
static smalto_status check_no_weight_missing(const onnx_call *call, const tree_summary *summary)
{
    const forest *trees = &call->in->network->trees;
    return summary->weight_count == trees->leaf_count * trees->column_count
               ? SMALTO_OK
               : FAIL_INPUT(call->error, "a leaf lacks a weight, on which runtimes disagree. "
                                         "Export it with every weight, even those that are 0");
}

static void zero_missing_weights(forest *trees, const tree_summary *summary)
{
    for (size_t i = 0; i < summary->value_count; i++) {
        trees->values[i] = isnan(trees->values[i]) ? 0.0 : trees->values[i];
    }
}

static smalto_status unsupported_transform(const onnx_call *call)
{
    return FAIL_INPUT(call->error,
                      "its post_transform %.30s is not supported for these scores. Export the "
                      "raw scores, and move the transform into the model file",
                      call_text(call, "post_transform", ""));
}

/* It moves the scores, and a runtime may pick the label after it. */
static head_rounding transform_rounding(const onnx_call *call)
{
    const forest *trees = &call->in->network->trees;
    head_rounding rounding = {.tiny = trees->chance_error};
    if (trees->rounds && !has_transform(call, "NONE")) {
        head_add_step(&rounding, &FORMAT_FLOAT32, true);
    }
    return rounding;
}

/* Makes `out` stand for `head` of the scores. */
static smalto_status end_with_scores(tensor *out, const onnx_call *call, policy_head head,
                                     const char *refusal)
{
    const size_t count = call->in->network->trees.score_count;
    TRY(tensor_new(out, call->in, &(tensor_shape){2, {1, count}}));
    out->type = TYPE_FLOAT32;
    out->ending = (tensor_ending){.score_count = count,
                                  .head = head,
                                  .rounding = transform_rounding(call),
                                  .refusal = refusal};
    return SMALTO_OK;
}

static const double *leaf_values(const forest *trees, const forest_tree *tree, size_t leaf)
{
    return trees->values + tree->values + leaf * tree->width;
}

/* Contains the sum of all the columns, whichever leaves are reached. */
static interval sum_of_columns(const forest *trees)
{
    interval total = interval_point(0.0);
    for (size_t c = 0; c < trees->column_count; c++) {
        total = interval_add(total, interval_point(trees->base[c]));
    }
    for (const forest_tree *tree = trees->list; tree < trees->list + trees->tree_count; tree++) {
        interval sums = {INFINITY, -INFINITY};
        for (size_t leaf = 0; leaf < tree->leaf_count; leaf++) {
            interval sum = interval_point(0.0);
            for (size_t k = 0; k < tree->width; k++) {
                sum = interval_add(sum, interval_point(leaf_values(trees, tree, leaf)[k]));
            }
            sums = interval_hull(sums, sum);
        }
        total = interval_add(total, sums);
    }
    return total;
}

/* Decides what the scores of a classifier without a transform are. */
static void find_scale(forest *trees, const tree_summary *summary)
{
    const bool paired = forest_is_paired(trees);
    bool negative = summary->negative;
    for (size_t c = 0; c < trees->column_count; c++) {
        negative = negative || trees->base[c] < 0.0;
    }
    const interval sum = sum_of_columns(trees);
    if (negative || sum.hi > 1.0 + TOTAL_TOLERANCE || (!paired && sum.lo < 1.0 - TOTAL_TOLERANCE)) {
        /* Boosting's raw scores are logits, but for two classes -s and s are twice as far apart. */
        trees->scale = negative && !paired ? POLICY_LOGITS : POLICY_RANKS;
        return;
    }
    const size_t roundings = !trees->rounds ? 0 : paired ? 1 : trees->tree_count + 1;
    const double error = expm1((double)roundings * FLT_EPSILON);
    trees->scale = POLICY_PROBABILITIES;
    trees->total =
        interval_add(interval_hull(interval_point(1.0), paired ? interval_point(1.0) : sum),
                     (interval){-error, error});
}

/* Whether each column gets a weight, because some tree has one for it in every leaf. */
static smalto_status find_all_scored(bool *all, const onnx_call *call)
{
    const forest *trees = &call->in->network->trees;
    void *memory = NULL;
    TRY(builder_take(&memory, &call->in->builder, trees->column_count, sizeof(bool)));
    bool *scored = memory;
    for (const forest_tree *tree = trees->list; tree < trees->list + trees->tree_count; tree++) {
        for (size_t k = 0; k < tree->width; k++) {
            bool everywhere = true;
            for (size_t leaf = 0; everywhere && leaf < tree->leaf_count; leaf++) {
                everywhere = !isnan(leaf_values(trees, tree, leaf)[k]);
            }
            scored[tree->first + k] |= everywhere;
        }
    }
    *all = memchr(scored, false, trees->column_count) == NULL;
    return SMALTO_OK;
}

/* Whether some tree has a weight above 0 in every leaf. */
static bool has_positive_tree(const forest *trees)
{
    for (const forest_tree *tree = trees->list; tree < trees->list + trees->tree_count; tree++) {
        bool everywhere = true;
        for (size_t leaf = 0; everywhere && leaf < tree->leaf_count; leaf++) {
            everywhere = false;
            for (size_t k = 0; k < tree->width; k++) {
                everywhere = everywhere || leaf_values(trees, tree, leaf)[k] >= FLT_MIN;
            }
        }
        if (everywhere) {
            return true;
        }
    }
    return false;
}

/* With a column for each of two classes, onnxruntime answers 1 if the second is above 0, and
 * otherwise 0. Whether that is the label of the higher one, in every leaf. */
static bool second_column_decides(const forest *trees, const onnx_attribute *numbers)
{
    bool decides = trees->tree_count == 1 &&
                   (numbers == NULL || (numbers->ints[0] == 0 && numbers->ints[1] == 1));
    for (size_t leaf = 0; decides && leaf < trees->leaf_count; leaf++) {
        const double *values = leaf_values(trees, trees->list, leaf);
        decides = (values[1] > 0.0) == (values[1] > values[0]);
    }
    return decides;
}

/* What a classifier's two outputs are. Either may be refused. */
typedef struct {
    policy_head head;
    const char *label_refusal, *score_refusal;
} class_reading;

static smalto_status read_columns(class_reading *reading, const onnx_call *call,
                                  const tree_summary *summary, const onnx_attribute *numbers)
{
    const forest *trees = &call->in->network->trees;
    if (!has_transform(call, "NONE") && !has_transform(call, "SOFTMAX")) {
        return unsupported_transform(call);
    }
    reading->head = has_transform(call, "SOFTMAX") ? POLICY_HEAD_SOFTMAX : POLICY_HEAD_NONE;
    if (summary->lowest == summary->highest) {
        return FAIL_INPUT(call->error,
                          "all its weights are for class %zu of %zu, on which runtimes disagree. "
                          "Export it with a weight for each class",
                          summary->lowest + 1, trees->score_count);
    }
    if (trees->score_count > 2) {
        /* onnxruntime never picks a class with no weight and no base value, where others take its
         * score as 0. */
        bool scored = false;
        TRY(find_all_scored(&scored, call));
        if (!scored && summary->base_count == 0 &&
            (summary->negative || !has_positive_tree(trees))) {
            reading->label_refusal = DISPUTED_LABEL "a class may get no weight";
        }
        return check_base_count(call, summary);
    }
    if (summary->base_count > 0) {
        return FAIL_INPUT(call->error,
                          "it has base_values and weights for both of its two classes, on which "
                          "runtimes disagree. Train it as a binary classifier");
    }
    TRY(check_no_weight_missing(call, summary));
    if (!second_column_decides(trees, numbers)) {
        reading->label_refusal = DISPUTED_LABEL "both of two classes have weights";
    }
    return SMALTO_OK;
}

/* Two classes may have one number s, which is stored for the first and favours the second. If no
 * weight is negative it is a probability, and the scores are 1 - s and s. Otherwise it is a margin,
 * and they are -s and s. Under the logistic function they are 0 and s, and it is their softmax. */
static smalto_status read_pair(class_reading *reading, const onnx_call *call,
                               const tree_summary *summary)
{
    forest *trees = &call->in->network->trees;
    const bool plain = has_transform(call, "NONE");
    const bool logistic = has_transform(call, "LOGISTIC");
    if (!plain && !logistic && !has_transform(call, "SOFTMAX")) {
        return unsupported_transform(call);
    }
    trees->column_count = 1;
    TRY(check_no_weight_missing(call, summary));
    trees->offset = plain && !summary->negative ? 1.0 : 0.0;
    trees->slope = logistic ? 0.0 : 1.0;
    trees->chance_error = logistic && trees->rounds ? LOGISTIC_ERROR : 0.0;
    reading->head = logistic ? POLICY_HEAD_SOFTMAX : POLICY_HEAD_NONE;
    if (!plain && !summary->negative) {
        /* onnxruntime then compares s with a half, whatever the transform. */
        reading->label_refusal = DISPUTED_LABEL "it has a post_transform and no negative weight";
    }
    if (summary->base_count == 2) {
        reading->score_refusal = DISPUTED_SCORES "one column of weights has two base_values";
    } else if (!plain && !logistic) {
        reading->score_refusal = DISPUTED_SCORES "one column of weights has a SOFTMAX";
    }
    return SMALTO_OK;
}

static smalto_status end_with_label(tensor *out, const onnx_call *call,
                                    const onnx_attribute *numbers, const char *refusal)
{
    linear *labels = NULL;
    if (numbers != NULL) {
        TRY(builder_values(&labels, &call->in->builder, numbers->n_ints));
        for (size_t i = 0; i < numbers->n_ints; i++) {
            labels[i].constant = interval_point((double)numbers->ints[i]);
            refusal = fabs(labels[i].constant.lo) < 0x1p53 ? refusal : "a label of 2^53 or more";
        }
    }
    TRY(tensor_new(out, call->in, &(tensor_shape){1, {1}}));
    out->type = numbers != NULL ? TYPE_INT64 : TYPE_STRING;
    out->ending = (tensor_ending){.score_count = call->in->network->trees.score_count,
                                  .head = POLICY_HEAD_ARGMAX,
                                  .rounding = transform_rounding(call),
                                  .labels = labels,
                                  .refusal = refusal};
    return SMALTO_OK;
}

smalto_status onnx_tree_classifier(const onnx_call *call)
{
    const onnx_attribute *numbers = call_attribute(call, "classlabels_int64s");
    const onnx_attribute *names = call_attribute(call, "classlabels_strings");
    numbers = numbers != NULL && numbers->n_ints > 0 ? numbers : NULL;
    const size_t named = names != NULL ? names->n_strings : 0;
    const size_t classes = numbers != NULL ? numbers->n_ints : named;
    if (classes < 2 || (numbers != NULL && named > 0)) {
        return FAIL_INPUT(call->error, "it needs one list of two or more labels. Train it on data "
                                       "with more than one action");
    }
    forest *trees = &call->in->network->trees;
    tree_summary summary;
    class_reading reading = {0};
    TRY(read_forest(&summary, call, "class", classes));
    TRY(classes == 2 && summary.highest == 0 ? read_pair(&reading, call, &summary)
                                             : read_columns(&reading, call, &summary, numbers));
    zero_missing_weights(trees, &summary);
    if (reading.score_refusal != NULL) {
        trees->scale = POLICY_RANKS;
    } else if (has_transform(call, "NONE")) {
        find_scale(trees, &summary);
    }
    TRY(end_with_scores(&call->results[1], call, reading.head, reading.score_refusal));
    return end_with_label(call->results, call, numbers, reading.label_refusal);
}

smalto_status onnx_tree_regressor(const onnx_call *call)
{
    const char *aggregate = call_text(call, "aggregate_function", "SUM");
    const bool average = strcmp(aggregate, "AVERAGE") == 0;
    if (!average && strcmp(aggregate, "SUM") != 0) {
        return FAIL_INPUT(call->error,
                          "it combines its trees by %.30s. Use an ensemble that sums or averages",
                          aggregate);
    }
    const size_t targets = (size_t)call_integer(call, "n_targets", 1);
    const bool softmax = targets > 1 && has_transform(call, "SOFTMAX");
    if (!softmax && !has_transform(call, "NONE")) {
        return unsupported_transform(call);
    }
    forest *trees = &call->in->network->trees;
    tree_summary summary;
    TRY(read_forest(&summary, call, "target", targets));
    TRY(check_base_count(call, &summary));
    TRY(targets == 1 ? check_no_weight_missing(call, &summary) : SMALTO_OK);
    /* onnxruntime drops the base value of a target that gets no weight. */
    bool scored = false;
    TRY(find_all_scored(&scored, call));
    const char *refusal = scored || summary.base_count == 0 ? NULL
                                                            : DISPUTED_SCORES
                              "a target with a base value may get no weight";
    zero_missing_weights(trees, &summary);
    trees->divisor = average ? (double)trees->tree_count : 1.0;
    return end_with_scores(call->results, call, softmax ? POLICY_HEAD_SOFTMAX : POLICY_HEAD_NONE,
                           refusal);
}
