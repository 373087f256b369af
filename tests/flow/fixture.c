#include "flow/fixture.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>

#include "expr/parse.h"

static smalto_status resolve(expr_id *value, void *graph, const char *name, smalto_error *error)
{
    (void)error;
    static const char names[] = "xyzut";
    const char *found = name[1] == '\0' ? strchr(names, name[0]) : NULL;
    if (found != NULL) {
        *value = expr_slot(graph, (size_t)(found - names), EXPR_NUMBER);
    }
    return SMALTO_OK;
}

static expr_id parse(expr_graph *graph, const char *text)
{
    const expr_scope scope = {.resolve = resolve, .context = graph};
    expr_id root = EXPR_NONE;
    REQUIRE(text == NULL || expr_parse_any(&root, graph, text, &scope, NULL) == SMALTO_OK);
    return root;
}

void ode_open(ode *self, const ode_text *text)
{
    *self = (ode){.space = flow_workspace_new(), .tapes = tape_workspace_new()};
    expr_graph *graph = expr_graph_new();
    REQUIRE(graph != NULL && self->space != NULL && self->tapes != NULL);
    static const size_t variables[] = {0, 1, 2};
    expr_id rates[ODE_CONTROL];
    flow_source source = {.variables = variables,
                          .rates = rates,
                          .time_slot = ODE_TIME,
                          .slot_count = ODE_SLOTS,
                          .period = parse(graph, text->period == NULL ? "1" : text->period),
                          .fail = parse(graph, text->fail)};
    for (; source.count < ODE_CONTROL && text->rates[source.count] != NULL; source.count++) {
        rates[source.count] = parse(graph, text->rates[source.count]);
    }
    self->period = expr_at(graph, source.period)->nominal;
    REQUIRE(flow_compile(&self->plant, &self->memory, graph, &source, NULL) == SMALTO_OK);
    expr_graph_free(graph);
    for (size_t slot = 0; slot < ODE_TIME; slot++) {
        affine *form = arena_take(&self->memory, affine_size(ODE_TIME));
        REQUIRE(form != NULL);
        affine_symbol(form, text->start[slot], slot);
        self->slots[slot] = form;
    }
    self->start = (flow_start){.slots = self->slots, .symbols = ODE_TIME, .long_lived = true};
}

void ode_close(ode *self)
{
    flow_workspace_free(self->space);
    tape_workspace_free(self->tapes);
    arena_free(&self->memory);
}

flow_outcome ode_run(ode *self, size_t periods)
{
    flow_outcome worst = FLOW_SAFE;
    for (size_t i = 0; i < periods && worst <= FLOW_MAY_FAIL; i++) {
        const flow_result result =
            flow_run(self->slots, self->plant, &self->start, &self->memory, self->space);
        worst = result.outcome > worst ? result.outcome : worst;
        self->start.symbols = result.symbols;
        self->start.step++;
        self->work += result.work;
    }
    return worst;
}

typedef struct {
    const ode *system;
    double control;
} simulation;

static int derivatives(double time, const double *state, double *rates, void *context)
{
    const simulation *run = context;
    double slots[ODE_SLOTS] = {[ODE_CONTROL] = run->control, [ODE_TIME] = time};
    memcpy(slots, state, flow_count(run->system->plant) * sizeof(double));
    const tape_outcome outcome =
        tape_run_point(rates, flow_rates(run->system->plant), slots, run->system->tapes);
    return outcome == TAPE_DEFINED ? GSL_SUCCESS : GSL_EBADFUNC;
}

bool ode_simulate(ode *self, double slots[ODE_SLOTS], size_t periods)
{
    simulation run = {self, slots[ODE_CONTROL]};
    const gsl_odeiv2_system system = {derivatives, NULL, flow_count(self->plant), &run};
    gsl_odeiv2_driver *driver = gsl_odeiv2_driver_alloc_y_new(&system, gsl_odeiv2_step_rk8pd,
                                                              1e-3 * self->period, 1e-14, 1e-14);
    REQUIRE(driver != NULL);
    gsl_odeiv2_driver_set_hmax(driver, self->period / 16.0);
    gsl_odeiv2_driver_set_nmax(driver, 5000);
    double time = 0.0;
    const int status =
        gsl_odeiv2_driver_apply(driver, &time, (double)periods * self->period, slots);
    gsl_odeiv2_driver_free(driver);
    return status == GSL_SUCCESS;
}

interval ode_slot_at(const ode *self, size_t slot, const double e[ODE_TIME])
{
    const affine *form = self->slots[slot];
    interval value =
        interval_add(interval_point(form->centre), (interval){-form->error, form->error});
    for (size_t i = 0; i < form->count; i++) {
        const interval symbol = i < ODE_TIME ? interval_point(e[i]) : (interval){-1.0, 1.0};
        value = interval_add(value, interval_scale(symbol, form->term[i]));
    }
    return interval_meet(value, form->range);
}
