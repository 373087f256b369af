/* Reads any bytes as ONNX and as .nnet, and checks the bounds of what loads against its values. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "fuzz/targets/require.h"
#include "policy/contents.h"

enum {
    MAX_SCORES = 64
};

static void exercise(const policy *network, arena *memory)
{
    const size_t count = policy_input_count(network);
    const size_t scores = policy_score_count(network);
    policy_workspace *space = policy_workspace_new(network, 1);
    double *point = arena_array(memory, count, sizeof *point);
    double *values = arena_array(memory, scores, sizeof *values);
    const affine **inputs = arena_array(memory, count, sizeof(const affine *));
    affine *input = arena_array(memory, 1, affine_size(1));
    affine *out = arena_array(memory, 1, affine_size(1));
    require(space != NULL && point != NULL && values != NULL && inputs != NULL && input != NULL &&
            out != NULL);
    affine_symbol(input, (interval){-0.5, 1.0}, 0);
    for (size_t i = 0; i < count; i++) {
        point[i] = 0.25;
        inputs[i] = input;
    }
    policy_bound(space, inputs);
    require(policy_favourite(space) < scores);
    policy_outputs_at(values, space, point);
    if (scores <= MAX_SCORES) {
        policy_output(out, space, 0);
        require(out->range.lo <= out->range.hi && isfinite(out->centre) && out->error >= 0.0);
        const double slack = 1e-9 * (1.0 + fabs(values[0]));
        require(!isfinite(values[0]) ||
                (out->range.lo - slack <= values[0] && values[0] <= out->range.hi + slack));
    }
    policy_difference(out, space, 0, scores - 1);
    require(out->range.lo <= out->range.hi);
    policy_workspace_free(space);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A folder that does not exist, so that no external data is read. */
    static const char *const path = "no such folder/network";
    for (int nnet = 0; nnet < 2; nnet++) {
        file_content content = {calloc(size + 1, 1), size};
        policy *network = calloc(1, sizeof *network);
        require(content.bytes != NULL && network != NULL);
        memcpy(content.bytes, data, size);
        (void)policy_mistaken_file(&content);
        smalto_error error = {0};
        const smalto_status status =
            nnet ? nnet_read(network, content.bytes, path, false, &error)
                 : onnx_read(network, &content, path, &(policy_options){0}, &error);
        arena memory = {0};
        if (status == SMALTO_OK) {
            exercise(network, &memory);
        } else {
            require(strncmp(error.message, path, strlen(path)) == 0);
        }
        arena_free(&memory);
        policy_free(network);
        free(content.bytes);
    }
    return 0;
}
