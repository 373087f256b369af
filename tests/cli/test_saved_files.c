/* One model, saved in the ways that people save it, from the file to the bounds. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/utf8.h"
#include "support/test.h"

enum {
    TEXT_SIZE = 2048
};

/* Pushes against the sign of the first input plus half the second. */
#define NETWORK "1,2,2,2\n2,2\n0\n0\n0\n0\n0\n1,0.5\n-1,-0.5\n0\n0\n"

/* Single quotes stand for double ones. */
static const char CLEAN[] =
    "{'constants': {'dt': 0.05},\n"
    " 'initial': {'theta': ['-pi/4', 'pi/4'], 'omega': [-1, 1]},\n"
    " 'controller': {'network': 'my net.nnet', 'inputs': ['theta', 'omega'], 'select': 'argmax'},\n"
    " 'actions': [{'name': 'left', 'set': {'u': -2}}, {'name': 'right', 'set': {'u': 2}}],\n"
    " 'faults': [{'kind': 'twice', 'probability': 0.2}],\n"
    " 'next': {'theta': 'theta + dt * omega', 'omega': 'omega + dt * (15 * sin(theta) + 3 * u)'},\n"
    " 'fail': 'theta^2 > 0.6 || (!(omega < 1.5) && theta > 0)',\n"
    " 'horizon': 3}\n";

/* Saves the clean text with each `from` replaced, in a folder whose name has spaces. */
static const char *save(const char *from, const char *to)
{
    char text[TEXT_SIZE];
    char *end = text;
    for (const char *at = CLEAN; *at != '\0';) {
        REQUIRE(end + strlen(to) + 1 < text + sizeof text);
        if (strncmp(at, from, strlen(from)) == 0) {
            end = stpcpy(end, to);
            at += strlen(from);
        } else {
            *end++ = *at++;
        }
    }
    *end = '\0';
    for (char *quote = strchr(text, '\''); quote != NULL; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    (void)mkdir(test_path("My modèls (2)"), 0700);
    test_write("My modèls (2)/my net.nnet", NETWORK);
    return test_write("My modèls (2)/a model.json", text);
}

static const char *as_utf16(const char *path, bool big_endian)
{
    const char *text = test_read(path);
    unsigned char units[2 * TEXT_SIZE];
    size_t size = 0;
    for (uint32_t code = 0xFEFF; code != 0; text += utf8_decode(&code, text)) {
        units[size++] = (unsigned char)(big_endian ? code >> 8 : code);
        units[size++] = (unsigned char)(big_endian ? code : code >> 8);
    }
    return test_write_bytes("My modèls (2)/a model.json", units, size);
}

/* The summary from the mean's bounds to the time taken. */
static void find_bounds(char bounds[TEXT_SIZE], const char *path)
{
    const test_outcome run = RUN_SMALTO("verify", path, "--json", "--max-cells=200", "--threads=1");
    const char *start = strstr(run.out, "\"mean\"");
    const char *end = strstr(run.out, "\"seconds\"");
    REQUIRE(CHECK(start != NULL && end > start, "%s", run.out));
    snprintf(bounds, TEXT_SIZE, "%.*s", (int)(end - start), start);
}

TEST(saved_files, each_form_gives_the_bounds_of_the_clean_file)
{
    static const char *const forms[][2] = {
        {"{'constants'", "\xEF\xBB\xBF{'constants'"},
        {"\n", "\r\n"},
        {"\n", "\r"},
        {"\n", " // It is 5°: {,\n"},
        {"\n", " # why\n /* and\n how */"},
        {"}", ",}"},
        {"]", ", ]"},
        {"theta", "θ"},
        {"omega", "\\u03c9"},
        {"0.05", "'0.05'"},
        {"0.2", "'2e-1'"},
        {"3}", "' 3.0 '}"},
        {"^", " ** "},
        {"|| (!(omega < 1.5) && theta > 0)", "or not omega < 1.5 and theta > 0"},
        {"sin", "np.sin"},
        {"pi", "math.pi"},
    };
    char clean[TEXT_SIZE];
    char found[TEXT_SIZE];
    find_bounds(clean, save("\n", "\n"));
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        REQUIRE(strstr(CLEAN, forms[i][0]) != NULL);
        find_bounds(found, save(forms[i][0], forms[i][1]));
        CHECK(strcmp(found, clean) == 0, "%s: %s is not %s", forms[i][1], found, clean);
    }
    for (int order = 0; order < 2; order++) {
        find_bounds(found, as_utf16(save("omega", "ω"), order == 1));
        CU_ASSERT_STRING_EQUAL(found, clean);
    }
    find_bounds(found, save("0.2", "0.3"));
    CU_ASSERT_STRING_NOT_EQUAL(found, clean);
}

TEST(saved_files, a_doubtful_form_gets_its_line_and_cause)
{
    static const char *const forms[][4] = {
        {"0.05", "0,05", "json:1: ", "write a decimal point"},
        {"0.2", "'0,2'", "json:5: ", "decimals with a point"},
        {"[-1, 1]", "[-1,5, 1,5]", "json:2: ", "decimals with a point"},
        {"3 * u", "max(u, 0,5)", "json:6: ", "may be a decimal one"},
        {"3}", "3, 'fail': 'true'}", "json:8: ", "duplicate key \"fail\", first given on line 7"},
        {"left", "gauche \xE9", "json:4: ", "save the file as UTF-8"},
        {"'left'", "“left”", "json:4: ", "straight double quotes"},
        {"my net", "nets\\\\my net", "json:3: ", "write / between folders"},
        {"my net", "my\\net", "json:3: ", "write / between folders"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const test_outcome run = RUN_SMALTO("verify", save(forms[i][0], forms[i][1]));
        CHECK(run.status == 2 && strstr(run.err, forms[i][2]) != NULL &&
                  strstr(run.err, forms[i][3]) != NULL,
              "%s: %s", forms[i][1], run.err);
    }
}

TEST(saved_files, another_kind_of_file_is_not_taken_for_a_model)
{
    const char *message = RUN_SMALTO("verify", "models/networks/cartpole_dqn.onnx").err;
    CHECK(strstr(message, "a network, not a model file") != NULL, "%s", message);
    message = RUN_SMALTO("verify", test_write_bytes("policy.pt", "\x80\x02\x8a\0", 4)).err;
    CHECK(strstr(message, "this is not text") != NULL, "%s", message);
}
