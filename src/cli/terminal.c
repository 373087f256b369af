#include "cli/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "smalto/text.h"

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

static void write_line(const char *prefix, const char *message)
{
    terminal_clear_progress();
    fputs(prefix, stderr);
    smalto_write_plain(stderr, message);
    fputc('\n', stderr);
}

void terminal_warn(const char *message)
{
    if (!screen.quiet) {
        write_line("smalto: warning: ", message);
    }
}

void terminal_error(const char *message)
{
    write_line("smalto: ", message);
}

static bool can_redraw(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && (kind == NULL || strcmp(kind, "dumb") != 0);
}

void terminal_progress(const char *text)
{
    const double now = smalto_clock();
    if (screen.quiet || now < screen.shown_at + 0.1 || !can_redraw()) {
        return;
    }
    /* A line that wrapped could not be erased. */
    char line[256];
    struct winsize size = {0};
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    const size_t width = known ? size.ws_col : 80;
    snprintf(line, width < sizeof line ? width : sizeof line, "%s", text);
    fputc('\r', stderr);
    smalto_write_plain(stderr, line);
    fputs("\033[K", stderr);
    screen.showing = true;
    screen.shown_at = now;
}
