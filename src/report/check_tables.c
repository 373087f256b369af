#include "report/check_tables.h"

#include <inttypes.h>

#include "base/number.h"
#include "report/csv.h"

void check_write_values(FILE *stream, const mdp *process, const solve_result *result)
{
    fputs("state,lower,upper\n", stream);
    for (size_t state = 0; state < process->state_count; state++) {
        char lower[NUMBER_TEXT_SIZE];
        char upper[NUMBER_TEXT_SIZE];
        number_format(lower, result->lower[state]);
        number_format(upper, result->upper[state]);
        fprintf(stream, "%zu,%s,%s\n", state, lower, upper);
    }
}

void check_write_strategy(FILE *stream, const mdp *process, const solve_result *result)
{
    fputs("state,step,choice,action\n", stream);
    for (size_t i = 0; i < result->strategy_count; i++) {
        const strategy_entry entry = result->strategy[i];
        const size_t row = process->first_row[entry.state] + entry.choice;
        fprintf(stream, "%" PRIu32 ",%" PRIu64 ",%" PRIu32 ",", entry.state, entry.step,
                entry.choice);
        if (process->action != NULL && process->action[row] != NAME_NONE) {
            csv_write_text(stream, process->actions.names[process->action[row]], "");
        }
        fputc('\n', stream);
    }
}
