/* The public functions that belong to no object. */
#include "abstraction/cells.h"
#include "base/json.h"
#include "base/stop_token.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "smalto/text.h"
#include "smalto/version.h"

const char *smalto_version(void)
{
    return SMALTO_VERSION;
}

double smalto_clock(void)
{
    return clock_now();
}

const char *smalto_verdict_name(smalto_verdict judged)
{
    if (judged == SMALTO_SAFE) {
        return verdict_name(VERDICT_SAFE);
    }
    return verdict_name(judged == SMALTO_UNSAFE ? VERDICT_UNSAFE : VERDICT_UNDECIDED);
}

const char *smalto_nearest_name(const char *word, const char *const *names, size_t count)
{
    return suggest_nearest(word, names, count);
}

void smalto_write_plain(FILE *stream, const char *text)
{
    utf8_write_plain(stream, text);
}

bool smalto_write_error(FILE *stream, const smalto_error *error)
{
    cJSON *json = cJSON_CreateObject();
    json_text(json_object(json, "error"), "message", error->message);
    return json_write(stream, json, NULL) == SMALTO_OK;
}
