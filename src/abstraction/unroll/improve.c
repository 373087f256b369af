#include "abstraction/unroll/improve.h"

#include "base/count.h"

enum {
    FIRST_EFFORT = 4,
    EFFORT_STEP = 2,
    /* A smaller residual tree is not worth replacing by its restriction. */
    LEAST_REPLACED = 24,
    /* Noise is sliced only while all paths together number below 2 to this power. */
    MOST_SLICE_BITS = 24,
    THIN_ASPECT = 32
};

unroll_cell improve_first_cell(void)
{
    return (unroll_cell){
        .bounds = {0.0, 1.0}, .axis = NO_AXIS, .plan = PLAN_WALK, .effort = FIRST_EFFORT};
}

size_t improve_allowance(const model *loop, unsigned effort)
{
    const size_t path = loop->endless || loop->horizon > 4096 ? 4096 : loop->horizon;
    return (path + 8) << effort;
}

static bool can_afford(const improve_terms *terms, const unroll_cell *cell)
{
    return cell->plan != PLAN_DEEPEN || (unsigned)cell->effort + EFFORT_STEP <= terms->most_effort;
}

double improve_priority(const improve_terms *terms, const unroll_cell *cell)
{
    if (cell->plan == PLAN_NOTHING || (!can_afford(terms, cell) && cell->axis == NO_AXIS)) {
        return 0.0;
    }
    const interval bounds = cell->bounds;
    const double share = double_from_bits((uint64_t)(1023 - cell->depth) << 52U);
    /* Among equal upper bounds, larger cells go first. */
    const double size = 64.0 / (64.0 + (double)cell->depth * (double)cell->depth);
    switch (terms->options->aim) {
    case AIM_GAP:
        return share * (bounds.hi - bounds.lo);
    case AIM_MAP:
        return verdict_of(terms->loop, bounds) == VERDICT_UNDECIDED ? share : 0.0;
    case AIM_WORST:
        return bounds.hi - terms->worst_lower > terms->options->precision
                   ? size * (bounds.hi - terms->worst_lower)
                   : 0.0;
    default:
        return verdict_of(terms->loop, bounds) != VERDICT_SAFE ? size * bounds.hi : 0.0;
    }
}

bool improve_splits(const improve_terms *terms, const unroll_cell *cell)
{
    return cell->plan == PLAN_SPLIT || !can_afford(terms, cell);
}

double improve_most_steps(const improve_terms *terms, const unroll_cell *cell)
{
    const double steps = (double)improve_allowance(terms->loop, cell->effort);
    return steps * (improve_splits(terms, cell) ? 2
                    : cell->plan == PLAN_DEEPEN ? 1 << EFFORT_STEP
                                                : 1);
}

/* How far the cell's bounds must still move to satisfy the aim. */
static double shortfall(const improve_terms *terms, interval bounds)
{
    const double threshold = terms->loop->threshold.lo;
    switch (terms->options->aim) {
    case AIM_GAP:
        return bounds.hi - bounds.lo;
    case AIM_WORST:
        return bounds.hi - greater(terms->worst_lower, bounds.lo);
    default:
        return lesser(bounds.hi - threshold, bounds.lo > 0.0 ? threshold - bounds.lo : 1.0);
    }
}

/* A gap that the aim would not notice in this cell. */
static double negligible_gap(const improve_terms *terms, interval bounds)
{
    const aim target = terms->options->aim;
    const double scale = target == AIM_GAP || target == AIM_WORST ? terms->options->precision
                                                                  : terms->loop->threshold.lo;
    return greater(lesser(scale, 4.0 * shortfall(terms, bounds)), 0.0);
}

static bool seeks_worst(const improve_terms *terms)
{
    return terms->options->aim == AIM_WORST || terms->options->aim == AIM_VERDICT;
}

/* As a share of the initial side; 0 if it cannot be halved. */
static double relative_width(const model *loop, const interval *box, size_t side)
{
    const model_variable *variable = &loop->variables[side];
    const double whole = 0.5 * variable->high.hi - 0.5 * variable->low.lo;
    return cells_can_halve(loop, side, box[side])
               ? (0.5 * box[side].hi - 0.5 * box[side].lo) / whole
               : 0.0;
}

/* Integers go first, since a walk takes their values one by one. Otherwise the side with the most
 * blame; what no guard explains is shared by the sides' influence, or else by their widths. */
static uint16_t choose_axis(const improve_terms *terms, const interval *box,
                            const split_scores *scores, const symbol_map *symbols,
                            const double *influence)
{
    const model *loop = terms->loop;
    double total = 0.0;
    double widest = DBL_MIN;
    for (size_t i = 0; i < loop->state_count; i++) {
        total += influence != NULL ? influence[i] : 0.0;
        widest = greater(widest, relative_width(loop, box, i));
    }
    uint16_t best = NO_AXIS;
    double most = -1.0;
    size_t symbol = 0;
    for (size_t i = 0; i < loop->state_count; i++) {
        const bool has_symbol = symbol < symbols->count && symbols->side[symbol] == i;
        double score = has_symbol ? scores->symbol[symbol++] : 0.0;
        const double width = relative_width(loop, box, i);
        if (width == 0.0) {
            continue;
        }
        if (loop->variables[i].kind == VARIABLE_INTEGER) {
            return (uint16_t)i;
        }
        score += scores->unexplained * (influence != NULL && total > 0.0 && has_symbol
                                            ? influence[i] / total
                                            : width / (double)loop->state_count);
        score += 1e-6 * scores->total * width;
        /* A guard's blame stays however thin the cells along its border get. That shrinks their
         * volume but not their upper bound, so there the other sides must get their turn. */
        score *= seeks_worst(terms) ? sqrt(lesser(THIN_ASPECT * width / widest, 1.0)) : 1.0;
        if (score > most) {
            most = score;
            best = (uint16_t)i;
        }
    }
    return best;
}

/* Halving a cell saves about a fifth of the branches that our uncertainty adds in each step. That
 * pays once they multiply the cost of a whole path severalfold. */
static bool is_too_wide(const model *loop, const walker *walked)
{
    const double extra =
        (double)walked->summary.extra_branches / (double)(walked->summary.landings + 1);
    return loop->endless || (double)loop->horizon * extra > 2.0;
}

static bool may_slice(const model *loop, const unroll_cell *cell, const walker *walked)
{
    const size_t bits = (size_t)(cell->detail + 1) * loop->noise_count * loop->horizon;
    return walked->summary.sliced && !loop->endless && bits <= MOST_SLICE_BITS;
}

static cell_plan plan_after_walk(const improve_terms *terms, const unroll_cell *cell,
                                 const walker *walked)
{
    if (bounds_are_final(cell->bounds)) {
        return PLAN_NOTHING;
    }
    const model *loop = terms->loop;
    const split_scores *scores = &walked->builder.scores;
    const bool may_split = cell->axis != NO_AXIS;
    const bool may_deepen = scores->cut > 0.0 && cell->effort < MOST_EFFORT;
    const bool ran_out = 2 * walked->summary.steps > improve_allowance(loop, cell->effort);
    if (may_deepen &&
        scores->cut > 0.3 * lesser(scores->total, 2.0 * shortfall(terms, cell->bounds)) &&
        !(may_split && ran_out && is_too_wide(loop, walked))) {
        return PLAN_DEEPEN;
    }
    /* Noise is sliced in step with the cell's sides. */
    if (may_slice(loop, cell, walked) &&
        (!may_split || (scores->slack > 0.5 * scores->total &&
                        cell->depth >= cell->detail * walked->symbols.count / 2))) {
        return PLAN_SLICE;
    }
    if (may_split) {
        return PLAN_SPLIT;
    }
    return may_deepen ? PLAN_DEEPEN : PLAN_NOTHING;
}

static void take_bounds(unroll_cell *cell, const residual_builder *builder)
{
    cell->bounds = bounds_meet(cell->bounds, residual_bounds(builder), CELL_PROBABILITY);
    cell->rated = cell->rated || (residual_marks(builder) & MARK_RATED) != 0;
}

static void set_residual(unroll_cell *cell, improver *self, residual_tree *shape)
{
    self->bytes_freed += residual_release(cell->shape);
    self->bytes_kept += shape != NULL ? shape->bytes : 0;
    cell->shape = shape;
}

static void keep_residual(unroll_cell *cell, improver *self, const improve_terms *terms,
                          const residual_builder *builder, const symbol_map *symbols)
{
    const bool has_use = terms->options->rates_vary || !bounds_are_final(cell->bounds);
    if ((residual_marks(builder) & (MARK_RATED | MARK_OPEN)) == 0 &&
        bounds_have_runs(residual_bounds(builder))) {
        cell->bounds = residual_bounds(builder);
        cell->rated = false;
    }
    if (builder->tree.node_count == 1 || !has_use) {
        set_residual(cell, self, NULL);
        return;
    }
    const size_t bytes = residual_builder_size(builder);
    self->largest_residual = larger(self->largest_residual, bytes);
    if (bytes <= terms->most_kept) {
        residual_tree *shape = residual_keep(builder, symbols, terms->epoch);
        self->walking.work += 100 + 10 * builder->tree.node_count;
        if (shape != NULL) {
            set_residual(cell, self, shape);
        }
    }
}

/* Leaves in self->guide what the cell's residual tree says of `box`. */
static bool restrict_residual(improver *self, const improve_terms *terms, const unroll_cell *cell,
                              const interval *box)
{
    if (cell->shape != NULL && self->walking.system != NULL) {
        stepper_admit(self->walking.system,
                      residual_builder_bytes(&self->walking.builder) + cell->shape->bytes);
    }
    self->guide.loop = terms->loop;
    self->guide.rates_vary = terms->options->rates_vary;
    return cell->shape != NULL &&
           residual_restrict(&self->guide, &self->walking.region, cell->shape, box, terms->epoch);
}

static void walk_again(unroll_cell *cell, improver *self, const improve_terms *terms,
                       const interval *box, bool guided, uint64_t most_work)
{
    walker *walking = &self->walking;
    const size_t steps = improve_allowance(terms->loop, cell->effort);
    const walk_request request = {
        .box = box,
        .detail = cell->detail,
        .steps = steps,
        .most_work = most_work,
        .cutoff = negligible_gap(terms, cell->bounds) / (double)steps,
        .guide = guided ? &self->guide.tree : NULL,
        /* A set that is all error may still be safe, so some sizes of cell are followed through. */
        .impatient = cell->depth % 4 != 0 && cell->axis != NO_AXIS,
    };
    walking->beside = residual_builder_bytes(&self->guide);
    walking->builder.rates_vary = terms->options->rates_vary;
    const uint64_t before = walker_take_work(walking);
    const bool done = walk_cell(walking, &request);
    const uint64_t work = walker_take_work(walking);
    walking->work = before + work;
    self->walk_work += work;
    self->steps += walking->summary.steps;
    if (!done) {
        cell->plan = PLAN_NOTHING;
        return;
    }
    take_bounds(cell, &walking->builder);
    keep_residual(cell, self, terms, &walking->builder, &walking->symbols);
    cell->axis = cell->depth < MOST_DEPTH
                     ? choose_axis(terms, box, &walking->builder.scores, &walking->symbols,
                                   walking->summary.influence)
                     : NO_AXIS;
    cell->plan = (uint8_t)plan_after_walk(terms, cell, walking);
}

/* Whether splitting the cell again would gain more than walking it. A residual tree sorts the
 * volume well, but the largest bound in it hangs on slack, however little, that only a walk
 * removes. */
static bool has_more_to_say(const improve_terms *terms, const split_scores *scores)
{
    return !seeks_worst(terms) && scores->slack + scores->cut < 0.25 * scores->total;
}

/* Bounds the cell from its residual tree alone, and plans a walk if the residual tree has little
 * left to say. Returns whether self->guide holds the restriction. */
static bool read_residual(unroll_cell *cell, improver *self, const improve_terms *terms,
                          const interval *box)
{
    cell->plan = bounds_are_final(cell->bounds) ? PLAN_NOTHING : PLAN_WALK;
    if (!restrict_residual(self, terms, cell, box)) {
        return false;
    }
    const split_scores *scores = &self->guide.scores;
    take_bounds(cell, &self->guide);
    symbol_map symbols;
    residual_map(&symbols, cell->shape);
    const size_t before = cell->shape->node_count;
    const size_t after = self->guide.tree.node_count;
    if (bounds_are_final(cell->bounds)) {
        cell->plan = PLAN_NOTHING;
    } else if (has_more_to_say(terms, scores) && cell->depth < MOST_DEPTH) {
        cell->axis = choose_axis(terms, box, scores, &symbols, NULL);
        cell->plan = cell->axis != NO_AXIS ? PLAN_SPLIT : PLAN_WALK;
    }
    if (after == 1 ||
        (cell->plan != PLAN_WALK && before >= LEAST_REPLACED && 3 * after <= before)) {
        keep_residual(cell, self, terms, &self->guide, &symbols);
    }
    return true;
}

static void split(unroll_cell cells[2], improver *self, const improve_terms *terms, interval *box)
{
    const size_t axis = cells[0].axis;
    const interval side = box[axis];
    cells[0].depth++;
    cells[1] = cells[0];
    residual_share(cells[1].shape);
    for (size_t half = 0; half < 2; half++) {
        box[axis] = cell_tree_half(terms->loop, axis, side, half);
        const bool guided = read_residual(&cells[half], self, terms, box);
        if (cells[half].plan == PLAN_WALK && improve_priority(terms, &cells[half]) > 0.0) {
            walk_again(&cells[half], self, terms, box, guided,
                       terms->most_work - terms->most_work / 2);
        }
    }
}

void improver_release(improver *self)
{
    residual_builder_free(&self->guide);
    walker_release(&self->walking);
}

static void rest(improver *self)
{
    self->walking.beside = residual_builder_bytes(&self->guide);
    if (walker_must_release(&self->walking)) {
        improver_release(self);
    }
}

void improve_cell(unroll_cell cells[2], improver *self, const improve_terms *terms, interval *box)
{
    self->walking.work += 150;
    if (improve_splits(terms, cells)) {
        split(cells, self, terms, box);
        rest(self);
        return;
    }
    if (cells->plan == PLAN_DEEPEN) {
        cells->effort = (uint8_t)(cells->effort + EFFORT_STEP);
    } else if (cells->plan == PLAN_SLICE) {
        /* The old slices are other branches, so the residual tree cannot guide. */
        cells->detail++;
        set_residual(cells, self, NULL);
    }
    walk_again(cells, self, terms, box, restrict_residual(self, terms, cells, box),
               terms->most_work);
    rest(self);
}

void improve_rebind(unroll_cell *cell, improver *self, const improve_terms *terms,
                    const interval *box)
{
    if (cell->rated) {
        cell->bounds = (interval){0.0, 1.0};
        cell->rated = false;
        read_residual(cell, self, terms, box);
        rest(self);
    }
}
