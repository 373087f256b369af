/* A dual simplex method on the latest rows. It need not be accurate, or finish. */
#include "abstraction/steer/simplex.h"

#include "base/count.h"
#include "base/tuning.h"

/* Variable v is symbol v, or else the value of active row v - symbols. Those in `free` sit at one
 * of their ends, and the others are linear in them. */
typedef struct {
    size_t symbols, count;
    const interval *box;
    size_t free[CONSTRAINT_SYMBOLS], bound[CONSTRAINT_ROWS];
    double at[CONSTRAINT_SYMBOLS];
    double gain[1 + CONSTRAINT_SYMBOLS];
    double line[CONSTRAINT_ROWS][1 + CONSTRAINT_SYMBOLS];
} tableau;

static interval ends_of(const tableau *table, size_t variable)
{
    return variable < table->symbols ? table->box[variable] : (interval){0.0, INFINITY};
}

static double value_of(const tableau *table, const double *line)
{
    double value = line[0];
    for (size_t j = 0; j < table->symbols; j++) {
        value += line[1 + j] * table->at[j];
    }
    return value;
}

/* The line whose variable is farthest outside its ends; table->count if none is. */
static size_t worst_line(const tableau *table, bool *must_rise)
{
    size_t worst = table->count;
    double most = 1e-12;
    for (size_t r = 0; r < table->count; r++) {
        const double value = value_of(table, table->line[r]);
        const interval ends = ends_of(table, table->bound[r]);
        const double excess = greater(ends.lo - value, value - ends.hi);
        if (excess > most) {
            most = excess;
            worst = r;
            *must_rise = value < ends.lo;
        }
    }
    return worst;
}

/* The free variable that mends the line at the least loss; table->symbols if none can. */
static size_t cheapest_column(const tableau *table, const double *line, bool must_rise)
{
    size_t best = table->symbols;
    double least = INFINITY;
    for (size_t j = 0; j < table->symbols; j++) {
        const bool can_rise = table->at[j] == ends_of(table, table->free[j]).lo;
        const double help = can_rise == must_rise ? line[1 + j] : -line[1 + j];
        if (help > 1e-10 && fabs(table->gain[1 + j]) < least * help) {
            least = fabs(table->gain[1 + j]) / help;
            best = j;
        }
    }
    return best;
}

static void substitute(double *line, const double *solved, size_t column, size_t symbols)
{
    const double factor = line[1 + column];
    line[1 + column] = 0.0;
    for (size_t k = 0; k <= symbols; k++) {
        line[k] += factor * solved[k];
    }
}

static void pivot(tableau *table, size_t r, size_t column, bool must_rise)
{
    double *solved = table->line[r];
    const double inverse = 1.0 / solved[1 + column];
    for (size_t k = 0; k <= table->symbols; k++) {
        solved[k] *= -inverse;
    }
    solved[1 + column] = inverse;
    for (size_t other = 0; other < table->count; other++) {
        if (other != r) {
            substitute(table->line[other], solved, column, table->symbols);
        }
    }
    substitute(table->gain, solved, column, table->symbols);
    const size_t leaving = table->bound[r];
    const interval ends = ends_of(table, leaving);
    table->bound[r] = table->free[column];
    table->free[column] = leaving;
    table->at[column] = must_rise ? ends.lo : ends.hi;
}

uint64_t simplex_propose(row_multiples *found, const constraints *region, const double *row,
                         double enough)
{
    tableau table;
    table.symbols = region->symbols;
    table.count = smaller(region->count, tuning->simplex_rows);
    table.box = region->box;
    const size_t first = region->count - table.count;
    const size_t bytes = (1 + table.symbols) * sizeof(double);
    memcpy(table.gain, row, bytes);
    for (size_t j = 0; j < table.symbols; j++) {
        table.free[j] = j;
        table.at[j] = row[1 + j] > 0.0 ? region->box[j].hi : region->box[j].lo;
    }
    for (size_t r = 0; r < table.count; r++) {
        table.bound[r] = table.symbols + r;
        memcpy(table.line[r], region->rows[first + r], bytes);
    }
    const size_t most_pivots = tuning->simplex_pivots;
    const uint64_t pivot_work =
        tuning->simplex_pivot_work + tuning->simplex_entry_work * table.count * (table.symbols + 2);
    uint64_t work = 0;
    for (size_t i = 0; i < most_pivots && value_of(&table, table.gain) >= enough; i++) {
        work += pivot_work;
        bool must_rise = false;
        const size_t r = worst_line(&table, &must_rise);
        if (r == table.count) {
            break;
        }
        const size_t column = cheapest_column(&table, table.line[r], must_rise);
        if (column == table.symbols) {
            break;
        }
        pivot(&table, r, column, must_rise);
    }
    found->count = 0;
    for (size_t j = 0; j < table.symbols; j++) {
        if (table.free[j] >= table.symbols) {
            found->row[found->count] = first + table.free[j] - table.symbols;
            found->multiplier[found->count++] = -table.gain[1 + j];
        }
    }
    return work;
}
