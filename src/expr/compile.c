/* Laying a graph out as blocks of instructions; see code.h. */
#include <stdlib.h>

#include "expr/code.h"
#include "expr/store.h"

/* A block is named by the place of the node that it gives, or is one of these. */
#define FIRST_BLOCK (UINT32_MAX - 1)
#define NO_BLOCK UINT32_MAX

/* What is known of a node, kept by its place in the list. */
typedef struct {
    uint32_t block;
    uint32_t target;  /* Its register. */
    uint32_t next;    /* If it heads a block: the block's size, and later where it goes on. */
    bool needs_terms; /* Whether any use is more than a comparison with a constant. */
} placement;

typedef struct {
    size_t slot;
    uint32_t place;
} slot_use;

typedef struct {
    expr_graph *graph;
    const expr_id *list;
    uint32_t length;
    placement *nodes;
    uint32_t first_next; /* As `next`, for the first block. */
    uint32_t truths;     /* The register of false; true follows it. */
    uint32_t scaling_count;
    tape *code;
    arena *memory;
} compiler;

static uint32_t place_of(const compiler *self, expr_id id)
{
    return self->graph->entries[id].place;
}

static const expr_node *node_at(const compiler *self, uint32_t place)
{
    return expr_at(self->graph, self->list[place]);
}

static bool is_lazy(const expr_node *node, size_t operand)
{
    return node->op >= EXPR_AND && operand > 0;
}

static uint32_t *next_of(compiler *self, uint32_t block)
{
    return block == FIRST_BLOCK ? &self->first_next : &self->nodes[block].next;
}

/* Whether an OP_NEED must come before `node` for this operand. */
static bool must_ask(const compiler *self, const expr_node *node, size_t operand)
{
    const uint32_t place = place_of(self, node->operand[operand]);
    return !is_lazy(node, operand) && expr_arity(node_at(self, place)->op) > 0 &&
           self->nodes[place].block == place;
}

/* A node goes in the first block if that needs it, in its users' block if they share one and all
 * need it, and otherwise at the head of its own. Users are seen before their operands. */
static void assign_blocks(compiler *self, const expr_id *roots, size_t root_count)
{
    for (uint32_t place = 0; place < self->length; place++) {
        self->nodes[place].block = NO_BLOCK;
    }
    for (size_t i = 0; i < root_count; i++) {
        self->nodes[place_of(self, roots[i])].block = FIRST_BLOCK;
        self->nodes[place_of(self, roots[i])].needs_terms = true;
    }
    for (uint32_t user = self->length; user-- > 0;) {
        const expr_node *node = node_at(self, user);
        for (size_t i = 0; i < expr_arity(node->op); i++) {
            const uint32_t place = place_of(self, node->operand[i]);
            const uint32_t wanted = is_lazy(node, i) ? place : self->nodes[user].block;
            self->nodes[place].needs_terms |=
                node->op != EXPR_LESS ||
                expr_at(self->graph, node->operand[1 - i])->op != EXPR_CONSTANT;
            uint32_t *block = &self->nodes[place].block;
            if (*block == NO_BLOCK || wanted == FIRST_BLOCK) {
                *block = wanted;
            } else if (*block != wanted && *block != FIRST_BLOCK) {
                *block = place;
            }
        }
    }
}

static bool is_scaling(const compiler *self, const expr_node *node)
{
    if (node->op != EXPR_MUL && node->op != EXPR_DIV) {
        return false;
    }
    const expr_node *factor = expr_at(self->graph, node->operand[1]);
    return factor->op == EXPR_CONSTANT &&
           (node->op == EXPR_MUL || factor->value.lo > DBL_MIN || factor->value.hi < -DBL_MIN);
}

/* Counts what the tape holds, and leaves each `next` at its block's start. */
static void measure(compiler *self)
{
    tape *code = self->code;
    bool logical = false;
    for (uint32_t place = 0; place < self->length; place++) {
        const expr_node *node = node_at(self, place);
        const size_t arity = expr_arity(node->op);
        code->constant_count += node->op == EXPR_CONSTANT;
        code->slot_count += node->op == EXPR_SLOT;
        self->scaling_count += is_scaling(self, node);
        logical |= node->op == EXPR_AND || node->op == EXPR_OR;
        uint32_t size = arity > 0;
        for (size_t i = 0; i < arity; i++) {
            size += must_ask(self, node, i);
        }
        *next_of(self, self->nodes[place].block) += size;
    }
    self->truths = code->constant_count;
    code->constant_count += logical ? 2 : 0;
    code->first = code->constant_count + code->slot_count;
    code->length = self->first_next + 1;
    self->first_next = 0;
    for (uint32_t place = 0; place < self->length; place++) {
        const uint32_t size = self->nodes[place].next;
        if (size > 0) {
            self->nodes[place].next = code->length;
            code->length += size + 1;
        }
    }
}

static bool emit_constants(compiler *self)
{
    tape *code = self->code;
    double *nominals = arena_array(self->memory, code->constant_count, sizeof *nominals);
    const affine **forms = arena_array(self->memory, code->constant_count, sizeof(const affine *));
    char *storage = arena_array(self->memory, code->constant_count, affine_size(0));
    if (nominals == NULL || forms == NULL || storage == NULL) {
        return false;
    }
    uint32_t place = 0;
    for (uint32_t target = 0; target < code->constant_count; target++) {
        affine *form = (affine *)(void *)(storage + target * affine_size(0));
        if (target < self->truths) {
            while (node_at(self, place)->op != EXPR_CONSTANT) {
                place++;
            }
            nominals[target] = node_at(self, place)->nominal;
            affine_constant(form, node_at(self, place)->value);
            self->nodes[place++].target = target;
        } else {
            nominals[target] = target - self->truths;
            affine_constant(form, interval_point(nominals[target]));
        }
        forms[target] = form;
    }
    code->nominals = nominals;
    code->forms = forms;
    return true;
}

static int compare_slots(const void *a, const void *b)
{
    const size_t left = ((const slot_use *)a)->slot;
    const size_t right = ((const slot_use *)b)->slot;
    return (left > right) - (left < right);
}

static bool emit_slots(compiler *self)
{
    tape *code = self->code;
    size_t *slots = arena_array(self->memory, code->slot_count, sizeof *slots);
    slot_use *uses = calloc((size_t)code->slot_count + 1, sizeof *uses);
    if (slots == NULL || uses == NULL) {
        free(uses);
        return false;
    }
    uint32_t count = 0;
    for (uint32_t place = 0; place < self->length; place++) {
        if (node_at(self, place)->op == EXPR_SLOT) {
            uses[count++] = (slot_use){node_at(self, place)->slot, place};
        }
    }
    qsort(uses, count, sizeof *uses, compare_slots);
    for (uint32_t i = 0; i < count; i++) {
        slots[i] = uses[i].slot;
        self->nodes[uses[i].place].target = code->constant_count + i;
    }
    free(uses);
    code->slots = slots;
    return true;
}

static scaling make_scaling(const compiler *self, const expr_node *node)
{
    const fraction exact = store_fraction(self->graph, node->operand[1]);
    const interval value = expr_at(self->graph, node->operand[1])->value;
    const interval above = fraction_exists(exact) ? fraction_numerator(exact) : value;
    const interval below = fraction_exists(exact) ? fraction_denominator(exact) : interval_point(1);
    return node->op == EXPR_MUL ? (scaling){value, above, below}
                                : (scaling){interval_div(below, above), below, above};
}

static instruction make_instruction(const compiler *self, const expr_node *node)
{
    uint32_t operand[3];
    for (size_t i = 0; i < 3; i++) {
        const expr_id id = node->operand[i < expr_arity(node->op) ? i : 0];
        operand[i] = self->nodes[place_of(self, id)].target;
    }
    switch (node->op) {
    case EXPR_AND:
        return (instruction){EXPR_SELECT, operand[0], operand[1], self->truths};
    case EXPR_OR:
        return (instruction){EXPR_SELECT, operand[0], self->truths + 1, operand[1]};
    default:
        return (instruction){node->op, operand[0], operand[1],
                             node->op == EXPR_SELECT ? operand[2] : node->causes};
    }
}

static bool emit_instructions(compiler *self)
{
    tape *code = self->code;
    instruction *list = arena_array(self->memory, code->length, sizeof *list);
    uint32_t *entry = arena_array(self->memory, (size_t)code->first + code->length, sizeof *entry);
    scaling *scalings = arena_array(self->memory, self->scaling_count, sizeof *scalings);
    uint32_t *starts = calloc((size_t)self->length + 1, sizeof *starts);
    if (list == NULL || entry == NULL || scalings == NULL || starts == NULL) {
        free(starts);
        return false;
    }
    for (uint32_t place = 0; place < self->length; place++) {
        starts[place] = self->nodes[place].next;
    }
    uint32_t scaling_count = 0;
    for (uint32_t place = 0; place < self->length; place++) {
        const expr_node *node = node_at(self, place);
        if (expr_arity(node->op) == 0) {
            continue;
        }
        uint32_t *next = next_of(self, self->nodes[place].block);
        for (size_t i = 0; i < expr_arity(node->op); i++) {
            if (must_ask(self, node, i)) {
                const uint32_t wanted = self->nodes[place_of(self, node->operand[i])].target;
                list[(*next)++] = (instruction){OP_NEED, wanted, wanted, wanted};
            }
        }
        instruction made = make_instruction(self, node);
        code->causes |= node->causes;
        if (is_scaling(self, node)) {
            made.op = node->op == EXPR_MUL ? OP_SCALE : OP_SHRINK;
            made.c = scaling_count;
            scalings[scaling_count++] = make_scaling(self, node);
        } else if (node->op == EXPR_ABS && !self->nodes[place].needs_terms) {
            made.c = RANGE_ONLY;
        }
        const uint32_t target = code->first + *next;
        self->nodes[place].target = target;
        list[(*next)++] = made;
        if (self->nodes[place].block == place) {
            entry[target] = starts[place];
            list[*next] = (instruction){OP_RETURN, target, target, target};
        }
    }
    list[self->first_next].op = OP_STOP;
    free(starts);
    code->instructions = list;
    code->entry = entry;
    code->scalings = scalings;
    return true;
}

static bool emit_results(compiler *self, const expr_id *roots, size_t root_count)
{
    uint32_t *results = arena_array(self->memory, root_count, sizeof *results);
    if (results == NULL) {
        return false;
    }
    for (size_t i = 0; i < root_count; i++) {
        results[i] = self->nodes[place_of(self, roots[i])].target;
    }
    self->code->results = results;
    self->code->result_count = (uint32_t)root_count;
    return true;
}

smalto_status expr_compile(const tape **code, arena *memory, expr_graph *graph,
                           const expr_id *roots, size_t root_count, smalto_error *error)
{
    compiler self = {.graph = graph, .memory = memory};
    size_t length = 0;
    TRY(expr_collect(&self.list, &length, graph, roots, root_count, error));
    self.length = (uint32_t)length;
    self.nodes = calloc(length + 1, sizeof *self.nodes);
    self.code = arena_array(memory, 1, sizeof *self.code);
    bool made = self.nodes != NULL && self.code != NULL;
    if (made) {
        assign_blocks(&self, roots, root_count);
        measure(&self);
        made = emit_constants(&self) && emit_slots(&self) && emit_instructions(&self) &&
               emit_results(&self, roots, root_count);
    }
    free(self.nodes);
    if (!made) {
        return FAIL_MEMORY(error);
    }
    *code = self.code;
    return SMALTO_OK;
}
