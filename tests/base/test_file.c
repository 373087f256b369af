#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/decoder.h"
#include "support/test.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static smalto_status decode(file_content *content, const char *bytes, size_t size,
                            smalto_error *error)
{
    REQUIRE(file_read(content, test_write_bytes("text", bytes, size), 1 << 20, error) == SMALTO_OK);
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
        {BYTES("\xFE\xFF\0x\0\n\x03\xB8\xD8\x35\xDF\x14\0\n")},
        {BYTES("\xFE\xFF\0x\0\r\x03\xB8\xD8\x35\xDF\x14\0\n")},
        {BYTES("\xFF\xFE\0\0x\0\0\0\n\0\0\0\xB8\x03\0\0\x14\xD7\x01\0\n\0\0\0")},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        file_content content;
        CHECK(decode(&content, forms[i].bytes, forms[i].size, NULL) == SMALTO_OK &&
                  content.size == forms[0].size && strcmp(content.bytes, forms[0].bytes) == 0,
              "form %zu", i);
        free(content.bytes);
    }
}

TEST(file, broken_text_is_refused_with_its_line_and_cause)
{
    static const struct {
        const char *bytes;
        size_t size;
        const char *message;
    } forms[] = {
        {BYTES("a long first line\r\ncaf\xE9"), "text:2: the text is not UTF-8, and"},
        {BYTES("ab\n\xC0\x80"), "text:2: the text is not UTF-8, and"},
        {BYTES("ab\n\xED\xA0\x80"), "text:2: the text is not UTF-8, and"},
        {BYTES("ab\n\xF4\x90\x80\x80"), "text:2: the text is not UTF-8, and"},
        {BYTES("ab\nzero \0 in a long line"), "text:2: this is not text"},
        {BYTES("\xEF\xBB\xBF\n\xE9\n"), "text:2: the text is not UTF-8, which its"},
        {BYTES("\xFF\xFEx\0\n\0\x35\xD8x\0"), "text:2: the text is not UTF-16LE"},
        {BYTES("\xFF\xFEx\0\n\0x"), "text:2: the text is not UTF-16LE"},
        {BYTES("\xFE\xFF\0\n\0\0"), "text:2: this is not text"},
        {BYTES("x\0\n\0\xB8\x03"), "UTF-16 without a byte-order mark"},
        {BYTES("\0x\0\n\x03\xB8"), "UTF-16 without a byte-order mark"},
        {BYTES("\x1F\x8B\x08\0"), "compressed"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        file_content content;
        smalto_error error = {0};
        CHECK(decode(&content, forms[i].bytes, forms[i].size, &error) == SMALTO_ERR_INPUT &&
                  strstr(error.message, forms[i].message) != NULL,
              "form %zu: %s", i, error.message);
        free(content.bytes);
    }
}

TEST(file, text_is_the_same_wherever_a_piece_ends)
{
    static const struct {
        const char *mark, *end;
        size_t unit, size;
        const char *text; /* NULL if it is refused. */
    } forms[] = {
        {"", "\r\n\xF0\x9D\x9C\x94\r\r\nxy", 1, 11, "\n\xF0\x9D\x9C\x94\n\nxy"},
        {"\xFF\xFE", "\r\0\n\0\x35\xD8\x14\xDF\r\0", 2, 10, "\n\xF0\x9D\x9C\x94\n"},
        {"", "\xF0\x9D\x9Cxy", 1, 5, NULL},
        {"", "\xF0\x9D", 1, 2, NULL},
        {"", "\0", 1, 1, NULL},
    };
    static char bytes[3 * DECODER_PIECE];
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const size_t unit = forms[i].unit;
        const size_t mark = strlen(forms[i].mark);
        for (size_t before = 0; before <= 12; before += unit) {
            const size_t start = 2 * (size_t)DECODER_PIECE - before;
            memcpy(bytes, forms[i].mark, mark);
            for (size_t at = mark; at < start; at += unit) {
                memcpy(bytes + at, " ", unit);
            }
            memcpy(bytes + start, forms[i].end, forms[i].size);
            file_content content;
            const bool read = decode(&content, bytes, start + forms[i].size, NULL) == SMALTO_OK;
            const size_t blanks = (start - mark) / unit;
            CHECK(forms[i].text == NULL ? !read
                                        : read && strspn(content.bytes, " ") == blanks &&
                                              strcmp(content.bytes + blanks, forms[i].text) == 0,
                  "form %zu, %zu before the end of a piece", i, before);
            free(content.bytes);
        }
    }
}

TEST(file, a_character_cut_by_a_piece_of_ascii_is_refused)
{
    static char bytes[2 * DECODER_PIECE + 1];
    memset(bytes, ' ', sizeof bytes);
    bytes[DECODER_PIECE - 1] = '\xCE';
    bytes[sizeof bytes - 1] = '\xB8';
    file_content content;
    CU_ASSERT(decode(&content, bytes, sizeof bytes, NULL) == SMALTO_ERR_INPUT);
    free(content.bytes);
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
