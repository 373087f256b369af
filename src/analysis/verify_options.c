/* The defaults of a verification, some of which depend on the machine. */
#include "analysis/verify.h"
#include "base/count.h"
#include "base/machine.h"
#include "base/tuning.h"

const char *verify_aim_name(aim target)
{
    static const char *const names[] = {"map", "gap", "worst", "verdict"};
    return names[target];
}

int verify_default_threads(void)
{
    return (int)smaller(machine_threads(), VERIFY_MOST_THREADS);
}

size_t verify_default_bytes(void)
{
    return larger(machine_memory() / 2, VERIFY_LEAST_BYTES);
}

analysis_options verify_resolve(const analysis_options *options)
{
    static const double precisions[] = {
        [AIM_MAP] = 1e-3, [AIM_GAP] = 1e-3, [AIM_WORST] = 1e-4, [AIM_VERDICT] = 0};
    analysis_options resolved = *options;
    if (!resolved.has_precision) {
        resolved.has_precision = true;
        resolved.precision = precisions[resolved.aim];
    }
    if (resolved.work == 0 && resolved.time == 0 && resolved.max_cells == 0) {
        resolved.work = tuning->verify_default_work;
    }
    if (resolved.memory == 0) {
        resolved.memory = verify_default_bytes();
    }
    if (resolved.threads == 0) {
        resolved.threads = verify_default_threads();
    }
    resolved.overdraft = (uint64_t)(tuning->overdraft_share * resolved.work * 1e9);
    return resolved;
}
