/* What a command is, and what the program does for each. Its options are the library's. */
#ifndef SMALTO_CLI_COMMAND_H
#define SMALTO_CLI_COMMAND_H

#include "smalto/smalto.h"

typedef enum {
    STATUS_RAN = 0,
    STATUS_VIOLATED = 1, /* A requested check did not hold. */
    STATUS_BAD_INPUT = 2,
    STATUS_MACHINE = 3,
    STATUS_UNDECIDED = 4, /* A requested check stayed undecided. */
    STATUS_INTERNAL = 5,
    STATUS_INTERRUPTED = 130
} exit_status;

/* One use of a command, with its options already checked. */
typedef struct {
    const char *operand;
    smalto_options *options;
    smalto_model *models[SMALTO_MOST_COMPARED]; /* Those loaded so far. */
    size_t model_count;
    exit_status status; /* Set if a requested check was violated or stayed undecided. */
} invocation;

typedef struct {
    const char *name;
    const char *operand;     /* What help calls its one file, such as "MODEL". */
    const char *summary;     /* One short sentence for the list of commands. */
    const char *description; /* A paragraph for its help. */
    const char *example;     /* What follows "smalto NAME" in a typical use. */
    /* Prints results on stdout. The program reports the error, notices failed writes to stdout,
     * and chooses the exit status, including that of an interrupt. */
    smalto_status (*run)(invocation *call, smalto_error *error);
} command;

/* In the order of help; NULL after the last. */
const command *command_at(size_t index);

/* Has the analysis show its progress and its warnings, and stop at a signal. */
void invocation_attend(invocation *call);

static inline bool invocation_has(const invocation *call, const char *option)
{
    return smalto_options_count(call->options, option) > 0;
}

/* Loads the operand as one more model. */
smalto_status invocation_load(invocation *call, smalto_error *error);

/* Prints what an analysis found, and sets the status as --require-safe asks. `status` is what the
 * analysis returned. */
void invocation_present(invocation *call, smalto_status status, const char *text,
                        const char *summary, smalto_verdict judged);

void invocation_free(invocation *call);

/* Fills in the error, as bad usage. */
smalto_status refuse(smalto_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Returns from the calling function if `call` fails. Only for functions with nothing to free. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const smalto_status tried = (call);                                                        \
        if (tried != SMALTO_OK) {                                                                  \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
