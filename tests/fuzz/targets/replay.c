/* Replays any text as a saved run of a model that has every kind of draw. */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/counterexample.h"
#include "fuzz/targets/require.h"
#include "system/load.h"

static const char TEXT[] =
    "{\"constants\": {\"p\": 0.5}, \"initial\": {\"x\": [0, 1], \"n\": 0}, \"integers\": [\"n\"],"
    "\"controller\": {\"network\": \"models/networks/cruise2022_ppo.onnx\","
    "\"inputs\": [\"x\", \"w\"], \"select\": \"softmax\"},"
    "\"actions\": [{\"name\": \"a\", \"set\": {\"u\": 0}}, {\"name\": \"b\", \"set\": {\"u\": 1}}],"
    "\"noise\": {\"w\": {\"normal\": [0, 1]}, \"k\": {\"values\": [0, 1]}},"
    "\"faults\": [{\"kind\": \"replace\", \"with\": \"random\", \"probability\": \"p\"},"
    "{\"kind\": \"hold\", \"first\": \"a\", \"probability\": 0.1, \"persist\": 0.5}],"
    "\"next\": {\"x\": \"x + u + w\", \"n\": \"n + k\"}, \"fail\": \"x > 2\", \"horizon\": 5}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[] = "/tmp/smalto-replay-XXXXXX";
    const int file = mkstemp(path);
    require(file >= 0 && write(file, data, size) == (ssize_t)size && close(file) == 0);
    model *loop = NULL;
    /* Our own horizon wins over a saved one, which keeps each run short. */
    const model_overrides overrides = {.horizon = "5"};
    require(model_load_text(&loop, TEXT, NULL, &overrides, NULL) == SMALTO_OK);
    replay again;
    smalto_error error;
    const smalto_status status = replay_file(&again, loop, path, NULL, &error);
    require(status == SMALTO_OK || status == SMALTO_ERR_INPUT);
    require(!again.run.confirmed || again.run.found);
    replay_free(&again);
    model_free(loop);
    require(unlink(path) == 0);
    return 0;
}
