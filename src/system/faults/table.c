#include "base/array.h"
#include "system/fault_kind.h"

extern const fault_kind twice_kind, replace_kind, distort_kind, hold_kind, sensor_kind;

static const fault_kind *const kinds[] = {&twice_kind, &replace_kind, &distort_kind, &hold_kind,
                                          &sensor_kind};

size_t fault_kind_count(void)
{
    return COUNT_OF(kinds);
}

const fault_kind *fault_kind_at(size_t index)
{
    return kinds[index];
}
