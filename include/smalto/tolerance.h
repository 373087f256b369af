/* How the answer depends on one constant, and how large that constant may be. */
#ifndef SMALTO_TOLERANCE_H
#define SMALTO_TOLERANCE_H

#include "smalto/model.h"

SMALTO_BEGIN

typedef struct smalto_tolerance smalto_tolerance;

enum {
    SMALTO_MOST_COMPARED = 32
};

/* Varies the constant that the option `vary` names. Several models are compared, and share the
 * limits; they must differ in nothing but the option `network` that they were loaded with. */
smalto_status smalto_find_tolerance(smalto_tolerance **tolerance, smalto_model *const *models,
                                    size_t count, const smalto_options *options,
                                    smalto_error *error);
void smalto_tolerance_free(smalto_tolerance *tolerance);

/* Safe if every model is over the whole range, and unsafe if one is at some value. */
smalto_verdict smalto_tolerance_verdict(const smalto_tolerance *tolerance);
const char *smalto_tolerance_text(const smalto_tolerance *tolerance);
const char *smalto_tolerance_summary(const smalto_tolerance *tolerance);
smalto_status smalto_tolerance_save(const smalto_tolerance *tolerance, const char *folder,
                                    smalto_error *error);

/* What is proved of one model. Each value stands for the shortest decimal that reads back as it. */
typedef struct {
    smalto_verdict verdict;
    /* It is safe at every value from the range's start to this; NaN if not even the start is proved
     * safe. */
    double safe_up_to;
    double unsafe_at;           /* The least value proved unsafe, or NaN... */
    const double *unsafe_state; /* ...and a start that is unsafe there, or NULL. */
    const char *stopped;
    size_t points; /* On its curve. */
} smalto_limits;

const smalto_limits *smalto_tolerance_limits(const smalto_tolerance *tolerance, size_t which);

/* A point of a model's curve. Unless it is NULL, `value` receives the constant there. */
const smalto_totals *smalto_tolerance_point(const smalto_tolerance *tolerance, size_t which,
                                            size_t index, double *value);

SMALTO_END

#endif
