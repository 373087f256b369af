/* The limits of docs/limits.md, each met under a cap on memory and processor time. */
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "cli/pieces.h"
#include "policy/onnx_writer.h"
#include "support/test.h"

/* Sanitizers reserve terabytes of addresses. The time only turns a hang into a failure. */
#if SANITIZED
#define CAPS "ulimit -t 600"
#else
#define CAPS "ulimit -t 60; ulimit -v 600000"
#endif

#define RUN_CAPPED(...)                                                                            \
    test_await_smalto(test_start_smalto(CAPS, (const char *const[]){__VA_ARGS__, NULL}))

#define QUESTION "'fail': 'x > 1', 'horizon': 2"
#define PLANT "'initial': {'x': 0}, 'next': {'x': 'x'}, " QUESTION

static void check_refusal(test_outcome run, const char *words)
{
    CHECK(run.status == 2 && strstr(run.err, words) != NULL, "expected \"%s\", got %d and %s",
          words, run.status, run.err);
}

static test_outcome run_once(const char *model)
{
    return RUN_CAPPED("simulate", model, "--runs=1", "--threads=1");
}

TEST(limits, a_model_loads_at_each_limit_and_is_refused_beyond)
{
    /* The second piece is the one that is repeated once more. */
    static const struct {
        piece pieces[6];
        const char *refusal;
    } cases[] = {
        {{{"{'initial': {'x': 0, ", 1},
          {"'x@': [0, 1],", 999},
          {"}, 'next': {'x': 'x', ", 1},
          {"'x@': 0,", 999},
          {"}, " QUESTION "}", 1}},
         "initial: it has 1001 entries, and the limit is 1000"},
        {{{"{" PLANT ", 'controller': {'action': 0}, 'actions': [", 1},
          {"{'name': 'a@', 'set': {'u': @}},", 1000},
          {"]}", 1}},
         "actions: it has 1001 entries"},
        {{{"{" PLANT ", 'faults': [", 1},
          {"{'kind': 'twice', 'probability': 1e-4},", 1000},
          {"]}", 1}},
         "faults: it has 1001 entries"},
        {{{"{" PLANT ", 'faults': [", 1},
          {"{'kind': 'twice', 'probability': 0.5, 'group': @},", 10},
          {"]}", 1}},
         "2048 moves, and the limit is 1024"},
        {{{"{" PLANT ", 'noise': {", 1}, {"'w@': {'normal': [0, 1]},", 1000}, {"}}", 1}},
         "noise: it has 1001 entries"},
        {{{"{" PLANT ", 'noise': {'w': {'values': [", 1}, {"@,", 65536}, {"]}}}", 1}},
         "the limit is 65536"},
        {{{"{" PLANT ", 'constants': {'", 1}, {"c", 255}, {"': 1}}", 1}}, "up to 255 bytes"},
        {{{"{'initial': {'x': 2}, 'next': {'x': 'x'}, 'fail': 'x > 1', 'horizon': '0", 1},
          {" + 1e6", 1000},
          {"'}", 1}},
         "a whole number from 0 to 1000000000"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        piece pieces[COUNT_OF(cases[i].pieces)];
        memcpy(pieces, cases[i].pieces, sizeof pieces);
        const test_outcome within = run_once(write_pieces("model.json", pieces));
        CHECK(within.status == 0, "case %zu: %s", i, within.err);
        pieces[1].count++;
        check_refusal(run_once(write_pieces("model.json", pieces)), cases[i].refusal);
    }
}

TEST(limits, json_nests_to_a_limit_and_expressions_to_any_depth)
{
    const piece lists[] = {{"[", 1000000}, {0}};
    check_refusal(run_once(write_pieces("model.json", lists)), "deeper than the limit of 64");
    const piece brackets[] = {
        {"{'initial': {'x': 2}, 'fail': 'x > 3', 'horizon': 1, 'next': {'x': '", 1},
        {"-(1 - ", 200000},
        {"x", 1},
        {")", 200000},
        {" + 200002'}}", 1},
        {0}};
    const test_outcome run = run_once(write_pieces("model.json", brackets));
    CHECK(run.status == 0 && strstr(run.out, "1 of 1 run") != NULL, "%s%s", run.out, run.err);
}

TEST(limits, a_long_let_cannot_be_multiplied_without_end)
{
    const piece pieces[] = {
        {"{" PLANT ", 'controller': {'controls': {'u': 0}}, 'let': {'a': 'x", 1},
        {" + sin(x + @)", 20000},
        {"'}, 'faults': [", 1},
        {"{'kind': 'distort', 'set': {'u': 'a + @'}, 'probability': 1e-4},", 1000},
        {"]}", 1},
        {0}};
    check_refusal(run_once(write_pieces("model.json", pieces)), "limit of 4000000 operations");
}

TEST(limits, an_oversized_file_is_refused_unread)
{
    /* A file that is one hole takes no room on the disk. */
    const char *huge = test_write("huge", "");
    REQUIRE(truncate(huge, (off_t)1 << 31) == 0);
    check_refusal(run_once(huge), "limit of 16 MiB");
    check_refusal(RUN_CAPPED("inspect", huge), "limit of 256 MiB");
    check_refusal(RUN_CAPPED("inspect", "models/networks/cartpole_dqn.onnx", "--compare", huge),
                  "limit of 256 MiB");
    check_refusal(RUN_CAPPED("simulate", "models/walk.json", "--replay", huge), "limit of 64 MiB");
}

TEST(limits, a_small_file_cannot_claim_a_huge_network)
{
    static const char *const graphs[][2] = {
        {"input x 1,3,224,224; y = Relu x", "from 1 to 4096"},
        {"input x 1; i64 s 2 100000 100000; y = Expand x s", "too large"},
        {"input x 1; i64 s 1 70000; e = Expand x s; y = Relu e", "too large"},
    };
    for (size_t i = 0; i < COUNT_OF(graphs); i++) {
        check_refusal(RUN_CAPPED("inspect", test_write_onnx("net.onnx", graphs[i][0])),
                      graphs[i][1]);
    }
    const char *wide = test_write("net.nnet", "3,2,1,30000\n2,30000,30000,1\n0\n0\n0\n0\n0\n1,1\n");
    check_refusal(RUN_CAPPED("inspect", wide), "net.nnet:");
}

TEST(limits, a_large_table_costs_the_work_of_the_entries_that_are_met)
{
    const piece pieces[] = {
        {"{'initial': {'x': [0, 4]}, 'next': {'x': 'x + u'}, 'fail': 'x > 3.5', 'horizon': 2,"
         "'controller': {'regions': [",
         1},
        {"{'box': {'x': [@, '@ + 1']}, 'controls': {'u': '1 / (@ + 1)'}},", 5000},
        {"]}}", 1},
        {0}};
    const test_outcome run = RUN_CAPPED("verify", write_pieces("model.json", pieces), "--json",
                                        "--work=0.02", "--threads=1");
    CHECK(strstr(run.out, "\"stopped\": \"precision\"") != NULL, "%s", run.out);
}
