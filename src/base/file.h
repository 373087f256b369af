/* Reading input files, and finding the way among paths. */
#ifndef SMALTO_BASE_FILE_H
#define SMALTO_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#include "base/error.h"

/* `bytes` is from malloc, belongs to the caller, and has a NUL after its `size` bytes. */
typedef struct {
    char *bytes;
    size_t size;
} file_content;

/* Reads a whole file of at most `limit` bytes. A missing, unreadable or larger file is an input
 * error whose message names it. */
smalto_status file_read(file_content *content, const char *path, size_t limit, smalto_error *error);

/* Reads up to `most` bytes from the start of a regular file. Anything else, or a file that cannot
 * be read, gives none. */
smalto_status file_read_start(file_content *content, const char *path, size_t most,
                              smalto_error *error);

/* Replaces the bytes by their text, as base/decoder.h describes it. A message names `path`, the
 * line and the cause. The content stays the caller's to free either way. */
smalto_status file_decode_text(file_content *content, const char *path, smalto_error *error);

enum {
    SHA256_TEXT_SIZE = 65
};

/* The SHA-256 of the bytes, in lower-case hexadecimal. */
void file_hash(char text[SHA256_TEXT_SIZE], const void *bytes, size_t size);

/* The same of a file's content, read piece by piece. False sets errno. */
bool file_hash_path(char text[SHA256_TEXT_SIZE], const char *path);

static inline bool file_is_same(const struct stat *first, const struct stat *second)
{
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

/* The last part of a path. */
const char *file_name(const char *path);

/* Where a chain of symbolic links ends, even if nothing is there yet. It stops at a path that
 * stands for a descriptor. From malloc; NULL sets errno. */
char *file_follow(const char *start);

/* The descriptor that a path such as /dev/fd/3 stands for, or -1. */
int file_descriptor_named(const char *path);

/* `name` as seen from the folder that holds the file `base`; from malloc, NULL without memory. */
char *file_beside(const char *base, const char *name);

/* `name` as seen from `folder`, which may be NULL; from malloc, NULL without memory. */
char *file_within(const char *folder, const char *name);

/* Sets the error "PATH: cannot ACTION: cause; remedy" for the errno `code`, and returns its status:
 * a wrong path or permission is bad input, and a full or failing disk is the machine's fault. */
smalto_status file_fail(smalto_error *error, int code, const char *action, const char *path);

#endif
