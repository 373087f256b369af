#include "policy/budget.h"

smalto_status budget_take(policy_budget *budget, size_t bytes, smalto_error *error)
{
    const size_t needed = budget->taken + bytes;
    if (budget->most == 0 || needed <= budget->most) {
        budget->taken = needed;
        return SMALTO_OK;
    }
    const size_t shown = budget->expected > needed ? budget->expected : needed;
    return FAIL_INPUT(error,
                      "loading it needs %s %zu MiB of memory, and --memory leaves %zu MiB for "
                      "that. Raise --memory, or use a smaller policy",
                      shown > needed ? "about" : "at least", ((shown - 1) >> 20) + 1,
                      budget->most >> 20);
}
