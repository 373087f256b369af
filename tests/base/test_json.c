#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/utf8.h>

#include "base/array.h"
#include "base/json.h"
#include "base/utf8.h"
#include "support/test.h"

static FILE *start(void)
{
    FILE *stream = fopen(test_path("out"), "w");
    REQUIRE(stream != NULL);
    return stream;
}

static const char *finish(FILE *stream)
{
    REQUIRE(fclose(stream) == 0);
    return test_read(test_path("out"));
}

static const char *written(cJSON *json)
{
    FILE *stream = start();
    REQUIRE(json_write(stream, json, NULL) == SMALTO_OK);
    return finish(stream);
}

static cJSON *sample(void)
{
    cJSON *json = cJSON_CreateObject();
    json_bounds(json, "p", 0.1 + 0.2, INFINITY);
    cJSON *list = json_array(json, "list");
    json_count(list, NULL, UINT64_MAX);
    json_bool(list, NULL, true);
    json_text(list, NULL, NULL);
    cJSON *row = cJSON_CreateObject();
    json_range(row, "x", -1, 1 - 0x1p-53);
    json_text(row, "a\tb", ":\t");
    json_row(json_array(json, "rows"), row);
    return json;
}

static const char SAMPLE[] = "{\n"
                             "  \"p\": {\n"
                             "    \"lower\": 0.30000000000000004,\n"
                             "    \"upper\": null\n"
                             "  },\n"
                             "  \"list\": [18446744073709551615, true, null],\n"
                             "  \"rows\": [\n"
                             "    {\"x\":[-1,0.9999999999999999],\"a\\tb\":\":\\t\"}]\n"
                             "}\n";

TEST(json, nests_and_keeps_every_digit)
{
    CU_ASSERT_STRING_EQUAL(written(sample()), SAMPLE);
}

TEST(json, any_double_reads_back)
{
    test_random random = {7};
    double values[2000];
    cJSON *json = cJSON_CreateArray();
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        values[i] = ldexp(test_uniform(&random, -1, 1), (int)test_below(&random, 2090) - 1070);
        json_number(json, NULL, values[i]);
    }
    cJSON *read = cJSON_Parse(written(json));
    size_t same = 0;
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, read)
    {
        same += item->valuedouble == values[same];
    }
    CU_ASSERT(same == COUNT_OF(values));
    cJSON_Delete(read);
}

static size_t allocations, failing;

static void *fail_once(size_t size)
{
    return ++allocations == failing ? NULL : malloc(size);
}

TEST(json, lack_of_memory_anywhere_gives_an_error_and_no_text)
{
    cJSON_InitHooks(&(cJSON_Hooks){fail_once, free});
    for (failing = 1;; failing++) {
        allocations = 0;
        char *text = NULL;
        const smalto_status status = json_print(&text, sample(), NULL);
        const bool struck = allocations >= failing;
        CHECK(struck ? status == SMALTO_ERR_MEMORY && text == NULL
                     : status == SMALTO_OK && strcmp(text, SAMPLE) == 0,
              "allocation %zu", failing);
        free(text);
        if (!struck) {
            break;
        }
    }
    cJSON_InitHooks(NULL);
    CU_ASSERT(failing > 30);
}

TEST(json, text_reads_back_and_stays_text)
{
    const char *text = "\"\\\n\t\033[2J</script><!--\xCE\xB8\xE2\x80\xA8\xC2\x9B\x7F";
    cJSON *json = cJSON_CreateObject();
    json_text(json, text, text);
    json_text(json, "broken", "a\xFF\xC3");
    json_row(json_array(json, "rows"), cJSON_CreateString(text));
    const char *printed = written(json);
    CU_ASSERT(strpbrk(printed, "<\033\t\xE2\xC2\xFF\x7F") == NULL);
    cJSON *read = cJSON_Parse(printed);
    REQUIRE(cJSON_GetArraySize(read) == 3);
    CU_ASSERT_STRING_EQUAL(read->child->string, text);
    CU_ASSERT_STRING_EQUAL(read->child->valuestring, text);
    CU_ASSERT_STRING_EQUAL(read->child->next->valuestring, "a\xEF\xBF\xBD\xEF\xBF\xBD");
    CU_ASSERT_STRING_EQUAL(read->child->next->next->child->valuestring, text);
    cJSON_Delete(read);
}

TEST(utf8, every_character_reads_back)
{
    size_t wrong = 0;
    for (uint32_t code = 0; code <= 0x10FFFF; code++) {
        char text[5] = "";
        size_t length = 0;
        U8_APPEND_UNSAFE((uint8_t *)text, length, code);
        const bool surrogate = code >= 0xD800 && code < 0xE000;
        uint32_t read = 0;
        wrong +=
            utf8_decode(&read, text) != (surrogate ? 0 : length) || (!surrogate && read != code);
    }
    CU_ASSERT(wrong == 0);
}

TEST(utf8, control_characters_are_shown_as_escapes)
{
    FILE *stream = start();
    utf8_write_plain(stream, "\xCE\xB8\033[0m\n\xC2\x9B\xFF.");
    utf8_write_plain(stream, "\r\n");
    CU_ASSERT_STRING_EQUAL(finish(stream), "\xCE\xB8\\x1b[0m\\x0a\\u009b\\xff.\\x0d\\x0a");
}
