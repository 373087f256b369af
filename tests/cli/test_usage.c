/* What the program does for every command: help, options, errors and exit statuses. */
#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/array.h"
#include "smalto/version.h"
#include "support/test.h"

#define WALK "models/walk.json"

static int shell_status(const char *command)
{
    REQUIRE(setenv("SMALTO", test_smalto_path(), 1) == 0);
    REQUIRE(setenv("SCRATCH", test_path("."), 1) == 0);
    const int status = system(command);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST(usage, version_and_help_go_to_standard_output)
{
    CU_ASSERT_STRING_EQUAL(RUN_SMALTO("--version").out, "smalto " SMALTO_VERSION "\n");
    const test_outcome overview = RUN_SMALTO("--help");
    CU_ASSERT(overview.status == 0 && strstr(overview.out, "  verify ") != NULL);
    const test_outcome help = RUN_SMALTO("verify", "absent.json", "--nonsense", "-h");
    CU_ASSERT(help.status == 0 && help.err[0] == '\0');
    CU_ASSERT(strstr(help.out, "Usage: smalto verify MODEL") == help.out);
    CU_ASSERT_STRING_EQUAL(RUN_SMALTO("help", "verify").out, help.out);
}

TEST(usage, every_option_is_in_the_manuals_and_the_completions)
{
    const char *const texts[] = {test_read("docs/commands.md"),
                                 RUN_SMALTO("--completion", "bash").out,
                                 RUN_SMALTO("--completion", "zsh").out};
    REQUIRE(texts[0] != NULL);
    size_t count = 0;
    for (const char *at = RUN_SMALTO("verify", "--help").out;
         (at = strstr(at, "\n  --")) != NULL;) {
        at += 3;
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at, " \n"), at);
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            CHECK(strstr(texts[i], name) != NULL, "%s is missing from text %zu", name, i);
        }
        count++;
    }
    CU_ASSERT(count >= 20);
    CU_ASSERT(strstr(RUN_SMALTO("--manual").out, "\\-\\-max\\-cells N") != NULL);
    CU_ASSERT(strstr(RUN_SMALTO("--completion", "fish").out, "-l max-cells") != NULL);
}

TEST(usage, bash_completes_commands_options_and_choices)
{
    test_write("try.sh", "eval \"$(\"$SMALTO\" --completion bash)\"\n"
                         "try() { COMP_WORDS=(smalto \"$@\"); COMP_CWORD=$#; _smalto;"
                         " echo \"${COMPREPLY[*]}\"; }\n"
                         "try ver; try verify --max; try verify --aim w; try verify models/wal\n");
    CU_ASSERT(shell_status("bash \"$SCRATCH/try.sh\" > \"$SCRATCH/out\"") == 0);
    CU_ASSERT_STRING_EQUAL(test_read(test_path("out")), "verify\n--max-cells\nworst\n" WALK "\n");
}

TEST(usage, each_mistake_gets_one_line_with_the_remedy)
{
    static const struct {
        const char *message;
        const char *words[7];
    } cases[] = {
        {"a command is needed", {NULL}},
        {"did you mean verify?", {"verfy", WALK}},
        {"smalto verify " WALK, {WALK}},
        {"a command must come before --quiet", {"--quiet", "verify", WALK}},
        {"needs a MODEL", {"verify"}},
        {"takes one MODEL", {"verify", WALK, "p=1"}},
        {"did you mean --horizon?", {"verify", WALK, "--horzion=3"}},
        {"did you mean --time?", {"verify", WALK, "-time", "3"}},
        {"did you mean worst?", {"verify", WALK, "--aim", "wurst"}},
        {"--out needs a value", {"verify", WALK, "--out", "--quiet"}},
        {"--out has an empty value", {"verify", WALK, "--out="}},
        {"--quiet takes no value", {"verify", WALK, "--quiet=no"}},
        {"from 0 to 1, not \"2\"", {"verify", WALK, "--precision", "2"}},
        {"not \"nan\"", {"verify", WALK, "--precision", "nan"}},
        {"without a comma", {"verify", WALK, "--time", "0,5"}},
        {"above 0", {"verify", WALK, "--time", "0"}},
        {"a whole number", {"verify", WALK, "--threads", "1.5"}},
        {"at least 1, not \"-1\"", {"verify", WALK, "--max-cells", "-1"}},
        {"a whole number", {"verify", WALK, "--max-cells", "18446744073709551617"}},
        {"at least 16M", {"verify", WALK, "--memory", "4"}},
        {"such as 500M", {"verify", WALK, "--memory", "4X"}},
        {"takes one --network", {"verify", WALK, "--network", "a", "--network", "b"}},
        {"--json: cannot read", {"verify", "--", "--json"}},
        {"\\x1b[2J: cannot read", {"verify", "\033[2J"}},
        {"only --out DIR writes", {"verify", WALK, "--axes", "x"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const test_outcome outcome = test_run_smalto(cases[i].words);
        CHECK(outcome.status == 2 && outcome.out[0] == '\0' &&
                  strstr(outcome.err, cases[i].message) != NULL &&
                  strcspn(outcome.err, "\n") + 1 == strlen(outcome.err),
              "expected \"%s\", got status %d and %s", cases[i].message, outcome.status,
              outcome.err);
    }
}

TEST(usage, json_errors_are_one_object_wherever_the_mistake_is)
{
    const test_outcome outcomes[] = {RUN_SMALTO("verify", "--bad\"\xFF", "--json"),
                                     RUN_SMALTO("verify", "absent.json", "--json"),
                                     RUN_SMALTO("nothing", "--json")};
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        CU_ASSERT(outcomes[i].status == 2 && outcomes[i].err[0] == '\0');
        cJSON *root = cJSON_ParseWithOpts(outcomes[i].out, NULL, true);
        CU_ASSERT(
            cJSON_IsString(cJSON_GetObjectItem(cJSON_GetObjectItem(root, "error"), "message")));
        cJSON_Delete(root);
    }
}

/* Other OpenMP runtimes abort instead. */
#ifndef __clang__
TEST(usage, a_refused_worker_is_not_mistaken_for_a_verdict)
{
    CU_ASSERT(
        shell_status("OMP_STACKSIZE=1000000G \"$SMALTO\" verify models/pendulum.json --work 0.1 "
                     "--threads 2 --json > \"$SCRATCH/out\" 2> /dev/null") == 3);
    CU_ASSERT(strstr(test_read(test_path("out")), "fewer --threads") != NULL);
}
#endif

TEST(usage, failed_writes_have_status_3)
{
    CU_ASSERT(shell_status("\"$SMALTO\" verify " WALK " > /dev/full 2> \"$SCRATCH/err\"") == 3);
    CU_ASSERT(strstr(test_read(test_path("err")), "standard output: No space") != NULL);

    REQUIRE(RUN_SMALTO("export", WALK, "--out", test_path(".")).status == 0);
    const char *earlier = test_read(test_path("summary.json"));
    CU_ASSERT(shell_status("ulimit -f 8; \"$SMALTO\" verify " WALK " --out \"$SCRATCH\" "
                           "> \"$SCRATCH/out\" 2> \"$SCRATCH/err\"") == 3);
    CU_ASSERT(strstr(test_read(test_path("out")), "walk: unsafe") != NULL);
    CU_ASSERT(strstr(test_read(test_path("err")), "make room") != NULL);
    CU_ASSERT_STRING_EQUAL(test_read(test_path("summary.json")), earlier);
    CU_ASSERT(test_read(test_path("map.png")) == NULL);
}
