/* A dual simplex method finds multipliers for the rows. It need not be accurate or finish: any
 * multipliers that are not negative give a bound, which is then computed with outward rounding. */
#include "abstraction/constraints.h"

enum {
    ACTIVE_ROWS = 24, /* The latest rows, which are the ones that a search uses. */
    MOST_PIVOTS = 12
};

/* Variable v is symbol v, or else the value of active row v - symbols. Those in `free` sit at one
 * of their ends, and the others are linear in them. */
typedef struct {
    size_t symbols, count;
    const interval *box;
    size_t free[CONSTRAINT_SYMBOLS], bound[ACTIVE_ROWS];
    double at[CONSTRAINT_SYMBOLS];
    double gain[1 + CONSTRAINT_SYMBOLS];
    double line[ACTIVE_ROWS][1 + CONSTRAINT_SYMBOLS];
} tableau;

void constraints_start(constraints *region, size_t symbols)
{
    region->symbols = symbols < CONSTRAINT_SYMBOLS ? symbols : CONSTRAINT_SYMBOLS;
    region->count = 0;
    for (size_t i = 0; i < region->symbols; i++) {
        region->box[i] = (interval){-1.0, 1.0};
    }
}

static double signed_row(double *row, size_t symbols, const affine *form, double sign)
{
    double slack = form->error;
    for (size_t i = symbols; i < form->count; i++) {
        slack += fabs(form->term[i]);
    }
    slack *= 1.0 + (double)(form->count + 2) * (2.0 * ROUNDING_UNIT);
    for (size_t i = 0; i < symbols; i++) {
        row[1 + i] = i < form->count ? sign * form->term[i] : 0.0;
    }
    row[0] = add_up(sign * form->centre, slack);
    return slack;
}

double constraints_row(double *row, const constraints *region, const affine *form)
{
    return signed_row(row, region->symbols, form, 1.0);
}

/* The row's range on the box, widened for `roundings` roundings of numbers that add up to at most
 * `size` plus its own. An end is NaN or infinite after an overflow. */
static interval range_on_box(const constraints *region, const double *row, double size,
                             size_t roundings)
{
    interval range = interval_point(row[0]);
    size += fabs(row[0]);
    for (size_t i = 0; i < region->symbols; i++) {
        const double a = row[1 + i] * region->box[i].lo;
        const double b = row[1 + i] * region->box[i].hi;
        range.lo += lesser(a, b);
        range.hi += greater(a, b);
        size += fabs(row[1 + i]);
    }
    const double error =
        size * (double)(roundings + region->symbols + 4) * (2.0 * ROUNDING_UNIT) + 0x1p-960;
    return (interval){range.lo - error, range.hi + error};
}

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

/* The largest value on the box of `row` plus the table's multiples of the rows from `first`. */
static double dual_bound(const constraints *region, const tableau *table, const double *row,
                         size_t first)
{
    const size_t symbols = region->symbols;
    double sum[1 + CONSTRAINT_SYMBOLS] = {0.0};
    double size = 0.0;
    for (size_t k = 0; k <= symbols; k++) {
        sum[k] = row[k];
        size += fabs(row[k]);
    }
    for (size_t j = 0; j < symbols; j++) {
        const double multiplier = -table->gain[1 + j];
        if (table->free[j] >= symbols && multiplier > 0.0) {
            const double *active = region->rows[first + table->free[j] - symbols];
            for (size_t k = 0; k <= symbols; k++) {
                sum[k] += multiplier * active[k];
                size += fabs(multiplier * active[k]);
            }
        }
    }
    const double most = range_on_box(region, sum, size, symbols + 1).hi;
    return isnan(most) ? INFINITY : most;
}

/* At least the row's largest value on the region. The search ends once that is below `enough`. */
static double maximise(constraints *region, const double *row, double enough)
{
    tableau table;
    table.symbols = region->symbols;
    table.count = region->count < ACTIVE_ROWS ? region->count : ACTIVE_ROWS;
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
    for (size_t i = 0; i < MOST_PIVOTS && value_of(&table, table.gain) >= enough; i++) {
        region->work += 40 + 2 * table.count * (table.symbols + 2);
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
    return dual_bound(region, &table, row, first);
}

/* Stores the row scaled by a power of two, so that the search can compare rows. */
static void keep_row(constraints *region, const double *row, double width)
{
    const uint64_t exponent = (double_bits(width) >> 52U) & 0x7FFU;
    if (region->count == CONSTRAINT_ROWS || exponent < 523 || exponent > 1523) {
        return;
    }
    const double scale = double_from_bits((2046 - exponent) << 52U);
    double *kept = region->rows[region->count++];
    for (size_t k = 0; k <= region->symbols; k++) {
        kept[k] = row[k] * scale;
    }
    /* Scaling is exact unless a term underflows. */
    kept[0] = add_up(kept[0], 0x1p-960);
}

static row_effect add_row(constraints *region, const double *row, bool search)
{
    region->work += 15;
    const interval range = range_on_box(region, row, 0.0, 0);
    if (range.hi < 0.0) {
        return ROW_EXCLUDES;
    }
    if (!(range.lo < 0.0)) {
        return ROW_HOLDS;
    }
    if (search && region->count > 0 && maximise(region, row, 0.0) < 0.0) {
        return ROW_EXCLUDES;
    }
    keep_row(region, row, range.hi - range.lo);
    return ROW_CUTS;
}

row_effect constraints_add(constraints *region, const double *row)
{
    return add_row(region, row, true);
}

row_effect constraints_assume(constraints *region, const double *row)
{
    return add_row(region, row, false);
}

bool constraints_add_guards(constraints *region, const affine *const *guards, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double row[1 + CONSTRAINT_SYMBOLS];
        constraints_row(row, region, guards[i]);
        if (constraints_add(region, row) == ROW_EXCLUDES) {
            return false;
        }
    }
    return true;
}

interval constraints_range(constraints *region, const affine *form)
{
    if (region->count == 0 || form->count == 0) {
        return form->range;
    }
    double row[1 + CONSTRAINT_SYMBOLS];
    signed_row(row, region->symbols, form, 1.0);
    const double most = maximise(region, row, -INFINITY);
    signed_row(row, region->symbols, form, -1.0);
    const double least = -maximise(region, row, -INFINITY);
    return interval_meet(form->range, (interval){least, most});
}
