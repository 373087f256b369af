#include <cjson/cJSON.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json_writer.h"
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

TEST(json_writer, nests_and_keeps_every_digit)
{
    json_writer json = json_begin(start());
    json_bounds(&json, "p", 0.1 + 0.2, INFINITY);
    json_array(&json, "list");
    json_object(&json, NULL);
    json_close(&json);
    json_count(&json, NULL, UINT64_MAX);
    json_bool(&json, NULL, true);
    json_text(&json, NULL, NULL);
    json_end(&json);
    CU_ASSERT_STRING_EQUAL(finish(json.stream),
                           "{\n  \"p\": {\"lower\": 0.30000000000000004, \"upper\": null},\n"
                           "  \"list\": [{}, 18446744073709551615, true, null]\n}\n");
}

TEST(json_writer, text_reads_back_and_stays_text)
{
    const char *text = "\"\\\n\t\033[2J</script>\xCE\xB8\xE2\x80\xA8\xC2\x9B";
    json_writer json = json_begin(start());
    json_text(&json, text, text);
    json_text(&json, "broken", "a\xFF\xC3");
    json_end(&json);
    const char *written = finish(json.stream);
    CU_ASSERT(strpbrk(written, "<\033\t\xE2\xC2\xFF") == NULL);
    cJSON *read = cJSON_Parse(written);
    REQUIRE(cJSON_GetArraySize(read) == 2);
    CU_ASSERT_STRING_EQUAL(read->child->string, text);
    CU_ASSERT_STRING_EQUAL(read->child->valuestring, text);
    CU_ASSERT_STRING_EQUAL(read->child->next->valuestring, "a\xEF\xBF\xBD\xEF\xBF\xBD");
    cJSON_Delete(read);
}

TEST(utf8, every_character_reads_back)
{
    size_t wrong = 0;
    for (uint32_t code = 0; code <= 0x10FFFF; code++) {
        char text[5] = "";
        const size_t length = utf8_encode(text, code);
        const bool surrogate = code >= 0xD800 && code < 0xE000;
        uint32_t read = 0;
        wrong += utf8_decode(&read, text) != (surrogate ? 0 : length) || read != code;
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
