#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"

enum {
    MOST_LINKS = 40,
    MOST_NAME_TRIES = 10000,
    BUFFER_SIZE = 1 << 16
};

typedef struct {
    char *path;      /* As the user knows it. */
    char *target;    /* With links followed. NULL if the stream goes straight to its place. */
    char *temporary; /* NULL once renamed. */
    char *backup;    /* A second name for the earlier file, until the whole group is in place. */
    bool existed, retired;
    FILE *stream;
    char *buffer;
} member;

struct output {
    char *folder;
    size_t first_made; /* The length of the path of the outermost folder made here, or 0. */
    member *members;
    size_t count, capacity;
    unsigned serial;
};

static smalto_status make_folders(output *group, smalto_error *error)
{
    char *path = group->folder;
    const size_t size = strlen(path);
    for (size_t length = 1; length <= size; length++) {
        if (length < size && path[length] != '/') {
            continue;
        }
        const char next = path[length];
        path[length] = '\0';
        const bool made = mkdir(path, 0777) == 0;
        const int code = errno == EEXIST ? ENOTDIR : errno;
        struct stat status;
        const bool usable = made || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
        path[length] = next;
        if (!usable) {
            return file_fail(error, code, "make the folder", path);
        }
        if (made && group->first_made == 0) {
            group->first_made = length;
        }
    }
    return SMALTO_OK;
}

/* rmdir leaves alone any folder that holds something. */
static void remove_made_folders(output *group)
{
    if (group->first_made == 0) {
        return;
    }
    for (size_t length = strlen(group->folder); length >= group->first_made; length--) {
        if (group->folder[length] == '/' || group->folder[length] == '\0') {
            group->folder[length] = '\0';
            rmdir(group->folder);
        }
    }
}

smalto_status output_begin(output **group, const char *folder, smalto_error *error)
{
    *group = NULL;
    if (folder != NULL && folder[0] == '\0') {
        return FAIL_INPUT(error, "the output folder's name is empty; use . for the current one");
    }
    output *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return FAIL_MEMORY(error);
    }
    if (folder != NULL) {
        made->folder = strdup(folder);
        if (made->folder == NULL) {
            free(made);
            return FAIL_MEMORY(error);
        }
        const smalto_status status = make_folders(made, error);
        if (status != SMALTO_OK) {
            output_abandon(made);
            return status;
        }
    }
    *group = made;
    return SMALTO_OK;
}

/* The descriptor that a path such as /dev/fd/3 stands for, or -1. */
static int descriptor_named(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const size_t length = strlen(folders[i]);
        if (strncmp(path, folders[i], length) == 0) {
            char *end = NULL;
            const unsigned long number = strtoul(path + length, &end, 10);
            return end > path + length && *end == '\0' && number <= INT_MAX ? (int)number : -1;
        }
    }
    return -1;
}

/* Where a chain of links ends, even if nothing is there yet. NULL sets errno. */
static char *follow_links(const char *start)
{
    char *path = strdup(start);
    for (int i = 0; path != NULL && i < MOST_LINKS; i++) {
        char link[PATH_MAX];
        const ssize_t length = readlink(path, link, sizeof link - 1);
        if (length < 0 || descriptor_named(path) >= 0) {
            return path;
        }
        link[length] = '\0';
        char *next = file_beside(path, link);
        free(path);
        path = next;
    }
    const int code = path == NULL ? ENOMEM : ELOOP;
    free(path);
    errno = code;
    return NULL;
}

static char *spare_name(output *group, const char *target)
{
    char name[64];
    snprintf(name, sizeof name, ".smalto-%ld-%u.tmp", (long)getpid(), group->serial++);
    return file_beside(target, name);
}

/* These two return a descriptor, or -1 and set errno. */
static int open_temporary(output *group, member *file)
{
    int code = EEXIST;
    for (int i = 0; i < MOST_NAME_TRIES && code == EEXIST; i++) {
        char *name = spare_name(group, file->target);
        if (name == NULL) {
            return -1;
        }
        const int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0) {
            file->temporary = name;
            return descriptor;
        }
        code = errno;
        free(name);
    }
    errno = code;
    return -1;
}

static int open_member(output *group, member *file)
{
    char *target = follow_links(file->path);
    if (target == NULL) {
        return -1;
    }
    struct stat status;
    file->existed = stat(file->path, &status) == 0;
    const bool possible = file->existed || (errno == ENOENT && target[0] != '\0');
    const int named = descriptor_named(target);
    if (named >= 0 || !possible || (file->existed && !S_ISREG(status.st_mode))) {
        free(target);
        /* A copy of the descriptor shares its position, so that neither overwrites the other. */
        return named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, 0)
                          : open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    }
    file->target = target;
    if (file->existed && access(target, W_OK) != 0) {
        return -1;
    }
    const int descriptor = open_temporary(group, file);
    if (descriptor >= 0 && file->existed) {
        fchmod(descriptor, status.st_mode & 0777U);
    }
    return descriptor;
}

static void remove_and_free(char *path)
{
    if (path != NULL) {
        unlink(path);
        free(path);
    }
}

static void release(member *file)
{
    if (file->stream != NULL) {
        fclose(file->stream);
    }
    remove_and_free(file->temporary);
    remove_and_free(file->backup);
    free(file->buffer);
    free(file->target);
    free(file->path);
}

smalto_status output_file(FILE **stream, output *group, const char *name, smalto_error *error)
{
    *stream = NULL;
    member file = {.path = file_within(group->folder, name), .buffer = malloc(BUFFER_SIZE)};
    if (file.path == NULL || file.buffer == NULL ||
        !ARRAY_RESERVE(group->members, group->capacity, group->count + 1)) {
        release(&file);
        return FAIL_MEMORY(error);
    }
    const int descriptor = open_member(group, &file);
    file.stream = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
    if (file.stream == NULL) {
        const smalto_status status = file_fail(error, errno, "write the file", file.path);
        if (descriptor >= 0) {
            close(descriptor);
        }
        release(&file);
        return status;
    }
    setvbuf(file.stream, file.buffer, _IOFBF, BUFFER_SIZE);
    group->members[group->count++] = file;
    *stream = file.stream;
    return SMALTO_OK;
}

smalto_status output_retire(output *group, const char *name, smalto_error *error)
{
    char *path = file_within(group->folder, name);
    if (path == NULL || !ARRAY_RESERVE(group->members, group->capacity, group->count + 1)) {
        free(path);
        return FAIL_MEMORY(error);
    }
    group->members[group->count++] = (member){.path = path, .retired = true};
    return SMALTO_OK;
}

/* Brings the file to the disk and closes it. Returns an errno, or 0. */
static int finish(member *file)
{
    int code = fflush(file->stream) != 0 ? errno : 0;
    if (code == 0 && ferror(file->stream)) {
        /* The cause of the earlier failure is forgotten; a file that is lost anyway can be asked.
         */
        code = file->target != NULL && write(fileno(file->stream), "", 1) < 0 ? errno : EIO;
    }
    if (code == 0 && file->target != NULL && fsync(fileno(file->stream)) != 0 && errno != EINVAL) {
        code = errno;
    }
    if (fclose(file->stream) != 0 && code == 0) {
        code = errno;
    }
    file->stream = NULL;
    return code;
}

static int put_in_place(output *group, member *file)
{
    if (file->target == NULL) {
        return 0;
    }
    /* Some file systems have no hard links; there a failed rename cannot undo the earlier ones. */
    char *backup = file->existed ? spare_name(group, file->target) : NULL;
    if (backup != NULL && link(file->target, backup) == 0) {
        file->backup = backup;
    } else {
        free(backup);
    }
    if (rename(file->temporary, file->target) != 0) {
        return errno;
    }
    free(file->temporary);
    file->temporary = NULL;
    return 0;
}

static void take_back(member *file)
{
    if (file->backup != NULL) {
        rename(file->backup, file->target);
        free(file->backup);
        file->backup = NULL;
    } else if (file->target != NULL && !file->existed) {
        unlink(file->target);
    }
}

static smalto_status commit(output *group, smalto_error *error)
{
    for (size_t i = 0; i < group->count; i++) {
        const int code = group->members[i].retired ? 0 : finish(&group->members[i]);
        if (code != 0) {
            return file_fail(error, code, "write the file", group->members[i].path);
        }
    }
    for (size_t i = 0; i < group->count; i++) {
        const int code = put_in_place(group, &group->members[i]);
        if (code != 0) {
            for (size_t j = i; j-- > 0;) {
                take_back(&group->members[j]);
            }
            return file_fail(error, code, "write the file", group->members[i].path);
        }
    }
    for (size_t i = 0; i < group->count; i++) {
        const member *file = &group->members[i];
        struct stat status;
        if (file->retired && lstat(file->path, &status) == 0 && S_ISREG(status.st_mode)) {
            unlink(file->path);
        }
    }
    group->first_made = 0;
    return SMALTO_OK;
}

smalto_status output_commit(output *group, smalto_error *error)
{
    const smalto_status status = commit(group, error);
    output_abandon(group);
    return status;
}

void output_abandon(output *group)
{
    if (group == NULL) {
        return;
    }
    for (size_t i = 0; i < group->count; i++) {
        release(&group->members[i]);
    }
    remove_made_folders(group);
    free(group->members);
    free(group->folder);
    free(group);
}

static bool is_pipe(const char *folder, const char *name)
{
    char *path = file_within(folder, name);
    struct stat status;
    const bool found = path != NULL && stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    free(path);
    return found;
}

smalto_status output_probe(const char *folder, const char *name, smalto_error *error)
{
    /* Opening and closing a named pipe would end its reader. */
    if (is_pipe(folder, name)) {
        return SMALTO_OK;
    }
    output *group = NULL;
    TRY(output_begin(&group, folder, error));
    FILE *stream = NULL;
    const smalto_status status = output_file(&stream, group, name, error);
    output_abandon(group);
    return status;
}
