/* What a command is, and what the program does for each.
 *
 * To add the command NAME, write src/cli/command_NAME.c, which the build finds by its name:
 *
 *     enum { OWN_RUNS };
 *     static const option options[] = {
 *         [OWN_RUNS] = {"runs", "N", "How many runs.", "1000", .least = 1, .kind = OPTION_WHOLE},
 *     };
 *     static smalto_status run(invocation *call, smalto_error *error)
 *     {
 *         const uint64_t runs = call->own[OWN_RUNS].whole;
 *         ...
 *     }
 *     const command NAME_command = {.name = "NAME", ..., .run = run};
 */
#ifndef SMALTO_CLI_COMMAND_H
#define SMALTO_CLI_COMMAND_H

#include "api/common.h"
#include "api/folder.h"
#include "base/arena.h"
#include "base/stop_token.h"
#include "cli/terminal.h"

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
    option_value common[COMMON_COUNT];
    option_value *own;       /* In the order of the command's table. */
    bool json;               /* Print one JSON object, and nothing if you fail. */
    double started;          /* On clock_now's clock. */
    exit_status status;      /* Set it if a requested check was violated or stayed undecided. */
    stop_token stop;         /* Use invocation_stop_token. */
    const worker_pool *pool; /* The other MPI ranks; NULL if there are none. */
    input_list inputs;       /* The files read so far. */
    arena memory;            /* Freed when the command returns. */
} invocation;

typedef struct {
    const char *name;
    const char *operand;     /* What help calls its one file, such as "MODEL". */
    const char *summary;     /* One short sentence for the list of commands. */
    const char *description; /* A paragraph for its help. May be NULL. */
    const char *example;     /* What follows "smalto NAME" in a typical use. May be NULL. */
    int rank;                /* Its place in the list of commands, from 1. */
    /* TAKES bits; --json and --quiet come anyway. To give a common option another meaning or
     * default, leave it out here and put one of that name in `options`. */
    unsigned common;
    const option *options;
    size_t option_count;
    /* Prints results on stdout. The program reports the error, notices failed writes to stdout,
     * and chooses the exit status, including that of an interrupt. */
    smalto_status (*run)(invocation *call, smalto_error *error);
} command;

/* The TAKES_MODEL options, for invocation_load. */
model_overrides invocation_overrides(const invocation *call);

/* Loads the operand, and adds its files to the inputs. */
smalto_status invocation_load(model **loop, invocation *call, const model_overrides *overrides,
                              smalto_error *error);

/* What --out asks of a command. */
folder_request invocation_folder(const invocation *call, folder_part results, const model *loop);

/* Warns of the files that saving moved or renamed. */
void invocation_tell(const folder_request *folder, const folder_outcome *outcome);

/* Saves the results, and tells. */
smalto_status invocation_save(const folder_request *folder, const folder_content *content,
                              smalto_error *error);

/* A stop token for --time, counted from the program's start, and for SIGINT and SIGTERM. Until this
 * is called those signals end the program at once, so call it just before the work that polls it.
 */
const stop_token *invocation_stop_token(invocation *call);

/* The TAKES_REFINEMENT options and --require-safe, with invocation_stop_token and a progress line.
 * Pass them to verify_run, or to verify_plan to get analysis_options. */
analysis_options invocation_verify_options(invocation *call);

/* --threads, or its default. */
int invocation_threads(const invocation *call);

/* Sets the status as --require-safe asks, if it was given. */
void invocation_judge(invocation *call, verdict judged);

#endif
