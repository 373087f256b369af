/* The files that stand in while others are written. Each is locked for as long as it is in use, so
 * that those of a killed process can be told from those of a live one, even on another machine. */
#ifndef SMALTO_BASE_TEMPORARY_H
#define SMALTO_BASE_TEMPORARY_H

#include <stdbool.h>

/* A zeroed one stands for no file. */
typedef struct {
    char *path;
    int descriptor; /* Holds the lock. */
} temporary;

/* Makes an empty file, open for writing, beside `target`; or, unless `source` is NULL, a second
 * name there for that file. False sets errno. */
bool temporary_make(temporary *made, const char *target, const char *source);

/* Gives the file the name `target`, which leaves `file` empty. False sets errno. */
bool temporary_rename(temporary *file, const char *target);

/* Leaves `file` empty, and removes what it stood for. */
void temporary_remove(temporary *file);

/* Removes those that killed processes left beside `target`. */
void temporary_clean(const char *target);

#endif
