/* Seals any bytes as a saved run, and refines whatever is accepted a little further. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/resume.h"
#include "fuzz/targets/require.h"
#include "system/load.h"

static void seal(const char *path, const uint8_t *data, size_t size)
{
    FILE *stream = fopen(path, "wb");
    require(stream != NULL);
    record_writer writer;
    record_begin(&writer, stream);
    record_put_bytes(&writer, data, size);
    record_end(&writer);
    require(fclose(stream) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char folder[] = "/tmp/smalto-resume-XXXXXX";
    char path[sizeof folder + sizeof RESUME_FILE];
    require(mkdtemp(folder) != NULL);
    snprintf(path, sizeof path, "%s/" RESUME_FILE, folder);
    seal(path, data, size);
    require(invariant_begin(NULL) == SMALTO_OK);
    model *loop = NULL;
    require(model_load(&loop, "tests/stored/run-1/model.json", NULL, NULL) == SMALTO_OK);
    const analysis_options options = {.aim = AIM_GAP, .threads = 1};
    portfolio *session = NULL;
    require(portfolio_open(&session, loop, &options, NULL) == SMALTO_OK);
    smalto_error error;
    bool proved_again = false;
    const smalto_status status = resume_read(&proved_again, session, loop, folder, &error);
    require(status == SMALTO_OK || status == SMALTO_ERR_INPUT);
    if (status == SMALTO_OK) {
        portfolio_continue(session, 200000);
        portfolio_result result;
        /* Forged bounds may contradict the proved ones. */
        const smalto_status read = portfolio_read(&result, session, true, NULL);
        require(read == SMALTO_OK || (read == SMALTO_ERR_INTERNAL && !proved_again));
        portfolio_result_free(&result);
    }
    portfolio_close(session);
    model_free(loop);
    require(unlink(path) == 0 && rmdir(folder) == 0);
    return 0;
}
