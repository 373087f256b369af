/* The readers of PRISM's explicit files and of DRN. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "markov/files/read.h"
#include "markov/oracle.h"

static const char LABELS[] = "0=\"init\" 1=\"deadlock\" 2=\"fail\"\n0: 0\n1: 2\n";
static const char PLAIN[] = "3 4 6\n0 0 1 [0.1,0.4] go\n0 0 2 [0.6,0.9] go\n0 1 0 [0.5,0.8] wait\n"
                            "0 1 1 [0.2,0.5] wait\n1 0 1 [1,1]\n2 0 2 [1,1]\n";

static void expect_plain(mdp *process, const char *variant)
{
    static const uint32_t first_row[] = {0, 2, 3, 4};
    static const uint32_t target[] = {1, 2, 0, 1, 1, 2};
    static const double lo[] = {0.1, 0.6, 0.5, 0.2, 1, 1};
    static const double hi[] = {0.4, 0.9, 0.8, 0.5, 1, 1};
    REQUIRE(process->state_count == 3 && process->transition_count == 6);
    const state_list *failed = mdp_labelled(process, "fail");
    bool same = memcmp(process->first_row, first_row, sizeof first_row) == 0 && failed != NULL &&
                failed->count == 1 && failed->states[0] == 1 &&
                strcmp(process->actions.names[process->action[1]], "wait") == 0 &&
                process->action[2] == NAME_NONE;
    for (size_t i = 0; i < 6; i++) {
        same &=
            process->target[i] == target[i] && process->lo[i] == lo[i] && process->hi[i] == hi[i];
    }
    CHECK(same, "this was misread:\n%s", variant);
    mdp_free(process);
}

TEST(read, every_spelling_gives_the_same_model)
{
    static const char *const variants[] = {
        PLAIN,
        "\xef\xbb\xbf# Transitions (IMDP)\r\n3\t4  6 \r\n\r\n0 0 1 [ .1 , 4E-1 ] go\r\n"
        " 0 0 2 [+0.60000000000000000000,9/10]\r\n# wait\r\n0 1 0 [1 / 2,0.8] wait # note\r\n"
        "0 1 1 [0.2,0.5] wait\r\n1 0 1 1\r\n2 0 2 1.0",
        "3 4 6\r2 0 2 1\r0 1 0 [0.5,0.8]\r0 0 1 [0.1,0.4] go\r1 0 1 1\r0 1 1 [0.2,0.5] wait\r"
        "0 0 2 [0.6,0.9] go\r",
        "3 3 5\n0 0 1 [0.1,0.4] go\n0 0 2 [0.6,0.9] go\n0 1 0 [0.5,0.8] wait\n0 1 1 [0.2,0.5] "
        "wait\n"
        "2 0 2 1\n",
        "// Exported\n@type: MDP\n@value_type: "
        "double-interval\n@parameters\n\n@reward_models\ncost\n"
        "@nr_states\n3\n@nr_choices\n4\n@model\nstate 0 [[1, 1]] init\n//[s=0]\n\taction go [2]\n"
        "\t\t1 : [0.1, 0.4]\n\t\t2 : [0.6, 0.9]\n\taction wait\n\t\t0 : [0.5, 0.8]\n"
        "\t\t1 : [0.2, 0.5]\nstate 2\n2:1\nstate 1 \"a b\" fail\n\taction __NOLABEL__\n\t\t1 : 1\n",
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        mdp process;
        load_texts(&process, variants[i], LABELS);
        expect_plain(&process, variants[i]);
    }
}

TEST(read, utf16_is_read)
{
    char wide[2 * sizeof PLAIN] = {'\xff', '\xfe'};
    for (size_t i = 0; PLAIN[i] != '\0'; i++) {
        wide[2 + 2 * i] = PLAIN[i];
    }
    test_write("wide.lab", LABELS);
    mdp process;
    read_notes notes;
    REQUIRE(read_mdp(&process, &notes, test_write_bytes("wide.tra", wide, sizeof wide), NULL) ==
            SMALTO_OK);
    expect_plain(&process, "UTF-16");
}

static void expect_refusal(const char *transitions, const char *labels, const char *message)
{
    mdp process;
    read_notes notes;
    smalto_error error = {0};
    test_write("m.lab", labels);
    const smalto_status status =
        read_mdp(&process, &notes, test_write("m.tra", transitions), &error);
    CHECK(status == SMALTO_ERR_INPUT && strstr(error.message, message) != NULL,
          "wanted '%s', but got '%s'", message, error.message);
    mdp_free(&process);
}

TEST(read, faults_are_refused_with_file_and_line)
{
    static const char *const faults[][2] = {
        {"", "m.tra: the file is empty"},
        {"mdp\nmodule m", "m.tra:1: expected the counts"},
        {"# Transitions (CTMC)\n1 1\n0 0 1\n", "m.tra:1: expected a model of the kind"},
        {"0=\"init\"\n0: 0\n", "m.tra:1: this is a file of labels; give the .tra"},
        {"1 1\n\n0 0 1 # caf\xE9\n", "m.tra:3: the text is not UTF-8"},
        {"0 0\n", "m.tra:1: the model has no states"},
        {"99999999999 1\n", "m.tra:1: the number of states is beyond the limit"},
        {"2000000000 1\n0 0 1\n", "m.tra:1: 2000000000 states are declared"},
        {"2 3\n0 0 0.5\n0 1 0.4\n1 1 1\n",
         "m.tra:2: in choice 0 of state 0, the probabilities sum to 0.9,"},
        {"2 3\n1 1 1\n0 0 0.5\n0 1 0.5000001\n", "m.tra:3: in choice 0 of state 0, the prob"},
        {"2 3\n0 0 [0.6,1]\n0 1 [0.5,1]\n1 1 1\n", "the lower bounds sum to 1.1,"},
        {"2 3\n0 0 [0,0.4]\n0 1 [0,0.5]\n1 1 1\n", "the upper bounds sum to 0.9,"},
        {"2 2\n0 0 1\n1 1 [1,0.5]\n", "m.tra:3: the interval [1,0.5] is reversed"},
        {"2 2\n0 0 1\n1 1 [0.5,1.5]\n", "m.tra:3: 1.5 is not a probability"},
        {"2 2\n0 0 -1e-999\n", "m.tra:2: -1e-999 is not a probability"},
        {"2 2\n0 0 nan\n", "m.tra:2: expected a probability"},
        {"2 2\n0 0 0,5\n", "m.tra:2: expected a probability"},
        {"2 2\n0 0 1/0\n", "m.tra:2: expected a probability"},
        {"2 2\n0 0 [0.5,1\n", "m.tra:2: expected the ']'"},
        {"2 2\n0 2 1\n", "m.tra:2: the target state, 2, is out of range"},
        {"2 2\n-1 0 1\n", "m.tra:2: expected the source state"},
        {"2 2\n0 0 1 0.5\n", "m.tra:2: expected 'source target probability'"},
        {"# c\n2 3\n0 0 1\n1 1 1\n", "m.tra:2: 3 transitions are declared, but the file has 2"},
        {"2 3 2\n0 0 0 1\n1 0 1 1\n", "m.tra:1: 3 choices are declared, but the file has 2"},
        {"2 2 2\n0 0 0 1\n1 1 1 1\n", "m.tra:3: state 1 has a choice 1 but no choice 0"},
        {"2 1 2\n0 0 0 0.5 a\n0 0 1 0.5 b\n", "m.tra:3: the action is 'b' here but 'a'"},
        {"@type: CTMC\n", "m.tra:1: expected a model of the type"},
        {"@type: MDP\n@parameters\np\n", "m.tra:3: parameters"},
        {"@type: MDP\n@nr_states\n1\n", "ends before its @model"},
        {"@nr_states\n2\n@model\nstate 0 init\n0 : 1\n", "m.tra:2: 2 states are declared"},
        {"@nr_states\n2\n@model\nstate 0\nstate 0\n", "m.tra:5: state 0 appears twice"},
        {"@nr_states\n1\n@model\nstate 0 init\naction a\n", "m.tra:5: in choice 0 of state 0"},
        {"@nr_states\n1\n@model\nstate 0\n0 : 1\n", "no state is labelled \"init\""},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        expect_refusal(faults[i][0], LABELS, faults[i][1]);
    }
    expect_refusal(PLAIN, "0=\"init\"\n3: 0\n", "m.lab:2: the state, 3, is out of range");
    expect_refusal(PLAIN, "0=\"init\"\n0: 1\n", "m.lab:2: the label number 1 is not declared");
    expect_refusal(PLAIN, "0=\"init\" 0=\"a\"\n", "m.lab:1: the label number 0 is declared twice");
    expect_refusal(PLAIN, "0=\"init\n", "m.lab:1: expected a closing");
    expect_refusal(PLAIN, "0=\"init\"\n", "m.lab: no state is labelled");
}

TEST(read, lines_are_counted_wherever_the_buffer_ends)
{
    enum {
        LINES = 30000
    };
    static char text[LINES * 8 + 64];
    for (int shift = 0; shift < 8; shift++) {
        char *end = text + sprintf(text, "1 %d%*s\r\n", LINES + 1, shift, "");
        for (int i = 0; i < LINES; i++) {
            end = stpcpy(end, "0 0  0\r\n");
        }
        sprintf(end, "0 7 1");
        expect_refusal(text, LABELS, "m.tra:30002: the target state, 7,");
    }
}

TEST(read, deadlocks_get_a_loop_and_a_label)
{
    mdp process;
    read_notes notes;
    REQUIRE(read_mdp(&process, &notes, test_write("d.tra", "3 1\n0 1 1\n"), NULL) == SMALTO_OK);
    CHECK(notes.deadlocks == 2 && notes.unlabelled, "%zu deadlocks", notes.deadlocks);
    CHECK(mdp_labelled(&process, "deadlock")->count == 2 && process.target[2] == 2, "no loop");
    CHECK(mdp_labelled(&process, "init")->states[0] == 0, "state 0 is not initial");
    mdp_free(&process);
}
