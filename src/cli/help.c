#include "cli/help.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "cli/catalogue.h"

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

/* Adds the three pieces to `text`, as far as there is room. */
static void append(char text[HELP_TEXT_SIZE], const char *before, const char *piece,
                   const char *after)
{
    const size_t length = strlen(text);
    snprintf(text + length, HELP_TEXT_SIZE - length, "%s%s%s", before, piece, after);
}

const char *help_usage(char text[HELP_TEXT_SIZE], const command *chosen)
{
    snprintf(text, HELP_TEXT_SIZE, "%s %s", chosen->name, chosen->operand);
    for (size_t i = 0; i < chosen->option_count; i++) {
        if (chosen->options[i].required) {
            append(text, " --", chosen->options[i].name, " ");
            append(text, "", chosen->options[i].value, "");
        }
    }
    append(text, " ", "[OPTIONS]", "");
    return text;
}

const char *help_option(char text[HELP_TEXT_SIZE], const option *entry)
{
    snprintf(text, HELP_TEXT_SIZE, "%s", entry->help);
    if (entry->fallback != NULL) {
        append(text, " The default is ", entry->fallback, ".");
    }
    char range[OPTION_RANGE_SIZE];
    /* An upper end that no one meets is only noise. */
    if (entry->most != 0 && entry->most < 1e9 && option_range(range, entry)[0] != '\0') {
        range[0] = (char)toupper((unsigned char)range[0]);
        append(text, " ", range, ".");
    }
    if (entry->repeats) {
        append(text, " ", "May be repeated.", "");
    }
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

static void print_option(const option *entry)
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
    char text[HELP_TEXT_SIZE];
    print_wrapped(help_option(text, entry), OPTION_COLUMN);
}

void help_print_command(const command *chosen)
{
    char text[HELP_TEXT_SIZE];
    printf("Usage: smalto %s\n\n", help_usage(text, chosen));
    print_wrapped(chosen->description != NULL ? chosen->description : chosen->summary, 0);
    puts("\nOptions:");
    const option *entry = NULL;
    for (size_t i = 0; (entry = catalogue_option(chosen, i)) != NULL; i++) {
        print_option(entry);
    }
    if (chosen->example != NULL) {
        printf("\nExample:\n  smalto %s %s\n", chosen->name, chosen->example);
    }
}

void help_print_program(void)
{
    puts("Usage: smalto COMMAND FILE [OPTIONS]\n");
    print_wrapped(help_introduction, 0);
    puts("\nCommands:");
    const command *each = NULL;
    for (size_t i = 0; (each = catalogue_command(i)) != NULL; i++) {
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
