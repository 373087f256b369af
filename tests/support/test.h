/* What every test file needs: CUnit, registration, seeded random numbers and scratch files. */
#ifndef SMALTO_TESTS_TEST_H
#define SMALTO_TESTS_TEST_H

#include <CUnit/CUnit.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

void test_register(const char *suite, const char *name, void (*run)(void));

/* Defines a test. `build/tests/run TEXT` runs those whose "suite.name" contains TEXT. */
#define TEST(suite, name)                                                                          \
    static void suite##_##name(void);                                                              \
    __attribute__((constructor)) static void register_##suite##_##name(void)                       \
    {                                                                                              \
        test_register(#suite, #name, suite##_##name);                                              \
    }                                                                                              \
    static void suite##_##name(void)

/* Records the assertion and, if it failed, prints the message. Returns `passed`. */
bool test_check(bool passed, const char *file, unsigned line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* An assertion with a printf-style message. */
#define CHECK(condition, ...) test_check(condition, __FILE__, __LINE__, __VA_ARGS__)

/* Says that a check cannot run here, in the line that CI counts. */
void test_skip(const char *what);

/* Records a failure and leaves the running test. */
_Noreturn void test_abort(const char *file, unsigned line, const char *condition);

/* An assertion that ends the test if it fails. */
#define REQUIRE(condition) ((condition) ? (void)0 : test_abort(__FILE__, __LINE__, #condition))

/* A seeded generator: `test_random random = {42};`. */
typedef struct {
    uint64_t state;
} test_random;

uint64_t test_bits(test_random *random);
double test_uniform(test_random *random, double lo, double hi);
size_t test_below(test_random *random, size_t bound);

/* The path of `name` in a folder that is empty when a test starts and removed when the run ends.
 * The text lasts until the test ends. */
const char *test_path(const char *name);

/* Write a file in that folder and return its path. */
const char *test_write_bytes(const char *name, const void *bytes, size_t size);
const char *test_write(const char *name, const char *text);

/* A file's text, which lasts until the test ends; NULL if it cannot be read. */
const char *test_read(const char *path);

/* What the program did. The texts last until the test ends. */
typedef struct {
    int status; /* The exit status, or 128 + the signal. */
    const char *out, *err;
} test_outcome;

/* Runs the smalto that was built beside the tests: `RUN_SMALTO("verify", path, "--json")`. */
test_outcome test_run_smalto(const char *const *arguments);
#define RUN_SMALTO(...) test_run_smalto((const char *const[]){__VA_ARGS__, NULL})

/* The same in two parts. `setup` is NULL, or shell commands such as `ulimit` to run first. */
pid_t test_start_smalto(const char *setup, const char *const *arguments);
test_outcome test_await_smalto(pid_t child);

/* That program's path. */
const char *test_smalto_path(void);

#endif
