#include "numeric/generators.h"

#include "numeric/terms.h"

/* Smaller pivots are rounding noise, since every row has the size 1. */
#define LEAST_PIVOT 1e-14

typedef struct {
    double **row; /* Scaled terms, padded to whole blocks. Forms without any are left out. */
    size_t rows, total;
    double *length; /* Of each generator. */
} matrix;

static bool load(matrix *m, affine *const *forms, size_t count, size_t first, arena *pool)
{
    const size_t stride = affine_padded(m->total);
    m->row = arena_array(pool, count + 1, sizeof(double *));
    m->length = arena_array(pool, (count + 1) * stride, sizeof(double));
    if (m->row == NULL || m->length == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const affine *form = forms[i];
        if (form->count <= first) {
            continue;
        }
        const double scale = 1.0 / (affine_radius(form) + form->error + 0x1p-500);
        double *row = m->length + (m->rows + 1) * stride;
        for (size_t g = 0; g < form->count - first; g++) {
            row[g] = scale * form->term[first + g];
            m->length[g] += row[g] * row[g];
        }
        m->row[m->rows++] = row;
    }
    for (size_t g = 0; g < m->total; g++) {
        m->length[g] = sqrt(m->length[g]);
    }
    return true;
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

/* The length gained by replacing each generator with its parts along the axes of the first `rows`
 * rows. `basis` names the generators that are the axes, or is NULL for unit ones. */
static void price(double *cost, const matrix *m, size_t rows, const size_t *basis)
{
    for (size_t g = 0; g < m->total; g++) {
        cost[g] = -m->length[g];
    }
    for (size_t k = 0; k < rows; k++) {
        const double unit = basis == NULL ? 1.0 : m->length[basis[k]];
        for (size_t g = 0; g < m->total; g++) {
            cost[g] += unit * fabs(m->row[k][g]);
        }
    }
    for (size_t g = 0; g < m->total; g++) {
        cost[g] = lesser(cost[g], DBL_MAX);
    }
}

static double find_pivot(size_t *row, size_t *column, const matrix *m, size_t from)
{
    double best = 0.0;
    for (size_t i = from; i < m->rows; i++) {
        for (size_t g = 0; g < m->total; g++) {
            if (fabs(m->row[i][g]) > best) {
                best = fabs(m->row[i][g]);
                *row = i;
                *column = g;
            }
        }
    }
    return best;
}

/* Gauss-Jordan elimination with full pivoting, which picks long and well-spread generators for the
 * basis and leaves all coordinates in the rows. Returns the rank. */
static size_t eliminate(size_t *basis, matrix *m)
{
    size_t rank = 0, at = 0;
    for (; rank < m->rows && find_pivot(&at, &basis[rank], m, rank) > LEAST_PIVOT; rank++) {
        double *pivot = m->row[at];
        m->row[at] = m->row[rank];
        m->row[rank] = pivot;
        (void)terms_add(pivot, (term_list){1.0 / pivot[basis[rank]], pivot, m->total},
                        terms_none());
        for (size_t i = 0; i < m->rows; i++) {
            double *row = m->row[i];
            if (i != rank && row[basis[rank]] != 0.0) {
                (void)terms_add(row, (term_list){1.0, row, m->total},
                                (term_list){-row[basis[rank]], pivot, m->total});
                row[basis[rank]] = 0.0;
            }
        }
    }
    return rank;
}

static void measure_stretch(generator_plan *plan, size_t total)
{
    for (size_t k = 0; k < plan->rank; k++) {
        double sum = 0.0;
        for (size_t g = 0; g < total; g++) {
            sum += plan->dropped[g] ? fabs(plan->coordinates[k][g]) : 0.0;
        }
        plan->stretch[k] = add_up(1.0, sum * terms_inflation(total));
    }
}

bool generators_plan(generator_plan *plan, affine *const *forms, size_t count, size_t first,
                     size_t total, size_t room, arena *pool)
{
    matrix m = {.total = total};
    double *cost = arena_array(pool, 2 * total + count, sizeof(double));
    bool *dropped = arena_array(pool, 2 * total, sizeof(bool));
    size_t *basis = arena_array(pool, count + 1, sizeof(size_t));
    if (cost == NULL || dropped == NULL || basis == NULL || !load(&m, forms, count, first, pool)) {
        return false;
    }
    *plan = (generator_plan){.dropped = dropped, .survivors = room - m.rows};
    price(cost, &m, m.rows, NULL);
    const double box_cost = drop_cheapest(dropped, cost, total, total - plan->survivors);
    if (box_cost <= LEAST_PIVOT) {
        return true;
    }
    const size_t rank = eliminate(basis, &m);
    price(cost, &m, rank, basis);
    for (size_t k = 0; k < rank; k++) {
        cost[basis[k]] = INFINITY;
    }
    if (rank > 0 && drop_cheapest(dropped + total, cost, total, total - room) < box_cost) {
        *plan = (generator_plan){dropped + total, room, rank, basis, m.row, cost + 2 * total};
        measure_stretch(plan, total);
    }
    return true;
}
