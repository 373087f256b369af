/* What the tests of the public library share. */
#ifndef SMALTO_TESTS_API_CLIENT_H
#define SMALTO_TESTS_API_CLIENT_H

#include "smalto/smalto.h"
#include "support/json.h"

/* Options for a command, or with NULL for any, from names and values: OPTIONS(NULL, "aim", "gap").
 */
smalto_options *client_options(const char *const *words);
#define OPTIONS(...) client_options((const char *const[]){__VA_ARGS__, NULL})

smalto_model *client_load(const char *path, const smalto_options *options);

/* Writes a model and returns its path. In its one step, the action `dash` adds 1 to x with the
 * probability p = 0.25, which fails from x > 0.5; `wait` does nothing. The controller always
 * dashes, x starts from 0 to 1, and the threshold is 0.1. */
const char *client_dash(void);

static inline bool encloses(smalto_bounds bounds, double value, double width)
{
    return bounds.lower <= value && value <= bounds.upper && bounds.upper - bounds.lower <= width;
}

/* The notices of an analysis, as "KIND:TEXT|" end to end. */
typedef struct {
    char text[4096];
} notice_log;

void client_listen(smalto_options *options, notice_log *log);

/* Asserts that a call is refused as bad input, with these words in the message of `error`. */
#define CHECK_REFUSED(call, words)                                                                 \
    do {                                                                                           \
        smalto_error error = {0};                                                                  \
        const smalto_status refusal = (call);                                                      \
        CHECK(refusal == SMALTO_ERR_INPUT && strstr(error.message, words) != NULL,                 \
              "status %d: %s", (int)refusal, error.message);                                       \
    } while (0)

#endif
