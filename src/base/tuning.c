#include "base/tuning.h"

static const tuning_numbers DEFAULTS = {
#define TUNE(type, name, value, least, most, meaning) .name = (value),
#include "base/tuning.def"
#undef TUNE
};

const tuning_numbers *const tuning = &DEFAULTS;
