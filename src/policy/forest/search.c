#include "policy/forest/search.h"

#include <math.h>

#include "base/tuning.h"

/* Limits the recursion through several trees in a row. */
enum {
    MAX_NESTING = 2 * FOREST_MAX_DEPTH
};

static const interval NOTHING = {INFINITY, -INFINITY};

/* A visit to each leaf that the box reaches, with the box narrowed to that leaf. */
typedef struct walk walk;
struct walk {
    void (*visit)(forest_search *search, walk *self, const double *leaf);
    const forest_tree *tree;
    interval *found; /* The hull of what the visits find. */
    size_t nesting;
    size_t next;         /* For visit_combination: the open tree after this one... */
    interval sum;        /* ...and the sum of those before it. */
    forest_terms *terms; /* For visit_value: what this tree adds to the two columns. */
};

bool search_init(forest_search *search, const forest *trees)
{
    *search = (forest_search){.trees = trees};
    search->box = arena_array(&search->pool, trees->feature_count, sizeof *search->box);
    search->whole = arena_array(&search->pool, trees->feature_count, sizeof *search->whole);
    search->middle = arena_array(&search->pool, trees->feature_count, sizeof *search->middle);
    search->slope = arena_array(&search->pool, trees->feature_count, sizeof *search->slope);
    search->open = arena_array(&search->pool, trees->tree_count + 1, sizeof *search->open);
    return search->box != NULL && search->whole != NULL && search->middle != NULL &&
           search->slope != NULL && search->open != NULL;
}

void search_free(forest_search *search)
{
    arena_free(&search->pool);
}

size_t search_bytes(const forest *trees)
{
    return trees->feature_count * (sizeof(search_side) + sizeof(interval) + 2 * sizeof(double)) +
           (trees->tree_count + 1) * sizeof(search_tree);
}

void search_begin(forest_search *search, const affine *const *features)
{
    const forest *trees = search->trees;
    search->features = features;
    for (size_t i = 0; i < trees->feature_count; i++) {
        const interval range = features[i]->range;
        search->whole[i] = trees->narrow_features ? rounding_hull(range) : range;
        /* Layers that may overflow leave a feature without any bound. */
        search->box[i] = (search_side){.range = search->whole[i],
                                       .missing = trees->rounds && range.lo == -INFINITY &&
                                                  range.hi == INFINITY};
        search->middle[i] = interval_middle(range);
    }
}

void search_estimate(double *scores, const forest_search *search)
{
    forest_scores_at(scores, search->trees, search->middle);
}

static double leaf_value(const forest_tree *tree, const double *leaf, size_t column)
{
    return forest_has_column(tree, column) ? leaf[column - tree->first] : 0.0;
}

static interval difference(double first, double second)
{
    return interval_sub(interval_point(first), interval_point(second));
}

/* The leaf's part of the quantity being bounded. */
static interval leaf_part(const forest_search *search, const walk *self, const double *leaf)
{
    return difference(leaf_value(self->tree, leaf, search->first),
                      leaf_value(self->tree, leaf, search->second));
}

static interval base_part(const forest_search *search)
{
    const double *base = search->trees->base;
    return difference(base[search->first],
                      search->second == SEARCH_NO_SCORE ? 0.0 : base[search->second]);
}

static bool reaches_below(search_side side, double threshold, bool with_equal)
{
    return side.range.lo < threshold ||
           (side.range.lo == threshold && !side.open_lo && with_equal) || side.missing;
}

static bool reaches_above(search_side side, double threshold, bool with_equal)
{
    return side.range.hi > threshold ||
           (side.range.hi == threshold && !side.open_hi && with_equal) || side.missing;
}

/* The parts of a side for which a node's test holds and fails, and the node that each leads to. */
typedef struct {
    search_side part[2];
    uint32_t next[2];
    bool reached[2];
} parting;

static parting part_at_threshold(const forest_node *node, search_side side)
{
    const bool strict = node->test == FOREST_LESS;
    const double at = node->threshold;
    return (parting){{{{side.range.lo, at}, side.open_lo, strict, side.missing},
                      {{at, side.range.hi}, !strict, side.open_hi, side.missing}},
                     {node->holds, node->fails},
                     {reaches_below(side, at, !strict), reaches_above(side, at, strict)}};
}

/* A run of tests for equality is one test for a set of values. */
static parting part_by_members(forest_search *search, const forest_node *node, search_side side)
{
    search_side members = {.range = NOTHING, .missing = side.missing};
    search_side others = side;
    for (;; node = &search->trees->nodes[node->fails], search->steps++) {
        const double at = node->threshold;
        if (reaches_below(side, at, true) && reaches_above(side, at, true)) {
            members.range = interval_hull(members.range, (interval){at, at});
            others.open_lo |= at == side.range.lo;
            others.open_hi |= at == side.range.hi;
        }
        if (node->test == FOREST_EQUAL) {
            const bool some = members.range.lo <= members.range.hi;
            return (parting){{members, others},
                             {node->holds, node->fails},
                             {some, !some || !interval_is_point(side.range) || side.missing}};
        }
    }
}

static void walk_from(forest_search *search, walk *self, uint32_t index)
{
    const forest_node *nodes = search->trees->nodes;
    const forest_node *node = &nodes[index];
    while (node->test != FOREST_LEAF) {
        search->steps++;
        search->work += tuning->forest_node_work;
        search_side *side = &search->box[node->feature];
        const bool ordered = node->test < FOREST_EQUAL;
        if (ordered && !side->missing && !interval_contains(side->range, node->threshold)) {
            node = &nodes[side->range.hi < node->threshold ? node->holds : node->fails];
            continue;
        }
        const search_side whole = *side;
        const parting ways =
            ordered ? part_at_threshold(node, whole) : part_by_members(search, node, whole);
        if (ways.reached[0] && ways.reached[1]) {
            self->nesting++;
            for (size_t way = 0; way < 2; way++) {
                *side = ways.part[way];
                walk_from(search, self, ways.next[way]);
            }
            *side = whole;
            self->nesting--;
            return;
        }
        node = &nodes[ways.next[ways.reached[1]]];
    }
    self->visit(search, self, search->trees->values + node->feature);
}

static void walk_tree(forest_search *search, walk self)
{
    walk_from(search, &self, self.tree->root);
}

static void visit_value(forest_search *search, walk *self, const double *leaf)
{
    *self->found = interval_hull(*self->found, leaf_part(search, self, leaf));
    terms_allow(&self->terms[0], leaf_value(self->tree, leaf, search->first));
    terms_allow(&self->terms[1], leaf_value(self->tree, leaf, search->second));
}

static void visit_combination(forest_search *search, walk *self, const double *leaf);

/* Goes on into the next open tree, unless that cannot widen what has been found or the budget is
 * spent. Then the later trees' own ranges stand in for them. */
static void combine_from(forest_search *search, const walk *self, interval sum)
{
    const search_tree *next = &search->open[self->next];
    const interval possible = interval_add(sum, next->rest);
    if (self->next == search->open_count || search->steps > tuning->forest_search_steps ||
        self->nesting > MAX_NESTING || interval_covers(*self->found, possible)) {
        *self->found = interval_hull(*self->found, possible);
        return;
    }
    walk_tree(search, (walk){.visit = visit_combination,
                             .tree = next->tree,
                             .found = self->found,
                             .nesting = self->nesting + 1,
                             .next = self->next + 1,
                             .sum = sum});
}

static void visit_combination(forest_search *search, walk *self, const double *leaf)
{
    combine_from(search, self, interval_add(self->sum, leaf_part(search, self, leaf)));
}

/* The most that rounding moves the quantity being bounded, for these terms of its columns. */
static double rounding_of_quantity(const forest_search *search, const forest_terms terms[2])
{
    const forest *trees = search->trees;
    const double first = rounding_of_column(trees, search->first, terms[0]);
    if (search->second == SEARCH_NO_SCORE) {
        return first;
    }
    return add_up(first, rounding_of_column(trees, search->second, terms[1]));
}

/* Finds how far, at most, the score `first` is ahead of its best rival. */
static void visit_lead(forest_search *search, walk *self, const double *leaf)
{
    double lead = INFINITY;
    for (search->second = 0; search->second < search->trees->score_count; search->second++) {
        const double most = interval_add(base_part(search), leaf_part(search, self, leaf)).hi;
        if (most < lesser(lead, 0.0)) {
            forest_terms terms[2] = {{0}, {0}};
            terms_allow(&terms[0], leaf_value(self->tree, leaf, search->first));
            terms_allow(&terms[1], leaf_value(self->tree, leaf, search->second));
            lead = lesser(lead, add_up(most, rounding_of_quantity(search, terms)));
        }
    }
    self->found->hi = greater(self->found->hi, lead);
}

/* Adds the leaf's part of the least-squares slopes of the value over the box. */
static void visit_trend(forest_search *search, walk *self, const double *leaf)
{
    const size_t features = search->trees->feature_count;
    double weight = interval_middle(leaf_part(search, self, leaf)) - interval_middle(self->sum);
    for (size_t i = 0; i < features; i++) {
        const interval whole = search->whole[i];
        const interval part = search->box[i].range;
        if (!interval_covers(part, whole) && interval_is_bounded(whole)) {
            weight *= (part.hi - part.lo) / (whole.hi - whole.lo);
        }
    }
    for (size_t i = 0; i < features; i++) {
        const interval whole = search->whole[i];
        const interval part = search->box[i].range;
        if (!interval_covers(part, whole) && interval_is_bounded(whole)) {
            const double width = whole.hi - whole.lo;
            const double offset = (interval_middle(part) - search->middle[i]) / width;
            search->slope[i] += 12.0 * weight * offset / width;
        }
    }
}

static void visit_residual(forest_search *search, walk *self, const double *leaf)
{
    interval value = leaf_part(search, self, leaf);
    for (size_t i = 0; i < search->trees->feature_count; i++) {
        if (search->slope[i] != 0.0) {
            value = interval_sub(value, interval_scale(search->box[i].range, search->slope[i]));
        }
    }
    *self->found = interval_hull(*self->found, value);
}

/* Adds to `out` a form for one tree, whose values on the box lie in `values`. */
static void add_trend(affine *out, forest_search *search, const forest_tree *tree, interval values)
{
    const size_t features = search->trees->feature_count;
    for (size_t i = 0; i < features; i++) {
        search->slope[i] = 0.0;
    }
    walk_tree(search, (walk){.visit = visit_trend, .tree = tree, .sum = values});
    for (size_t i = 0; i < features; i++) {
        if (!isfinite(search->slope[i]) || search->features[i]->count == 0) {
            search->slope[i] = 0.0;
        }
    }
    interval residual = NOTHING;
    walk_tree(search, (walk){.visit = visit_residual, .tree = tree, .found = &residual});
    for (size_t i = 0; i < features; i++) {
        if (search->slope[i] != 0.0) {
            affine_combine(out, 1.0, out, search->slope[i], search->features[i]);
        }
        /* The residual is measured from the rounded feature, and the form from the real one. */
        if (search->slope[i] != 0.0 && search->trees->narrow_features) {
            const double step = rounding_step(search->whole[i]);
            residual =
                interval_add(residual, interval_scale((interval){-step, step}, search->slope[i]));
        }
    }
    search->residual = interval_add(search->residual, residual);
}

/* Lists the open trees, adds their trends to `out`, and returns the sum of the other trees. */
static interval sort_trees(affine *out, forest_search *search)
{
    const forest *trees = search->trees;
    interval settled = interval_point(0.0);
    search->open_count = 0;
    search->terms[0] = search->terms[1] = (forest_terms){0};
    for (size_t i = 0; i < trees->tree_count; i++) {
        const forest_tree *tree = &trees->list[i];
        if (!forest_has_column(tree, search->first) && !forest_has_column(tree, search->second)) {
            continue;
        }
        interval values = NOTHING;
        forest_terms terms[2] = {{0}, {0}};
        walk_tree(search,
                  (walk){.visit = visit_value, .tree = tree, .found = &values, .terms = terms});
        terms_join(&search->terms[0], terms[0]);
        terms_join(&search->terms[1], terms[1]);
        if (interval_is_point(values)) {
            settled = interval_add(settled, values);
        } else {
            search->open[search->open_count++] = (search_tree){tree, values};
            add_trend(out, search, tree, values);
        }
    }
    search->open[search->open_count].rest = interval_point(0.0);
    for (size_t i = search->open_count; i-- > 0;) {
        search->open[i].rest = interval_add(search->open[i].rest, search->open[i + 1].rest);
    }
    return settled;
}

static interval widened(interval x, double error)
{
    return interval_add(x, (interval){-error, error});
}

/* A quantity lies in `range`, and in `rest` plus `factor` times the trees' trend. */
typedef struct {
    interval range, rest, factor;
} enclosure;

/* Column `first` minus column `second`. The trend goes to `trend`, which starts as 0. */
static enclosure enclose_columns(affine *trend, forest_search *search, size_t first, size_t second)
{
    search->first = first;
    search->second = second;
    search->residual = interval_point(0.0);
    const interval settled = sort_trees(trend, search);

    interval sum = search->open[0].rest;
    if (search->open_count > 1) {
        sum = NOTHING;
        search->steps = 0;
        combine_from(search, &(walk){.found = &sum}, interval_point(0.0));
    }
    const interval divisor = interval_point(search->trees->divisor);
    const interval base = widened(base_part(search), rounding_of_quantity(search, search->terms));
    return (enclosure){
        interval_add(base, interval_div(interval_add(settled, sum), divisor)),
        interval_add(base, interval_div(interval_add(settled, search->residual), divisor)),
        interval_div(interval_point(1.0), divisor)};
}

/* Score `index` of the two that come from one column. */
static enclosure paired_score(const forest *trees, enclosure column, size_t index)
{
    if (index == 1) {
        return column;
    }
    const interval offset = interval_point(trees->offset);
    enclosure score = {interval_sub(offset, interval_scale(column.range, trees->slope)),
                       interval_sub(offset, interval_scale(column.rest, trees->slope)),
                       interval_scale(column.factor, -trees->slope)};
    if (trees->rounds && trees->offset != 0.0) {
        score.rest = widened(score.rest, rounding_step(score.range));
        score.range = rounding_hull(score.range);
    }
    return score;
}

static enclosure enclose_paired(affine *trend, forest_search *search, size_t first, size_t second)
{
    const forest *trees = search->trees;
    const enclosure column = enclose_columns(trend, search, 0, SEARCH_NO_SCORE);
    const enclosure a = paired_score(trees, column, first);
    if (second == SEARCH_NO_SCORE) {
        return a;
    }
    /* One falls as the other rises, so taking them apart loses nothing. */
    const enclosure b = paired_score(trees, column, second);
    return (enclosure){interval_sub(a.range, b.range), interval_sub(a.rest, b.rest),
                       interval_sub(a.factor, b.factor)};
}

void search_bound(affine *out, forest_search *search, size_t first, size_t second)
{
    affine_constant(out, interval_point(0.0));
    if (first == second) {
        return;
    }
    const enclosure found = forest_is_paired(search->trees)
                                ? enclose_paired(out, search, first, second)
                                : enclose_columns(out, search, first, second);
    if (out->count == 0 || interval_is_point(found.range)) {
        affine_constant(out, found.range);
        return;
    }
    /* A jump leaves an error as wide as the range, for which affine_shift would drop the terms. */
    affine_scale(out, out, found.factor);
    const interval rest = interval_add(found.rest, interval_point(out->centre));
    out->centre = interval_middle(rest);
    out->error = add_up(out->error, interval_reach(rest, out->centre));
    out->range = found.range;
    if (!isfinite(out->error)) {
        affine_constant(out, found.range);
    }
}

interval search_chance(affine *spare, forest_search *search, size_t score)
{
    search_bound(spare, search, score, SEARCH_NO_SCORE);
    const interval share = interval_div(spare->range, search->trees->total);
    return interval_min(interval_max(share, interval_point(0.0)), interval_point(1.0));
}

bool search_rules_out(forest_search *search, size_t score)
{
    const forest *trees = search->trees;
    if (trees->tree_count > 1 || forest_is_paired(trees)) {
        return false;
    }
    interval lead = NOTHING;
    search->first = score;
    walk_tree(search, (walk){.visit = visit_lead, .tree = trees->list, .found = &lead});
    return lead.hi < 0.0;
}
