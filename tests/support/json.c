#include "support/json.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const char *member(const char *json, const char *path)
{
    static char text[1024];
    cJSON *root = cJSON_ParseWithOpts(json, NULL, true);
    cJSON *item = root;
    snprintf(text, sizeof text, "%s", path);
    char *rest = NULL;
    for (char *key = strtok_r(text, ".", &rest); key != NULL; key = strtok_r(NULL, ".", &rest)) {
        item = cJSON_GetObjectItemCaseSensitive(item, key);
    }
    if (item == NULL || !cJSON_PrintPreallocated(item, text, sizeof text, false)) {
        text[0] = '\0';
    }
    cJSON_Delete(root);
    return text;
}

double number(const char *json, const char *path)
{
    const char *text = member(json, path);
    return text[0] != '\0' ? strtod(text, NULL) : NAN;
}
