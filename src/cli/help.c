#include "cli/help.h"

#include <stdio.h>
#include <string.h>

enum {
    PAGE_WIDTH = 80,
    OPTION_COLUMN = 24
};

const char help_introduction[] =
    "Smalto proves lower and upper bounds on the probability that a learned controller fails, for "
    "every start state, under faults and noise.";

const status_meaning help_statuses[] = {
    {STATUS_RAN, "The analysis ran, whatever it found."},
    {STATUS_VIOLATED, "A requested check did not hold."},
    {STATUS_BAD_INPUT, "Bad usage or input."},
    {STATUS_MACHINE, "The machine failed, for example with a full disk."},
    {STATUS_UNDECIDED, "A requested check stayed undecided."},
    {STATUS_INTERNAL, "Smalto caught itself in a contradiction, and gives no result."},
    {STATUS_INTERRUPTED, "Interrupted, after writing the bounds so far."},
    {STATUS_RAN, NULL}};

const char *help_usage(char text[HELP_TEXT_SIZE], const command *chosen)
{
    char *end = text + sprintf(text, "%s %s", chosen->name, chosen->operand);
    const smalto_option *entry = NULL;
    for (size_t i = 0; (entry = smalto_option_at(chosen->name, i)) != NULL; i++) {
        if (entry->required) {
            end += sprintf(end, " --%s %s", entry->name, entry->value);
        }
    }
    sprintf(end, " [OPTIONS]");
    return text;
}

/* Prints from the column `indent`, where the cursor is, and ends the line. */
static void print_wrapped(const char *text, int indent)
{
    int column = indent;
    while (*text != '\0') {
        const int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > PAGE_WIDTH) {
            column = printf("\n%*s", indent, "") - 1;
        }
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n') {
            column = printf("\n%*s", indent, "") - 1;
        }
        text += *text != '\0';
    }
    putchar('\n');
}

static void print_option(const smalto_option *entry)
{
    int column = printf("  --%s", entry->name);
    if (entry->value != NULL) {
        column += printf(" %s", entry->value);
    }
    if (column + 2 > OPTION_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", OPTION_COLUMN - column, "");
    print_wrapped(entry->help, OPTION_COLUMN);
}

void help_print_command(const command *chosen)
{
    char text[HELP_TEXT_SIZE];
    printf("Usage: smalto %s\n\n", help_usage(text, chosen));
    print_wrapped(chosen->description, 0);
    puts("\nOptions:");
    const smalto_option *entry = NULL;
    for (size_t i = 0; (entry = smalto_option_at(chosen->name, i)) != NULL; i++) {
        print_option(entry);
    }
    printf("\nExample:\n  smalto %s %s\n", chosen->name, chosen->example);
}

void help_print_program(void)
{
    puts("Usage: smalto COMMAND FILE [OPTIONS]\n");
    print_wrapped(help_introduction, 0);
    puts("\nCommands:");
    const command *each = NULL;
    for (size_t i = 0; (each = command_at(i)) != NULL; i++) {
        print_wrapped(each->summary, printf("  %-11s", each->name));
    }
    puts("\nAlso:\n"
         "  smalto COMMAND --help               A command's options.\n"
         "  smalto --version                    The version.\n"
         "  smalto --manual                     The man page, in roff.\n"
         "  smalto --completion bash|zsh|fish   A completion script for that shell.\n"
         "\nExit status:");
    for (const status_meaning *row = help_statuses; row->meaning != NULL; row++) {
        printf("  %-5d%s\n", (int)row->status, row->meaning);
    }
}
