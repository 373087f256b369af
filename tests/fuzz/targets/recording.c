/* Reads any text as the recorded inputs and outputs of a network with two inputs. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "policy/contents.h"
#include "policy/recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    policy *network = calloc(1, sizeof *network);
    char *text = strndup((const char *)data, size);
    if (network == NULL || text == NULL ||
        nnet_read(network, "1,2,1\n2,1\n0\n0\n0\n0\n0\n1,-1\n0\n", "", false, NULL) != SMALTO_OK) {
        abort();
    }
    recording_comparison result;
    smalto_error error = {0};
    const bool read =
        recording_compare_text(&result, network, text, "rows", 0.0, &error) == SMALTO_OK;
    if (read ? result.rows == 0 || result.mismatches > result.rows
             : strncmp(error.message, "rows:", strlen("rows:")) != 0) {
        abort();
    }
    free(text);
    policy_free(network);
    return 0;
}
