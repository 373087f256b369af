#include "cli/terminal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/stop_token.h"
#include "base/utf8.h"

static struct {
    bool quiet;
    bool showing;
    double shown_at;
} screen;

void terminal_set_quiet(bool quiet)
{
    screen.quiet = quiet;
}

void terminal_clear_progress(void)
{
    if (screen.showing) {
        fputs("\r\033[K", stderr);
        screen.showing = false;
    }
}

__attribute__((format(printf, 2, 0))) static void print(FILE *stream, const char *format,
                                                        va_list arguments)
{
    char brief[1024];
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(brief, sizeof brief, format, arguments);
    char *whole = length >= (int)sizeof brief ? malloc((size_t)length + 1) : NULL;
    if (whole != NULL) {
        vsnprintf(whole, (size_t)length + 1, format, again);
    }
    va_end(again);
    char *text = whole != NULL ? whole : brief;
    const size_t before = strspn(format, "\n");
    size_t after = 0;
    for (size_t end = strlen(format); end > before && format[end - 1] == '\n'; end--) {
        after++;
    }
    text[strlen(text) - after] = '\0';
    fwrite(format, 1, before, stream);
    utf8_write_plain(stream, text + before);
    fputs(format + strlen(format) - after, stream);
    free(whole);
}

void terminal_print(const char *format, ...)
{
    terminal_clear_progress();
    va_list arguments;
    va_start(arguments, format);
    print(stdout, format, arguments);
    va_end(arguments);
}

void terminal_warn(const char *format, ...)
{
    if (screen.quiet) {
        return;
    }
    terminal_clear_progress();
    fputs("smalto: warning: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    print(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

void terminal_error(const char *message)
{
    terminal_clear_progress();
    fputs("smalto: ", stderr);
    utf8_write_plain(stderr, message);
    fputc('\n', stderr);
}

static bool can_redraw(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && (kind == NULL || strcmp(kind, "dumb") != 0);
}

void terminal_progress(const char *format, ...)
{
    const double now = clock_now();
    if (screen.quiet || now < screen.shown_at + 0.1 || !can_redraw()) {
        return;
    }
    /* A line that wrapped could not be erased. */
    char line[256];
    struct winsize size = {0};
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    const size_t width = known ? size.ws_col : 80;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, width < sizeof line ? width : sizeof line, format, arguments);
    va_end(arguments);
    fputc('\r', stderr);
    utf8_write_plain(stderr, line);
    fputs("\033[K", stderr);
    screen.showing = true;
    screen.shown_at = now;
}
