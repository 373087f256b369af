/* The man page. */
#include <stdio.h>

#include "cli/help.h"

/* One line of roff in which every character of `text` stands for itself. */
static void print_line(const char *text)
{
    fputs("\\&", stdout);
    for (; *text != '\0'; text++) {
        switch (*text) {
        case '\\':
            fputs("\\e", stdout);
            break;
        case '-':
            fputs("\\-", stdout);
            break;
        case '\'':
            fputs("\\(aq", stdout);
            break;
        case '\n':
            fputs("\n.br\n\\&", stdout);
            break;
        default:
            putchar(*text);
        }
    }
    putchar('\n');
}

static void print_option(const smalto_option *entry)
{
    char text[HELP_TEXT_SIZE];
    const bool flag = entry->value == NULL;
    snprintf(text, sizeof text, "--%s%s%s", entry->name, flag ? "" : " ", flag ? "" : entry->value);
    puts(".TP\n.B");
    print_line(text);
    print_line(entry->help);
}

static void print_command(const command *chosen)
{
    char text[HELP_TEXT_SIZE];
    printf(".SS %s\n", chosen->name);
    print_line(chosen->description);
    puts(".PP\n.RS\n.EX");
    snprintf(text, sizeof text, "smalto %s %s", chosen->name, chosen->example);
    print_line(text);
    puts(".EE\n.RE");
    size_t i = 0;
    const smalto_option *entry = NULL;
    for (; (entry = smalto_option_at(chosen->name, i)) != NULL && !entry->shared; i++) {
        print_option(entry);
    }
    puts(".PP\nCommon options:");
    for (; (entry = smalto_option_at(chosen->name, i)) != NULL; i++) {
        const bool last = smalto_option_at(chosen->name, i + 1) == NULL;
        snprintf(text, sizeof text, "--%s%c", entry->name, last ? '.' : ',');
        print_line(text);
    }
}

void help_print_manual(void)
{
    puts(".TH SMALTO 1 \"\" \"Smalto " SMALTO_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
         ".SH NAME\nsmalto \\- probabilistic model checker for learned controllers\n"
         ".SH SYNOPSIS");
    char text[HELP_TEXT_SIZE];
    const command *each = NULL;
    for (size_t i = 0; (each = command_at(i)) != NULL; i++) {
        puts(".B smalto");
        print_line(help_usage(text, each));
        puts(".br");
    }
    puts(".B smalto");
    print_line("--help | --version | --manual | --completion bash|zsh|fish");
    puts(".SH DESCRIPTION");
    print_line(help_introduction);
    puts("Results go to standard output, and progress and warnings to standard error.\n"
         ".SH COMMANDS");
    for (size_t i = 0; (each = command_at(i)) != NULL; i++) {
        print_command(each);
    }
    puts(".SH COMMON OPTIONS");
    const smalto_option *entry = NULL;
    for (size_t i = 0; (entry = smalto_option_at(NULL, i)) != NULL; i++) {
        if (entry->shared) {
            print_option(entry);
        }
    }
    puts(".SH EXIT STATUS");
    for (const status_meaning *row = help_statuses; row->meaning != NULL; row++) {
        printf(".TP\n.B %d\n", (int)row->status);
        print_line(row->meaning);
    }
    puts(".SH FILES\nUnder the prefix that Smalto was installed to:\n"
         ".TP\n.I share/doc/smalto\nThe manual, which describes the model file and the outputs.\n"
         ".TP\n.I share/smalto\nExample models, and a JSON Schema of the model file for editors.");
}
