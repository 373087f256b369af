#include <string.h>

#include "base/array.h"
#include "base/json_reader.h"
#include "support/test.h"

TEST(json_reader, reads_values_with_their_lines)
{
    arena memory = {0};
    const json_value *root = NULL;
    const char *text = "// A comment.\n{\"a\": [1, -2.5e1, True, null,], /* two\nlines */\n"
                       "# Another.\n\"b\": {\"c\": \"\\u03b8\\ud83d\\ude00\\n\\\"//\"},}";
    REQUIRE(json_parse(&root, &memory, text, "f", NULL) == SMALTO_OK);
    const json_value *list = json_find(root, "a");
    REQUIRE(json_length(list) == 4 && list->line == 2);
    const json_value *second = list->first->next;
    CU_ASSERT(second->number == -25.0);
    CU_ASSERT(second->next->type == JSON_BOOLEAN && second->next->number == 1.0);
    CU_ASSERT(second->next->next->type == JSON_NULL);
    const json_value *inner = json_find(json_find(root, "b"), "c");
    REQUIRE(inner != NULL);
    CU_ASSERT_STRING_EQUAL(inner->text, "θ😀\n\"//");
    CU_ASSERT_PTR_NULL(json_find(root, "A"));

    smalto_error error;
    error_set(&error, SMALTO_ERR_INPUT, "why");
    json_locate(&error, "f", inner);
    CU_ASSERT_STRING_EQUAL(error.message, "f:5: b.c: why");
    error_set(&error, SMALTO_ERR_INPUT, "why");
    json_locate(&error, "f", second);
    CU_ASSERT_STRING_EQUAL(error.message, "f:2: a[1]: why");
    arena_free(&memory);
}

TEST(json_reader, names_the_line_and_the_cause)
{
    static const char *const cases[][2] = {
        {" \n", "f:2: the file is empty"},
        {"{\"a\": 1,\n\"b\": 2,\n\"a\": 3}", "f:3: duplicate key \"a\", first given on line 1"},
        {"{\n\"dt\": 0,5}", "f:2: 0,5 has a comma"},
        {"[-0,05, 0,05]", "f:1: -0,05 has a comma"},
        {"[1,000]", "1,000 has a comma"},
        {"[1e999]", "1e999 is too large"},
        {"[-Infinity]", "NaN and Infinity"},
        {"[1/3]", "an expression must stand in double quotes"},
        {"[pi]", "names and expressions go in double quotes"},
        {"{'a': 1}", "straight double quotes"},
        {"{\u201ca\u201d: 1}", "straight double quotes"},
        {"{\"a\" 1}", "expected a colon"},
        {"{\"a\": 1\n\"b\": 2}", "f:2: expected a comma or }"},
        {"[1,,2]", "expected a value"},
        {"[1", "cut short"},
        {"[\"a\n\"]", "f:1: this text has no closing quote"},
        {"[\"a\\", "no closing quote"},
        {"[\"C:\\models\"]", "write / instead"},
        {"[\"\\u0000\"]", "not a character"},
        {"[\"\\ud800\"]", "not a character"},
        {"\n/* a\nb", "f:2: this comment never ends"},
        {"{} {}", "expected the end of the file"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        arena memory = {0};
        const json_value *root = NULL;
        smalto_error error = {0};
        CHECK(json_parse(&root, &memory, cases[i][0], "f", &error) == SMALTO_ERR_INPUT &&
                  strstr(error.message, cases[i][1]) != NULL,
              "%s gave: %s", cases[i][0], error.message);
        arena_free(&memory);
    }
}

TEST(json_reader, limits_nesting)
{
    for (size_t depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++) {
        char text[2 * JSON_MAX_DEPTH + 3] = "";
        memset(text, '[', depth);
        memset(text + depth, ']', depth);
        arena memory = {0};
        const json_value *root = NULL;
        CU_ASSERT((json_parse(&root, &memory, text, "f", NULL) == SMALTO_OK) ==
                  (depth == JSON_MAX_DEPTH));
        arena_free(&memory);
    }
}
