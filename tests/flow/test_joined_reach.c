/* The lookahead for continuous controls, against the worst run of a plant that is simple to follow.
 */
#include <stdio.h>

#include "base/array.h"
#include "support/test.h"
#include "system/load.h"
#include "system/step.h"

/* From x in [0.9, 1], each of 60 steps adds u / 10, where u = -x unless the fault strikes. */
static double lookahead_at_start(const char *fault, const char *condition)
{
    char text[512];
    (void)snprintf(
        text, sizeof text,
        "{\"initial\": {\"x\": [0.9, 1]}, \"controller\": {\"controls\": {\"u\": \"-x\"}},"
        "\"faults\": [{\"probability\": 0.001, %s}], \"ode\": {\"x\": \"u\"},"
        "\"period\": 0.1, \"horizon\": 60, %s}",
        fault, condition);
    model *loop = NULL;
    REQUIRE(model_load_text(&loop, text, NULL, NULL, NULL) == SMALTO_OK);
    stepper *system = stepper_new(loop, &(step_options){.long_lived = true});
    interval box[4];
    REQUIRE(system != NULL && loop->variable_count <= COUNT_OF(box));
    for (size_t i = 0; i < loop->variable_count; i++) {
        box[i] = interval_hull(loop->variables[i].low, loop->variables[i].high);
    }
    const state_set *runs = step_start(system, box, 0, 0);
    REQUIRE(runs != NULL);
    size_t moves = SIZE_MAX / 2;
    const double upper = step_lookahead(system, runs, loop->horizon, 0.0, &moves).hi;
    stepper_free(system);
    model_free(loop);
    return upper;
}

TEST(joined_reach, covers_every_sequence_of_faults_and_little_more)
{
    static const char halved[] = "\"kind\": \"distort\", \"set\": {\"u\": \"u / 2\"}";
    static const char lasting[] =
        "\"kind\": \"distort\", \"set\": {\"u\": \"u / 2\"}, \"persist\": 0.5";
    static const char held[] = "\"kind\": \"hold\", \"first\": {\"u\": 0}";
    /* Sixty faults in a row leave 0.95^60 = 0.0461, or take a held -1 down to -5. */
    static const struct {
        const char *fault, *condition;
        double upper;
    } cases[] = {
        {halved, "\"final\": \"x < 0.046\"", 1.0},  {halved, "\"final\": \"x < 0.1\"", 0.0},
        {lasting, "\"final\": \"x < 0.046\"", 1.0}, {lasting, "\"final\": \"x < 0.1\"", 0.0},
        {halved, "\"reach\": \"x < 0.046\"", 1.0},  {halved, "\"reach\": \"x < 0.1\"", 0.0},
        {held, "\"fail\": \"x < -4.99\"", 1.0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK(lookahead_at_start(cases[i].fault, cases[i].condition) == cases[i].upper, "case %zu",
              i);
    }
}
