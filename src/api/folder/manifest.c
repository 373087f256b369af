/* Reading and writing the manifest. */
#include "api/folder/manifest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "api/folder/document.h"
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

smalto_status manifest_add(manifest *list, manifest_entry file, smalto_error *error)
{
    if (!ARRAY_RESERVE(list->files, list->capacity, list->count + 1)) {
        return FAIL_MEMORY(error);
    }
    list->files[list->count++] = file;
    return SMALTO_OK;
}

const manifest_entry *manifest_entry_named(const manifest *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->files[i].name, name) == 0) {
            return &list->files[i];
        }
    }
    return NULL;
}

void manifest_free(manifest *list)
{
    free(list->files);
    *list = (manifest){0};
}

static void write_stamp(char stamp[STAMP_SIZE], const struct stat *status)
{
    snprintf(stamp, STAMP_SIZE, "%lld.%09ld", (long long)status->st_mtim.tv_sec,
             (long)status->st_mtim.tv_nsec);
}

/* The time spares the hashing of a large file; only a copied or an edited one needs that. */
static bool is_unchanged(const manifest_entry *file, const json_value *entry)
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

static smalto_status read_entry(manifest *found, const json_value *entry, const char *folder,
                                arena *memory, smalto_error *error)
{
    manifest_entry file = {.name = document_text(entry, "name"),
                           .part = PART_VERIFY,
                           .fingerprint = document_text(entry, "question"),
                           .hash = document_text(entry, "sha256")};
    while (file.part < PART_UNSORTED &&
           strcmp(folder_part_name(file.part), document_text(entry, "part")) != 0) {
        file.part++;
    }
    /* A manifest may come from anywhere, so it has no say beyond its folder. */
    if (file.name[0] == '.' || strchr(file.name, '/') != NULL ||
        manifest_entry_named(found, file.name) != NULL) {
        return SMALTO_OK;
    }
    TRY(folder_path(&file.content, memory, folder, file.name, error));
    return is_unchanged(&file, entry) ? manifest_add(found, file, error) : SMALTO_OK;
}

smalto_status manifest_read(manifest *found, bool *listed, const char *folder, arena *memory,
                            smalto_error *error)
{
    const json_value *root = NULL;
    TRY(document_read(&root, memory, folder, MANIFEST_FILE, error));
    const double format = document_number(root, "format");
    if (format > FORMAT) {
        return FAIL_INPUT(error,
                          "%s: its " MANIFEST_FILE " has format %.0f, and this Smalto reads up to "
                          "%d; use a later one, or another folder",
                          folder, format, FORMAT);
    }
    *listed = format == FORMAT;
    JSON_EACH (entry, *listed ? json_find(root, "files") : NULL) {
        TRY(read_entry(found, entry, folder, memory, error));
    }
    return SMALTO_OK;
}

smalto_status manifest_write(FILE *stream, const manifest *list, smalto_error *error)
{
    cJSON *json = cJSON_CreateObject();
    json_count(json, "format", FORMAT);
    cJSON *files = json_array(json, "files");
    for (size_t i = 0; i < list->count; i++) {
        const manifest_entry *file = &list->files[i];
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
        json_text(entry, "question", file->fingerprint);
        json_count(entry, "bytes", (uint64_t)status.st_size);
        json_text(entry, "modified", stamp);
        json_text(entry, "sha256", file->hash != NULL ? file->hash : hash);
        json_row(files, entry);
    }
    return json_write(stream, json, error);
}
