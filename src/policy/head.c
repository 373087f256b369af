#include "policy/head.h"

#include "numeric/line.h"

void head_add_step(head_rounding *head, const float_format *format, bool underflows)
{
    if (format != NULL) {
        head->unit += format->unit;
        head->tiny = greater(head->tiny, underflows ? format->tiny : 0.0);
    }
}

/* Twice the error of one score at g = 0, and twice more at the mean g, which is below log(n). */
static double least_error(const head_rounding *head, size_t count)
{
    return FORMAT_FUNCTION_UNITS * head->unit * 4.0 * (1.0 + log((double)count));
}

static double error_share(const head_rounding *head)
{
    return 2.0 * FORMAT_FUNCTION_UNITS * head->unit;
}

/* Moves each value x by up to error + share * |x|. */
static void widen(affine *form, double error, double share)
{
    const interval before = form->range;
    const double down = error + share * fabs(before.lo);
    const double up = error + share * fabs(before.hi);
    affine_shift(form, form, (interval){-greater(down, up), greater(down, up)});
    if (share < 1.0) {
        form->range = affine_narrowed(form->range, interval_add(before, (interval){-down, up}));
    }
}

void head_round_difference(affine *difference, const head_rounding *head, size_t count)
{
    if (head->unit > 0.0) {
        widen(difference, least_error(head, count), error_share(head));
    }
}

void head_round_output(affine *output, const head_rounding *head, size_t count, bool logarithm,
                       interval score)
{
    /* The shared shift: the sum of the exponentials, and adding its logarithm to a score. */
    const double error =
        least_error(head, count) + 2.0 * head->unit * ((double)count + interval_magnitude(score));
    if (!isfinite(error)) {
        affine_constant(output, interval_whole());
    } else if (logarithm) {
        widen(output, error, error_share(head));
        if (head->tiny > 0.0 && output->range.lo < log(2.0 * head->tiny)) {
            /* A probability that underflows may become 0, or round up to many times itself. */
            const double most = greater(output->range.hi, log(4.0 * head->tiny));
            affine_constant(output, (interval){-INFINITY, most});
        }
    } else {
        const double depth = -log(lesser(greater(output->range.lo, head->tiny), 1.0));
        const double reach = error + error_share(head) * depth;
        const interval factor = interval_exp((interval){-reach, reach});
        const double lost = 2.0 * head->tiny * factor.hi;
        affine_scale(output, output, factor);
        affine_shift(output, output, (interval){-lost, lost});
        output->range = affine_narrowed(output->range, (interval){0.0, INFINITY});
    }
}
