#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/output.h"
#include "support/test.h"

static output *begin(const char *folder)
{
    output *group = NULL;
    REQUIRE(output_begin(&group, folder, NULL) == SMALTO_OK);
    return group;
}

static FILE *add(output *group, const char *name, const char *text)
{
    FILE *stream = NULL;
    REQUIRE(output_file(&stream, group, name, NULL) == SMALTO_OK);
    fputs(text, stream);
    return stream;
}

static bool holds(const char *name, const char *text)
{
    const char *found = test_read(test_path(name));
    return found != NULL && strcmp(found, text) == 0;
}

static size_t count_entries(const char *name)
{
    DIR *folder = opendir(test_path(name));
    REQUIRE(folder != NULL);
    size_t count = 0;
    while (readdir(folder) != NULL) {
        count++;
    }
    closedir(folder);
    return count - 2;
}

TEST(output, files_appear_only_on_commit)
{
    output *group = begin(test_path("new folder/deep/"));
    add(group, "a", "one");
    add(group, "b", "two");
    CU_ASSERT(test_read(test_path("new folder/deep/a")) == NULL);
    CU_ASSERT(output_commit(group, NULL) == SMALTO_OK);
    CU_ASSERT(holds("new folder/deep/a", "one") && holds("new folder/deep/b", "two"));
    CU_ASSERT(count_entries("new folder/deep") == 2);
}

TEST(output, abandoning_and_probing_leave_nothing)
{
    output *group = begin(test_path("x/y"));
    add(group, "a", "one");
    output_abandon(group);
    CU_ASSERT(output_check(test_path("x/y"), "a", NULL) == SMALTO_OK);
    CU_ASSERT(count_entries(".") == 0);
}

TEST(output, a_retired_file_goes_only_on_commit)
{
    test_write("stale", "old");
    for (int commits = 0; commits < 2; commits++) {
        CU_ASSERT(holds("stale", "old"));
        output *group = begin(test_path("."));
        REQUIRE(output_remove(group, "stale", NULL) == SMALTO_OK);
        REQUIRE(output_remove(group, "absent", NULL) == SMALTO_OK);
        if (commits) {
            CU_ASSERT(output_commit(group, NULL) == SMALTO_OK);
        } else {
            output_abandon(group);
        }
    }
    CU_ASSERT(count_entries(".") == 0);
}

TEST(output, an_unusable_place_is_bad_input)
{
    smalto_error error;
    CU_ASSERT(output_check(test_write("file", ""), "a", &error) == SMALTO_ERR_INPUT);
    CU_ASSERT(strstr(error.message, "file: cannot make the folder") != NULL);
    CU_ASSERT(output_check(NULL, test_path("."), &error) == SMALTO_ERR_INPUT);
    CU_ASSERT(output_check(NULL, test_path("absent/a"), &error) == SMALTO_ERR_INPUT);
    CU_ASSERT(output_check("", "a", &error) == SMALTO_ERR_INPUT);
    REQUIRE(symlink("loop", test_path("loop")) == 0);
    CU_ASSERT(output_check(NULL, test_path("loop"), &error) == SMALTO_ERR_INPUT);
}

TEST(output, a_full_disk_keeps_the_earlier_files)
{
    test_write("a", "old a");
    test_write("b", "old b");
    output *group = begin(test_path("."));
    add(group, "a", "new");
    FILE *large = add(group, "b", "");
    struct rlimit usual;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}) == 0);
    fprintf(large, "%200000d", 1);
    smalto_error error;
    const smalto_status status = output_commit(group, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, handler);
    CU_ASSERT(status == SMALTO_ERR_SYSTEM && strstr(error.message, "make room") != NULL);
    CU_ASSERT(holds("a", "old a") && holds("b", "old b") && count_entries(".") == 2);
}

TEST(output, a_failed_rename_undoes_those_before_it)
{
    test_write("a", "old");
    output *group = begin(test_path("."));
    add(group, "a", "new");
    add(group, "b", "new");
    add(group, "c", "new");
    REQUIRE(mkdir(test_path("c"), 0700) == 0);
    CU_ASSERT(output_commit(group, NULL) != SMALTO_OK);
    CU_ASSERT(holds("a", "old") && count_entries(".") == 2);
}

TEST(output, a_kill_keeps_the_earlier_file_and_the_next_group_cleans_up)
{
    const char *path = test_write("a", "old");
    const pid_t child = fork();
    if (child == 0) {
        fflush(add(begin(NULL), path, "half"));
        raise(SIGKILL);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    CU_ASSERT(WIFSIGNALED(status) && holds("a", "old") && count_entries(".") == 2);
    CU_ASSERT(output_check(NULL, path, NULL) == SMALTO_OK && count_entries(".") == 1);
}

TEST(output, only_stale_temporary_files_are_removed)
{
    char unlocked[64];
    snprintf(unlocked, sizeof unlocked, ".smalto-%ld-0.tmp", (long)getppid());
    test_write(unlocked, "of a live process");
    test_write(".smalto-notes.tmp", "mine");
    test_write(".smalto-2147483646-0.tmp.old", "mine");
    /* No process here has that number, but one on another machine may. */
    const int remote = open(test_write(".smalto-2147483646-1.tmp", ""), O_RDONLY);
    REQUIRE(flock(remote, LOCK_SH) == 0);
    output *live = begin(test_path("."));
    add(live, "a", "one");
    REQUIRE(output_flush(live, NULL) == SMALTO_OK);
    CU_ASSERT(output_check(test_path("."), "b", NULL) == SMALTO_OK && count_entries(".") == 5);
    CU_ASSERT(output_commit(live, NULL) == SMALTO_OK && holds("a", "one"));
    close(remote);
    CU_ASSERT(output_check(test_path("."), "b", NULL) == SMALTO_OK && count_entries(".") == 4);
}

TEST(output, a_copy_keeps_the_content_that_a_later_group_replaces)
{
    const char *source = test_write("a", "old");
    for (int i = 0; i < 2; i++) {
        output *shelf = begin(test_path("kept"));
        REQUIRE(output_copy(shelf, "a", source, NULL) == SMALTO_OK);
        CU_ASSERT(output_commit(shelf, NULL) == SMALTO_OK && count_entries("kept") == 1);
    }
    output *group = begin(test_path("."));
    add(group, "a", "new");
    CU_ASSERT(output_commit(group, NULL) == SMALTO_OK);
    CU_ASSERT(holds("a", "new") && holds("kept/a", "old"));
}

TEST(output, links_and_permissions_stay)
{
    REQUIRE(chmod(test_write("target", "old"), 0640) == 0);
    REQUIRE(symlink("target", test_path("link")) == 0);
    REQUIRE(symlink("later", test_path("dangling")) == 0);
    output *group = begin(test_path("."));
    add(group, "link", "new");
    add(group, "dangling", "made");
    CU_ASSERT(output_commit(group, NULL) == SMALTO_OK);
    CU_ASSERT(holds("target", "new") && holds("later", "made") && count_entries(".") == 4);
    struct stat status;
    CU_ASSERT(lstat(test_path("link"), &status) == 0 && S_ISLNK(status.st_mode));
    CU_ASSERT(stat(test_path("target"), &status) == 0 && (status.st_mode & 0777) == 0640);
}

TEST(output, descriptors_and_pipes_are_written_in_place)
{
    const int log = open(test_path("log"), O_WRONLY | O_CREAT, 0600);
    REQUIRE(write(log, "1", 1) == 1 && mkfifo(test_path("pipe"), 0600) == 0);
    const int reader = open(test_path("pipe"), O_RDONLY | O_NONBLOCK);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", log);
    output *group = begin(NULL);
    add(group, path, "2");
    add(group, test_path("pipe"), "p");
    CU_ASSERT(output_commit(group, NULL) == SMALTO_OK);
    CU_ASSERT(write(log, "3", 1) == 1 && holds("log", "123"));
    char received = 0;
    CU_ASSERT(read(reader, &received, 1) == 1 && received == 'p');
    close(log);
    close(reader);
}
