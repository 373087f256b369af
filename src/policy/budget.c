#include "policy/budget.h"

#include <stdbool.h>

smalto_status budget_take(policy_budget *budget, size_t bytes, smalto_error *error)
{
    const size_t needed = budget->taken + bytes;
    if (budget->most == 0 || needed <= budget->most) {
        budget->taken = needed;
        return SMALTO_OK;
    }
    const bool known = budget->expected >= needed;
    return FAIL_INPUT(error,
                      "loading it needs %s %zu MiB of memory, and --memory leaves %zu MiB for "
                      "that. Raise --memory, or use a smaller policy%s",
                      known ? "about" : "at least",
                      (((known ? budget->expected : needed) - 1) >> 20) + 1, budget->most >> 20,
                      known ? ""
                            : ". Trees take about twice their file's size, and networks 20 to 30 "
                              "times");
}
