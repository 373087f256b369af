/* Completion scripts for shells. */
#include <stdio.h>
#include <string.h>

#include "cli/help.h"

static void print_choices(const smalto_option *entry)
{
    for (const char *at = entry->value; *at != '\0'; at++) {
        putchar(*at == '|' ? ' ' : *at);
    }
}

/* The first sentence, without the characters that the shells' quoting would take for their own. */
static void print_hint(const char *text)
{
    for (; *text != '\0' && strncmp(text, ". ", 2) != 0 && strcmp(text, ".") != 0; text++) {
        if (strchr("\"\\$`[]:!\n", *text) == NULL) {
            putchar(*text);
        }
    }
}

static void print_bash_command(const command *chosen)
{
    printf("    %s)\n        case $previous in\n", chosen->name);
    const smalto_option *entry = NULL;
    for (size_t i = 0; (entry = smalto_option_at(chosen->name, i)) != NULL; i++) {
        if (entry->kind == SMALTO_OPTION_FLAG) {
            continue;
        }
        printf("        --%s) ", entry->name);
        if (entry->kind == SMALTO_OPTION_CHOICE) {
            fputs("words='", stdout);
            print_choices(entry);
            puts("' ;;");
        } else {
            const bool file = entry->kind == SMALTO_OPTION_FILE;
            printf("paths=%s ;;\n", file ? "-f" : entry->kind == SMALTO_OPTION_FOLDER ? "-d" : "");
        }
    }
    fputs("        *) [[ $current == -* ]] && words='--help", stdout);
    for (size_t i = 0; (entry = smalto_option_at(chosen->name, i)) != NULL; i++) {
        printf(" --%s", entry->name);
    }
    puts("' ;;\n        esac ;;");
}

static void print_bash(void)
{
    puts("_smalto() {\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}\n"
         "    local words='' paths=-f\n"
         "    case ${COMP_WORDS[1]} in\n"
         "    --completion) words='bash zsh fish' ;;");
    const command *each = NULL;
    for (size_t i = 0; (each = command_at(i)) != NULL; i++) {
        print_bash_command(each);
    }
    fputs("    esac\n    ((COMP_CWORD == 1)) && words='--help --version --manual --completion",
          stdout);
    for (size_t i = 0; (each = command_at(i)) != NULL; i++) {
        printf(" %s", each->name);
    }
    puts("'\n"
         "    COMPREPLY=()\n"
         "    if [[ $words ]]; then\n"
         "        mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
         "    elif [[ $paths ]]; then\n"
         "        mapfile -t COMPREPLY < <(compgen \"$paths\" -- \"$current\")\n"
         "    fi\n"
         "}\n"
         "complete -o filenames -F _smalto smalto");
}

static void print_zsh_option(const smalto_option *entry)
{
    printf("        \"%s--%s[", entry->repeats ? "*" : "", entry->name);
    print_hint(entry->help);
    fputs(entry->kind == SMALTO_OPTION_FLAG ? "]" : "]:value:", stdout);
    if (entry->kind == SMALTO_OPTION_CHOICE) {
        putchar('(');
        print_choices(entry);
        putchar(')');
    } else if (entry->kind == SMALTO_OPTION_FILE || entry->kind == SMALTO_OPTION_FOLDER) {
        fputs(entry->kind == SMALTO_OPTION_FILE ? "_files" : "_files -/", stdout);
    }
    puts("\" \\");
}

static void print_zsh(void)
{
    puts("#compdef smalto\nif ((CURRENT == 2)); then\n    local -a choices=(");
    const command *each = NULL;
    for (size_t i = 0; (each = command_at(i)) != NULL; i++) {
        printf("        \"%s:", each->name);
        print_hint(each->summary);
        puts("\"");
    }
    puts("    )\n    _describe command choices\n    return\nfi\n"
         "shift words\n((CURRENT--))\ncase $words[1] in");
    for (size_t i = 0; (each = command_at(i)) != NULL; i++) {
        printf("%s)\n    _arguments \\\n", each->name);
        const smalto_option *entry = NULL;
        for (size_t j = 0; (entry = smalto_option_at(each->name, j)) != NULL; j++) {
            print_zsh_option(entry);
        }
        puts("        --help :file:_files ;;");
    }
    puts("esac");
}

static void print_fish_option(const command *chosen, const smalto_option *entry)
{
    printf("complete -c smalto -n '__fish_seen_subcommand_from %s' -l %s", chosen->name,
           entry->name);
    if (entry->kind == SMALTO_OPTION_CHOICE) {
        fputs(" -x -a '", stdout);
        print_choices(entry);
        putchar('\'');
    } else if (entry->kind != SMALTO_OPTION_FLAG) {
        fputs(entry->kind == SMALTO_OPTION_FILE || entry->kind == SMALTO_OPTION_FOLDER ? " -r"
                                                                                       : " -x",
              stdout);
    }
    fputs(" -d \"", stdout);
    print_hint(entry->help);
    puts("\"");
}

static void print_fish(void)
{
    const command *each = NULL;
    for (size_t i = 0; (each = command_at(i)) != NULL; i++) {
        printf("complete -c smalto -n __fish_use_subcommand -f -a %s -d \"", each->name);
        print_hint(each->summary);
        puts("\"");
        const smalto_option *entry = NULL;
        for (size_t j = 0; (entry = smalto_option_at(each->name, j)) != NULL; j++) {
            print_fish_option(each, entry);
        }
    }
}

smalto_status help_print_completion(const char *shell, smalto_error *error)
{
    static const char *const shells[] = {"bash", "zsh", "fish"};
    static void (*const printers[])(void) = {print_bash, print_zsh, print_fish};
    for (size_t i = 0; i < COUNT_OF(shells); i++) {
        if (strcmp(shells[i], shell) == 0) {
            printers[i]();
            return SMALTO_OK;
        }
    }
    if (shell[0] == '\0') {
        return refuse(error, "--completion has an empty value; write --completion bash|zsh|fish");
    }
    const char *nearest = smalto_nearest_name(shell, shells, COUNT_OF(shells));
    if (nearest != NULL) {
        return refuse(error, "--completion takes bash|zsh|fish, not \"%s\"; did you mean %s?",
                      shell, nearest);
    }
    return refuse(error, "--completion takes bash|zsh|fish, not \"%s\"", shell);
}
