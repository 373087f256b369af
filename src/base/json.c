#include "base/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/number.h"
#include "base/utf8.h"

cJSON *json_add(cJSON *parent, const char *key, cJSON *item)
{
    if (key != NULL ? cJSON_AddItemToObject(parent, key, item)
                    : cJSON_AddItemToArray(parent, item)) {
        return item;
    }
    cJSON_Delete(item);
    if (parent != NULL) {
        /* cJSON prints no tree that holds an invalid item. */
        parent->type = cJSON_Invalid;
    }
    return NULL;
}

cJSON *json_object(cJSON *parent, const char *key)
{
    return json_add(parent, key, cJSON_CreateObject());
}

cJSON *json_array(cJSON *parent, const char *key)
{
    return json_add(parent, key, cJSON_CreateArray());
}

void json_row(cJSON *array, cJSON *item)
{
    static const char start[] = "\n\t\t";
    char *text = cJSON_PrintUnformatted(item);
    char *line = text != NULL ? malloc(sizeof start + strlen(text)) : NULL;
    if (line != NULL) {
        stpcpy(stpcpy(line, start), text);
    }
    json_add(array, NULL, line != NULL ? cJSON_CreateRaw(line) : NULL);
    free(line);
    cJSON_free(text);
    cJSON_Delete(item);
}

/* cJSON's own numbers lose their last bit, and follow the locale. */
void json_number(cJSON *parent, const char *key, double value)
{
    char text[NUMBER_TEXT_SIZE];
    number_format(text, value);
    json_add(parent, key, isfinite(value) ? cJSON_CreateRaw(text) : cJSON_CreateNull());
}

void json_count(cJSON *parent, const char *key, uint64_t value)
{
    char text[NUMBER_TEXT_SIZE];
    snprintf(text, sizeof text, "%" PRIu64, value);
    json_add(parent, key, cJSON_CreateRaw(text));
}

void json_text(cJSON *parent, const char *key, const char *text)
{
    json_add(parent, key, text != NULL ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void json_bool(cJSON *parent, const char *key, bool value)
{
    json_add(parent, key, cJSON_CreateBool(value));
}

void json_null(cJSON *parent, const char *key)
{
    json_add(parent, key, cJSON_CreateNull());
}

void json_bounds(cJSON *parent, const char *key, double lower, double upper)
{
    cJSON *bounds = json_object(parent, key);
    json_number(bounds, "lower", lower);
    json_number(bounds, "upper", upper);
}

void json_range(cJSON *parent, const char *key, double lo, double hi)
{
    cJSON *range = json_array(parent, key);
    json_number(range, NULL, lo);
    json_number(range, NULL, hi);
}

/* cJSON escapes only quotes, backslashes and bytes below a space, so what is escaped here stands in
 * a string, and a tab is layout. That becomes spaces: scripts look for `"verdict": "safe"`. */
static void write_harmless(FILE *stream, const char *text)
{
    const char *run = text;
    for (const char *at = text; *at != '\0';) {
        uint32_t code = 0;
        const size_t length = utf8_decode(&code, at);
        if (length > 0 && code != '<' && (code == '\n' || !utf8_is_control(code))) {
            at += length;
            continue;
        }
        fwrite(run, 1, (size_t)(at - run), stream);
        if (*at == '\t') {
            fputs(at[-1] == ':' ? " " : "  ", stream);
        } else {
            fprintf(stream, "\\u%04" PRIx32, length > 0 ? code : 0xFFFD);
        }
        run = at += length > 0 ? length : 1;
    }
    fprintf(stream, "%s\n", run);
}

smalto_status json_write(FILE *stream, cJSON *root, smalto_error *error)
{
    char *text = cJSON_Print(root);
    cJSON_Delete(root);
    if (text == NULL) {
        return FAIL_MEMORY(error);
    }
    write_harmless(stream, text);
    cJSON_free(text);
    return SMALTO_OK;
}

smalto_status json_print(char **text, cJSON *root, smalto_error *error)
{
    *text = NULL;
    text_buffer buffer;
    if (buffer_open(&buffer, error) != SMALTO_OK) {
        cJSON_Delete(root);
        return SMALTO_ERR_MEMORY;
    }
    const smalto_status status =
        buffer_close(&buffer, json_write(buffer.stream, root, error), error);
    if (status == SMALTO_OK) {
        *text = buffer.text;
    } else {
        free(buffer.text);
    }
    return status;
}
