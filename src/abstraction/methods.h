/* The table of methods. */
#ifndef SMALTO_ABSTRACTION_METHODS_H
#define SMALTO_ABSTRACTION_METHODS_H

#include "abstraction/method.h"

enum {
    METHODS_MOST = 16 /* The rows that a table may have. It only sizes arrays. */
};

size_t method_count(void);
const method *method_at(size_t index);

/* NULL for NULL or "auto", and for a name that no method has. */
const method *method_named(const char *name);

/* "auto" for NULL. */
const char *method_name(const method *row);

struct method_table {
    size_t count;
    const method *rows[METHODS_MOST];
};

/* The row of that name in the options' table; NULL if there is none. */
const method *methods_find(const analysis_options *options, const char *name);

/* The row's answer, or METHOD_SUITS if it has no `fit`. `reason` is always set. */
method_fit method_fit_of(const method *row, const model *loop, const char **reason);

/* The method that the options name, or else all of their table that suit the model, in its order.
 * It fails as bad input, with the reason, rather than choose none. */
smalto_status methods_choose(method_table *chosen, const model *loop,
                             const analysis_options *options, smalto_error *error);

#endif
