/* The program: picks the command, reports its failure and chooses the exit status. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/interrupt.h"
#include "cli/ranks.h"
#include "cli/terminal.h"

static struct {
    double started;
    smalto_transport *transport; /* To the other ranks. */
    bool json, finished;
} program;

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
        return refuse(error, "a command is needed, as in: smalto verify MODEL.json; "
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
    invocation_attend(call);
    smalto_options_set_start(call->options, program.started);
    smalto_options_set_transport(call->options, program.transport);
    return chosen->run(call, error);
}

static exit_status report_failure(const smalto_error *error)
{
    if (!program.json || !smalto_write_error(stdout, error)) {
        terminal_error(error->message);
    }
    if (error->status == SMALTO_ERR_INTERNAL) {
        return STATUS_INTERNAL;
    }
    return error->status == SMALTO_ERR_INPUT ? STATUS_BAD_INPUT : STATUS_MACHINE;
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

/* When it cannot start a thread, GCC's OpenMP exits with 1, which scripts would read as "unsafe".
 */
static void catch_early_exit(void)
{
    if (!program.finished) {
        report_failure(&(smalto_error){
            SMALTO_ERR_SYSTEM, "the machine refused a thread or its memory; try fewer --threads"});
        fflush(stdout);
        _Exit(STATUS_MACHINE);
    }
}

static exit_status lead(char *const *words)
{
    invocation call = {0};
    smalto_error error = {0};
    error.status = dispatch(&call, words, &error);
    program.finished = true;
    invocation_free(&call);
    terminal_clear_progress();

    exit_status outcome = call.status;
    if (error.status != SMALTO_OK) {
        outcome = report_failure(&error);
    } else if (interrupt_received(NULL)) {
        outcome = STATUS_INTERRUPTED;
    }
    const bool arrived = results_arrived();
    if (program.transport != NULL) {
        smalto_transport_dismiss(program.transport);
    }
    return arrived ? outcome : STATUS_MACHINE;
}

static exit_status serve(void)
{
    interrupt_catch();
    smalto_transport_serve(program.transport, interrupt_received, NULL);
    program.finished = true;
    return STATUS_RAN;
}

int main(int argc, char **argv)
{
    /* A limit on file size is then reported like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    char *const *words = argv + (argc > 0);
    program.json = arguments_mention(words, "--json");
    atexit(catch_early_exit);
    program.started = smalto_clock();
    const bool is_worker = ranks_join(&program.transport);
    const exit_status outcome = is_worker ? serve() : lead(words);
    ranks_leave();
    return (int)outcome;
}
