#include "policy/forest/search.h"

/* Limits the recursion through several trees in a row. */
enum {
    MAX_NESTING = 2 * FOREST_MAX_DEPTH
};

static const interval NOTHING = {INFINITY, -INFINITY};

/* A visit to each leaf that the box reaches, with the box narrowed to that leaf. */
typedef struct walk walk;
struct walk {
    void (*visit)(forest_search *search, walk *self, const interval *leaf);
    interval *found; /* The hull of what the visits find. */
    size_t nesting;
    size_t next;  /* For visit_combination: the open tree after this one... */
    interval sum; /* ...and the sum of those before it. */
};

bool search_init(forest_search *search, const forest *trees)
{
    *search = (forest_search){.trees = trees};
    search->box = arena_array(&search->pool, trees->feature_count, sizeof *search->box);
    search->middle = arena_array(&search->pool, trees->feature_count, sizeof *search->middle);
    search->slope = arena_array(&search->pool, trees->feature_count, sizeof *search->slope);
    search->open = arena_array(&search->pool, trees->tree_count + 1, sizeof *search->open);
    return search->box != NULL && search->middle != NULL && search->slope != NULL &&
           search->open != NULL;
}

void search_free(forest_search *search)
{
    arena_free(&search->pool);
}

size_t search_bytes(const forest *trees)
{
    return trees->feature_count * (sizeof(search_side) + 2 * sizeof(double)) +
           (trees->tree_count + 1) * sizeof(search_tree);
}

void search_begin(forest_search *search, const affine *const *features)
{
    search->features = features;
    for (size_t i = 0; i < search->trees->feature_count; i++) {
        search->box[i] = (search_side){.range = features[i]->range};
        search->middle[i] = interval_middle(features[i]->range);
    }
}

void search_estimate(double *scores, const forest_search *search)
{
    forest_scores_at(scores, search->trees, search->middle);
}

/* The quantity being bounded, from one value for each score. */
static interval select_scores(const forest_search *search, const interval *values)
{
    return search->second == SEARCH_NO_SCORE
               ? values[search->first]
               : interval_sub(values[search->first], values[search->second]);
}

static bool reaches_below(search_side side, const forest_node *node)
{
    return side.range.lo < node->threshold ||
           (side.range.lo == node->threshold && !side.open_lo && !node->strict);
}

static bool reaches_above(search_side side, const forest_node *node)
{
    return side.range.hi > node->threshold ||
           (side.range.hi == node->threshold && !side.open_hi && node->strict);
}

static void walk_from(forest_search *search, walk *self, uint32_t index)
{
    const forest_node *nodes = search->trees->nodes;
    const forest_node *node = &nodes[index];
    while (!node->is_leaf) {
        search->steps++;
        search_side *side = &search->box[node->feature];
        const search_side whole = *side;
        const bool below = reaches_below(whole, node);
        if (below && reaches_above(whole, node)) {
            self->nesting++;
            *side = (search_side){{whole.range.lo, node->threshold}, whole.open_lo, node->strict};
            walk_from(search, self, node->below);
            *side = (search_side){{node->threshold, whole.range.hi}, !node->strict, whole.open_hi};
            walk_from(search, self, node->above);
            *side = whole;
            self->nesting--;
            return;
        }
        node = &nodes[below ? node->below : node->above];
    }
    const interval *values = search->trees->values + node->feature * search->trees->score_count;
    self->visit(search, self, values);
}

static void visit_value(forest_search *search, walk *self, const interval *leaf)
{
    *self->found = interval_hull(*self->found, select_scores(search, leaf));
}

static void visit_combination(forest_search *search, walk *self, const interval *leaf);

/* Goes on into the next open tree, unless that cannot widen what has been found or the budget is
 * spent. Then the later trees' own ranges stand in for them. */
static void combine_from(forest_search *search, const walk *self, interval sum)
{
    const search_tree *next = &search->open[self->next];
    const interval possible = interval_add(sum, next->rest);
    if (self->next == search->open_count || search->steps > SEARCH_BUDGET ||
        self->nesting > MAX_NESTING || interval_covers(*self->found, possible)) {
        *self->found = interval_hull(*self->found, possible);
        return;
    }
    walk inner = {visit_combination, self->found, self->nesting + 1, self->next + 1, sum};
    walk_from(search, &inner, next->root);
}

static void visit_combination(forest_search *search, walk *self, const interval *leaf)
{
    combine_from(search, self, interval_add(self->sum, select_scores(search, leaf)));
}

/* Finds how far the score `first` is ahead of its best rival. */
static void visit_lead(forest_search *search, walk *self, const interval *leaf)
{
    const forest *trees = search->trees;
    interval lead = {DBL_MAX, INFINITY};
    for (search->second = 0; search->second < trees->score_count; search->second++) {
        if (search->second != search->first) {
            lead = interval_min(lead, interval_add(select_scores(search, trees->base),
                                                   select_scores(search, leaf)));
        }
    }
    *self->found = interval_hull(*self->found, lead);
}

/* Adds the leaf's part of the least-squares slopes of the value over the box. */
static void visit_trend(forest_search *search, walk *self, const interval *leaf)
{
    const size_t features = search->trees->feature_count;
    double weight = interval_middle(select_scores(search, leaf)) - interval_middle(self->sum);
    for (size_t i = 0; i < features; i++) {
        const interval whole = search->features[i]->range;
        const interval part = search->box[i].range;
        if (!interval_covers(part, whole) && interval_is_bounded(whole)) {
            weight *= (part.hi - part.lo) / (whole.hi - whole.lo);
        }
    }
    for (size_t i = 0; i < features; i++) {
        const interval whole = search->features[i]->range;
        const interval part = search->box[i].range;
        if (!interval_covers(part, whole) && interval_is_bounded(whole)) {
            const double width = whole.hi - whole.lo;
            const double offset = (interval_middle(part) - search->middle[i]) / width;
            search->slope[i] += 12.0 * weight * offset / width;
        }
    }
}

static void visit_residual(forest_search *search, walk *self, const interval *leaf)
{
    interval value = select_scores(search, leaf);
    for (size_t i = 0; i < search->trees->feature_count; i++) {
        if (search->slope[i] != 0.0) {
            value = interval_sub(value, interval_scale(search->box[i].range, search->slope[i]));
        }
    }
    *self->found = interval_hull(*self->found, value);
}

/* Adds to `out` a form for one tree, whose values on the box lie in `values`. */
static void add_trend(affine *out, forest_search *search, uint32_t root, interval values)
{
    const size_t features = search->trees->feature_count;
    for (size_t i = 0; i < features; i++) {
        search->slope[i] = 0.0;
    }
    walk_from(search, &(walk){.visit = visit_trend, .sum = values}, root);
    for (size_t i = 0; i < features; i++) {
        if (!isfinite(search->slope[i]) || search->features[i]->count == 0) {
            search->slope[i] = 0.0;
        }
    }
    interval residual = NOTHING;
    walk_from(search, &(walk){.visit = visit_residual, .found = &residual}, root);
    for (size_t i = 0; i < features; i++) {
        if (search->slope[i] != 0.0) {
            affine_combine(out, 1.0, out, search->slope[i], search->features[i]);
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
    for (size_t tree = 0; tree < trees->tree_count; tree++) {
        interval values = NOTHING;
        walk_from(search, &(walk){.visit = visit_value, .found = &values}, trees->roots[tree]);
        if (interval_is_point(values)) {
            settled = interval_add(settled, values);
        } else {
            search->open[search->open_count++] = (search_tree){trees->roots[tree], values};
            add_trend(out, search, trees->roots[tree], values);
        }
    }
    search->open[search->open_count].rest = interval_point(0.0);
    for (size_t i = search->open_count; i-- > 0;) {
        search->open[i].rest = interval_add(search->open[i].rest, search->open[i + 1].rest);
    }
    return settled;
}

/* From the sum of the leaves to the score. */
static interval finish(const forest_search *search, interval sum)
{
    const forest *trees = search->trees;
    return interval_add(select_scores(search, trees->base),
                        interval_div(sum, interval_point(trees->divisor)));
}

void search_bound(affine *out, forest_search *search, size_t first, size_t second)
{
    affine_constant(out, interval_point(0.0));
    if (first == second) {
        return;
    }
    search->first = first;
    search->second = second;
    search->residual = interval_point(0.0);
    const interval settled = sort_trees(out, search);

    interval sum = search->open[0].rest;
    if (search->open_count > 1) {
        sum = NOTHING;
        search->steps = 0;
        combine_from(search, &(walk){.found = &sum}, interval_point(0.0));
    }
    const interval range = finish(search, interval_add(settled, sum));
    if (out->count == 0 || interval_is_point(range)) {
        affine_constant(out, range);
        return;
    }
    /* A jump leaves an error as wide as the range, for which affine_shift would drop the terms. */
    affine_scale(out, out,
                 interval_div(interval_point(1.0), interval_point(search->trees->divisor)));
    const interval rest = interval_add(finish(search, interval_add(settled, search->residual)),
                                       interval_point(out->centre));
    out->centre = interval_middle(rest);
    out->error = add_up(out->error, interval_reach(rest, out->centre));
    out->range = range;
    if (!isfinite(out->error)) {
        affine_constant(out, range);
    }
}

interval search_chance(affine *spare, forest_search *search, size_t score)
{
    search_bound(spare, search, score, SEARCH_NO_SCORE);
    return interval_meet(spare->range, (interval){0.0, 1.0});
}

bool search_rules_out(forest_search *search, size_t score)
{
    if (search->trees->tree_count > 1) {
        return false;
    }
    interval lead = NOTHING;
    search->first = score;
    walk_from(search, &(walk){.visit = visit_lead, .found = &lead}, search->trees->roots[0]);
    return lead.hi < 0.0;
}
