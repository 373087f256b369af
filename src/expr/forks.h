/* A run on a set at its discontinuities: forking there, and using what the way taken implies. */
#ifndef SMALTO_EXPR_FORKS_H
#define SMALTO_EXPR_FORKS_H

#include "expr/code.h"
#include "expr/operation.h"

/* On this way through, register a minus register b has one of these signs. */
typedef struct {
    uint32_t a, b;
    sign_set signs;
} fork_fact;

typedef struct {
    const tape *code;
    const affine **value; /* By register. */
    char *unused;         /* Room for further forms, each of `stride` bytes. */
    size_t stride;
    tape_forks *forks;
    size_t forks_left;
    size_t fact_count;
    fork_fact facts[TAPE_MAX_FORKS];
    unsigned causes; /* Of the operations that may have had no value. */
} set_run;

/* An instruction makes at most one form. A fork adds its guard and up to three for each side. */
enum {
    FORMS_PER_FORK = 7
};

static inline affine *run_new_form(set_run *run)
{
    affine *form = (affine *)(void *)run->unused;
    run->unused += run->stride;
    return form;
}

/* The signs, as far as this way through tells, of the difference that a comparison tests. If they
 * leave it open and the run may fork, it does, and they then settle it. */
sign_set fork_comparison(set_run *run, const instruction *in);

/* Each forks into the pieces on which the function is continuous, if they are few. */
void fork_sign(affine *out, set_run *run, const instruction *in);
void fork_floor(affine *out, set_run *run, const instruction *in);
definedness fork_mod(affine *out, set_run *run, const instruction *in);

/* Whether the forks taken keep an operation's operands inside its domain, though their closed
 * ranges do not: x > 0 for log(x). */
bool fork_proves_defined(const set_run *run, const instruction *in);

#endif
