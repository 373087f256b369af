#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "base/invariant.h"
#include "base/temporary.h"

enum {
    BUFFER_SIZE = 1 << 16
};

typedef struct {
    char *path;        /* As the user knows it. */
    char *target;      /* With links followed. NULL if the stream goes straight to its place. */
    temporary pending; /* Empty once renamed. */
    temporary backup;  /* A second name for the earlier file, until the whole group is in place. */
    bool existed, removed;
    FILE *stream;
    char *buffer;
} entry;

struct output {
    char *folder;
    size_t first_made; /* The length of the path of the outermost folder made here, or 0. */
    entry *entries;
    size_t count, capacity;
    output_namer choose;
    void *context;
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

/* Whether the latest entry has its target in the same folder. */
static bool was_cleaned(const output *group, const char *target)
{
    const char *other = group->count > 0 ? group->entries[group->count - 1].target : NULL;
    const size_t length = (size_t)(file_name(target) - target);
    return other != NULL && (size_t)(file_name(other) - other) == length &&
           strncmp(other, target, length) == 0;
}

/* Returns a descriptor, or -1 and sets errno. */
static int open_entry(const output *group, entry *file)
{
    char *target = file_follow(file->path);
    if (target == NULL) {
        return -1;
    }
    struct stat status;
    file->existed = stat(file->path, &status) == 0;
    const bool possible = file->existed || (errno == ENOENT && target[0] != '\0');
    const int named = file_descriptor_named(target);
    if (named >= 0 || !possible || (file->existed && !S_ISREG(status.st_mode))) {
        free(target);
        /* A copy of the descriptor shares its position, so that neither overwrites the other. */
        return named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, 0)
                          : open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    }
    file->target = target;
    if (!was_cleaned(group, target)) {
        temporary_clean(target);
    }
    if ((file->existed && access(target, W_OK) != 0) ||
        !temporary_make(&file->pending, target, NULL)) {
        return -1;
    }
    if (file->existed) {
        fchmod(file->pending.descriptor, status.st_mode & 0777U);
    }
    return fcntl(file->pending.descriptor, F_DUPFD_CLOEXEC, 0);
}

static void release(entry *file)
{
    if (file->stream != NULL) {
        fclose(file->stream);
    }
    temporary_remove(&file->pending);
    temporary_remove(&file->backup);
    free(file->buffer);
    free(file->target);
    free(file->path);
}

void output_name_by(output *group, output_namer choose, void *context)
{
    group->choose = choose;
    group->context = context;
}

smalto_status output_file(FILE **stream, output *group, const char *name, smalto_error *error)
{
    *stream = NULL;
    if (group->choose != NULL) {
        TRY(group->choose(&name, group->context, error));
    }
    entry file = {.path = file_within(group->folder, name), .buffer = malloc(BUFFER_SIZE)};
    if (file.path == NULL || file.buffer == NULL ||
        !ARRAY_RESERVE(group->entries, group->capacity, group->count + 1)) {
        release(&file);
        return FAIL_MEMORY(error);
    }
    const int descriptor = open_entry(group, &file);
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
    group->entries[group->count++] = file;
    *stream = file.stream;
    return SMALTO_OK;
}

static smalto_status copy_content(FILE *stream, const char *source, smalto_error *error)
{
    FILE *original = fopen(source, "rbe");
    if (original == NULL) {
        return file_fail(error, errno, "read the file", source);
    }
    char piece[BUFSIZ];
    while (!feof(original) && !ferror(original) && !ferror(stream)) {
        fwrite(piece, 1, fread(piece, 1, sizeof piece, original), stream);
    }
    const int code = ferror(original) ? errno : 0;
    fclose(original);
    return code == 0 ? SMALTO_OK : file_fail(error, code, "read the file", source);
}

smalto_status output_copy(output *group, const char *name, const char *source, smalto_error *error)
{
    FILE *stream = NULL;
    TRY(output_file(&stream, group, name, error));
    entry *file = &group->entries[group->count - 1];
    temporary linked;
    if (file->target == NULL || !temporary_make(&linked, file->target, source)) {
        return copy_content(stream, source, error);
    }
    fclose(stream);
    file->stream = NULL;
    temporary_remove(&file->pending);
    file->pending = linked;
    return SMALTO_OK;
}

smalto_status output_remove(output *group, const char *name, smalto_error *error)
{
    char *named = file_within(group->folder, name);
    char *path = named != NULL ? file_follow(named) : NULL;
    free(named);
    if (path == NULL || !ARRAY_RESERVE(group->entries, group->capacity, group->count + 1)) {
        free(path);
        return FAIL_MEMORY(error);
    }
    group->entries[group->count++] = (entry){.path = path, .removed = true};
    return SMALTO_OK;
}

size_t output_count(const output *group)
{
    return group->count;
}

output_paths output_paths_at(const output *group, size_t index)
{
    const entry *file = &group->entries[index];
    return (output_paths){file->path, file->pending.path};
}

void output_put_first(output *group)
{
    const entry last = group->entries[group->count - 1];
    memmove(group->entries + 1, group->entries, (group->count - 1) * sizeof last);
    group->entries[0] = last;
}

/* Brings the file to the disk and closes it. Returns an errno, or 0. */
static int finish(entry *file)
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

smalto_status output_flush(output *group, smalto_error *error)
{
    for (size_t i = 0; i < group->count; i++) {
        const int code = group->entries[i].stream != NULL ? finish(&group->entries[i]) : 0;
        if (code != 0) {
            return file_fail(error, code, "write the file", group->entries[i].path);
        }
    }
    return SMALTO_OK;
}

static int put_in_place(entry *file)
{
    if (file->target == NULL) {
        return 0;
    }
    /* Some file systems have no hard links; there a failed rename cannot undo the earlier ones. */
    if (file->existed) {
        (void)temporary_make(&file->backup, file->target, file->target);
    }
    return temporary_rename(&file->pending, file->target) ? 0 : errno;
}

static void take_back(entry *file)
{
    if (file->backup.path != NULL) {
        (void)temporary_rename(&file->backup, file->target);
    } else if (file->target != NULL && !file->existed) {
        unlink(file->target);
    }
}

static smalto_status commit(output *group, smalto_error *error)
{
    TRY(output_flush(group, error));
    for (size_t i = 0; i < group->count; i++) {
        const int code = put_in_place(&group->entries[i]);
        if (code != 0) {
            for (size_t j = i; j-- > 0;) {
                take_back(&group->entries[j]);
            }
            return file_fail(error, code, "write the file", group->entries[i].path);
        }
    }
    for (size_t i = 0; i < group->count; i++) {
        const entry *file = &group->entries[i];
        struct stat status;
        if (file->removed && lstat(file->path, &status) == 0 && S_ISREG(status.st_mode)) {
            unlink(file->path);
        }
    }
    group->first_made = 0;
    return SMALTO_OK;
}

smalto_status output_end(output *group, smalto_status status, smalto_error *error)
{
    if (status != SMALTO_OK) {
        output_abandon(group);
        return status;
    }
    return output_commit(group, error);
}

smalto_status output_commit(output *group, smalto_error *error)
{
    smalto_status status = invariant_status(error);
    status = status == SMALTO_OK ? commit(group, error) : status;
    output_abandon(group);
    return status;
}

void output_abandon(output *group)
{
    if (group == NULL) {
        return;
    }
    for (size_t i = 0; i < group->count; i++) {
        release(&group->entries[i]);
    }
    remove_made_folders(group);
    free(group->entries);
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

smalto_status output_check(const char *folder, const char *name, smalto_error *error)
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
