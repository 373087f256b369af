/* Recorded outputs, and the command that compares them. */
#include <string.h>

#include "base/array.h"
#include "policy/loading.h"
#include "policy/recording.h"
#include "support/test.h"

#define DIFFERENCE "input x 1,2; f32 w 2,1 1 -1; s = Gemm x w; y = Relu s"

TEST(recording, is_read_as_people_save_it)
{
    static const char *const files[] = {
        "in0,in1,out0\n3,0.5,2.5\n1,2,0\n",
        "3,0.5,2.5\n1,2,0",
        "\xef\xbb\xbfin0;in1;out0\r\n3;0.5;2.5\r\n\r\n1;2;0\r\n;;\r\n",
        "\"a, m\",\"b\",\"y\"\n\"3\",\"0.5\", \"2.5\" \n'1',2,0,\n",
        "Run 7\n\nx\tv\tu\tvalue\n3\t0.5\t2.5\t9\n1\t2\t0\t9\n",
        "# x v u\n3.0e+00  5.0e-01 2.5\n# half way\n 1 2 0\n",
        "out0,note,IN1,in0,out1\n2.5,first,0.5,3,8\n0,,2,1,8\n",
        ",a,b,y\n0,3,0.5,2.5\n1,1,2,0\n",
        ",0,1,2\n0,3,0.5,2.5\n1,1,2,0\n",
        "sep=;\n3;0.5;2.5\n1;2;0\n",
    };
    static const char wide[] = "\xff\xfe"
                               "3\0,\0"
                               "1\0,\0"
                               "2\0\r\0\n\0"
                               "1\0,\0"
                               "2\0,\0"
                               "0\0";
    const test_policy loaded = test_load_onnx(DIFFERENCE);
    for (size_t i = 0; i <= COUNT_OF(files); i++) {
        const char *path = i < COUNT_OF(files)
                               ? test_write("a b.csv", files[i])
                               : test_write_bytes("wide.csv", wide, sizeof wide - 1);
        recording_comparison result = {0};
        smalto_error error = {0};
        const smalto_status status = recording_compare(&result, loaded.network, path, 0, &error);
        CHECK(status == SMALTO_OK && result.rows == 2 && result.mismatches == 0,
              "file %zu: %zu rows; %s", i, result.rows, error.message);
    }
    test_unload(loaded);
}

TEST(recording, errors_give_the_line)
{
    static const char *const cases[][2] = {
        {"", ":1: the file ends without a row of numbers"},
        {"3;0,5;2,5\n", ":1: \"0,5\" in column 2 has a comma"},
        {"a,b,y\n3,0,5,2,5\n", ":2: the row has 5 columns, but the header has 3"},
        {"3,1,2\n3,1\n", ":2: the row has 2 columns, too few"},
        {"3,1,2\n#N/A,1,2\n", ":2: \"#N/A\" in column 1 is not a finite number"},
        {"nan,1,2\n3,1,2\n", ":1: \"nan\" in column 1 is not a finite number"},
        {"−3,−1,0\n3,1,2\n", ":1: \"−3\" in column 1 is not a finite number"},
        {"nan,nan,-inf\n3,1,2\n", ":1: \"nan\" in column 1"},
        {"tensor(3.),tensor(1.),tensor(2.)\n", ":1: \"tensor(3.)\" in column 1"},
        {"version https://git-lfs.github.com/spec/v1\n", ":1: this is a Git LFS pointer"},
        {"3,1,2\nend,of,file\n", ":2: \"end\" in column 1"},
        {"in0,in1,in2,out0\n", ":1: the header names 3 inputs and 1 outputs"},
    };
    const test_policy loaded = test_load_onnx(DIFFERENCE);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        recording_comparison result = {0};
        smalto_error error = {0};
        const smalto_status status = recording_compare(
            &result, loaded.network, test_write("bad.csv", cases[i][0]), 0, &error);
        CHECK(status == SMALTO_ERR_INPUT && strstr(error.message, cases[i][1]) != NULL,
              "expected \"%s\", got \"%s\"", cases[i][1], error.message);
    }
    test_unload(loaded);
}

static void check_run(test_outcome outcome, int status, const char *text)
{
    CHECK(outcome.status == status && strstr(outcome.out, text) != NULL,
          "expected %d and \"%s\", got %d and \"%s%s\"", status, text, outcome.status, outcome.out,
          outcome.err);
}

TEST(inspect, describes_networks_and_trees)
{
    const char *const network = "models/networks/pendulum2022_ppo.onnx";
    const char *const tree = "models/networks/cartpole_tree.onnx";
    check_run(RUN_SMALTO("inspect", network), 0, "Layer 2   16 relu, with 256 weights\n");
    check_run(RUN_SMALTO("inspect", network), 0, "y0 to y2: the softmax of the scores\n");
    check_run(RUN_SMALTO("inspect", network, "--json"), 0, "\"head\": \"softmax\"");
    check_run(RUN_SMALTO("inspect", tree), 0, "Trees     1, with 64 leaves and depth 8\n");
    check_run(RUN_SMALTO("inspect", tree, "--json"), 0, "\"leaves\": 64");
    check_run(RUN_SMALTO("inspect", test_write("empty.onnx", ""), "--json"), 2,
              "the file is empty");
}

TEST(inspect, a_mismatch_is_exit_status_1)
{
    const char *network = test_write_onnx("a.onnx", DIFFERENCE);
    const char *rows = test_write("rows.csv", "3,1,2\n5,1,4.002\n");
    check_run(RUN_SMALTO("inspect", network, "--compare", rows), 1,
              "rows.csv:2: y0 is 4, but 4.002 was recorded");
    check_run(RUN_SMALTO("inspect", network, "--compare", rows, "--json"), 1, "\"mismatches\": 1");
    check_run(RUN_SMALTO("inspect", network, "--compare", rows, "--tolerance", "1e-3"), 0,
              "2 of 2 rows match");
}

TEST(inspect, scaling_can_be_left_out)
{
    const char *network = test_write("a.nnet", "1,1,1,1\n1,1\n0\n-9\n9\n0,0\n1,10\n2\n0\n");
    const char *rows = test_write("rows.csv", "3,6\n");
    check_run(RUN_SMALTO("inspect", network, "--compare", rows), 1, "y0 is 60");
    check_run(RUN_SMALTO("inspect", network, "--compare", rows, "--no-scaling"), 0, "1 of 1 rows");
}
