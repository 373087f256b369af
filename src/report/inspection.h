/* What was read from a network file, for programs and for people. */
#ifndef SMALTO_REPORT_INSPECTION_H
#define SMALTO_REPORT_INSPECTION_H

#include "base/json.h"
#include "policy/recording.h"

typedef struct {
    const policy *network;
    const char *path;
    const char *recording; /* The path of what it was compared with. If NULL, the rest is unused. */
    double tolerance;
    recording_comparison comparison;
} inspection_findings;

/* Its word in the JSON. */
const char *inspection_head_name(policy_head head);

cJSON *inspection_json(const inspection_findings *found);
void inspection_write_text(FILE *stream, const inspection_findings *found);

#endif
