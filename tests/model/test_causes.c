/* The note on an expression without a value names it. */
#include <string.h>

#include "base/array.h"
#include "model/toy.h"

#define WIDE "'initial': {'x': [-1, 1]}, "

TEST(causes, the_note_names_the_key_and_the_operation)
{
    static const char *const cases[][2] = {
        {WIDE "'next': {'x': 'sqrt(x) + log(2 + x) + 1 / (3 + x)'}", ": next.x (sqrt)."},
        {WIDE "'let': {'w': '1 / x'}, 'next': {'x': 'clip(w, -1, 1)'}", ": let.w (division)."},
        {WIDE "'fail': 'asin(2 * x) > 9'", ": fail (asin)."},
        {"'next': {'x': 'x + 0.5'}, 'integers': ['x']", ": next.x (not a whole number)."},
        {"'controller': {'action': 'x + 7'}", ": controller.action (no action's index)."},
        {"'controller': {'regions': [{'box': {'x': [1, 2]}, 'controls': {'u': 0}}]} /* 'actions': "
         "*/",
         ": controller.regions (a state in no box)."},
        {"'controller': {'network': 'net.nnet', 'inputs': ['x', 'log(w)'], 'select': 'argmax'}, "
         "'noise': {'w': {'uniform': [-1, 1]}}, " TOY_TWO_ACTIONS,
         ": controller.inputs[1] (log)."},
        {TOY_ODE("'x': 1") ", 'fail': false, 'final': 'log(1 - t) > 0'", ": final (log)."},
        {WIDE TOY_ODE("'x': 'x^0.5'"), ": ode.x (power)."}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const char *const *named = cases[i / 2];
        const test_outcome run =
            RUN_SMALTO("verify", toy_file(named[0]), "--json", "--work", "0.02", "--method",
                       i % 2 == 0 ? "partition" : "unroll");
        CHECK(strstr(run.out, named[1]) != NULL, "%s gave %s", named[0], run.out);
    }
}
