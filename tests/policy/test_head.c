#include <math.h>
#include <stdlib.h>

#include "numeric/oracle.h"
#include "policy/head.h"

TEST(head, the_logarithm_of_a_rounded_probability_is_enclosed)
{
    head_rounding head = {0};
    head_add_step(&head, &FORMAT_FLOAT32, true);
    affine *output = oracle_new_form();
    for (int i = 1; i < 1200; i++) {
        const double real = -0.1 * i;
        const double computed = logf((float)exp(real));
        affine_constant(output, interval_point(real));
        head_round_output(output, &head, 2, true, interval_point(real));
        const interval found = output->range;
        CHECK(found.lo <= computed && computed <= found.hi, "%g became %g", real, computed);
        CHECK(real > -86 ? found.hi - found.lo < 1e-3 : found.hi < -85, "at %g", real);
    }
    free(output);
}
