/* Loading a policy from a file of any format. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "policy/contents.h"

static bool is_nnet(const file_content *content, const char *path)
{
    const char *extension = strrchr(path, '.');
    return (extension != NULL && strcasecmp(extension, ".nnet") == 0) ||
           strncmp(content->bytes, "//", 2) == 0;
}

static smalto_status read_content(policy *network, file_content *content, const char *path,
                                  const policy_options *options, smalto_error *error)
{
    const char *mistake = policy_mistaken_file(content);
    if (mistake != NULL) {
        return FAIL_INPUT(error, "%s: %s", path, mistake);
    }
    if (is_nnet(content, path)) {
        if (options->output_count > 0) {
            return FAIL_INPUT(error,
                              "%s: the outputs of a .nnet file have no names, so none can be "
                              "picked; all are read",
                              path);
        }
        network->format = "nnet";
        file_hash(network->hash, content->bytes, content->size);
        TRY(file_decode_text(content, path, error));
        return nnet_read(network, content->bytes, path, options->ignore_scaling, error);
    }
    network->format = "onnx";
    TRY(onnx_read(network, content, path, options, error));
    file_hash(network->hash, content->bytes, content->size);
    return SMALTO_OK;
}

/* Reads the file, unless the budget has no room for it. */
static smalto_status read_file(file_content *content, policy_budget *budget, const char *path,
                               smalto_error *error)
{
    struct stat about;
    if (stat(path, &about) == 0 && about.st_size <= POLICY_MAX_BYTES &&
        budget_take(budget, (size_t)about.st_size, error) != SMALTO_OK) {
        error_prefix(error, "%s: ", path);
        return SMALTO_ERR_INPUT;
    }
    return file_read(content, path, POLICY_MAX_BYTES, error);
}

smalto_status policy_load(policy **loaded, const char *path, const policy_options *options,
                          smalto_error *error)
{
    static const policy_options defaults = {0};
    options = options != NULL ? options : &defaults;
    file_content content = {0};
    *loaded = NULL;
    policy_budget budget = {.most = options->most_bytes};
    TRY(read_file(&content, &budget, path, error));
    policy *network = calloc(1, sizeof *network);
    if (network == NULL) {
        free(content.bytes);
        return FAIL_MEMORY(error);
    }
    network->budget = budget;
    network->arithmetic = options->arithmetic;
    const smalto_status status = read_content(network, &content, path, options, error);
    free(content.bytes);
    if (status == SMALTO_OK) {
        *loaded = network;
    } else {
        policy_free(network);
    }
    return status;
}
