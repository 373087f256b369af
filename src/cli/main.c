/* The program: picks the command, reports its failure and chooses the exit status. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/worker.h"
#include "base/invariant.h"
#include "base/json.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/interrupt.h"
#include "cli/ranks.h"
#include "smalto/version.h"

static bool asks_for_help(char *const *words)
{
    return arguments_mention(words, "--help") || arguments_mention(words, "-h");
}

static smalto_status print_help(const char *topic, smalto_error *error)
{
    if (topic == NULL || topic[0] == '-') {
        help_print_program();
        return SMALTO_OK;
    }
    const command *chosen = NULL;
    TRY(arguments_command(&chosen, topic, error));
    help_print_command(chosen);
    return SMALTO_OK;
}

static smalto_status dispatch(invocation *call, char *const *words, smalto_error *error)
{
    if (words[0] == NULL) {
        return FAIL_INPUT(error, "a command is needed, as in: smalto verify MODEL.json; "
                                 "smalto --help lists them all");
    }
    if (strcmp(words[0], "help") == 0) {
        return print_help(words[1], error);
    }
    if (asks_for_help(words)) {
        return print_help(words[0][0] == '-' ? words[1] : words[0], error);
    }
    if (strcmp(words[0], "--version") == 0) {
        puts("smalto " SMALTO_VERSION);
        return SMALTO_OK;
    }
    if (strcmp(words[0], "--manual") == 0) {
        help_print_manual();
        return SMALTO_OK;
    }
    if (strcmp(words[0], "--completion") == 0) {
        return help_print_completion(words[1] != NULL ? words[1] : "", error);
    }
    const command *chosen = NULL;
    TRY(arguments_command(&chosen, words[0], error));
    TRY(arguments_read(call, chosen, words + 1, error));
    terminal_set_quiet(call->common[COMMON_QUIET].count > 0);
    TRY(invariant_begin(error));
    TRY(chosen->run(call, error));
    return invariant_status(error);
}

static exit_status report_failure(smalto_status status, const char *message, bool json)
{
    cJSON *object = json ? cJSON_CreateObject() : NULL;
    json_text(json_object(object, "error"), "message", message);
    if (!json || json_write(stdout, object, NULL) != SMALTO_OK) {
        terminal_error(message);
    }
    if (status == SMALTO_ERR_INTERNAL) {
        return STATUS_INTERNAL;
    }
    return status == SMALTO_ERR_INPUT ? STATUS_BAD_INPUT : STATUS_MACHINE;
}

static bool results_arrived(void)
{
    errno = EIO;
    if (fflush(stdout) == 0 && !ferror(stdout)) {
        return true;
    }
    fprintf(stderr, "smalto: cannot write to standard output: %s\n", strerror(errno));
    return false;
}

static struct {
    bool json, finished;
} program;

/* When it cannot start a thread, GCC's OpenMP exits with 1, which scripts would read as "unsafe".
 */
static void catch_early_exit(void)
{
    if (!program.finished) {
        report_failure(SMALTO_ERR_SYSTEM,
                       "the machine refused a thread or its memory; try fewer --threads",
                       program.json);
        fflush(stdout);
        _Exit(STATUS_MACHINE);
    }
}

int main(int argc, char **argv)
{
    /* A limit on file size is then reported like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    char *const *words = argv + (argc > 0);
    program.json = arguments_mention(words, "--json");
    atexit(catch_early_exit);
    invocation call = {.started = clock_now()};
    ranks world = ranks_join();
    if (world.is_worker) {
        worker_serve(&world.pool, invocation_stop_token(&call));
        program.finished = true;
        ranks_leave(&world);
        return STATUS_RAN;
    }
    call.pool = world.pool.workers > 0 ? &world.pool : NULL;
    smalto_error error = {0};
    const smalto_status status = dispatch(&call, words, &error);
    program.finished = true;
    inputs_free(&call.inputs);
    arena_free(&call.memory);
    terminal_clear_progress();

    exit_status outcome = call.status;
    if (status != SMALTO_OK) {
        outcome = report_failure(status, error.message, program.json);
    } else if (interrupt_received()) {
        outcome = STATUS_INTERRUPTED;
    }
    const bool arrived = results_arrived();
    worker_dismiss(&world.pool);
    ranks_leave(&world);
    return arrived ? (int)outcome : STATUS_MACHINE;
}
