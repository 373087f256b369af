#include "api/client.h"

smalto_options *client_options(const char *const *words)
{
    smalto_options *options = NULL;
    smalto_error error = {0};
    REQUIRE((words[0] != NULL ? smalto_options_for(&options, words[0], NULL)
                              : smalto_options_new(&options, NULL)) == SMALTO_OK);
    for (words++; *words != NULL; words += 2) {
        const smalto_status status = smalto_options_set(options, words[0], words[1], &error);
        REQUIRE(CHECK(status == SMALTO_OK, "%s", error.message));
    }
    return options;
}

smalto_model *client_load(const char *path, const smalto_options *options)
{
    smalto_model *model = NULL;
    smalto_error error = {0};
    const smalto_status status = smalto_model_load(&model, path, options, &error);
    REQUIRE(CHECK(status == SMALTO_OK, "%s", error.message));
    return model;
}

const char *client_dash(void)
{
    return test_write(
        "dash.json",
        "{\"constants\": {\"p\": 0.25}, \"initial\": {\"x\": [0, 1]}, \"controller\": {\"action\": "
        "\"0\"}, \"actions\": [{\"name\": \"dash\", \"set\": {\"u\": 1}}, {\"name\": \"wait\", "
        "\"set\": {\"u\": 0}}], \"noise\": {\"w\": {\"values\": [0, 1], \"probabilities\": "
        "[\"1 - p\", \"p\"]}}, \"next\": {\"x\": \"x + u * w\"}, \"fail\": \"x > 1.5\", "
        "\"horizon\": 1, \"threshold\": 0.1}");
}

static void note(void *context, smalto_notice kind, const char *text)
{
    static const char *const names[] = {"warning", "starting", "saving"};
    notice_log *log = context;
    const size_t length = strlen(log->text);
    snprintf(log->text + length, sizeof log->text - length, "%s:%s|", names[kind], text);
}

void client_listen(smalto_options *options, notice_log *log)
{
    log->text[0] = '\0';
    smalto_options_on_notice(options, note, log);
}
