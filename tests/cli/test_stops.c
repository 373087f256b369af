/* Signals and full disks, in every command that runs for long or writes files. */
#include <cjson/cJSON.h>
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/array.h"
#include "support/test.h"

#define PENDULUM "models/pendulum.json"
#define WALK "models/walk.json"
/* No run of these tests gets to the end of this. */
#define ENDLESSLY "--aim=gap", "--precision=0", "--time=600", "--threads=1", "--json"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool catches(pid_t child, int number)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%ld/status", (long)child);
    FILE *status = fopen(line, "r");
    REQUIRE(status != NULL);
    bool caught = false;
    bool ended = false;
    while (fgets(line, sizeof line, status) != NULL) {
        ended = ended || strncmp(line, "State:\tZ", 8) == 0;
        if (strncmp(line, "SigCgt:", 7) == 0) {
            caught = (strtoull(line + 7, NULL, 16) >> (number - 1) & 1) != 0;
        }
    }
    fclose(status);
    REQUIRE(!ended);
    return caught;
}

/* Lets the analysis get under way. What the tests assert holds wherever the signal then falls. */
static pid_t start(const char *setup, const char *const *words)
{
    const pid_t child = test_start_smalto(setup, words);
    while (!catches(child, SIGTERM)) {
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    return child;
}

static const char *interrupt(int number, const char *const *words)
{
    const pid_t child = start(NULL, words);
    REQUIRE(kill(child, number) == 0);
    const test_outcome run = test_await_smalto(child);
    CHECK(run.status == 130 && strstr(run.out, "\"stopped\": \"interrupt\"") != NULL,
          "%s: %d, %s%s", words[0], run.status, run.out, run.err);
    return run.out;
}

/* Checks that the first "lower" and "upper" after `key` meet the range from `lo` to `hi`. */
static void check_bounds(const char *json, const char *key, double lo, double hi)
{
    const char *from = json != NULL ? strstr(json, key) : NULL;
    REQUIRE(from != NULL);
    const char *lower = strstr(from, "\"lower\":");
    const char *upper = strstr(from, "\"upper\":");
    REQUIRE(lower != NULL && upper != NULL);
    CHECK(strtod(lower + 8, NULL) <= hi && strtod(upper + 8, NULL) >= lo, "%s", json);
}

/* A chain that leaves its first state once in 1e9 steps, and then fails half the time. */
static const char *slow_chain(void)
{
    test_write("chain.lab", "0=\"init\" 1=\"fail\"\n0: 0\n1: 1\n");
    return test_write("chain.tra", "3 5\n0 0 0.999999999\n0 1 5e-10\n0 2 5e-10\n1 1 1\n2 2 1\n");
}

TEST(stops, a_signal_makes_each_command_write_its_bounds)
{
    const char *out = test_path("out");
    static const int signals[] = {SIGINT, SIGTERM, SIGUSR1};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        const char *json =
            interrupt(signals[i], WORDS("export", PENDULUM, ENDLESSLY, "--out", out));
        check_bounds(json, "\"mean\"", 0.286, 0.29);
        CU_ASSERT_STRING_EQUAL(test_read(test_path("out/summary.json")), json);

        json = interrupt(signals[i],
                         WORDS("tolerance", PENDULUM, "--vary=p=0.2:0.3", ENDLESSLY, "--out", out));
        CU_ASSERT_STRING_EQUAL(test_read(test_path("out/tolerance.json")), json);

        json = interrupt(signals[i], WORDS("check", slow_chain(), "--property",
                                           "P=? [ F<=100000000000 \"fail\" ]", "--time=600",
                                           "--json", "--values", test_path("values.csv")));
        check_bounds(json, "\"property\"", 0.4999999, 0.5);
        CU_ASSERT(strstr(test_read(test_path("values.csv")), "\n1,1,1\n2,0,") != NULL);

        json = interrupt(signals[i], WORDS("shield", PENDULUM, ENDLESSLY, "--out", out));
        check_bounds(strstr(json, "\"before\""), "\"mean\"", 0.286, 0.29);
        CU_ASSERT_STRING_EQUAL(test_read(test_path("out/summary.json")), json);

        cJSON *estimate = cJSON_Parse(
            interrupt(signals[i], WORDS("simulate", PENDULUM, "--runs=100000000000", "--threads=1",
                                        "--confidence=0.999999999", "--json")));
        const cJSON *ends = cJSON_GetObjectItem(estimate, "interval");
        CU_ASSERT(cJSON_GetNumberValue(cJSON_GetArrayItem(ends, 0)) < 0.29 &&
                  cJSON_GetNumberValue(cJSON_GetArrayItem(ends, 1)) > 0.286);
        cJSON_Delete(estimate);
    }
}

TEST(stops, an_interrupted_export_does_not_solve_for_hours)
{
    /* Every walker fails in the end, but the exported model needs 1e9 sweeps to show it. */
    const char *json =
        interrupt(SIGTERM, WORDS("export", WALK, "--set=p=1e-7", "--horizon=1000000000",
                                 "--method=partition", ENDLESSLY, "--out", test_path("out")));
    check_bounds(json, "\"mean\"", 1.0 - 1e-12, 1.0);
}

TEST(stops, a_lost_terminal_is_an_interrupt_unless_under_nohup)
{
    void (*const usual)(int) = signal(SIGHUP, SIG_DFL);
    const char *json = interrupt(SIGHUP, WORDS("verify", PENDULUM, ENDLESSLY));
    signal(SIGHUP, usual);
    check_bounds(json, "\"mean\"", 0.286, 0.29);

    const pid_t child = start("trap '' HUP", WORDS("verify", PENDULUM, ENDLESSLY));
    CU_ASSERT(!catches(child, SIGHUP));
    REQUIRE(kill(child, SIGTERM) == 0);
    CU_ASSERT(test_await_smalto(child).status == 130);
}

/* A hash of the files in the scratch folder "out". `hidden` says whether temporary ones count. */
static uint64_t fingerprint(bool hidden)
{
    struct dirent **entries = NULL;
    const int count = scandir(test_path("out"), &entries, NULL, alphasort);
    REQUIRE(count > 2);
    uint64_t hash = 0;
    for (int i = 0; i < count; i++) {
        char name[sizeof "out/" + sizeof entries[i]->d_name];
        snprintf(name, sizeof name, "out/%s", entries[i]->d_name);
        struct stat status;
        const bool counts = stat(test_path(name), &status) == 0 && S_ISREG(status.st_mode) &&
                            (hidden || entries[i]->d_name[0] != '.');
        const char *bytes = counts ? test_read(test_path(name)) : NULL;
        for (off_t at = 0; bytes != NULL && at <= status.st_size; at++) {
            hash = 31 * hash + 1 + (unsigned char)bytes[at];
        }
        free(entries[i]);
    }
    free((void *)entries);
    return hash;
}

TEST(stops, a_full_disk_leaves_the_earlier_outputs_of_each_command)
{
    const char *out = test_path("out");
    const char *const commands[][7] = {
        {"verify", WALK, "--out", out},
        {"export", WALK, "--out", out},
        {"tolerance", WALK, "--vary=p=0:0.5", "--work=0.02", "--out", out},
        {"shield", WALK, "--work=0.02", "--out", out},
        {"simulate", WALK, "--horizon=200", "--initial=x=-10", "--out", out},
        {"check", test_path("out/earlier-export/model.tra"), "--property",
         "Pmax=? [ F<=9 \"fail\" ]", "--values", test_path("out/values.csv")},
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        REQUIRE(test_run_smalto(commands[i]).status == 0);
        const uint64_t before = fingerprint(true);
        /* No file may pass the 1,024 bytes that LLVM's OpenMP library needs to start. The messages
         * go where that limit does not reach. */
        const pid_t child = test_start_smalto("exec > /dev/null 2>&1; ulimit -f 2", commands[i]);
        CHECK(test_await_smalto(child).status == 3 && fingerprint(true) == before, "%s",
              commands[i][0]);
    }
}

TEST(stops, a_kill_leaves_the_earlier_outputs)
{
    const char *out = test_path("out");
    REQUIRE(RUN_SMALTO("verify", WALK, "--out", out).status == 0);
    const uint64_t before = fingerprint(false);
    /* A pipe that nobody reads holds the next run up once it has begun to write its files. */
    const char *page = test_read(test_path("out/report.html"));
    REQUIRE(remove(test_path("out/report.html")) == 0 &&
            mkfifo(test_path("out/report.html"), 0600) == 0);
    const uint64_t untouched = fingerprint(true);
    const pid_t child = start(NULL, WORDS("verify", WALK, "--horizon=3", "--out", out));
    while (fingerprint(true) == untouched && catches(child, SIGTERM)) {
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
    REQUIRE(kill(child, SIGKILL) == 0);
    CU_ASSERT(test_await_smalto(child).status == 128 + SIGKILL);
    REQUIRE(remove(test_path("out/report.html")) == 0);
    test_write("out/report.html", page);
    CU_ASSERT(fingerprint(false) == before);
    CU_ASSERT(RUN_SMALTO("verify", WALK, "--horizon=3", "--out", out).status == 0);
    CU_ASSERT(fingerprint(false) != before);
}
