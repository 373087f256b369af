#include "numeric/steer/generators.h"

#include "base/tuning.h"
#include "numeric/terms.h"

typedef struct {
    size_t count, total;
    double *unit;   /* By form: its radius, or 0 if it has none of these generators. */
    double **row;   /* By form: its terms in that unit. As many rows again follow, for any use. */
    double *length; /* By generator. */
    double *cost;   /* By generator, twice over. */
} matrix;

static bool allocate(matrix *m, arena *pool)
{
    const size_t stride = affine_padded(m->total);
    m->unit = arena_array(pool, m->count + 1, sizeof(double));
    m->row = arena_array(pool, 2 * m->count + 1, sizeof(double *));
    m->length = arena_array(pool, (2 * m->count + 3) * stride, sizeof(double));
    if (m->unit == NULL || m->row == NULL || m->length == NULL) {
        return false;
    }
    m->cost = m->length + stride;
    for (size_t i = 0; i < 2 * m->count; i++) {
        m->row[i] = m->length + (i + 3) * stride;
    }
    return true;
}

static void measure_squares(double *squares, const matrix *m)
{
    for (size_t g = 0; g < m->total; g += 2) {
        pair sum = {0.0, 0.0};
        for (size_t i = 0; i < m->count; i++) {
            const pair terms = pair_load(m->row[i] + g);
            sum += terms * terms;
        }
        pair_store(squares + g, sum);
    }
}

/* Returns the number of forms that have some of the generators. */
static size_t load(matrix *m, const affine *const *forms, size_t first)
{
    size_t rows = 0;
    for (size_t i = 0; i < m->count; i++) {
        const affine *form = forms[i];
        if (form->count > first) {
            rows++;
            m->unit[i] = lesser(affine_radius(form) + form->error + 0x1p-500, DBL_MAX);
            const double scale = 1.0 / m->unit[i];
            for (size_t g = 0; g < form->count - first; g++) {
                m->row[i][g] = scale * form->term[first + g];
            }
        }
    }
    measure_squares(m->length, m);
    for (size_t g = 0; g < m->total; g++) {
        m->length[g] = sqrt(m->length[g]);
    }
    return rows;
}

/* The value that `rank` others precede in ascending order. It reorders them. */
static double select_value(double *value, size_t count, size_t rank)
{
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1;
    while (low < high) {
        const double pivot = value[rank];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            for (; value[i] < pivot; i++) {
            }
            for (; pivot < value[j]; j--) {
            }
            if (i <= j) {
                const double held = value[i];
                value[i++] = value[j];
                value[j--] = held;
            }
        }
        low = j < (ptrdiff_t)rank ? i : low;
        high = (ptrdiff_t)rank < i ? j : high;
    }
    return value[rank];
}

/* Marks the `drop` cheapest generators and returns their cost. `cost` has room for two copies. */
static double drop_cheapest(bool *dropped, double *cost, size_t total, size_t drop)
{
    memcpy(cost + total, cost, total * sizeof(double));
    const double border = select_value(cost + total, total, drop - 1);
    double sum = 0.0;
    for (size_t g = 0; g < total; g++) {
        dropped[g] = cost[g] < border;
        drop -= dropped[g];
        sum += dropped[g] ? cost[g] : 0.0;
    }
    for (size_t g = 0; g < total && drop > 0; g++) {
        if (cost[g] == border) {
            dropped[g] = true;
            drop--;
            sum += border;
        }
    }
    return sum;
}

/* The length gained by replacing each generator with its parts along some perpendicular axes. */
static void price(matrix *m, double *const *coordinate, size_t axes)
{
    for (size_t g = 0; g < m->total; g += 2) {
        pair cost = -pair_load(m->length + g);
        for (size_t k = 0; k < axes; k++) {
            cost += pair_abs(pair_load(coordinate[k] + g));
        }
        pair_store(m->cost + g, cost);
    }
}

static void add_row(double *sum, double factor, const double *row, size_t total)
{
    if (factor != 0.0) {
        (void)terms_add(sum, (term_list){1.0, sum, total}, (term_list){factor, row, total});
    }
}

/* Gram-Schmidt: each side of the box runs along the longest of what the earlier sides leave of the
 * generators. It uses up the rows. Stopping leaves the rank 0. */
static void turn_box(order_reduction *choice, matrix *m, zonotope_means means)
{
    for (; choice->rank < m->count; choice->rank++) {
        if (zonotope_must_stop(means, m->count * m->total)) {
            choice->rank = 0;
            return;
        }
        measure_squares(m->cost, m);
        size_t longest = 0;
        for (size_t g = 1; g < m->total; g++) {
            longest = m->cost[g] > m->cost[longest] ? g : longest;
        }
        const double length = sqrt(m->cost[longest]);
        if (length < tuning->zonotope_least_length) {
            return;
        }
        double *side = choice->side + choice->rank, *coordinate = choice->coordinate[choice->rank];
        for (size_t i = 0; i < m->count; i++) {
            side[i * m->count] = m->row[i][longest] / length;
            add_row(coordinate, side[i * m->count], m->row[i], m->total);
        }
        for (size_t i = 0; i < m->count; i++) {
            add_row(m->row[i], -side[i * m->count], coordinate, m->total);
            side[i * m->count] *= m->unit[i];
        }
    }
}

bool generators_choose(order_reduction *choice, const affine *const *forms, size_t count,
                       size_t first, size_t total, size_t room, zonotope_means means)
{
    arena *pool = means.scratch;
    matrix m = {.count = count, .total = total};
    bool *dropped = arena_array(pool, 2 * total, sizeof(bool));
    double *sides = arena_array(pool, count * count + 1, sizeof(double));
    if (dropped == NULL || sides == NULL || !allocate(&m, pool)) {
        return false;
    }
    *choice = (order_reduction){.dropped = dropped};
    const size_t survivors = room - load(&m, forms, first);
    price(&m, m.row, count);
    const double cost = drop_cheapest(dropped, m.cost, total, total - survivors);
    if (cost <= tuning->zonotope_least_length || means.hurried) {
        return true;
    }
    order_reduction turned = {
        .dropped = dropped + total, .coordinate = m.row + count, .side = sides};
    turn_box(&turned, &m, means);
    price(&m, turned.coordinate, turned.rank);
    if (turned.rank > 0 &&
        drop_cheapest(turned.dropped, m.cost, total, total - room + turned.rank) < cost) {
        *choice = turned;
    }
    return true;
}
