/* Reading and writing the manifest. */
#include "api/folder/holdings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "api/folder/question.h"
#include "base/array.h"
#include "base/json.h"

enum {
    FORMAT = 1,
    STAMP_SIZE = 64
};

const char *folder_part_name(folder_part part)
{
    static const char *const names[PART_COUNT] = {
        [PART_VERIFY] = "verify",    [PART_EXPORT] = "export", [PART_TOLERANCE] = "tolerance",
        [PART_SHIELD] = "shield",    [PART_TABLE] = "table",   [PART_SIMULATE] = "simulate",
        [PART_UNSORTED] = "unsorted"};
    return names[part];
}

smalto_status folder_path(const char **path, arena *memory, const char *folder, const char *name,
                          smalto_error *error)
{
    char *joined = file_within(folder, name);
    *path = joined != NULL ? arena_text(memory, joined) : NULL;
    free(joined);
    return *path != NULL ? SMALTO_OK : FAIL_MEMORY(error);
}

smalto_status holdings_add(holdings *list, holding file, smalto_error *error)
{
    if (!ARRAY_RESERVE(list->files, list->capacity, list->count + 1)) {
        return FAIL_MEMORY(error);
    }
    list->files[list->count++] = file;
    return SMALTO_OK;
}

const holding *holdings_named(const holdings *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->files[i].name, name) == 0) {
            return &list->files[i];
        }
    }
    return NULL;
}

void holdings_free(holdings *list)
{
    free(list->files);
    *list = (holdings){0};
}

static void write_stamp(char stamp[STAMP_SIZE], const struct stat *status)
{
    snprintf(stamp, STAMP_SIZE, "%lld.%09ld", (long long)status->st_mtim.tv_sec,
             (long)status->st_mtim.tv_nsec);
}

/* The time spares the hashing of a large file; only a copied or an edited one needs that. */
static bool is_unchanged(const holding *file, const json_value *entry)
{
    struct stat status;
    if (stat(file->content, &status) != 0 || !S_ISREG(status.st_mode) ||
        (double)status.st_size != document_number(entry, "bytes")) {
        return false;
    }
    char stamp[STAMP_SIZE];
    char hash[SHA256_TEXT_SIZE];
    write_stamp(stamp, &status);
    return strcmp(stamp, document_text(entry, "modified")) == 0 ||
           (file_hash_path(hash, file->content) && strcmp(hash, file->hash) == 0);
}

static smalto_status read_entry(holdings *found, const json_value *entry, const char *folder,
                                arena *memory, smalto_error *error)
{
    holding file = {.name = document_text(entry, "name"),
                    .part = PART_VERIFY,
                    .question = document_text(entry, "question"),
                    .hash = document_text(entry, "sha256")};
    while (file.part < PART_UNSORTED &&
           strcmp(folder_part_name(file.part), document_text(entry, "part")) != 0) {
        file.part++;
    }
    /* A manifest may come from anywhere, so it has no say beyond its folder. */
    if (file.name[0] == '.' || strchr(file.name, '/') != NULL ||
        holdings_named(found, file.name) != NULL) {
        return SMALTO_OK;
    }
    TRY(folder_path(&file.content, memory, folder, file.name, error));
    return is_unchanged(&file, entry) ? holdings_add(found, file, error) : SMALTO_OK;
}

smalto_status holdings_find(holdings *found, const char *folder, arena *memory, smalto_error *error)
{
    *found = (holdings){0};
    const json_value *manifest = NULL;
    TRY(document_read(&manifest, memory, folder, MANIFEST_FILE, error));
    const double format = document_number(manifest, "format");
    if (format > FORMAT) {
        return FAIL_INPUT(error,
                          "%s: its " MANIFEST_FILE " has format %.0f, and this Smalto reads up to "
                          "%d; use a later one, or another folder",
                          folder, format, FORMAT);
    }
    if (format != FORMAT) {
        return holdings_recognise(found, folder, memory, error);
    }
    JSON_EACH (entry, json_find(manifest, "files")) {
        TRY(read_entry(found, entry, folder, memory, error));
    }
    return SMALTO_OK;
}

smalto_status holdings_write(FILE *stream, const holdings *list, smalto_error *error)
{
    cJSON *json = cJSON_CreateObject();
    json_count(json, "format", FORMAT);
    cJSON *files = json_array(json, "files");
    for (size_t i = 0; i < list->count; i++) {
        const holding *file = &list->files[i];
        struct stat status;
        char hash[SHA256_TEXT_SIZE];
        if (stat(file->content, &status) != 0 ||
            (file->hash == NULL && !file_hash_path(hash, file->content))) {
            const int cause = errno;
            cJSON_Delete(json);
            return file_fail(error, cause, "read the file", file->content);
        }
        char stamp[STAMP_SIZE];
        write_stamp(stamp, &status);
        cJSON *entry = cJSON_CreateObject();
        json_text(entry, "name", file->name);
        json_text(entry, "part", folder_part_name(file->part));
        json_text(entry, "question", file->question);
        json_count(entry, "bytes", (uint64_t)status.st_size);
        json_text(entry, "modified", stamp);
        json_text(entry, "sha256", file->hash != NULL ? file->hash : hash);
        json_row(files, entry);
    }
    return json_write(stream, json, error);
}
