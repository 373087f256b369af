/* Filling in a smalto_error. */
#ifndef SMALTO_BASE_ERROR_H
#define SMALTO_BASE_ERROR_H

#include "smalto/error.h"

/* Sets the status and the message, which is cut at a whole character if it is too long. `error`
 * may be NULL. */
void error_set(smalto_error *error, smalto_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts text, such as the file and the place, before the message that is already there. */
void error_prefix(smalto_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Each sets the error and has its status as its value: `return FAIL_INPUT(error, "...");`. */
#define FAIL_AS(error, status, ...) (error_set(error, status, __VA_ARGS__), (smalto_status)(status))
#define FAIL_INPUT(error, ...) FAIL_AS(error, SMALTO_ERR_INPUT, __VA_ARGS__)
#define FAIL_SYSTEM(error, ...) FAIL_AS(error, SMALTO_ERR_SYSTEM, __VA_ARGS__)
#define FAIL_MEMORY(error) FAIL_AS(error, SMALTO_ERR_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. Only for functions with nothing to free. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const smalto_status tried = (call);                                                        \
        if (tried != SMALTO_OK) {                                                                  \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#endif
