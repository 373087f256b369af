/* No command loses a file: its inputs, the user's own, or earlier results. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "support/json.h"

#define WALK "models/walk.json"
#define PENDULUM "models/pendulum.json"
#define MANIFEST ".written-by-smalto.json"
#define VERIFIED "cells.csv map.png map.svg report.html run.smalto summary.json"
#define SHIELDED                                                                                   \
    "avoidable.csv avoidable.png avoidable.svg best.csv report.html shield.c shield.json "         \
    "summary.json"
#define TOLERATED "report.html tolerance.csv tolerance.json tolerance.png tolerance.svg"
/* Leaves none of the files that depend on the findings. */
#define PLAIN "--method=partition", "--threshold=1"
#define OUT "--out", test_path("out")
#define SUCCEED(...) succeed(RUN_SMALTO(__VA_ARGS__))

static const char *succeed(test_outcome run)
{
    CHECK(run.status == 0, "status %d: %s%s", run.status, run.out, run.err);
    return run.out;
}

static void check_refused(test_outcome run, const char *cause)
{
    CHECK(run.status == 2 && *run.out == '\0' && strstr(run.err, cause) != NULL,
          "status %d and no \"%s\": %s", run.status, cause, run.err);
}

static int is_shown(const struct dirent *entry)
{
    return entry->d_name[0] != '.' || strstr(entry->d_name, ".tmp") != NULL;
}

static void check_listing(const char *folder, const char *expected)
{
    struct dirent **entries = NULL;
    const int count = scandir(test_path(folder), &entries, is_shown, alphasort);
    char names[2048] = "";
    for (int i = 0; i < count; i++) {
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i > 0 ? " " : "", entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    CHECK(strcmp(names, expected) == 0, "%s holds \"%s\", not \"%s\"", folder, names, expected);
}

static const char *text_of(const char *name)
{
    const char *text = test_read(test_path(name));
    return text != NULL ? text : "(missing)";
}

static bool holds(const char *name, const char *text)
{
    return strcmp(text_of(name), text) == 0;
}

static const char *copy_in(const char *name, const char *source)
{
    file_content content;
    REQUIRE(file_read(&content, source, 1 << 24, NULL) == SMALTO_OK);
    const char *path = test_write_bytes(name, content.bytes, content.size);
    free(content.bytes);
    return path;
}

static void make_folder(const char *name)
{
    REQUIRE(mkdir(test_path(name), 0700) == 0);
}

static void copy_folder_in(const char *source)
{
    make_folder("out");
    DIR *folder = opendir(source);
    REQUIRE(folder != NULL);
    for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        char from[512];
        char to[512];
        snprintf(from, sizeof from, "%s/%s", source, entry->d_name);
        snprintf(to, sizeof to, "out/%s", entry->d_name);
        if (strspn(entry->d_name, ".") < strlen(entry->d_name)) {
            copy_in(to, from);
        }
    }
    closedir(folder);
}

TEST(folders, an_input_is_no_output_by_any_path)
{
    const char *model = copy_in("m.json", PENDULUM);
    make_folder("networks");
    const char *network =
        copy_in("networks/pendulum2020_dqn.onnx", "models/networks/pendulum2020_dqn.onnx");
    const char *table = test_write(
        "s.json", "{\"inputs\": [], \"actions\": [\"left\", \"right\"], \"regions\": []}");
    REQUIRE(symlink("m.json", test_path("soft")) == 0 && link(model, test_path("hard")) == 0);
    const char *const outputs[] = {model,
                                   test_path("soft"),
                                   test_path("hard"),
                                   network,
                                   table,
                                   test_path("networks/../m.json")};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        check_refused(RUN_SMALTO("simulate", model, "--shield", table, "--trace", outputs[i]),
                      "an input of this run");
    }
    static const char *const commands[][3] = {{"verify", "out/reach.png", "--time=600"},
                                              {"export", "out/model.drn", "--format=drn"},
                                              {"shield", "out/shield.json", "--time=600"},
                                              {"simulate", "out/trace.csv", "--runs=1"},
                                              {"tolerance", "out/tolerance.csv", "--vary=p=0:1"}};
    make_folder("out");
    for (size_t i = 0; i < 2 * COUNT_OF(commands); i++) {
        const char *const *words = commands[i / 2];
        REQUIRE((i % 2 == 0 ? link : symlink)(model, test_path(words[1])) == 0);
        check_refused(RUN_SMALTO(words[0], model, words[2], OUT), "the model file, an input");
        REQUIRE(remove(test_path(words[1])) == 0);
    }
    check_listing("out", "");
    CU_ASSERT(holds("m.json", test_read(PENDULUM)));
}

TEST(folders, check_replaces_no_part_of_its_model)
{
    copy_folder_in("prism_export/pendulum");
    const char *model = test_path("out/model.tra");
    const char *properties = test_path("out/model.props");
    const char *const parts[] = {model, properties, test_path("out/model.lab"),
                                 test_path("out/model.sta")};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        check_refused(RUN_SMALTO("check", model, "--property", properties,
                                 i % 2 == 0 ? "--values" : "--strategy", parts[i]),
                      "an input of this run");
    }
    REQUIRE(symlink("new.csv", test_path("later")) == 0);
    check_refused(RUN_SMALTO("check", model, "--property", properties, "--values",
                             test_path("out/../new.csv"), "--strategy", test_path("later")),
                  "are one file");
    SUCCEED("check", model, "--property", properties, "--values=/dev/null", "--strategy=/dev/null");
}

TEST(folders, a_replay_keeps_the_run_that_it_reads)
{
    const char *summary = test_path("out/summary.json");
    SUCCEED("verify", WALK, "--method=partition", "--set=p=0.3", OUT);
    check_refused(RUN_SMALTO("simulate", WALK, "--replay", summary, "--trace", summary),
                  "the run to replay");
    SUCCEED("simulate", WALK, "--replay", summary, OUT);
    check_listing("out", "cells.csv counterexample.csv map.png map.svg report.html run.smalto "
                         "simulation.json summary.json trace.csv");
    check_refused(RUN_SMALTO("simulate", WALK, "--replay", test_path("out/simulation.json"), OUT),
                  "the run to replay");
    check_refused(RUN_SMALTO("simulate", WALK, "--out", test_path("new"), "--trace",
                             test_path("new/./trace.csv")),
                  "are one file");
}

TEST(folders, the_users_files_are_neither_removed_nor_replaced)
{
    static const char *const names[] = {"out/reach.png", "out/reach.svg", "out/invariant.csv",
                                        "out/counterexample.csv"};
    make_folder("out");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        test_write(names[i], "mine\n");
    }
    SUCCEED("verify", WALK, PLAIN, OUT);
    const test_outcome run = RUN_SMALTO("verify", WALK, "--method=partition", "--horizon=3", OUT);
    CHECK(run.status == 0 && strstr(run.err, "starts with smalto-") != NULL, "%s", run.err);
    CU_ASSERT(strncmp(text_of("out/smalto-counterexample.csv"), "step,x", 6) == 0);
    SUCCEED("verify", WALK, PLAIN, OUT);
    CU_ASSERT(test_read(test_path("out/smalto-counterexample.csv")) == NULL);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        CHECK(holds(names[i], "mine\n"), "%s", names[i]);
    }

    /* An edit makes a file the user's. */
    test_write("out/cells.csv", "x_lo,x_hi,lower,upper,verdict\nmine\n");
    check_refused(RUN_SMALTO("verify", WALK, OUT), "cells.csv: the results would replace this");
    SUCCEED("tolerance", WALK, "--vary=p=0:0.5", "--work=0.01", OUT);
    CU_ASSERT(strstr(text_of("out/cells.csv"), "mine") != NULL);
}

TEST(folders, a_shield_is_refused_or_kept)
{
    static const char own[] =
        "{\"inputs\": [], \"actions\": [\"stay\", \"slip\"], \"regions\": []}";
    make_folder("out");
    test_write("out/shield.json", own);
    check_refused(RUN_SMALTO("shield", WALK, "--work=0.01", OUT), "not as Smalto wrote it");
    CU_ASSERT(holds("out/shield.json", own));
    REQUIRE(remove(test_path("out/shield.json")) == 0);

    SUCCEED("shield", WALK, "--work=0.01", OUT);
    const char *first = text_of("out/summary.json");
    SUCCEED("shield", WALK, "--work=0.02", OUT);
    check_listing("out/earlier-shield", SHIELDED);
    CU_ASSERT(holds("out/earlier-shield/summary.json", first));

    /* The policy alone, and then the shielded loop. */
    SUCCEED("verify", WALK, PLAIN, OUT);
    SUCCEED("verify", WALK, PLAIN, "--shield", test_path("out/shield.json"), OUT);
    check_listing("out", "cells.csv earlier-shield map.png map.svg report.html run.smalto "
                         "shield.c shield.json summary.json");
    SUCCEED("verify", WALK, PLAIN, "--horizon=2", OUT);
    check_listing("out", "cells.csv earlier-shield map.png map.svg report.html run.smalto "
                         "summary.json");
    check_listing("out/earlier-shield", SHIELDED);
}

TEST(folders, a_folder_holds_one_answer)
{
    SUCCEED("export", WALK, "--set=p=0.01", OUT);
    SUCCEED("export", WALK, "--format=drn", OUT);
    check_listing("out", "cells.csv model.drn model.props summary.json");
    const char *exported = text_of("out/summary.json");
    SUCCEED("verify", WALK, PLAIN, OUT);
    SUCCEED("simulate", WALK, "--runs=1", "--set=p=0.10", OUT);
    check_listing("out", "cells.csv earlier-export map.png map.svg report.html run.smalto "
                         "simulation.json summary.json trace.csv");
    CU_ASSERT(holds("out/earlier-export/summary.json", exported));
    SUCCEED("tolerance", WALK, "--vary=p=0:0.5", "--horizon=2", "--work=0.01", OUT);
    check_listing("out", "earlier-export earlier-simulate earlier-verify " TOLERATED);
    check_listing("out/earlier-verify", VERIFIED);
    SUCCEED("verify", WALK, PLAIN, "--resume", test_path("out/earlier-verify"));
}

TEST(folders, runs_at_once_leave_one_answer)
{
    static const char *const formats[] = {"--format=prism", "--format=drn",
                                          "--format=prism-language"};
    make_folder("out");
    for (int round = 0; round < 5; round++) {
        pid_t children[COUNT_OF(formats)];
        for (size_t i = 0; i < COUNT_OF(formats); i++) {
            children[i] = test_start_smalto(
                NULL, (const char *const[]){"export", WALK, "--threads=1", formats[i], OUT, NULL});
        }
        for (size_t i = 0; i < COUNT_OF(formats); i++) {
            succeed(test_await_smalto(children[i]));
        }
    }
    SUCCEED("export", WALK, "--format=drn", OUT);
    check_listing("out", "cells.csv model.drn model.props summary.json");
}

static const char *verify_with(const char *work)
{
    return SUCCEED("verify", PENDULUM, "--aim=gap", PLAIN, "--json", work, OUT);
}

TEST(folders, the_tightest_run_of_a_question_is_kept)
{
    verify_with("--work=0.002");
    const char *best = verify_with("--work=0.05");
    CU_ASSERT(strstr(verify_with("--work=0.05"), "tighter_run") == NULL);
    check_listing("out", VERIFIED);
    for (int i = 0; i < 2; i++) {
        const char *json = verify_with(i == 0 ? "--work=0.01" : "--work=0.002");
        CHECK_MEMBER(json, "tighter_run", "\"earlier-verify\"");
        CU_ASSERT(holds("out/summary.json", json));
        CU_ASSERT(number(text_of("out/earlier-verify/summary.json"), "mean.upper") ==
                  number(best, "mean.upper"));
    }
    check_listing("out/earlier-verify", VERIFIED);
    const char *kept = test_path("out/earlier-verify");
    CU_ASSERT(strstr(SUCCEED("verify", PENDULUM, "--work=0.002", OUT), kept) != NULL);
    const char *json =
        SUCCEED("verify", PENDULUM, "--aim=gap", "--work=0.01", "--json", "--resume", kept, OUT);
    CHECK(strstr(json, "tighter_run") == NULL &&
              number(json, "mean.upper") <= number(best, "mean.upper"),
          "%s", json);
    json = SUCCEED("verify", PENDULUM, "--set=p=0.3", "--work=0.002", "--json", OUT);
    CU_ASSERT(strstr(json, "tighter_run") == NULL);
}

TEST(folders, a_run_without_an_audit_only_claims_to_be_tighter)
{
    verify_with("--work=0.05");
    char *summary = strdup(text_of("out/summary.json"));
    char *key = summary != NULL ? strstr(summary, "\"audit\"") : NULL;
    if (key != NULL) {
        key[1] = '_';
        test_write("out/summary.json", summary);
    }
    free(summary);
    REQUIRE(remove(test_path("out/" MANIFEST)) == 0);
    const char *text = SUCCEED("verify", PENDULUM, "--work=0.002", OUT);
    CHECK(strstr(text, "claims to be tighter") != NULL && strstr(text, "may be wrong") != NULL,
          "%s", text);
}

TEST(folders, without_a_manifest_results_are_known_by_their_looks)
{
    static const struct {
        const char *words[3], *shelf, *files;
    } runs[] = {
        {{"verify", "--method=unroll", "--initial=x=0:1"},
         "out/earlier-verify",
         "cells.csv map.png map.svg reach.png reach.svg report.html run.smalto summary.json"},
        {{"shield", "--work=0.01", "--quiet"}, "out/earlier-shield", SHIELDED},
        {{"tolerance", "--vary=p=0:0.5", "--work=0.01"}, "out/earlier-tolerance", TOLERATED},
        {{"simulate", "--runs=1", "--quiet"}, "out/earlier-simulate", "simulation.json trace.csv"},
        {{"export", "--format=prism-language", "--quiet"},
         "out/earlier-export",
         "cells.csv model.prism model.props summary.json"},
    };
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        const char *const *words = runs[i].words;
        SUCCEED(words[0], WALK, words[1], words[2], OUT);
        REQUIRE(remove(test_path("out/" MANIFEST)) == 0);
        test_write("out/invariant.csv", "mine\n");
        SUCCEED(words[0], WALK, words[1], words[2], OUT);
        check_listing(runs[i].shelf, runs[i].files);
        CU_ASSERT(holds("out/invariant.csv", "mine\n"));
        REQUIRE(rename(test_path("out"), test_path(words[0])) == 0);
    }
}

/* Never make the stored folders anew: they stand for what users have. This one has no manifest, and
 * holds the files of two exports. */
TEST(folders, a_mixed_folder_is_sorted_and_a_lone_run_resumes)
{
    copy_folder_in("tests/stored/folder-0");
    SUCCEED("export", WALK, "--format=prism-language", OUT);
    check_listing("out", "cells.csv earlier-export earlier-unsorted model.prism model.props "
                         "summary.json");
    check_listing("out/earlier-export", "cells.csv model.drn model.props summary.json");
    check_listing("out/earlier-unsorted", "model.lab model.sta model.tra");
    REQUIRE(rename(test_path("out"), test_path("done")) == 0);
    copy_folder_in("tests/stored/run-1/unroll");
    SUCCEED("verify", "tests/stored/run-1/model.json", "--work=0.01", "--resume", test_path("out"),
            OUT);
}

TEST(folders, opens_the_manifest_of_format_1)
{
    copy_folder_in("tests/stored/folder-1");
    SUCCEED("export", WALK, "--format=prism-language", OUT);
    check_listing("out", "cells.csv model.prism model.props summary.json");
    test_write("out/" MANIFEST, "{\"format\": 2}");
    check_refused(RUN_SMALTO("verify", WALK, OUT), "has format 2");
}

TEST(folders, a_manifest_has_no_say_outside_its_folder)
{
    char hash[SHA256_TEXT_SIZE];
    char manifest[256];
    file_hash(hash, "mine", 4);
    snprintf(manifest, sizeof manifest,
             "{\"format\": 1, \"files\": [{\"name\": \"%s\", \"part\": \"simulate\", \"bytes\": 4, "
             "\"sha256\": \"%s\"}]}",
             "sub/../../mine", hash);
    make_folder("out");
    make_folder("out/sub");
    test_write("mine", "mine");
    test_write("out/" MANIFEST, manifest);
    SUCCEED("simulate", WALK, "--runs=1", OUT);
    CU_ASSERT(holds("mine", "mine"));
}
