/* Scratch files for tests, and running the program on them. */
#include "support/scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/arena.h"
#include "support/test.h"

extern char **environ;

enum {
    PATH_SIZE = 4096,
    MOST_ARGUMENTS = 64
};

static char folder[PATH_SIZE];
static char smalto[PATH_SIZE];
static arena texts;

void scratch_locate(const char *runner_path)
{
    const char *slash = strrchr(runner_path, '/');
    const int length = slash != NULL ? (int)(slash - runner_path) + 1 : 0;
    snprintf(smalto, sizeof smalto, "%.*s../smalto", length, runner_path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

void scratch_clear(void)
{
    if (folder[0] != '\0') {
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
        folder[0] = '\0';
    }
    arena_free(&texts);
}

const char *test_path(const char *name)
{
    if (folder[0] == '\0') {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/smalto-test-XXXXXX", parent != NULL ? parent : "/tmp");
        REQUIRE(mkdtemp(folder) != NULL);
    }
    const size_t size = strlen(folder) + strlen(name) + 2;
    char *path = arena_take(&texts, size);
    REQUIRE(path != NULL);
    snprintf(path, size, "%s/%s", folder, name);
    return path;
}

const char *test_write_bytes(const char *name, const void *bytes, size_t size)
{
    const char *path = test_path(name);
    FILE *file = fopen(path, "wb");
    REQUIRE(file != NULL);
    const size_t written = fwrite(bytes, 1, size, file);
    REQUIRE(fclose(file) == 0 && written == size);
    return path;
}

const char *test_write(const char *name, const char *text)
{
    return test_write_bytes(name, text, strlen(text));
}

const char *test_read(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
    if (file == NULL) {
        return NULL;
    }
    const size_t size = (size_t)status.st_size;
    char *text = arena_array(&texts, size + 1, 1);
    const bool whole = text != NULL && fread(text, 1, size, file) == size;
    fclose(file);
    return whole ? text : NULL;
}

const char *test_smalto_path(void)
{
    return smalto;
}

pid_t test_start_smalto(const char *setup, const char *const *arguments)
{
    char script[PATH_SIZE];
    snprintf(script, sizeof script, "%s; exec \"$0\" \"$@\"", setup != NULL ? setup : "");
    char *words[MOST_ARGUMENTS] = {"/bin/sh", "-c", script, smalto};
    for (size_t i = 0; arguments[i] != NULL; i++) {
        REQUIRE(i + 5 < MOST_ARGUMENTS);
        words[i + 4] = arena_text(&texts, arguments[i]);
    }
    char *const *argv = setup != NULL ? words : words + 3;
    const int flags = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, test_path(".stdout"), flags, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, test_path(".stderr"), flags, 0600);
    pid_t child = 0;
    const int failure = posix_spawn(&child, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    REQUIRE(failure == 0);
    return child;
}

test_outcome test_await_smalto(pid_t child)
{
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    const test_outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                                  test_read(test_path(".stdout")), test_read(test_path(".stderr"))};
    REQUIRE(outcome.out != NULL && outcome.err != NULL);
    return outcome;
}

test_outcome test_run_smalto(const char *const *arguments)
{
    return test_await_smalto(test_start_smalto(NULL, arguments));
}
