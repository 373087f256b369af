/* Between an analysis and the user. */
#include <stdarg.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/terminal.h"

smalto_status refuse(smalto_error *error, const char *format, ...)
{
    char whole[SMALTO_MESSAGE_SIZE + 1] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(whole, sizeof whole, format, arguments);
    va_end(arguments);
    /* One that is too long is cut between characters. */
    size_t end = SMALTO_MESSAGE_SIZE - 1;
    while (end > 0 && ((unsigned char)whole[end] & 0xC0U) == 0x80U) {
        end--;
    }
    whole[end] = '\0';
    memcpy(error->message, whole, sizeof error->message);
    return error->status = SMALTO_ERR_INPUT;
}

static void show_progress(void *context, const smalto_progress *progress)
{
    (void)context;
    terminal_progress(progress->text);
}

/* Once it has freed a large block, glibc would keep later ones in its heap, where they stay
 * resident after they are freed. */
static void return_large_blocks(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
}

static void take_notice(void *call, smalto_notice kind, const char *text)
{
    if (kind == SMALTO_NOTICE_WARNING) {
        terminal_warn(text);
    } else if (kind == SMALTO_NOTICE_STARTING) {
        /* Until now nothing could be lost, so a signal ended the program at once. */
        interrupt_catch();
        if (invocation_has(call, "memory")) {
            return_large_blocks();
        }
    } else if (text[0] != '\0') {
        terminal_progress(text);
    } else {
        terminal_clear_progress();
    }
}

void invocation_attend(invocation *call)
{
    terminal_set_quiet(invocation_has(call, "quiet"));
    smalto_options_on_progress(call->options, show_progress, NULL);
    smalto_options_on_notice(call->options, take_notice, call);
    smalto_options_on_cancel(call->options, interrupt_received, NULL);
}

smalto_status invocation_load(invocation *call, smalto_error *error)
{
    return smalto_model_load(&call->models[call->model_count++], call->operand, call->options,
                             error);
}

void invocation_present(invocation *call, smalto_status status, const char *text,
                        const char *summary, smalto_verdict judged)
{
    terminal_clear_progress();
    /* A full disk should not cost people the answer too; programs get the one error object. */
    if (!invocation_has(call, "json")) {
        fputs(text, stdout);
    } else if (status == SMALTO_OK) {
        fputs(summary, stdout);
    }
    if (invocation_has(call, "require-safe") && judged != SMALTO_SAFE) {
        call->status = judged == SMALTO_UNSAFE ? STATUS_VIOLATED : STATUS_UNDECIDED;
    }
}

void invocation_free(invocation *call)
{
    for (size_t i = 0; i < call->model_count; i++) {
        smalto_model_free(call->models[i]);
    }
    smalto_options_free(call->options);
}
