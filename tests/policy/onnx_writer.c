#include "policy/onnx_writer.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "policy/onnx/import.h"
#include "support/test.h"

typedef struct {
    char **items;
    size_t count;
} words;

typedef struct {
    arena pool;
    onnx_graph graph;
    SmaltoOnnx__OperatorSet opset;
    char *last_result;
} writer;

static void *take(writer *out, size_t count, size_t size)
{
    void *memory = arena_array(&out->pool, count + 1, size);
    REQUIRE(memory != NULL);
    return memory;
}

static void *new_message(writer *out, const ProtobufCMessageDescriptor *type)
{
    void *message = take(out, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

static words split(writer *out, const char *text, const char *separators)
{
    words list = {take(out, strlen(text) / 2 + 1, sizeof(char *)), 0};
    char *rest = NULL;
    char *copy = arena_text(&out->pool, text);
    REQUIRE(copy != NULL);
    for (char *word = strtok_r(copy, separators, &rest); word != NULL;
         word = strtok_r(NULL, separators, &rest)) {
        list.items[list.count++] = word;
    }
    return list;
}

static int64_t *integers(writer *out, words list)
{
    int64_t *values = take(out, list.count, sizeof *values);
    for (size_t i = 0; i < list.count; i++) {
        values[i] = strtoll(list.items[i], NULL, 0);
    }
    return values;
}

static float *floats(writer *out, words list)
{
    float *values = take(out, list.count, sizeof *values);
    for (size_t i = 0; i < list.count; i++) {
        values[i] = strtof(list.items[i], NULL);
    }
    return values;
}

typedef struct {
    const char *name;
    int32_t type;
    size_t size;
} element;

static const element *find_element(const char *name)
{
    static const element types[] = {{"f16", TYPE_FLOAT16, 2}, {"bf16", TYPE_BFLOAT16, 2},
                                    {"f32", TYPE_FLOAT32, 4}, {"f64", TYPE_FLOAT64, 8},
                                    {"i32", TYPE_INT32, 4},   {"i64", TYPE_INT64, 8},
                                    {"u8", TYPE_UINT8, 1},    {"i8", TYPE_INT8, 1},
                                    {"text", TYPE_STRING, 1}, {"external", TYPE_FLOAT32, 0}};
    size_t kind = 0;
    while (strcmp(types[kind].name, name) != 0) {
        kind++;
        REQUIRE(kind < COUNT_OF(types));
    }
    return &types[kind];
}

static void add_input(writer *out, words line)
{
    SmaltoOnnx__Value *input = new_message(out, &smalto_onnx__value__descriptor);
    out->graph.input[out->graph.n_input++] = input;
    input->name = line.items[1];
    if (line.count < 3) {
        return;
    }
    const words dims = split(out, line.items[2], ",");
    SmaltoOnnx__TensorType *type = new_message(out, &smalto_onnx__tensor_type__descriptor);
    input->type = new_message(out, &smalto_onnx__type__descriptor);
    input->type->tensor_type = type;
    type->has_elem_type = true;
    type->elem_type = find_element(line.count > 3 ? line.items[3] : "f32")->type;
    type->shape = new_message(out, &smalto_onnx__shape__descriptor);
    type->shape->dim = take(out, dims.count, sizeof(void *));
    for (size_t i = 0; i < dims.count; i++) {
        SmaltoOnnx__Dimension *dim = new_message(out, &smalto_onnx__dimension__descriptor);
        dim->dim_value = strtoll(dims.items[i], NULL, 10);
        dim->has_dim_value = dim->dim_value != 0;
        type->shape->dim[type->shape->n_dim++] = dim;
    }
}

/* Values of the 16-bit types are written as their bits. */
static uint64_t bits_of(const char *text, int32_t type)
{
    if (type == TYPE_FLOAT32) {
        const float value = strtof(text, NULL);
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        return bits;
    }
    return type == TYPE_FLOAT64 ? double_bits(strtod(text, NULL))
                                : (uint64_t)strtoll(text, NULL, 0);
}

static void list_values(writer *out, onnx_tensor *stored, words values)
{
    if (stored->data_type == TYPE_FLOAT32) {
        stored->float_data = floats(out, values);
        stored->n_float_data = values.count;
    } else if (stored->data_type == TYPE_INT64) {
        stored->int64_data = integers(out, values);
        stored->n_int64_data = values.count;
    } else if (stored->data_type == TYPE_FLOAT64) {
        stored->double_data = take(out, values.count, sizeof(double));
        for (size_t i = 0; i < values.count; i++) {
            stored->double_data[stored->n_double_data++] = strtod(values.items[i], NULL);
        }
    } else {
        stored->int32_data = take(out, values.count, sizeof(int32_t));
        for (size_t i = 0; i < values.count; i++) {
            stored->int32_data[stored->n_int32_data++] = (int32_t)strtol(values.items[i], NULL, 0);
        }
    }
}

static void refer_to_file(writer *out, onnx_tensor *stored, words values)
{
    static char *const keys[] = {"location", "offset", "length"};
    stored->has_data_location = true;
    stored->data_location = 1;
    stored->external_data = take(out, values.count, sizeof(void *));
    for (size_t i = 0; i < values.count && i < COUNT_OF(keys); i++) {
        SmaltoOnnx__Entry *entry = new_message(out, &smalto_onnx__entry__descriptor);
        entry->key = keys[i];
        entry->value = values.items[i];
        stored->external_data[stored->n_external_data++] = entry;
    }
}

static void add_tensor(writer *out, words line)
{
    const char *listed = strchr(line.items[0], '-');
    const element *kind = find_element(listed != NULL ? listed + 1 : line.items[0]);
    onnx_tensor *stored = new_message(out, &smalto_onnx__tensor__descriptor);
    out->graph.initializer[out->graph.n_initializer++] = stored;
    const words dims = split(out, strcmp(line.items[2], "-") != 0 ? line.items[2] : "", ",");
    const words values = {line.items + 3, line.count - 3};
    const size_t size = kind->size;
    stored->name = line.items[1];
    stored->dims = integers(out, dims);
    stored->n_dims = dims.count;
    stored->has_data_type = true;
    stored->data_type = kind->type;
    if (size == 0) {
        refer_to_file(out, stored, values);
    } else if (listed != NULL) {
        list_values(out, stored, values);
    } else {
        stored->has_raw_data = true;
        stored->raw_data =
            (ProtobufCBinaryData){values.count * size, take(out, values.count, size)};
        for (size_t i = 0; i < values.count * size; i++) {
            stored->raw_data.data[i] =
                (uint8_t)(bits_of(values.items[i / size], stored->data_type) >> i % size * 8);
        }
    }
}

/* The text does not say which type an attribute has, so it gets a value of each. */
static onnx_attribute *new_attribute(writer *out, char *name, char *text)
{
    onnx_attribute *attribute = new_message(out, &smalto_onnx__attribute__descriptor);
    const words values = split(out, text, ",");
    attribute->name = name;
    attribute->s = text;
    attribute->strings = values.items;
    attribute->ints = integers(out, values);
    attribute->floats = floats(out, values);
    attribute->n_strings = attribute->n_ints = attribute->n_floats = values.count;
    attribute->has_i = attribute->has_f = true;
    attribute->i = attribute->ints[0];
    attribute->f = attribute->floats[0];
    for (size_t i = 0; text[0] == '@' && i < out->graph.n_initializer; i++) {
        if (strcmp(out->graph.initializer[i]->name, text + 1) == 0) {
            attribute->t = out->graph.initializer[i];
        }
    }
    return attribute;
}

static void add_node(writer *out, words line)
{
    onnx_node *node = new_message(out, &smalto_onnx__node__descriptor);
    out->graph.node[out->graph.n_node++] = node;
    const words outputs = split(out, line.items[0], ",");
    node->output = outputs.items;
    node->n_output = outputs.count;
    out->last_result = outputs.items[0];
    node->op_type = line.items[2];
    if (strncmp(node->op_type, "ml.", 3) == 0) {
        node->domain = "ai.onnx.ml";
        node->op_type += 3;
    }
    node->input = take(out, line.count, sizeof(void *));
    node->attribute = take(out, line.count, sizeof(void *));
    for (size_t i = 3; i < line.count; i++) {
        char *word = line.items[i];
        char *equals = strchr(word, '=');
        if (equals != NULL) {
            *equals = '\0';
            node->attribute[node->n_attribute++] = new_attribute(out, word, equals + 1);
        } else {
            node->input[node->n_input++] = strcmp(word, "_") != 0 ? word : "";
        }
    }
}

static void add_output(writer *out, char *name)
{
    SmaltoOnnx__Value *output = new_message(out, &smalto_onnx__value__descriptor);
    output->name = name;
    out->graph.output[out->graph.n_output++] = output;
}

static void add_sparse(writer *out, words line)
{
    REQUIRE(out->graph.n_initializer >= 2);
    onnx_sparse_tensor *sparse = new_message(out, &smalto_onnx__sparse_tensor__descriptor);
    const words dims = split(out, line.items[1], ",");
    sparse->indices = out->graph.initializer[--out->graph.n_initializer];
    sparse->values = out->graph.initializer[--out->graph.n_initializer];
    sparse->dims = integers(out, dims);
    sparse->n_dims = dims.count;
    out->graph.sparse_initializer[out->graph.n_sparse_initializer++] = sparse;
}

static void add_statement(writer *out, words line)
{
    REQUIRE(line.count >= 2);
    if (strcmp(line.items[1], "=") == 0) {
        add_node(out, line);
    } else if (strcmp(line.items[0], "opset") == 0) {
        out->opset.version = strtoll(line.items[1], NULL, 10);
    } else if (strcmp(line.items[0], "input") == 0) {
        add_input(out, line);
    } else if (strcmp(line.items[0], "output") == 0) {
        for (size_t i = 1; i < line.count; i++) {
            add_output(out, line.items[i]);
        }
    } else if (strcmp(line.items[0], "sparse") == 0) {
        add_sparse(out, line);
    } else {
        add_tensor(out, line);
    }
}

const char *test_write_onnx(const char *name, const char *text)
{
    writer out = {.graph = SMALTO_ONNX__GRAPH__INIT, .opset = SMALTO_ONNX__OPERATOR_SET__INIT};
    out.opset.has_version = true;
    out.opset.version = 17;
    const words lines = split(&out, text, ";\n");
    out.graph.node = take(&out, lines.count, sizeof(void *));
    out.graph.initializer = take(&out, lines.count, sizeof(void *));
    out.graph.sparse_initializer = take(&out, lines.count, sizeof(void *));
    out.graph.output = take(&out, strlen(text), sizeof(void *));
    out.graph.input = take(&out, lines.count, sizeof(void *));
    for (size_t i = 0; i < lines.count; i++) {
        add_statement(&out, split(&out, lines.items[i], " "));
    }
    if (out.graph.n_output == 0 && out.last_result != NULL) {
        add_output(&out, out.last_result);
    }
    SmaltoOnnx__OperatorSet *opsets[] = {&out.opset};
    SmaltoOnnx__Model model = SMALTO_ONNX__MODEL__INIT;
    model.graph = &out.graph;
    model.opset_import = opsets;
    model.n_opset_import = 1;
    uint8_t *bytes = take(&out, smalto_onnx__model__get_packed_size(&model), 1);
    const char *path = test_write_bytes(name, bytes, smalto_onnx__model__pack(&model, bytes));
    arena_free(&out.pool);
    return path;
}
