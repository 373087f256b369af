/* The table of methods. */
#ifndef SMALTO_ABSTRACTION_METHODS_H
#define SMALTO_ABSTRACTION_METHODS_H

#include "abstraction/method.h"

size_t method_count(void);
const method *method_at(size_t index);

/* NULL for NULL or "auto", and for a name that no method has. */
const method *method_named(const char *name);

/* "auto" for NULL. */
const char *method_name(const method *way);

#endif
