#include "analysis/tolerance_range.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/number.h"
#include "system/load.h"

/* Loads the model with the constant set to the expression in the first `length` bytes of `text`. */
static smalto_status load_with(model **loaded, const model *loop, const char *name,
                               const char *text, size_t length, smalto_error *error)
{
    arena pool = {0};
    char *setting = arena_array(&pool, strlen(name) + length + 2, 1);
    if (setting == NULL) {
        return FAIL_MEMORY(error);
    }
    memcpy(stpcpy(stpcpy(setting, name), "="), text, length);
    const char *const settings[] = {setting};
    const model_overrides overrides = {.set = settings, .set_count = 1};
    const smalto_status status = model_reload(loaded, loop, &overrides, error);
    if (status == SMALTO_ERR_INPUT) {
        error_prefix(error, "with %s: ", setting);
    }
    arena_free(&pool);
    return status;
}

/* Encloses the decimal that the double stands for. */
static interval decimal_of(double value)
{
    char text[NUMBER_TEXT_SIZE];
    bool exact = false;
    number_format(text, value);
    number_parse(&value, &exact, text);
    return exact ? interval_point(value) : (interval){step_down(value), step_up(value)};
}

double tolerance_extend(const tolerance_range *range, double reached, const interval *covered,
                        size_t count)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < count; i++) {
            const double next = isnan(reached) ? range->from : reached + (range->whole ? 1 : 0);
            if (covered[i].lo <= next && covered[i].hi >= next && !(covered[i].hi <= reached)) {
                reached = covered[i].hi;
                grew = true;
            }
        }
    }
    return reached;
}

smalto_status tolerance_load(model **loaded, const model *loop, const tolerance_range *range,
                             interval values, smalto_error *error)
{
    if (values.lo == values.hi && !(range->inexact && values.lo == range->from)) {
        char text[NUMBER_TEXT_SIZE];
        const size_t length = number_format(text, values.lo);
        return load_with(loaded, loop, range->name, text, length, error);
    }
    model_range wide = {range->name, {decimal_of(values.lo).lo, decimal_of(values.hi).hi}};
    wide.range = values.lo == range->from ? interval_hull(wide.range, range->first) : wide.range;
    wide.range = values.hi == range->to ? interval_hull(wide.range, range->last) : wide.range;
    const model_overrides overrides = {.ranges = &wide, .range_count = 1};
    return model_reload(loaded, loop, &overrides, error);
}

double tolerance_round(const tolerance_range *range, double value, double slack)
{
    if (range->whole) {
        return round(value);
    }
    if (fabs(value) <= slack) {
        return 0;
    }
    for (int digits = 1; digits < 16; digits++) {
        char text[NUMBER_TEXT_SIZE];
        double below = 0;
        double above = 0;
        number_parse(&below, NULL, number_format_down(text, value, digits));
        number_parse(&above, NULL, number_format_up(text, value, digits));
        const double nearer = value - below <= above - value ? below : above;
        if (fabs(nearer - value) <= slack) {
            return nearer;
        }
    }
    return value;
}

double tolerance_value(const tolerance_range *range, size_t index, size_t count)
{
    if (count > 1 && (index == 0 || index == count - 1)) {
        return index == 0 ? range->from : range->to;
    }
    const double spacing = (range->to - range->from) / (count > 1 ? (double)(count - 1) : 2);
    const double value = range->from + spacing * (count > 1 ? (double)index : 1);
    return tolerance_round(range, value, spacing / 1000);
}

/* Reads one end of the range: its enclosure, and the double that stands for it. */
static smalto_status read_end(tolerance_range *range, bool is_last, const model *loop,
                              const char *text, size_t length, smalto_error *error)
{
    double *value = is_last ? &range->to : &range->from;
    interval *cover = is_last ? &range->last : &range->first;
    model *loaded = NULL;
    TRY(load_with(&loaded, loop, range->name, text, length, error));
    *cover = model_find_constant(loaded, range->name)->value;
    range->moves_horizon |= loaded->horizon != loop->horizon;
    range->moves_threshold |=
        loaded->threshold.lo != loop->threshold.lo || loaded->threshold.hi != loop->threshold.hi;
    model_free(loaded);
    if (number_parse(value, NULL, text) != length) {
        *value =
            tolerance_round(&(tolerance_range){0}, interval_middle(*cover), cover->hi - cover->lo);
    }
    return SMALTO_OK;
}

/* Whether the ends are whole, and the model refuses values near them and between. A refusal of the
 * halves alone could be a division by zero. */
static bool takes_whole_values(const model *loop, const tolerance_range *range)
{
    const double fractions[] = {range->from + 0x1p-10, range->from + 0.5, range->to - 0.5,
                                range->to - 0x1p-10};
    bool refused = range->from == floor(range->from) && range->to == floor(range->to);
    for (size_t i = 0; refused && i < COUNT_OF(fractions); i++) {
        model *loaded = NULL;
        refused = tolerance_load(&loaded, loop, range, interval_point(fractions[i]), NULL) ==
                  SMALTO_ERR_INPUT;
        model_free(loaded);
    }
    return refused;
}

static smalto_status find_constant(const char **name, const model *loop, const char *text,
                                   size_t length, smalto_error *error)
{
    for (size_t i = 0; i < loop->constant_count; i++) {
        *name = loop->constants[i].name;
        if (strlen(*name) == length && strncmp(*name, text, length) == 0) {
            return SMALTO_OK;
        }
    }
    static const char *const keys[] = {"horizon", "threshold"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strlen(keys[i]) == length && strncmp(keys[i], text, length) == 0) {
            return FAIL_INPUT(error,
                              "only a constant can be varied; add one called n to \"constants\", "
                              "write \"%s\": \"n\" in the model, and vary n",
                              keys[i]);
        }
    }
    char known[SMALTO_MESSAGE_SIZE / 2] = "";
    for (size_t i = 0; i < loop->constant_count; i++) {
        const size_t used = strlen(known);
        snprintf(&known[used], sizeof known - used, "%s%s", i > 0 ? ", " : "choose one of ",
                 loop->constants[i].name);
    }
    return FAIL_INPUT(error, "the model has no constant \"%.*s\"; %s", (int)length, text,
                      loop->constant_count > 0 ? known : "name the value under \"constants\"");
}

smalto_status tolerance_read_range(tolerance_range *range, const model *loop, const char *text,
                                   smalto_error *error)
{
    const char *equals = strchr(text, '=');
    const char *colon = equals != NULL ? strchr(equals, ':') : NULL;
    if (colon == NULL || colon == equals + 1 || colon[1] == '\0' ||
        strchr(colon + 1, ':') != NULL) {
        return FAIL_INPUT(error, "write a constant and its range, as in p=0:0.5");
    }
    *range = (tolerance_range){0};
    TRY(find_constant(&range->name, loop, text, (size_t)(equals - text), error));
    const size_t length = (size_t)(colon - equals - 1);
    TRY(read_end(range, false, loop, equals + 1, length, error));
    TRY(read_end(range, true, loop, colon + 1, strlen(colon + 1), error));
    if (!(range->from < range->to && isfinite(range->to - range->from))) {
        return FAIL_INPUT(error,
                          "the range must rise, by a finite amount; write its low end first");
    }
    double plain = 0;
    range->inexact =
        number_parse(&plain, NULL, equals + 1) != length && range->first.lo < range->first.hi;
    range->whole = takes_whole_values(loop, range);
    return SMALTO_OK;
}
