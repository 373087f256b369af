/* Reading a shield file, and tying its names to a model's. */
#include <string.h>

#include "base/json_reader.h"
#include "base/number.h"
#include "base/suggest.h"
#include "system/shield.h"

typedef struct {
    const char *what, *remedy;
    const char *const *names;
    size_t count;
} vocabulary;

typedef struct {
    const model *loop;
    shield *table;
    arena *memory;
    arena scratch;
    vocabulary inputs, actions;
    smalto_error *error;
} reader;

static const char OTHER_MODEL[] = "if the model has changed, make a new shield with smalto shield";

#define REFUSE(in, place, ...)                                                                     \
    (error_set((in)->error, SMALTO_ERR_INPUT, __VA_ARGS__),                                        \
     json_locate((in)->error, (in)->table->path, place), (smalto_status)SMALTO_ERR_INPUT)

static smalto_status expect(reader *in, const json_value *value, json_type type)
{
    if (value->type != type) {
        return REFUSE(in, value, "expected %s, but found %s", json_type_name(type),
                      json_type_name(value->type));
    }
    return SMALTO_OK;
}

static smalto_status require(const json_value **member, reader *in, const json_value *object,
                             const char *key, json_type type)
{
    *member = json_find(object, key);
    if (*member == NULL) {
        return REFUSE(in, object, "\"%s\" is missing; add it as %s", key, json_type_name(type));
    }
    return expect(in, *member, type);
}

static smalto_status look_up(size_t *index, reader *in, const json_value *place, const char *word,
                             const vocabulary *known)
{
    for (*index = 0; *index < known->count; ++*index) {
        if (strcmp(known->names[*index], word) == 0) {
            return SMALTO_OK;
        }
    }
    const char *nearest = suggest_nearest(word, known->names, known->count);
    if (nearest != NULL) {
        return REFUSE(in, place, "unknown %s \"%s\"; did you mean \"%s\"?", known->what, word,
                      nearest);
    }
    return REFUSE(in, place, "unknown %s \"%s\"; %s", known->what, word, known->remedy);
}

static smalto_status check_keys(reader *in, const json_value *object, const vocabulary *keys)
{
    size_t index = 0;
    JSON_EACH (member, object) {
        TRY(look_up(&index, in, member, member->key, keys));
    }
    return SMALTO_OK;
}

/* A number, which may be in quotes. */
static smalto_status read_number(double *number, reader *in, const json_value *value)
{
    return json_get_number(number, value) ? SMALTO_OK : expect(in, value, JSON_NUMBER);
}

/* The table's ends are doubles. Digits that spell no double lie strictly between two, and the end
 * becomes the inner one: no double changes sides, and an enclosure of a number between the two has
 * a part on each. `inward` is 1 for a lower end and -1 for an upper one. */
static smalto_status read_end(double *end, reader *in, const json_value *value, int inward)
{
    if (value->type == JSON_NULL) {
        return SMALTO_OK;
    }
    TRY(read_number(end, in, value));
    if (number_side(value->text, *end) == inward && fabs(*end) < DBL_MAX) {
        *end = inward > 0 ? step_up(*end) : step_down(*end);
    }
    return SMALTO_OK;
}

/* The format comes first, since a later one may have keys that we would call unknown. */
static smalto_status check_format(reader *in, const json_value *root)
{
    const json_value *format = json_find(root, "format");
    double number = SHIELD_FORMAT;
    if (format != NULL) {
        TRY(read_number(&number, in, format));
    }
    if (number > SHIELD_FORMAT) {
        return REFUSE(
            in, format,
            "the shield is in a later format, and this Smalto reads format %d; upgrade it",
            SHIELD_FORMAT);
    }
    if (number != SHIELD_FORMAT) {
        return REFUSE(in, format, "there is no such format; write %d", SHIELD_FORMAT);
    }
    return SMALTO_OK;
}

/* Reads a list of different names, of at most SHIELD_MAX_INPUTS, as their places in `known`. */
static smalto_status read_names(size_t *indices, reader *in, const json_value *list,
                                const vocabulary *known)
{
    if (list->count > SHIELD_MAX_INPUTS) {
        return REFUSE(in, list, "it has %zu entries, and the limit is %d", list->count,
                      SHIELD_MAX_INPUTS);
    }
    size_t count = 0;
    JSON_EACH (name, list) {
        TRY(expect(in, name, JSON_STRING));
        TRY(look_up(&indices[count], in, name, name->text, known));
        for (size_t i = 0; i < count; i++) {
            if (indices[i] == indices[count]) {
                return REFUSE(in, name, "\"%s\" is listed twice; remove one", name->text);
            }
        }
        count++;
    }
    return SMALTO_OK;
}

static smalto_status read_inputs(reader *in, const json_value *root)
{
    const model *loop = in->loop;
    const json_value *list = NULL;
    TRY(require(&list, in, root, "inputs", JSON_ARRAY));
    const char **all = arena_array(&in->scratch, loop->variable_count + 1, sizeof(const char *));
    const char **used = arena_array(&in->scratch, SHIELD_MAX_INPUTS, sizeof(const char *));
    size_t *inputs = arena_array(in->memory, SHIELD_MAX_INPUTS, sizeof *inputs);
    if (all == NULL || used == NULL || inputs == NULL) {
        return FAIL_MEMORY(in->error);
    }
    for (size_t i = 0; i < loop->variable_count; i++) {
        all[i] = loop->variables[i].name;
    }
    TRY(read_names(inputs, in, list,
                   &(vocabulary){"variable", OTHER_MODEL, all, loop->variable_count}));
    for (size_t i = 0; i < list->count; i++) {
        used[i] = all[inputs[i]];
    }
    in->table->inputs = inputs;
    in->table->input_count = list->count;
    in->inputs = (vocabulary){"input", "list it under \"inputs\"", used, list->count};
    return SMALTO_OK;
}

static smalto_status read_actions(reader *in, const json_value *root)
{
    const model *loop = in->loop;
    const json_value *list = NULL;
    TRY(require(&list, in, root, "actions", JSON_ARRAY));
    const char **names = arena_array(&in->scratch, loop->action_count, sizeof(const char *));
    if (names == NULL) {
        return FAIL_MEMORY(in->error);
    }
    for (size_t i = 0; i < loop->action_count; i++) {
        names[i] = loop->actions[i].name;
    }
    in->actions = (vocabulary){"action", OTHER_MODEL, names, loop->action_count};
    size_t listed[SHIELD_MAX_INPUTS];
    TRY(read_names(listed, in, list, &in->actions));
    if (list->count != loop->action_count) {
        return REFUSE(in, list, "it lists %zu of the model's %zu actions; %s", list->count,
                      loop->action_count, OTHER_MODEL);
    }
    return SMALTO_OK;
}

static smalto_status read_side(interval *side, reader *in, const json_value *ends)
{
    if (ends->type != JSON_ARRAY || ends->count != 2) {
        return REFUSE(in, ends, "expected [lo, hi], with null for an open end");
    }
    TRY(read_end(&side->lo, in, ends->first, 1));
    TRY(read_end(&side->hi, in, ends->first->next, -1));
    if (side->lo > side->hi) {
        return REFUSE(in, ends, "the range is empty; put its lower end first");
    }
    return SMALTO_OK;
}

static smalto_status read_rule(shield_rule *rule, reader *in, const json_value *region)
{
    const json_value *list = NULL;
    TRY(require(&list, in, region, "allow", JSON_ARRAY));
    if (list->count == 0) {
        return REFUSE(in, list, "no action is allowed; list at least one");
    }
    size_t actions[SHIELD_MAX_INPUTS] = {0};
    TRY(read_names(actions, in, list, &in->actions));
    rule->fallback = actions[0];
    for (size_t i = 0; i < list->count; i++) {
        rule->allowed |= action_bit(actions[i]);
    }
    return SMALTO_OK;
}

static smalto_status read_region(interval *box, shield_rule *rule, reader *in,
                                 const json_value *region)
{
    static const char *const keys[] = {"box", "steps", "allow"};
    TRY(expect(in, region, JSON_OBJECT));
    TRY(check_keys(in, region, &(vocabulary){"key", "use one of: box, steps, allow", keys, 3}));
    for (size_t i = 0; i <= in->inputs.count; i++) {
        box[i] = interval_whole();
    }
    const json_value *sides = NULL;
    TRY(require(&sides, in, region, "box", JSON_OBJECT));
    JSON_EACH (side, sides) {
        size_t input = 0;
        TRY(look_up(&input, in, side, side->key, &in->inputs));
        TRY(read_side(&box[input], in, side));
    }
    const json_value *steps = json_find(region, "steps");
    if (steps != NULL) {
        TRY(read_side(&box[in->inputs.count], in, steps));
        in->table->timed = true;
    }
    return read_rule(rule, in, region);
}

static smalto_status read_regions(reader *in, const json_value *root)
{
    const json_value *list = NULL;
    TRY(require(&list, in, root, "regions", JSON_ARRAY));
    if (list->count > SHIELD_MAX_REGIONS) {
        return REFUSE(in, list, "it has %zu entries, and the limit is %d", list->count,
                      SHIELD_MAX_REGIONS);
    }
    shield *table = in->table;
    const size_t sides = table->input_count + 1;
    interval *boxes = arena_array(in->memory, list->count * sides + 1, sizeof *boxes);
    shield_rule *rules = arena_array(in->memory, list->count + 1, sizeof *rules);
    if (boxes == NULL || rules == NULL) {
        return FAIL_MEMORY(in->error);
    }
    JSON_EACH (region, list) {
        TRY(read_region(boxes + table->count * sides, &rules[table->count], in, region));
        table->count++;
    }
    table->boxes = boxes;
    table->rules = rules;
    return box_index_build(&table->index, in->memory, boxes, sides, table->count)
               ? SMALTO_OK
               : FAIL_MEMORY(in->error);
}

static smalto_status read_all(reader *in, file_content *content)
{
    static const char *const keys[] = {"format", "description", "inputs", "actions", "regions"};
    const json_value *root = NULL;
    file_hash(in->table->hash, content->bytes, content->size);
    TRY(file_decode_text(content, in->table->path, in->error));
    TRY(json_parse(&root, &in->scratch, content->bytes, in->table->path, in->error));
    TRY(expect(in, root, JSON_OBJECT));
    TRY(check_format(in, root));
    TRY(check_keys(in, root,
                   &(vocabulary){"key",
                                 "a shield has format, description, inputs, actions and regions",
                                 keys, 5}));
    const json_value *description = json_find(root, "description");
    if (description != NULL) {
        TRY(expect(in, description, JSON_STRING));
    }
    TRY(read_inputs(in, root));
    TRY(read_actions(in, root));
    return read_regions(in, root);
}

smalto_status shield_read(const shield **table, arena *memory, file_content *content,
                          const char *path, const model *loop, smalto_error *error)
{
    *table = NULL;
    TRY(shield_check_model(loop, error));
    reader in = {.loop = loop,
                 .table = arena_array(memory, 1, sizeof(shield)),
                 .memory = memory,
                 .error = error};
    if (in.table == NULL || (in.table->path = arena_text(memory, path)) == NULL) {
        return FAIL_MEMORY(error);
    }
    const smalto_status status = read_all(&in, content);
    arena_free(&in.scratch);
    *table = status == SMALTO_OK ? in.table : NULL;
    return status;
}
