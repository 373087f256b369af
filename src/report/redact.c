#include "report/redact.h"

#include <string.h>

#define ELLIPSIS "…"

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}

static bool starts_with_drive(const char *text)
{
    return ((*text >= 'A' && *text <= 'Z') || (*text >= 'a' && *text <= 'z')) && text[1] == ':' &&
           is_one_of(text[2], "/\\");
}

/* JSON may write a slash as "\/". */
static bool starts_absolute(const char *text)
{
    return *text == '/' || strncmp(text, "\\/", 2) == 0 || strncmp(text, "file:/", 6) == 0 ||
           starts_with_drive(text);
}

phrase redact_path(const char *path)
{
    return *path == '/' ? phrase_of(ELLIPSIS "/%s", file_name(path)) : phrase_of("%s", path);
}

static void put_path(FILE *stream, const char *start, const char *end)
{
    const char *name = end;
    while (name > start && name[-1] != '/' && !(name[-1] == '\\' && starts_with_drive(start))) {
        name--;
    }
    fputs(ELLIPSIS "/", stream);
    fwrite(name, 1, (size_t)(end - name), stream);
}

/* In prose a path is one word with a folder in it, so that "a / b" and "m /s" are none. Returns
 * where it ends, or NULL. */
static const char *path_end(const char *start, const char *end)
{
    if (!starts_absolute(start)) {
        return NULL;
    }
    bool has_folder = starts_with_drive(start);
    const char *at = start + strspn(start, "\\/");
    for (; at < end && !is_one_of(*at, " \t\n\"'`"); at++) {
        has_folder |= *at == '/';
    }
    return has_folder && at <= end ? at : NULL;
}

static bool starts_word(const char *start, const char *at)
{
    const bool after_escape = at - start >= 2 && at[-2] == '\\' && is_one_of(at[-1], "nt");
    /* What follows the colon of a web address is no path. */
    const bool after_colon = at > start && at[-1] == ':' && strspn(at, "\\/") < 2;
    return at == start || after_escape || after_colon || is_one_of(at[-1], " \t\n\"'`([=,;");
}

static void put_prose(FILE *stream, const char *start, const char *end)
{
    for (const char *at = start; at < end;) {
        const char *after = starts_word(start, at) ? path_end(at, end) : NULL;
        if (after != NULL) {
            put_path(stream, at, after);
            at = after;
        } else {
            fputc(*at++, stream);
        }
    }
}

void redact_prose(FILE *stream, const char *text)
{
    put_prose(stream, text, text + strlen(text));
}

/* `key` is NULL, or where a key's text starts. */
static bool is_key(const char *key, const char *name)
{
    return key != NULL && strncmp(key, name, strlen(name)) == 0 && key[strlen(name)] == '"';
}

static void put_string(FILE *stream, const char *key, const char *start, const char *end)
{
    if (is_key(key, "name") || is_key(key, "description") || is_key(key, "model")) {
        put_prose(stream, start, end);
    } else if (starts_absolute(start) && !is_key(key, "output")) {
        put_path(stream, start, end);
    } else {
        fwrite(start, 1, (size_t)(end - start), stream);
    }
}

static const char *string_end(const char *start)
{
    const char *at = start;
    while (*at != '\0' && *at != '"') {
        at += *at == '\\' && at[1] != '\0' ? 2 : 1;
    }
    return at;
}

/* Copies the comment at `at`, and returns where it ends. */
static const char *put_comment(FILE *stream, const char *at)
{
    const size_t opening = *at == '#' ? 1 : 2;
    const char *close = strstr(at + opening, at[opening - 1] == '*' ? "*/" : "\n");
    const char *end = close != NULL ? close : at + strlen(at);
    const size_t closing = close != NULL && *close == '*' ? 2 : 0;
    fwrite(at, 1, opening, stream);
    put_prose(stream, at + opening, end);
    fwrite(end, 1, closing, stream);
    return end + closing;
}

void redact_json(FILE *stream, const char *text)
{
    const char *key = NULL;
    const char *latest = NULL;
    for (const char *at = text; *at != '\0';) {
        if (*at == '#' || (*at == '/' && is_one_of(at[1], "/*"))) {
            at = put_comment(stream, at);
            continue;
        }
        fputc(*at, stream);
        key = *at == ':' ? latest : key;
        if (*at++ == '"') {
            const char *end = string_end(at);
            put_string(stream, key, at, end);
            latest = at;
            at = end;
            if (*at == '"') {
                fputc(*at++, stream);
            }
        }
    }
}
