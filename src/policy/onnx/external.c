/* Weights that an ONNX file keeps in other files of its folder. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/number.h"
#include "policy/onnx/import.h"

enum {
    MAX_EXTERNAL_FILES = 4096
};

static const char *setting(const onnx_tensor *stored, const char *key)
{
    for (size_t i = 0; i < stored->n_external_data; i++) {
        if (strcmp(stored->external_data[i]->key, key) == 0) {
            return stored->external_data[i]->value;
        }
    }
    return NULL;
}

static smalto_status outside(const importer *in, const char *location)
{
    return FAIL_INPUT(in->error,
                      "its data is to come from \"%.200s\", which is not a file inside the "
                      "network's folder. Save the network with its data beside it",
                      location);
}

/* Both paths are resolved, so no link leads out of the folder. */
static bool is_file_inside(struct stat *about, const char *file, const char *folder)
{
    const size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(file, folder, length) == 0 && file[length] == '/' && stat(file, about) == 0 &&
           S_ISREG(about->st_mode);
}

static smalto_status read_inside(file_content *data, const importer *in, const char *location)
{
    if (location[0] == '/') {
        return outside(in, location);
    }
    char *here = file_beside(in->path, ".");
    char *named = file_beside(in->path, location);
    char *folder = here != NULL && named != NULL ? realpath(here, NULL) : NULL;
    char *file = folder != NULL ? realpath(named, NULL) : NULL;
    struct stat about;
    smalto_status status;
    if (file == NULL && errno == ENOMEM) {
        status = FAIL_MEMORY(in->error);
    } else if (file == NULL) {
        status = FAIL_INPUT(in->error,
                            "its data is in \"%.200s\", which is missing. Copy that file into the "
                            "network's folder",
                            location);
    } else if (!is_file_inside(&about, file, folder)) {
        status = outside(in, location);
    } else if (about.st_size <= POLICY_MAX_BYTES && /* It is read, and then appended. */
               budget_take(in->builder.budget, 2 * (size_t)about.st_size, in->error) != SMALTO_OK) {
        status = SMALTO_ERR_INPUT;
    } else {
        status = file_read(data, named, POLICY_MAX_BYTES - in->content->size, in->error);
    }
    free(here);
    free(named);
    free(folder);
    free(file);
    return status;
}

static smalto_status append(importer *in, const char *location, const file_content *data)
{
    if (policy_is_lfs_pointer(data)) {
        return FAIL_INPUT(in->error, "%.200s: %s", location, policy_mistaken_file(data));
    }
    file_content *content = in->content;
    external_file *file = arena_array(&in->builder.pool, 1, sizeof *file);
    char *bytes = file != NULL ? realloc(content->bytes, content->size + data->size + 1) : NULL;
    if (bytes == NULL) {
        return FAIL_MEMORY(in->error);
    }
    memcpy(bytes + content->size, data->bytes, data->size + 1);
    *file = (external_file){location, content->size, data->size, in->externals};
    *content = (file_content){bytes, content->size + data->size};
    in->externals = file;
    return SMALTO_OK;
}

static smalto_status find_file(const external_file **found, importer *in, const char *location)
{
    size_t count = 0;
    for (*found = in->externals; *found != NULL; *found = (*found)->next, count++) {
        if (strcmp((*found)->location, location) == 0) {
            return SMALTO_OK;
        }
    }
    if (count == MAX_EXTERNAL_FILES) {
        return FAIL_INPUT(in->error,
                          "the network's data is in more than %d files. Save it in one file",
                          MAX_EXTERNAL_FILES);
    }
    file_content data = {0};
    TRY(read_inside(&data, in, location));
    const smalto_status status = append(in, location, &data);
    free(data.bytes);
    *found = in->externals;
    return status;
}

/* Leaves *count alone if there is no text. False unless the text is a count up to `limit`. */
static bool read_count(size_t *count, const char *text, size_t limit)
{
    double value = 0.0;
    if (text == NULL) {
        return true;
    }
    if (text[strspn(text, "0123456789")] != '\0' || number_parse(&value, NULL, text) == 0 ||
        value > (double)limit) {
        return false;
    }
    *count = (size_t)value;
    return true;
}

smalto_status onnx_external_bytes(const uint8_t **bytes, size_t *size, importer *in,
                                  const onnx_tensor *stored)
{
    const char *location = setting(stored, "location");
    const external_file *file = NULL;
    TRY(find_file(&file, in, location != NULL ? location : ""));
    size_t offset = 0;
    const bool placed = read_count(&offset, setting(stored, "offset"), file->size);
    *size = file->size - offset;
    if (!placed || !read_count(size, setting(stored, "length"), *size)) {
        return FAIL_INPUT(in->error,
                          "its data lies beyond the end of \"%.200s\". Copy that file again, from "
                          "the same export as the network",
                          file->location);
    }
    *bytes = (const uint8_t *)in->content->bytes + file->offset + offset;
    return SMALTO_OK;
}
