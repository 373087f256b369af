#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "support/test.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static smalto_status decode(file_content *content, const char *bytes, size_t size,
                            smalto_error *error)
{
    REQUIRE(file_read(content, test_write_bytes("text", bytes, size), 1000, error) == SMALTO_OK);
    return file_decode_text(content, "text", error);
}

TEST(file, read_stops_at_the_limit)
{
    const char *path = test_write("five", "12345");
    file_content content;
    smalto_error error;
    REQUIRE(file_read(&content, path, 5, &error) == SMALTO_OK);
    CU_ASSERT(content.size == 5 && strcmp(content.bytes, "12345") == 0);
    free(content.bytes);
    CU_ASSERT(file_read(&content, path, 4, &error) == SMALTO_ERR_INPUT && content.bytes == NULL);
    CU_ASSERT(strstr(error.message, path) != NULL && strstr(error.message, "4 bytes") != NULL);
    CU_ASSERT(file_read(&content, "/dev/zero", 1 << 20, &error) == SMALTO_ERR_INPUT);
    CU_ASSERT(strstr(error.message, "1 MiB") != NULL);
}

TEST(file, read_takes_a_pipe)
{
    int ends[2];
    char sent[4096];
    memset(sent, 'x', sizeof sent);
    REQUIRE(pipe(ends) == 0 && write(ends[1], sent, sizeof sent) == sizeof sent);
    close(ends[1]);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    file_content content;
    REQUIRE(file_read(&content, path, 10000, NULL) == SMALTO_OK);
    CU_ASSERT(content.size == sizeof sent && strspn(content.bytes, "x") == sizeof sent);
    free(content.bytes);
    close(ends[0]);
}

TEST(file, read_names_what_is_missing_or_a_folder)
{
    file_content content;
    smalto_error error;
    CU_ASSERT(file_read(&content, test_path("absent"), 10, &error) == SMALTO_ERR_INPUT);
    CU_ASSERT(strstr(error.message, "absent: cannot read") != NULL);
    CU_ASSERT(file_read(&content, test_path("."), 10, &error) == SMALTO_ERR_INPUT);
    CU_ASSERT(strstr(error.message, "not a folder") != NULL);
}

TEST(file, every_encoding_gives_the_same_text)
{
    static const struct {
        const char *bytes;
        size_t size;
    } forms[] = {
        {BYTES("x\n\xCE\xB8\xF0\x9D\x9C\x94\n")},
        {BYTES("\xEF\xBB\xBFx\r\n\xCE\xB8\xF0\x9D\x9C\x94\r")},
        {BYTES("\xFF\xFEx\0\r\0\n\0\xB8\x03\x35\xD8\x14\xDF\n\0")},
        {BYTES("x\0\n\0\xB8\x03\x35\xD8\x14\xDF\n\0")},
        {BYTES("\xFE\xFF\0x\0\n\x03\xB8\xD8\x35\xDF\x14\0\n")},
        {BYTES("\0x\0\r\x03\xB8\xD8\x35\xDF\x14\0\n")},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        file_content content;
        CHECK(decode(&content, forms[i].bytes, forms[i].size, NULL) == SMALTO_OK &&
                  content.size == forms[0].size && strcmp(content.bytes, forms[0].bytes) == 0,
              "form %zu", i);
        free(content.bytes);
    }
}

TEST(file, broken_text_is_refused_with_its_line)
{
    static const struct {
        const char *bytes;
        size_t size;
    } forms[] = {
        {BYTES("a long first line\r\ncaf\xE9")},
        {BYTES("ab\n\xC0\x80")},
        {BYTES("ab\n\xED\xA0\x80")},
        {BYTES("ab\n\xF4\x90\x80\x80")},
        {BYTES("ab\nzero \0 in a long line")},
        {BYTES("a\0\n\0\x35\xD8x\0")},
        {BYTES("a\0\n\0x")},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        file_content content;
        smalto_error error;
        CHECK(decode(&content, forms[i].bytes, forms[i].size, &error) == SMALTO_ERR_INPUT &&
                  strncmp(error.message, "text:2: ", 8) == 0,
              "form %zu", i);
        free(content.bytes);
    }
}

TEST(file, hash_matches_the_standard_vectors)
{
    char text[SHA256_TEXT_SIZE];
    file_hash(text, "abc", 3);
    CU_ASSERT_STRING_EQUAL(text,
                           "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    file_hash(text, NULL, 0);
    CU_ASSERT_STRING_EQUAL(text,
                           "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
}

static void check_path(char *path, const char *expected)
{
    CHECK(path != NULL && strcmp(path, expected) == 0, "%s is not %s", path, expected);
    free(path);
}

TEST(file, paths_are_joined)
{
    check_path(file_beside("a/b.json", "n/c.onnx"), "a/n/c.onnx");
    check_path(file_beside("b.json", "c"), "c");
    check_path(file_beside("/b.json", "c"), "/c");
    check_path(file_beside("a/b.json", "/c"), "/c");
    check_path(file_within("a", "c"), "a/c");
    check_path(file_within("a/", "c"), "a/c");
    check_path(file_within(NULL, "c"), "c");
}
