/* probe FILE: prints a policy's values and bounds on the boxes that it reads.
 *
 * A box is a middle and a radius for each input, as raw doubles, and input i runs along symbol i.
 * The first line holds the counts of inputs, outputs and scores. Then each box gets a line. It has,
 * for each output, the value at the middle, the range, and the form's centre, error and terms; and
 * for each score, 1 if it may be the highest. A refused file gives status 2. */
#include <stdio.h>

#include "base/arena.h"
#include "policy/policy.h"

typedef struct {
    const policy *network;
    policy_workspace *space;
    size_t count;
    double *box, *middle, *values;
    affine **forms; /* One for each input, and a spare. */
} probe;

static bool may_be_highest(const probe *self, size_t score)
{
    affine *lead = self->forms[self->count];
    bool possible = !policy_rules_out(self->space, score);
    for (size_t rival = 0; possible && rival < policy_score_count(self->network); rival++) {
        policy_difference(lead, self->space, score, rival);
        possible = lead->range.hi >= 0.0;
    }
    return possible;
}

static void describe_box(const probe *self)
{
    for (size_t i = 0; i < self->count; i++) {
        const double middle = self->middle[i] = self->box[2 * i];
        const double radius = self->box[2 * i + 1];
        affine *input = self->forms[i];
        *input =
            (affine){.centre = middle,
                     .range = interval_add(interval_point(middle), (interval){-radius, radius}),
                     .count = radius > 0.0 ? i + 1 : 0};
        input->term[i] = radius;
    }
    policy_outputs_at(self->values, self->space, self->middle);
    policy_bound(self->space, (const affine *const *)self->forms);
    affine *form = self->forms[self->count];
    for (size_t k = 0; k < policy_output_count(self->network); k++) {
        policy_output(form, self->space, k);
        printf("%.17g %.17g %.17g %.17g %.17g ", self->values[k], form->range.lo, form->range.hi,
               form->centre, form->error);
        for (size_t i = 0; i < self->count; i++) {
            printf("%.17g ", affine_term(form, i));
        }
    }
    for (size_t k = 0; k < policy_score_count(self->network); k++) {
        printf("%d ", may_be_highest(self, k));
    }
    putchar('\n');
}

static bool allocate(probe *self, arena *pool)
{
    self->space = policy_workspace_new(self->network, self->count);
    self->box = arena_array(pool, 2 * self->count, sizeof(double));
    self->middle = arena_array(pool, self->count, sizeof(double));
    self->values = arena_array(pool, policy_output_count(self->network), sizeof(double));
    self->forms = (affine **)arena_array(pool, self->count + 1, sizeof(affine *));
    bool complete = self->space != NULL && self->box != NULL && self->middle != NULL &&
                    self->values != NULL && self->forms != NULL;
    for (size_t i = 0; complete && i <= self->count; i++) {
        self->forms[i] = arena_array(pool, 1, affine_size(self->count));
        complete = self->forms[i] != NULL;
    }
    return complete;
}

int main(int argc, char **argv)
{
    policy *network = NULL;
    smalto_error error = {0};
    if (argc != 2 || policy_load(&network, argv[1], NULL, &error) != SMALTO_OK) {
        fprintf(stderr, "%s\n", argc == 2 ? error.message : "Usage: probe FILE < BOXES");
        return 2;
    }
    arena pool = {0};
    probe self = {.network = network, .count = policy_input_count(network)};
    const bool ready = allocate(&self, &pool);
    printf("%zu %zu %zu\n", self.count, policy_output_count(network), policy_score_count(network));
    while (ready && fread(self.box, 2 * sizeof(double), self.count, stdin) == self.count) {
        describe_box(&self);
    }
    policy_workspace_free(self.space);
    policy_free(network);
    arena_free(&pool);
    return ready ? 0 : 3;
}
