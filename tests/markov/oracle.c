#include "markov/oracle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "markov/files/read.h"

static void draw_row(toy_row *row, test_random *random, size_t states, size_t most_successors)
{
    *row = (toy_row){.count = 1 + test_below(random, most_successors)};
    for (int unit = 0; unit < TOY_UNIT; unit += 2) {
        row->hi[test_below(random, row->count)] += 2;
    }
    const bool point = test_below(random, 4) == 0;
    for (size_t i = 0; i < row->count; i++) {
        row->target[i] = test_below(random, states);
        row->lo[i] = row->hi[i];
        if (!point) {
            row->lo[i] =
                test_below(random, 2) ? 0 : (int)test_below(random, (size_t)row->hi[i] + 1);
            row->hi[i] += (int)test_below(random, (size_t)(TOY_UNIT - row->hi[i]) + 1) *
                          (int)test_below(random, 2);
        }
    }
}

void toy_draw(toy_game *toy, test_random *random, size_t most_successors)
{
    toy->state_count = 3 + test_below(random, TOY_STATES - 2);
    const size_t most_rows = 1 + test_below(random, TOY_ROWS);
    for (size_t state = 0; state < toy->state_count; state++) {
        toy->role[state] = state == 0 ? ROLE_TARGET : state == 1 ? ROLE_AVOID : ROLE_OPEN;
        toy->row_count[state] = 1 + test_below(random, most_rows);
        for (size_t r = 0; r < toy->row_count[state]; r++) {
            draw_row(&toy->rows[state][r], random, toy->state_count, most_successors);
        }
    }
}

void load_texts(mdp *process, const char *transitions, const char *labels)
{
    read_notes notes;
    smalto_error error = {0};
    test_write("loaded.lab", labels);
    const smalto_status status =
        read_mdp(process, &notes, test_write("loaded.tra", transitions), &error);
    REQUIRE(CHECK(status == SMALTO_OK, "%s", error.message));
}

void toy_game_load(mdp *process, const toy_game *toy)
{
    size_t rows = 0;
    size_t transitions = 0;
    for (size_t state = 0; state < toy->state_count; state++) {
        for (size_t r = 0; r < toy->row_count[state]; r++, rows++) {
            transitions += toy->rows[state][r].count;
        }
    }
    static char text[TOY_STATES * TOY_ROWS * TOY_SUCCESSORS * 32];
    char *end = text + sprintf(text, "%zu %zu %zu\n", toy->state_count, rows, transitions);
    for (size_t state = 0; state < toy->state_count; state++) {
        for (size_t r = 0; r < toy->row_count[state]; r++) {
            const toy_row *row = &toy->rows[state][r];
            for (size_t i = 0; i < row->count; i++) {
                end +=
                    sprintf(end, "%zu %zu %zu [%d/%d,%d.%02d]\n", state, r, row->target[i],
                            row->lo[i], TOY_UNIT, row->hi[i] / TOY_UNIT, row->hi[i] % TOY_UNIT * 5);
            }
        }
    }
    load_texts(process, text, "0=\"init\"\n0: 0\n");
}

static long double row_value(const toy_row *row, const long double *value, bool nature_max)
{
    int spare = TOY_UNIT;
    long double sum = 0;
    for (size_t i = 0; i < row->count; i++) {
        spare -= row->lo[i];
        sum += row->lo[i] * value[row->target[i]];
    }
    bool used[TOY_SUCCESSORS] = {false};
    while (spare > 0) {
        size_t best = row->count;
        for (size_t i = 0; i < row->count; i++) {
            if (!used[i] && (best == row->count ||
                             (value[row->target[i]] > value[row->target[best]]) == nature_max)) {
                best = i;
            }
        }
        REQUIRE(best < row->count);
        const int width = row->hi[best] - row->lo[best];
        sum += (width < spare ? width : spare) * value[row->target[best]];
        spare -= width;
        used[best] = true;
    }
    return sum / TOY_UNIT;
}

static size_t choice_at(const solve_result *followed, size_t state, uint64_t step)
{
    size_t choice = TOY_ROWS;
    for (size_t i = 0; i < followed->strategy_count; i++) {
        if (followed->strategy[i].state == state && followed->strategy[i].step <= step) {
            choice = followed->strategy[i].choice;
        }
    }
    return choice;
}

void toy_solve(long double *value, const toy_game *toy, const solve_goal *goal,
               const solve_result *followed)
{
    for (size_t state = 0; state < toy->state_count; state++) {
        value[state] = toy->role[state] & ROLE_COUNTS;
    }
    bool changed = true;
    for (uint64_t left = goal->steps; left > 0 && changed; left--) {
        long double next[TOY_STATES];
        changed = goal->steps != SOLVE_UNBOUNDED;
        for (size_t state = 0; state < toy->state_count; state++) {
            next[state] = toy->role[state] & ROLE_AVOID ? value[state]
                          : goal->strategy_max          ? -1
                                                        : 2;
            for (size_t r = 0; r < toy->row_count[state] && !(toy->role[state] & ROLE_AVOID); r++) {
                if (followed == NULL || choice_at(followed, state, left - 1) == r) {
                    const long double worth =
                        row_value(&toy->rows[state][r], value, goal->nature_max);
                    next[state] = (worth > next[state]) == goal->strategy_max ? worth : next[state];
                }
            }
            changed |= next[state] > value[state] + 1e-18L;
        }
        memcpy(value, next, toy->state_count * sizeof *value);
    }
}
