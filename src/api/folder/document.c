#include "api/folder/document.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

enum {
    MOST_BYTES = 4 << 20 /* Of a document before its counterexample. */
};

smalto_status folder_path(const char **path, arena *memory, const char *folder, const char *name,
                          smalto_error *error)
{
    char *joined = file_within(folder, name);
    *path = joined != NULL ? arena_text(memory, joined) : NULL;
    free(joined);
    return *path != NULL ? SMALTO_OK : FAIL_MEMORY(error);
}

smalto_status document_parse(const json_value **root, arena *memory, const char *text,
                             smalto_error *error)
{
    smalto_error cause;
    const smalto_status status = json_parse(root, memory, text, "", &cause);
    *root = status == SMALTO_OK ? *root : NULL;
    return status == SMALTO_ERR_MEMORY ? FAIL_MEMORY(error) : SMALTO_OK;
}

smalto_status document_read(const json_value **root, arena *memory, const char *folder,
                            const char *name, smalto_error *error)
{
    *root = NULL;
    const char *path = NULL;
    TRY(folder_path(&path, memory, folder, name, error));
    file_content start;
    TRY(file_read_start(&start, path, MOST_BYTES, error));
    /* A long run would take far more memory than the rest. */
    char *run = strstr(start.bytes, ",\n  \"counterexample\": ");
    if (run != NULL) {
        memcpy(run, "}", sizeof "}");
    }
    const smalto_status status = document_parse(root, memory, start.bytes, error);
    free(start.bytes);
    return status;
}

const char *document_text(const json_value *object, const char *key)
{
    const json_value *member = json_find(object, key);
    return member != NULL && member->type == JSON_STRING ? member->text : "";
}

double document_number(const json_value *object, const char *key)
{
    const json_value *member = json_find(object, key);
    return member != NULL && member->type == JSON_NUMBER ? member->number : NAN;
}
