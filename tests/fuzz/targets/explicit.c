/* Reads any bytes as a PRISM or DRN model, and solves what loads. A "%" starts the .lab file. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fuzz/targets/require.h"
#include "markov/files/read.h"
#include "markov/solve.h"

enum {
    MOST_STATES = 200,
    PATH_SIZE = 64
};

static void save(const char *path, const uint8_t *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    require(file != NULL && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

/* More steps can only raise the probability, so the two enclosures must be in order. */
static void solve(const mdp *process, size_t directions)
{
    static const uint8_t role[MOST_STATES] = {ROLE_OPEN, ROLE_TARGET};
    const solve_settings settings = {
        .precision = 1e-9, .threads = 1, .work = 200000, .wants_strategy = true};
    solve_goal goal = {role, 5, directions & 1, directions & 2};
    solve_result soon;
    solve_result ever;
    require(solve_reach(&soon, process, &goal, &settings, NULL) == SMALTO_OK);
    goal.steps = SOLVE_UNBOUNDED;
    require(solve_reach(&ever, process, &goal, &settings, NULL) == SMALTO_OK);
    for (size_t state = 0; state < process->state_count; state++) {
        require(0.0 <= soon.lower[state] && soon.lower[state] <= soon.upper[state] &&
                soon.lower[state] <= ever.upper[state] && ever.lower[state] <= ever.upper[state] &&
                ever.upper[state] <= 1.0);
    }
    solve_result_free(&soon);
    solve_result_free(&ever);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char folder[] = "/tmp/smalto-fuzz-XXXXXX";
    char transitions[PATH_SIZE];
    char labels[PATH_SIZE];
    require(mkdtemp(folder) != NULL);
    snprintf(transitions, sizeof transitions, "%s/m.tra", folder);
    snprintf(labels, sizeof labels, "%s/m.lab", folder);
    const uint8_t *mark = memchr(data, '%', size);
    save(transitions, data, mark != NULL ? (size_t)(mark - data) : size);
    if (mark != NULL) {
        save(labels, mark + 1, size - (size_t)(mark + 1 - data));
    }
    mdp process;
    read_notes notes;
    smalto_error error = {0};
    const smalto_status status = read_mdp(&process, &notes, transitions, &error);
    unlink(transitions);
    unlink(labels);
    rmdir(folder);
    require(status == SMALTO_OK || strstr(error.message, folder) == error.message);
    if (status == SMALTO_OK && process.state_count <= MOST_STATES) {
        solve(&process, size);
    }
    mdp_free(&process);
    return 0;
}
