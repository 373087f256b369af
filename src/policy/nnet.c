/* Reads the .nnet format: a header, then each layer's weights, a neuron to a line, and its biases.
 * Every layer but the last has a ReLU. */
#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/number.h"
#include "policy/contents.h"
#include "policy/network/builder.h"

typedef struct {
    const char *at;
    size_t line;    /* The one that `at` is on. */
    bool in_limits; /* The numbers are the inputs' limits, which may be infinite. */
    network_builder builder;
    smalto_error *error;
} reader;

/* The numbers on one line. */
typedef struct {
    const linear *values;
    size_t count;
} row;

typedef struct {
    row sizes, least, most, means, ranges;
    size_t layer_count, input_count;
    bool scaled;
} header;

static void skip_blanks(reader *in)
{
    in->at += strspn(in->at, " \t");
}

/* Moves to the next line with anything on it; false at the end of the file. */
static bool find_line(reader *in)
{
    for (;; in->at++, in->line++) {
        skip_blanks(in);
        if (strncmp(in->at, "//", 2) == 0) {
            in->at += strcspn(in->at, "\n");
        }
        if (*in->at != '\n') {
            return *in->at != '\0';
        }
    }
}

/* As number_parse, for "inf" or "infinity" in any letter case. */
static size_t parse_infinity(double *value, const char *text)
{
    const size_t sign = *text == '-' || *text == '+';
    *value = *text == '-' ? -INFINITY : INFINITY;
    if (strncasecmp(text + sign, "infinity", 8) == 0) {
        return sign + 8;
    }
    return strncasecmp(text + sign, "inf", 3) == 0 ? sign + 3 : 0;
}

static smalto_status read_number(interval *number, reader *in)
{
    double value = 0.0;
    bool exact = false;
    size_t length = number_parse(&value, &exact, in->at);
    if (length == 0) {
        length = parse_infinity(&value, in->at);
    }
    if (length == 0 || strchr(", \t\n", in->at[length]) == NULL ||
        (isinf(value) && !in->in_limits)) {
        const size_t shown = strcspn(in->at, ",\n");
        return FAIL_INPUT(in->error,
                          "\"%.*s\" is not a finite number. Write decimal numbers with commas "
                          "between them",
                          (int)(shown < 40 ? shown : 40), in->at);
    }
    *number = exact || isinf(value) ? (interval){value, value}
                                    : (interval){step_down(value), step_up(value)};
    in->at += length;
    skip_blanks(in);
    in->at += *in->at == ',';
    skip_blanks(in);
    return SMALTO_OK;
}

/* What storing a decimal as a float32 does to it. */
static const linear_roundoff TO_FLOAT32 = {.share = 0x1p-24, .floor = 0x1p-126};

static bool is_kept(interval number, const float_format *format)
{
    return format == NULL || (interval_is_point(number) && format_holds(format, number.lo));
}

/* Reads a line of `least` to `most` numbers. */
static smalto_status read_row(row *numbers, reader *in, size_t least, size_t most, const char *what)
{
    if (!find_line(in)) {
        return FAIL_INPUT(in->error, "the file ends before %s. Copy the whole file again", what);
    }
    linear *values = NULL;
    TRY(builder_values(&values, &in->builder, most));
    size_t count = 0;
    for (; *in->at != '\n' && *in->at != '\0'; count++) {
        linear *value = &values[count < most ? count : most - 1];
        TRY(read_number(&value->constant, in));
        value->roundoff = is_kept(value->constant, in->builder.format) ? NULL : &TO_FLOAT32;
    }
    if (count < least || count > most) {
        return FAIL_INPUT(in->error,
                          "expected %zu numbers for %s, but found %zu. Check the layer sizes in "
                          "the header",
                          count < least ? least : most, what, count);
    }
    *numbers = (row){values, count};
    return SMALTO_OK;
}

static smalto_status check_sizes(reader *in, row sizes, size_t count, int limit, const char *what)
{
    for (size_t i = 0; i < count; i++) {
        const interval size = sizes.values[i].constant;
        if (!interval_is_point(size) || size.lo < 1 || size.lo > limit ||
            size.lo != floor(size.lo)) {
            return FAIL_INPUT(in->error,
                              "%s must be a whole number from 1 to %d. Check that this is a .nnet "
                              "file",
                              what, limit);
        }
    }
    return SMALTO_OK;
}

static size_t size_at(row sizes, size_t index)
{
    return (size_t)sizes.values[index].constant.lo;
}

static bool is_lone_zero(row numbers)
{
    return numbers.count == 1 && interval_magnitude(numbers.values->constant) == 0.0;
}

/* Some published files have a lone 0 on each line of the scaling, to say that there is none. */
static smalto_status read_scaling(header *head, reader *in, bool ignore)
{
    const size_t inputs = head->input_count;
    in->in_limits = true;
    TRY(read_row(&head->least, in, 1, inputs + 1, "the inputs' least values"));
    TRY(read_row(&head->most, in, 1, inputs + 1, "the inputs' greatest values"));
    in->in_limits = false;
    TRY(read_row(&head->means, in, 1, inputs + 1, "the means"));
    TRY(read_row(&head->ranges, in, 1, inputs + 1, "the ranges"));
    head->scaled = !ignore && !(is_lone_zero(head->least) && is_lone_zero(head->most) &&
                                is_lone_zero(head->means) && is_lone_zero(head->ranges));
    if (!head->scaled) {
        return SMALTO_OK;
    }
    bool valid = head->least.count >= inputs && head->most.count >= inputs &&
                 head->means.count > inputs && head->ranges.count > inputs;
    for (size_t i = 0; valid && i < inputs; i++) {
        const double least = head->least.values[i].constant.lo;
        const double most = head->most.values[i].constant.hi;
        valid = least <= most && least < INFINITY && most > -INFINITY &&
                !interval_contains(head->ranges.values[i].constant, 0.0);
    }
    if (!valid) {
        return FAIL_INPUT(in->error,
                          "the four lines of scaling up to here need each input's least and "
                          "greatest value, then a mean and a range other than 0 for each input "
                          "and for the outputs. Correct them, or turn the scaling off");
    }
    return SMALTO_OK;
}

static smalto_status read_header(header *head, reader *in, bool ignore_scaling)
{
    row counts = {0};
    TRY(read_row(&counts, in, 3, 4, "the counts of layers, inputs and outputs"));
    TRY(check_sizes(in, counts, 1, NETWORK_MAX_LAYERS, "the number of layers"));
    head->layer_count = size_at(counts, 0);
    /* Some published files have one size too many. */
    TRY(read_row(&head->sizes, in, head->layer_count + 1, head->layer_count + 2,
                 "the layers' sizes"));
    TRY(check_sizes(in, head->sizes, head->layer_count + 1, NETWORK_MAX_NEURONS, "each size"));
    head->input_count = size_at(head->sizes, 0);
    if (counts.values[1].constant.lo != (double)head->input_count ||
        counts.values[2].constant.lo != (double)size_at(head->sizes, head->layer_count)) {
        return FAIL_INPUT(in->error, "the first and last sizes differ from the counts of inputs "
                                     "and outputs on the line before. Correct one of the lines");
    }
    row unused = {0};
    TRY(read_row(&unused, in, 1, 1, "the unused flag"));
    return read_scaling(head, in, ignore_scaling);
}

/* The double at which to clip. Where the limit is enclosed up to an infinity, it is the other end.
 */
static double limit_of(interval limit)
{
    return limit.lo == limit.hi ? limit.lo : interval_middle(limit);
}

/* Widens `clipped`, the neuron that is clipped at a double next to `limit`, so that it holds the
 * value clipped at the limit itself. The two differ only where both are within a step of it. */
static smalto_status allow_for_limit(linear *clipped, network_builder *builder, interval limit)
{
    if (limit.lo == limit.hi) {
        return SMALTO_OK;
    }
    builder_add(builder, clipped, (interval){1.0 - 2 * DBL_EPSILON, 1.0 + 2 * DBL_EPSILON});
    if (interval_magnitude(limit) <= DBL_MIN) {
        builder_add(builder, &(linear){.constant = {-DBL_MIN, DBL_MIN}}, interval_point(1.0));
    }
    return builder_sum(clipped, builder);
}

/* Clips the inputs, subtracts their means and divides by their ranges. */
static smalto_status scale_inputs(linear *inputs, network_builder *builder, const header *head)
{
    activation *clips = arena_array(&builder->pool, head->input_count, sizeof *clips);
    if (clips == NULL) {
        return FAIL_MEMORY(builder->error);
    }
    for (size_t i = 0; i < head->input_count; i++) {
        const double least = limit_of(head->least.values[i].constant);
        const double most = limit_of(head->most.values[i].constant);
        clips[i] = (activation){ACTIVATION_CLIP, least, fmax(least, most)};
    }
    builder->uncounted_layers = 1;
    TRY(builder_layer(inputs, builder, head->input_count, clips, 1));
    for (size_t i = 0; i < head->input_count; i++) {
        TRY(allow_for_limit(&inputs[i], builder, head->least.values[i].constant));
        TRY(allow_for_limit(&inputs[i], builder, head->most.values[i].constant));
        linear scale;
        TRY(builder_reciprocal(&scale, builder, &head->ranges.values[i]));
        builder_add(builder, &inputs[i], interval_point(1.0));
        builder_add(builder, &head->means.values[i], interval_point(-1.0));
        TRY(builder_sum(&inputs[i], builder));
        builder_add_product(builder, &inputs[i], &scale);
        TRY(builder_sum(&inputs[i], builder));
    }
    return SMALTO_OK;
}

/* Replaces the `count` values by the next layer's sums. */
static smalto_status read_layer(linear **values, reader *in, size_t count, size_t width)
{
    network_builder *builder = &in->builder;
    linear *sums = NULL;
    void *memory = NULL;
    TRY(builder_values(&sums, builder, width));
    TRY(builder_take(&memory, builder, width, sizeof(row)));
    row *weights = memory;
    for (size_t i = 0; i < width; i++) {
        TRY(read_row(&weights[i], in, count, count, "a neuron's weights"));
    }
    for (size_t i = 0; i < width; i++) {
        row bias = {0};
        TRY(read_row(&bias, in, 1, 1, "a neuron's bias"));
        for (size_t j = 0; j < count; j++) {
            builder_add_product(builder, &(*values)[j], &weights[i].values[j]);
        }
        builder_add(builder, bias.values, interval_point(1.0));
        TRY(builder_sum(&sums[i], builder));
    }
    *values = sums;
    return SMALTO_OK;
}

static smalto_status read_network(reader *in, bool ignore_scaling)
{
    network_builder *builder = &in->builder;
    header head = {0};
    linear *values = NULL;
    TRY(read_header(&head, in, ignore_scaling));
    size_t count = head.input_count;
    TRY(builder_inputs(&values, builder, count));
    for (size_t i = 0; i < count; i++) {
        TRY(builder_round(&values[i], builder));
    }
    if (head.scaled) {
        TRY(scale_inputs(values, builder, &head));
    }
    for (size_t layer = 1; layer <= head.layer_count; layer++) {
        TRY(read_layer(&values, in, count, size_at(head.sizes, layer)));
        count = size_at(head.sizes, layer);
        if (layer < head.layer_count) {
            TRY(builder_layer(values, builder, count, &(activation){.kind = ACTIVATION_RELU}, 0));
        }
    }
    for (size_t i = 0; head.scaled && i < count; i++) {
        builder_add_product(builder, &values[i], &head.ranges.values[head.input_count]);
        builder_add(builder, &head.means.values[head.input_count], interval_point(1.0));
        TRY(builder_sum(&values[i], builder));
    }
    if (find_line(in)) {
        return FAIL_INPUT(in->error, "there is more after the last layer's biases. Check the "
                                     "layer sizes in the header");
    }
    return builder_outputs(builder, values, count);
}

smalto_status nnet_read(policy *network, const char *text, const char *path, bool ignore_scaling,
                        smalto_error *error)
{
    reader in = {.at = text,
                 .line = 1,
                 .builder = {.graph = &network->graph, .budget = &network->budget, .error = error},
                 .error = error};
    in.builder.format = network->arithmetic == ARITHMETIC_FLOAT32 ? &FORMAT_FLOAT32 : NULL;
    const smalto_status status = read_network(&in, ignore_scaling);
    builder_free(&in.builder);
    if (status == SMALTO_ERR_INPUT) {
        error_prefix(error, "%s:%zu: ", path, in.line);
    }
    return status;
}
