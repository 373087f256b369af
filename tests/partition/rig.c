#include "partition/rig.h"

#include <string.h>

#include "support/test.h"

enum {
    MOST_SIDES = 4
};

void rig_open(rig *self, const char *source, const model_overrides *overrides, int threads)
{
    *self = (rig){.options = {.aim = AIM_GAP, .threads = threads},
                  .budget = {.cells = SIZE_MAX, .bytes = SIZE_MAX}};
    char text[1024] = "";
    REQUIRE(strlen(source) < sizeof text);
    for (size_t i = 0; source[i] != '\0'; i++) {
        text[i] = (char)(source[i] == '\'' ? '"' : source[i]);
    }
    smalto_error error = {0};
    const smalto_status status = text[0] == '{'
                                     ? model_load_text(&self->loop, text, NULL, overrides, &error)
                                     : model_load(&self->loop, text, overrides, &error);
    REQUIRE(CHECK(status == SMALTO_OK, "%s", error.message));
    REQUIRE(partition_method.create(&self->handle, self->loop, &self->options, NULL) == SMALTO_OK);
    partition_method.state(self->handle, &self->state);
}

void rig_close(rig *self)
{
    partition_method.destroy(self->handle);
    model_free(self->loop);
}

round_end rig_round(rig *self, uint64_t work)
{
    self->budget.work = work;
    const round_end end = partition_method.refine(self->handle, &self->budget);
    partition_method.state(self->handle, &self->state);
    return end;
}

double rig_gap(const rig *self)
{
    return self->state.tally.mean.hi - self->state.tally.mean.lo;
}

round_end rig_run(rig *self, double work, double gap)
{
    round_end end = ROUND_DONE;
    while (end == ROUND_DONE && (double)self->state.work < work && rig_gap(self) > gap) {
        end = rig_round(self, 10000 + self->state.work / 4);
    }
    return end;
}

typedef struct {
    const rig *self;
    double (*truth)(const double *start);
    double share;
    size_t count, wrong;
} audit;

static bool holds(interval bounds, double value)
{
    return bounds.lo <= value + 1e-12 && value <= bounds.hi + 1e-12;
}

static void audit_cell(void *context, const interval *box, interval bounds)
{
    audit *found = context;
    const model *loop = found->self->loop;
    const size_t corners = (size_t)1 << loop->state_count;
    found->share += cells_share(loop, box);
    found->count++;
    for (size_t corner = 0; corner <= corners; corner++) {
        double start[MOST_SIDES] = {0.0};
        interval point[MOST_SIDES] = {{0.0, 0.0}};
        bool is_tiny = false;
        for (size_t i = 0; i < loop->state_count; i++) {
            const double width = box[i].hi - box[i].lo;
            const double along = corner == corners ? 0.5 : (corner >> i) & 1U ? 0.999 : 0.001;
            start[i] = box[i].lo + along * width;
            start[i] = loop->variables[i].kind == VARIABLE_INTEGER ? round(start[i]) : start[i];
            point[i] = interval_point(start[i]);
            /* There the truth's own rounding could put a start on the wrong side of a jump. */
            is_tiny = is_tiny || (width > 0.0 && width < 1e-11 * fabs(start[i]));
        }
        const double value = found->truth(start);
        const interval looked_up = partition_method.lookup(found->self->handle, point);
        found->wrong += !is_tiny && !(holds(bounds, value) && holds(looked_up, value) &&
                                      looked_up.lo == bounds.lo && looked_up.hi == bounds.hi);
    }
}

void rig_check(const rig *self, double (*truth)(const double *start))
{
    audit found = {.self = self, .truth = truth};
    REQUIRE(self->loop->state_count <= MOST_SIDES);
    partition_method.cells(self->handle, audit_cell, &found);
    CHECK(found.wrong == 0, "%zu starts have wrong bounds", found.wrong);
    CHECK(fabs(found.share - 1.0) < 1e-9, "the cells cover %g", found.share);
    CHECK(found.count == self->state.tally.count, "%zu cells are tallied as %zu", found.count,
          self->state.tally.count);
}
