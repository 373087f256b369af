/* What the commands say: no more than was proved, no absolute path, and names as text. */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "model/toy.h"
#include "policy/onnx_writer.h"
#include "support/json.h"

#define OUT "--out", test_path("out")
#define ARGMAX "'controller': {" TOY_NETWORK ", 'select': 'argmax'}, " TOY_TWO_ACTIONS

static const char *const COMMANDS[][2] = {{"verify", "--work=0.01"},
                                          {"shield", "--work=0.01"},
                                          {"tolerance", "--vary=p=0:1"},
                                          {"export", "--work=0.01"},
                                          {"simulate", "--runs=1"}};

enum {
    WITH_PAGES = 3
};

static void check_says(const char *text, const char *words)
{
    CHECK(text != NULL && strstr(text, words) != NULL, "no \"%s\" in %.3000s", words,
          text != NULL ? text : "a missing file");
}

static const char *page_of(const char *path)
{
    const test_outcome run = RUN_SMALTO("verify", path, "--work=0.01", OUT);
    REQUIRE(CHECK(run.status == 0, "%s", run.err));
    return test_read(test_path("out/report.html"));
}

TEST(words, a_proved_share_is_rounded_down)
{
    const char *path = toy_file("'initial': {'x': [0, 1]}, 'fail': 'x > 0.779873'");
    const char *text = RUN_SMALTO("verify", path, "--precision=1e-7", OUT).out;
    check_says(text, "77.9% safe, 22% unsafe, under 0.001% undecided");
    check_says(test_read(test_path("out/report.html")), "<dd>77.9%</dd>");
}

TEST(words, safe_comes_with_its_threshold)
{
    const char *path =
        toy_file("'constants': {'p': 0}, 'threshold': '1/3', 'fail': 'x > 9 + p', " ARGMAX);
    for (size_t i = 0; i < COUNT_OF(COMMANDS) - 1; i++) {
        check_says(RUN_SMALTO(COMMANDS[i][0], path, COMMANDS[i][1], OUT).out, "0.3333333333333333");
    }
    check_says(page_of(path), "fails within 4 steps, and the threshold is 0.3333333333333333.");
}

TEST(words, only_a_start_that_is_not_safe_is_ringed)
{
    const char *page = page_of("models/walk.json");
    CU_ASSERT(strstr(page, "a ring marks") != NULL && strstr(page, "\"worst\": null") == NULL);
    const char *json =
        RUN_SMALTO("verify", "models/walk.json", "--initial=x=0:1", "--json", OUT).out;
    CU_ASSERT(number(json, "worst.lower") > 0 && number(json, "volume.safe") == 1);
    page = test_read(test_path("out/report.html"));
    CU_ASSERT(strstr(page, "a ring marks") == NULL && strstr(page, "\"worst\": null") != NULL);
}

TEST(words, the_headline_of_tolerance_allows_for_the_safe_values_of_its_table)
{
    /* It is safe at each value, and no range is narrow enough to show that. */
    const char *path =
        toy_file("'constants': {'p': 0}, 'fail': 'sin(1e6 * p + x)^2 + cos(1e6 * p + x)^2 > 1.5'");
    const char *text = RUN_SMALTO("tolerance", path, "--vary=p=0:1", "--values=3").out;
    check_says(text, "It is safe at p = 0, and no value is proved unsafe. The table has 2 more "
                     "single values that are safe, up to 1.");
}

TEST(words, a_report_holds_no_absolute_path)
{
    char members[2048];
    const char *table =
        toy_save("s.json", "{'inputs': [], 'actions': ['stay', 'up'], 'regions': []}");
    snprintf(members, sizeof members,
             "'description': 'From %s.', 'constants': {'p': 0}, 'shield': '%s', /* See %s */"
             "'controller': {'network': '%s', 'inputs': ['x /2/1', 'p'], 'select': 'argmax'}, "
             "'initial': {'x': [0, 1]}, " TOY_TWO_ACTIONS,
             test_path("run"), table, test_path("notes"), test_path("net.nnet"));
    const char *path = toy_file(members);
    char *folder = realpath(test_path("."), NULL);
    REQUIRE(folder != NULL);
    for (size_t i = 0; i < WITH_PAGES; i++) {
        REQUIRE(RUN_SMALTO(COMMANDS[i][0], path, COMMANDS[i][1], OUT).status == 0);
        const char *page = test_read(test_path("out/report.html"));
        CHECK(strstr(page, file_name(folder)) == NULL, "%s", COMMANDS[i][0]);
        check_says(page, "&#34;network&#34;: &#34;…/net.nnet&#34;, &#34;inputs&#34;: [&#34;x /2/1");
    }
    const char *other = test_write("out/net.nnet", test_read(test_path("net.nnet")));
    const test_outcome run = RUN_SMALTO("tolerance", path, "--vary=p=0:1", "--network", other,
                                        "--network", test_path("./net.nnet"), OUT);
    check_says(run.out, "\nout/net.nnet is ");
    CU_ASSERT(strstr(test_read(test_path("out/report.html")), file_name(folder)) == NULL);
    free(folder);
}

TEST(words, a_line_end_in_a_name_forges_no_line)
{
    const char *path = toy_file(
        "'name': 'a\\nFORGED\\u001b', 'constants': {'p': 0}, 'actions': [{'name': 'b\\nFORGED', "
        "'set': {'u': 1}}, {'name': 'c\\rFORGED', 'set': {'u': 0}}], "
        "'controller': {'action': '0'}");
    const char *folder = test_path("d\nFORGED");
    const char *texts[COUNT_OF(COMMANDS) + 5] = {
        RUN_SMALTO("verify", path, "--out", test_path("out")).out,
        RUN_SMALTO("simulate", path, "--replay", test_path("out/summary.json")).out,
        RUN_SMALTO("verify", path, "--set", "e\nFORGED=1").err,
        RUN_SMALTO("inspect", test_write_onnx("f\nFORGED", "input x 1; y = Relu x")).out};
    size_t count = 4;
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        texts[count++] = RUN_SMALTO(COMMANDS[i][0], path, COMMANDS[i][1], "--out", folder).out;
    }
    texts[count++] = test_read(test_path("d\nFORGED/shield.c"));
    for (size_t i = 0; i < count; i++) {
        CHECK(strstr(texts[i], "FORGED") != NULL && strstr(texts[i], "\nFORGED") == NULL &&
                  strpbrk(texts[i], "\r\033") == NULL,
              "text %zu: %s", i, texts[i]);
    }
}

TEST(words, the_shield_in_c_keeps_accents_and_compiles)
{
    const char *path = toy_file(
        "'name': 'Élan \\u202e?\?/', 'initial': {'θ': [0, 1]}, 'next': {'θ': 'θ + u'}, "
        "'fail': 'θ > 2.5', 'controller': {'action': '0'}, 'actions': [{'name': 'à /*/ côté\\\\', "
        "'set': {'u': 1}}, {'name': 'arrêt m/s', 'set': {'u': 0}}]");
    REQUIRE(RUN_SMALTO("shield", path, "--work=0.05", OUT).status == 0);
    const char *source = test_read(test_path("out/shield.c"));
    check_says(source, "state[0]  θ\n");
    check_says(source, "action 1  arrêt m/s\n");
    char command[1024];
    snprintf(command, sizeof command,
             "cc -std=c11 -pedantic-errors -Wall -Wextra -Werror -fsyntax-only '%s'",
             test_path("out/shield.c"));
    CU_ASSERT(system(command) == 0);
}

TEST(words, the_report_states_each_exclusion_between_faults)
{
    const char *page = page_of(toy_file(
        "'faults': [{'kind': 'twice', 'probability': 0.1, 'group': 'g', 'name': 'echo'}, "
        "{'kind': 'distort', 'set': {'u': 0}, 'probability': 0.1}, "
        "{'kind': 'replace', 'with': 'up', 'probability': 0.1, 'persist': 0.5, 'group': 'g'}]"));
    check_says(page, "<code>echo</code> and <code>faults[2]</code> exclude each other");
    check_says(page, "While one persists");
    check_says(page, "Otherwise the faults are drawn independently");
    page = page_of(toy_file("'faults': [{'kind': 'twice', 'probability': 0.1, 'group': 1}, "
                            "{'kind': 'twice', 'probability': 0.1, 'group': 2}]"));
    check_says(page, "<li>The faults are drawn independently");
    CU_ASSERT(strstr(page, "exclude each other") == NULL);
}

TEST(words, the_report_shows_the_arithmetic_and_each_binding)
{
    check_says(page_of(toy_file(ARGMAX)), "a .nnet file declares no type");
    test_write_onnx("n.onnx", "input obs 2; other = Neg obs; q = Relu obs; output other q");
    const char *page =
        page_of(toy_file("'controller': {'network': 'n.onnx', 'inputs': ['x', '2 * x + 1'], "
                         "'output': 'q', 'select': 'argmax'}, " TOY_TWO_ACTIONS));
    check_says(page, "rounded in the types that its file declares");
    check_says(page, "<code>obs[1]</code></td><td>2 * x + 1</td>");
    check_says(page, "<td>output</td><td><code>q</code>");
    check_says(page, "<td>score</td><td><code>1</code></td><td>the action up</td>");
    page = page_of(toy_file("'controller': {'network': 'n.onnx', 'inputs': ['x', '1'], "
                            "'arithmetic': 'real', 'controls': {'u': 'y1'}} /* 'actions': */"));
    check_says(page, "in real numbers alone, and not the rounding");
    check_says(page, "<code>other[1]</code></td><td>y1</td>");
}

TEST(words, a_controller_that_ignores_its_inputs_gets_a_note)
{
    test_write_onnx("n.onnx", "input x 1; f32 w 1,2 0 0; f32 b 2 1 0; m = MatMul x w; y = Add m b");
    const char *path = toy_file("'constants': {'p': 0}, 'controller': {'network': 'n.onnx', "
                                "'inputs': ['x'], 'select': 'argmax'}, " TOY_TWO_ACTIONS);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        check_says(RUN_SMALTO(COMMANDS[i][0], path, COMMANDS[i][1], OUT).out, "outputs ignore");
        check_says(i < WITH_PAGES ? test_read(test_path("out/report.html")) : "outputs ignore",
                   "outputs ignore");
        check_says(RUN_SMALTO(COMMANDS[i][0], path, COMMANDS[i][1], "--json", OUT).out,
                   "outputs ignore");
    }
    CHECK_MEMBER(RUN_SMALTO("verify", toy_file(ARGMAX), "--json").out, "notes", "[]");
}
