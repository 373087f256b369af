/* A trained policy, read from a file: its values at a point and its bounds on a set. */
#ifndef SMALTO_POLICY_POLICY_H
#define SMALTO_POLICY_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "numeric/affine.h"

/* Never changes once loaded, so threads may share it. Its *outputs* are the file's first output,
 * or those that its options name. Its *scores* are what they are before any final ArgMax, Softmax,
 * LogSoftmax or subtracted log-sum-exp. */
typedef struct policy policy;

/* The evaluations that the bounds cover, beside the one in real numbers. */
typedef enum {
    ARITHMETIC_DECLARED, /* All in the types that the file declares. A .nnet file declares none. */
    ARITHMETIC_REAL,     /* No other. */
    ARITHMETIC_FLOAT32   /* As declared, with float32 for a .nnet file. */
} policy_arithmetic;

typedef struct {
    bool ignore_scaling; /* Leave out the scaling in a .nnet header. */
    policy_arithmetic arithmetic;
    const char *const *outputs; /* The graph's outputs to read, end to end; none for its first. */
    size_t output_count;
    size_t most_bytes; /* A file that takes more memory to load is refused; 0 for no limit. */
} policy_options;

/* Reads ONNX or .nnet. `options` may be NULL. */
smalto_status policy_load(policy **loaded, const char *path, const policy_options *options,
                          smalto_error *error);
void policy_free(policy *network);

size_t policy_input_count(const policy *network);
size_t policy_output_count(const policy *network);
size_t policy_score_count(const policy *network);
/* The SHA-256 of the file followed by its external data, in hexadecimal. */
const char *policy_hash(const policy *network);
/* Roughly the nanoseconds that bounding takes over this many symbols; the same on every machine. */
size_t policy_cost(const policy *network, size_t symbols);
/* The memory that it holds, and the most that a workspace for this many symbols does. */
size_t policy_bytes(const policy *network);
size_t policy_workspace_bytes(const policy *network, size_t symbols);

/* What the scores say about the chance of drawing each action. */
typedef enum {
    POLICY_LOGITS,        /* The chances are their softmax. */
    POLICY_PROBABILITIES, /* They are the chances, but for rounding. */
    POLICY_RANKS          /* Nothing: only their order has a meaning. */
} policy_scale;

policy_scale policy_scale_of(const policy *network);
/* With POLICY_LOGITS: how far a runtime's chances may be from those that the differences allow. */
double policy_chance_error(const policy *network);

/* What makes the outputs of the scores. */
typedef enum {
    POLICY_HEAD_NONE,
    POLICY_HEAD_SOFTMAX,
    POLICY_HEAD_LOG_SOFTMAX,
    POLICY_HEAD_ARGMAX
} policy_head;

/* What was read, for showing to people. The texts are static. */
typedef struct {
    const char *format; /* "onnx" or "nnet". */
    policy_arithmetic arithmetic;
    policy_head head;
    size_t layer_count, tree_count, leaf_count, tree_depth;
} policy_description;

typedef struct {
    size_t width;
    size_t weights; /* Those other than 0, and not the biases. */
    const char *activation;
} layer_description;

/* An input or an output of the graph, and the policy's inputs or outputs that it stands for. */
typedef struct {
    const char *name;
    size_t first, count;
} policy_port;

/* What the file calls things. A .nnet file has no names. The texts are the file's own bytes. */
typedef struct {
    const policy_port *inputs, *outputs;
    size_t input_count, output_count;
    const char *const *labels; /* One for each score, or NULL. */
    bool text_labels;          /* Otherwise they are numbers, written out. */
} policy_names;

/* It lasts as long as the policy. */
const policy_names *policy_describe_names(const policy *network);
/* The path of each file of external data, as it was opened; NULL beyond the last. */
const char *policy_data_path(const policy *network, size_t index);
/* Whether no weight or test leads from an input to a score. */
bool policy_ignores_inputs(const policy *network);

policy_description policy_describe(const policy *network);
layer_description policy_describe_layer(const policy *network, size_t index);

/* One thread's scratch memory for one policy, which must outlive it. */
typedef struct policy_workspace policy_workspace;

/* For sets of up to `symbols` symbols. NULL if memory ran out. */
policy_workspace *policy_workspace_new(const policy *network, size_t symbols);
void policy_workspace_free(policy_workspace *space);

/* Returns and resets the nominal nanoseconds that searching trees took. They depend on the set, so
 * they come on top of policy_cost. */
uint64_t policy_take_work(policy_workspace *space);

/* In double precision, where overflow can give NaN. They leave the set below as it was. */
void policy_outputs_at(double *outputs, policy_workspace *space, const double *inputs);
void policy_scores_at(double *scores, policy_workspace *space, const double *inputs);
/* The index of the highest of these scores, or of one that is NaN. A tie goes as the file's ArgMax
 * breaks it, and without one to the first. */
size_t policy_choice(const policy *network, const double *scores);

/* Takes a set through the policy. The functions below then describe that set, with forms over the
 * inputs' symbols; each `out` has room for the workspace's symbols. They hold in real arithmetic
 * with the weights as stored, and in the policy's `arithmetic`. Overflow gives an unbounded form.
 * The inputs are copied. */
void policy_bound(policy_workspace *space, const affine *const *given);

void policy_output(affine *out, policy_workspace *space, size_t index);
/* Lists the different values that a final ArgMax, or the label that it picks, may have, and returns
 * their number. That is 0 without an ArgMax, and if there are more than `most`. */
size_t policy_labels(double *labels, size_t most, policy_workspace *space);
/* Score `first` minus score `second`, bounded as one quantity. It allows for the ties that a
 * rounded Softmax or LogSoftmax may make of them. */
void policy_difference(affine *out, policy_workspace *space, size_t first, size_t second);
/* With POLICY_PROBABILITIES: the score, and its share of the sum of the scores. */
interval policy_chance(policy_workspace *space, size_t index);
/* Whether each state of the set has some score above this one. It covers what no one difference
 * shows, as where a tree's leaves are won by different rivals. False proves nothing, and costs
 * nothing for a network. */
bool policy_rules_out(policy_workspace *space, size_t index);
/* The index of a score that is highest near the middle of the set. It is only a hint. */
size_t policy_favourite(policy_workspace *space);

#endif
