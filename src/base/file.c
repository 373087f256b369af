#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"

enum {
    MOST_LINKS = 40,
    PIECE_SIZE = 1 << 15
};

smalto_status file_fail(smalto_error *error, int code, const char *action, const char *path)
{
    char cause[256] = "Unknown error";
    strerror_r(code, cause, sizeof cause);
    smalto_status status = SMALTO_ERR_INPUT;
    const char *remedy = "check the path";
    switch (code) {
    case ENOENT:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case EEXIST:
    case EINVAL:
    case ENXIO:
        break;
    case EISDIR:
        remedy = "name a file, not a folder";
        break;
    case EACCES:
    case EPERM:
    case EROFS:
        remedy = "check the permissions, or use another place";
        break;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        status = SMALTO_ERR_SYSTEM;
        remedy = "make room, or use another disk";
        break;
    default:
        status = code == ENOMEM ? SMALTO_ERR_MEMORY : SMALTO_ERR_SYSTEM;
        remedy = "check the machine and try again";
    }
    error_set(error, status, "%s: cannot %s: %s; %s", path, action, cause, remedy);
    return status;
}

static smalto_status refuse_size(const char *path, size_t limit, smalto_error *error)
{
    const bool large = limit >= 1 << 20 && limit % (1 << 20) == 0;
    return FAIL_INPUT(error,
                      "%s: the file is larger than the limit of %zu %s; check that it is the "
                      "right file",
                      path, large ? limit >> 20 : limit, large ? "MiB" : "bytes");
}

static smalto_status read_all(file_content *content, int descriptor, const char *path, size_t limit,
                              smalto_error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return file_fail(error, errno, "read the file", path);
    }
    /* A pipe has no size, and a file may grow: the size is only a first guess. */
    const size_t expected = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    if (expected > limit) {
        return refuse_size(path, limit, error);
    }
    size_t capacity = expected + 4096;
    content->bytes = malloc(capacity);
    while (content->size <= limit) {
        if (content->bytes == NULL || !ARRAY_RESERVE(content->bytes, capacity, content->size + 2)) {
            return FAIL_MEMORY(error);
        }
        char *end = content->bytes + content->size;
        const ssize_t count = read(descriptor, end, capacity - content->size - 1);
        if (count == 0) {
            *end = '\0';
            return SMALTO_OK;
        }
        if (count > 0) {
            content->size += (size_t)count;
        } else if (errno != EINTR) {
            return file_fail(error, errno, "read the file", path);
        }
    }
    return refuse_size(path, limit, error);
}

smalto_status file_read(file_content *content, const char *path, size_t limit, smalto_error *error)
{
    *content = (file_content){0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return file_fail(error, errno, "read the file", path);
    }
    const smalto_status status = read_all(content, descriptor, path, limit, error);
    close(descriptor);
    if (status != SMALTO_OK) {
        free(content->bytes);
        *content = (file_content){0};
    }
    return status;
}

smalto_status file_read_start(file_content *content, const char *path, size_t most,
                              smalto_error *error)
{
    struct stat status;
    const size_t size =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    const size_t wanted = size < most ? size : most;
    *content = (file_content){malloc(wanted + 1), 0};
    if (content->bytes == NULL) {
        return FAIL_MEMORY(error);
    }
    FILE *stream = wanted > 0 ? fopen(path, "rbe") : NULL;
    if (stream != NULL) {
        content->size = fread(content->bytes, 1, wanted, stream);
        fclose(stream);
    }
    content->bytes[content->size] = '\0';
    return SMALTO_OK;
}

static void write_digest(char text[SHA256_TEXT_SIZE], struct sha256_ctx *state)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_digest(state, sizeof digest, digest);
    base16_encode_update(text, sizeof digest, digest);
    text[SHA256_TEXT_SIZE - 1] = '\0';
}

void file_hash(char text[SHA256_TEXT_SIZE], const void *bytes, size_t size)
{
    struct sha256_ctx state;
    sha256_init(&state);
    if (size > 0) {
        sha256_update(&state, size, bytes);
    }
    write_digest(text, &state);
}

bool file_hash_path(char text[SHA256_TEXT_SIZE], const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    struct sha256_ctx state;
    sha256_init(&state);
    uint8_t piece[PIECE_SIZE];
    ssize_t count = 0;
    do {
        count = read(descriptor, piece, sizeof piece);
        sha256_update(&state, count > 0 ? (size_t)count : 0, piece);
    } while (count > 0 || (count < 0 && errno == EINTR));
    const int code = errno;
    close(descriptor);
    write_digest(text, &state);
    errno = code;
    return count == 0;
}

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

int file_descriptor_named(const char *path)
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

char *file_follow(const char *start)
{
    char *path = strdup(start);
    for (int i = 0; path != NULL && i < MOST_LINKS; i++) {
        char link[PATH_MAX];
        const ssize_t length = readlink(path, link, sizeof link - 1);
        if (length < 0 || file_descriptor_named(path) >= 0) {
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

static char *join(const char *folder, size_t length, const char *name)
{
    char *path = malloc(length + strlen(name) + 2);
    if (path != NULL) {
        memcpy(path, folder, length);
        if (length > 0 && folder[length - 1] != '/') {
            path[length++] = '/';
        }
        stpcpy(path + length, name);
    }
    return path;
}

char *file_beside(const char *base, const char *name)
{
    const char *slash = base != NULL && name[0] != '/' ? strrchr(base, '/') : NULL;
    return slash != NULL ? join(base, (size_t)(slash - base) + 1, name) : strdup(name);
}

char *file_within(const char *folder, const char *name)
{
    return folder != NULL && name[0] != '/' ? join(folder, strlen(folder), name) : strdup(name);
}
