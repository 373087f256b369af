#include "base/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define PREFIX ".smalto-"
#define SUFFIX ".tmp"

enum {
    MOST_NAME_TRIES = 10000
};

/* Returns a descriptor, or -1 and sets errno. */
static int make_locked(const char *path, const char *source)
{
    const int descriptor = source != NULL ? open(source, O_RDONLY | O_CLOEXEC)
                                          : open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return -1;
    }
    /* Where there are no locks, a cleanup gets none either and removes nothing. */
    const bool cleaning = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    struct stat status;
    int code = 0;
    if (source != NULL) {
        code = linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
    } else if (cleaning || (fstat(descriptor, &status) == 0 && status.st_nlink == 0)) {
        /* A cleanup came before the lock. */
        code = EEXIST;
    }
    if (code != 0) {
        close(descriptor);
        errno = code;
        return -1;
    }
    return descriptor;
}

bool temporary_make(temporary *made, const char *target, const char *source)
{
    int code = EEXIST;
    for (unsigned serial = 0; serial < MOST_NAME_TRIES && code == EEXIST; serial++) {
        char name[64];
        snprintf(name, sizeof name, PREFIX "%ld-%u" SUFFIX, (long)getpid(), serial);
        char *path = file_beside(target, name);
        const int descriptor = path != NULL ? make_locked(path, source) : -1;
        if (descriptor >= 0) {
            *made = (temporary){path, descriptor};
            return true;
        }
        code = errno;
        free(path);
    }
    errno = code;
    return false;
}

static void forget(temporary *file)
{
    close(file->descriptor);
    free(file->path);
    *file = (temporary){0};
}

bool temporary_rename(temporary *file, const char *target)
{
    if (rename(file->path, target) != 0) {
        return false;
    }
    /* A rename between two names of one file leaves both. */
    struct stat left;
    struct stat own;
    if (lstat(file->path, &left) == 0 && fstat(file->descriptor, &own) == 0 &&
        file_is_same(&left, &own)) {
        unlink(file->path);
    }
    forget(file);
    return true;
}

void temporary_remove(temporary *file)
{
    if (file->path != NULL) {
        unlink(file->path);
        forget(file);
    }
}

/* The process that made a temporary file of this name; 0 for any other name. */
static pid_t maker_of(const char *name)
{
    static const char digits[] = "0123456789";
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0) {
        return 0;
    }
    const char *process = name + strlen(PREFIX);
    const char *dash = process + strspn(process, digits);
    const size_t serial = *dash == '-' ? strspn(dash + 1, digits) : 0;
    const long maker = strtol(process, NULL, 10);
    const bool ours = serial > 0 && strcmp(dash + 1 + serial, SUFFIX) == 0;
    return ours && maker > 0 && maker <= INT_MAX ? (pid_t)maker : 0;
}

static void remove_if_stale(int folder, const char *name)
{
    /* Not every release takes the lock, so the process must be gone too. In a container, each run
     * may get the same number. */
    const pid_t maker = maker_of(name);
    struct stat named;
    if (maker == 0 || (maker != getpid() && (kill(maker, 0) == 0 || errno != ESRCH)) ||
        fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(named.st_mode)) {
        return;
    }
    const int descriptor = openat(folder, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        return;
    }
    /* By now its maker may have renamed the file, and used the name again. */
    struct stat locked;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor, &locked) == 0 &&
        fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && file_is_same(&locked, &named)) {
        unlinkat(folder, name, 0);
    }
    close(descriptor);
}

void temporary_clean(const char *target)
{
    char *path = file_beside(target, ".");
    DIR *folder = path != NULL ? opendir(path) : NULL;
    free(path);
    if (folder == NULL) {
        return;
    }
    for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        remove_if_stale(dirfd(folder), entry->d_name);
    }
    closedir(folder);
}
