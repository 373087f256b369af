#include "abstraction/toy_methods.h"

#include <stdlib.h>

#include "base/count.h"
#include "support/test.h"
#include "system/load.h"

toy_method toys[TOY_COUNT];

model *toy_model(const char *setting)
{
    static const char text[] =
        "{\"constants\": {\"p\": 0.1}, \"initial\": {\"x\": [0, 8]},"
        " \"controller\": {\"action\": \"0\"}, \"next\": {\"x\": \"x + u\"},"
        " \"actions\": [{\"name\": \"stay\", \"set\": {\"u\": 0}},"
        "               {\"name\": \"slip\", \"set\": {\"u\": 20}}],"
        " \"faults\": [{\"kind\": \"replace\", \"with\": \"slip\", \"probability\": \"p\"}],"
        " \"fail\": \"x > 10\", \"horizon\": 1, \"threshold\": 0.5}";
    const model_overrides overrides = {.set = &setting, .set_count = 1};
    model *loop = NULL;
    REQUIRE(model_load_text(&loop, text, NULL, &overrides, NULL) == SMALTO_OK);
    return loop;
}

typedef struct {
    toy_method *toy;
    const model *loop;
    uint64_t work;
    interval told[TOY_CELLS]; /* By its peers. */
} toy_state;

static interval side_of(size_t cell)
{
    return (interval){(double)cell, (double)cell + 1.0};
}

static interval bounds_of(const toy_state *self, size_t cell)
{
    const toy_method *toy = self->toy;
    if (self->work < toy->silent_work || (toy->blind_cells >> cell & 1U) != 0) {
        return self->told[cell];
    }
    const interval p = model_find_constant(self->loop, "p")->value;
    const double slack = pow(1.0 + 1e-6 * (double)self->work, -toy->power);
    const interval own = {toy->upper_only ? 0.0 : p.lo * (1.0 - slack),
                          slack < 1.0 ? fmin(p.hi + (1.0 - p.hi) * slack, 1.0) : 1.0};
    return interval_meet(own, self->told[cell]);
}

static smalto_status create(size_t index, void **made, const model *loop)
{
    toy_state *self = calloc(1, sizeof *self);
    REQUIRE(self != NULL);
    *self = (toy_state){.toy = &toys[index], .loop = loop};
    for (size_t cell = 0; cell < TOY_CELLS; cell++) {
        self->told[cell] = (interval){0.0, 1.0};
    }
    self->toy->created++;
    self->toy->live++;
    self->toy->work = 0;
    *made = self;
    return SMALTO_OK;
}

#define CREATE(index)                                                                              \
    static smalto_status create_##index(void **made, const model *loop,                            \
                                        const analysis_options *options, smalto_error *error)      \
    {                                                                                              \
        (void)options;                                                                             \
        (void)error;                                                                               \
        return create(index, made, loop);                                                          \
    }
CREATE(0)
CREATE(1)
CREATE(2)
CREATE(3)

static void destroy(void *handle)
{
    ((toy_state *)handle)->toy->live--;
    free(handle);
}

static size_t bytes_at(const toy_method *toy, uint64_t work)
{
    return (size_t)(toy->bytes_per_work * (double)work);
}

static void ask_peers(toy_state *self, const method_peers *peers)
{
#pragma omp parallel for num_threads(2)
    for (size_t cell = 0; cell < TOY_CELLS; cell++) {
        interval box[8];
        cells_initial_box(box, self->loop);
        box[0] = side_of(cell);
        self->told[cell] = interval_meet(self->told[cell], peers->bound(peers->context, box, 1));
    }
}

static round_end refine(void *handle, const round_budget *budget)
{
    toy_state *self = handle;
    toy_method *toy = self->toy;
    if (toy->last_work > 0 && self->work >= toy->last_work) {
        return toy->last_end;
    }
    if (bytes_at(toy, self->work + budget->work) > budget->bytes) {
        return ROUND_MEMORY;
    }
    toy->work = self->work += budget->work;
    toy->bytes = bytes_at(toy, self->work);
    if (toy->asks_peers && budget->peers != NULL) {
        ask_peers(self, budget->peers);
        toy->told = self->told[TOY_CELLS - 1];
    }
    return ROUND_DONE;
}

static void cells(const void *handle, cell_visitor visit, void *context)
{
    for (size_t cell = 0; cell < TOY_CELLS; cell++) {
        visit(context, (interval[]){side_of(cell)}, bounds_of(handle, cell));
    }
}

static void state(const void *handle, method_state *found)
{
    const toy_state *self = handle;
    const toy_method *toy = self->toy;
    const bool announces = toy->announces && self->work < toy->silent_work;
    *found = (method_state){.work = self->work,
                            .cells = TOY_CELLS,
                            .bytes = bytes_at(toy, self->work),
                            .awaited_work = toy->postpones > 0 ? self->work + toy->postpones
                                            : announces        ? toy->silent_work
                                                               : 0};
    for (size_t cell = 0; cell < TOY_CELLS; cell++) {
        cell_tally_add(&found->tally, self->loop, (interval[]){side_of(cell)},
                       bounds_of(self, cell));
    }
    cell_tally_close(&found->tally, self->loop);
}

static interval lookup(const void *handle, const interval *box)
{
    const size_t first = smaller((size_t)fmax(box->lo, 0.0), TOY_CELLS - 1);
    interval hull = bounds_of(handle, first);
    for (size_t cell = first + 1; cell < TOY_CELLS && (double)cell < box->hi; cell++) {
        hull = interval_hull(hull, bounds_of(handle, cell));
    }
    return hull;
}

static interval bound(const void *handle, const interval *box, size_t steps_left)
{
    const bool knows = steps_left == 1 && box->lo >= 0.0 && box->hi <= TOY_CELLS;
    return knows ? lookup(handle, box) : (interval){0.0, 1.0};
}

static void rebind(void *handle, const model *loop)
{
    toy_state *self = handle;
    self->loop = loop;
    self->toy->rebound++;
    for (size_t cell = 0; cell < TOY_CELLS && self->toy->row.rebind_drops_peers; cell++) {
        self->told[cell] = (interval){0.0, 1.0};
    }
}

static void save(const void *handle, record_writer *writer)
{
    record_put_count(writer, ((const toy_state *)handle)->work);
}

static bool restore(void *handle, packet *record, saved_format format)
{
    (void)format;
    toy_state *self = handle;
    self->toy->work = self->work = record_get_count(record, UINT64_MAX);
    self->toy->restored++;
    return true;
}

method_table toy_table(size_t count)
{
    const method own[TOY_COUNT] = {{.name = "toy0", .create = create_0},
                                   {.name = "toy1", .create = create_1},
                                   {.name = "toy2", .create = create_2},
                                   {.name = "toy3", .create = create_3}};
    method_table table = {.count = count};
    for (size_t i = 0; i < TOY_COUNT; i++) {
        toys[i] = (toy_method){.row = {.name = own[i].name,
                                       .create = own[i].create,
                                       .destroy = destroy,
                                       .refine = refine,
                                       .state = state,
                                       .cells = cells,
                                       .lookup = lookup,
                                       .bound = bound,
                                       .rebind = rebind,
                                       .save = save,
                                       .restore = restore}};
        table.rows[i] = &toys[i].row;
    }
    return table;
}
