#include "shield/plants.h"

#include "model/toy.h"

static const double PUSH[] = {0, 0.43, -0.43};

/* An unstable point, x' = 1.37 x + push + gust. The policy pushes the wrong way on (0.2, 0.7). */
#define PLANT                                                                                      \
    "'initial': {'x': [-1, 1]}, 'horizon': 4, 'threshold': 0.1, 'fail': 'abs(x) > 1.21', "         \
    "'controller': {'action': 'x > 0.7 ? 2 : 1'}, 'next': {'x': '1.37 * x + 0.43 * u + w'}, "
#define CALM "'constants': {'w': 0}, "

const plant plants[PLANTS] = {
    {PLANT CALM "'faults': [{'kind': 'twice', 'probability': 0.2}]", .twice = 0.2},
    {PLANT CALM
     "'faults': [{'kind': 'hold', 'first': 'stay', 'probability': 0.15, 'persist': 0.6}]",
     .hold = 0.15, .persist = 0.6},
    {PLANT "'noise': {'w': {'values': [-0.07, 0.07]}}, 'faults': [{'kind': 'twice', 'probability': "
           "0.05}]",
     .twice = 0.05, .gust = 0.07},
    {PLANT CALM "'final': 'x > 0.6', 'faults': [{'kind': 'twice', 'probability': 0.05}]",
     .twice = 0.05, .has_goal = true},
    {PLANT "'let': {'w': '0.06 * step'}, 'faults': [{'kind': 'twice', 'probability': 0.05}]",
     .twice = 0.05, .drift = 0.06}};

/* Reads the table by a plain scan. */
size_t plant_action(const controller *who, situation now)
{
    const size_t chosen = now.x > 0.7 ? 2 : 1;
    const double control[] = {0, 0, 1, -1};
    const double state[] = {now.x, now.held, control[now.held + 1], now.burst};
    const shield *table = who->shielded != NULL ? who->shielded->shield : NULL;
    for (size_t region = 0; table != NULL && region < table->count; region++) {
        const interval *box = shield_box(table, region);
        bool inside = interval_contains(box[table->input_count], (double)now.step);
        for (size_t i = 0; i < table->input_count; i++) {
            inside = inside && interval_contains(box[i], state[table->inputs[i]]);
        }
        if (inside) {
            return (table->rules[region].allowed >> chosen & 1) != 0
                       ? chosen
                       : table->rules[region].fallback;
        }
    }
    return chosen;
}

static double risk_of_moves(const controller *who, situation next, int moves, double gust)
{
    for (int i = 0; i < moves; i++) {
        next.x = 1.37 * next.x + PUSH[next.held] + gust;
        if (fabs(next.x) > 1.21) {
            return 1;
        }
    }
    return plant_risk(who, next);
}

double plant_action_risk(const controller *who, situation now, size_t action)
{
    const plant *rules = who->rules;
    const double hold = now.burst ? rules->persist : rules->hold;
    const situation moved = {now.x, now.step + 1, (int)action, false};
    const situation stuck = {now.x, now.step + 1, now.held < 0 ? 0 : now.held, true};
    double worst = 0;
    for (int sign = rules->gust > 0 ? -1 : 1; sign <= 1; sign += 2) {
        const double gust = sign * rules->gust + rules->drift * (double)now.step;
        const double faulty = hold > 0 ? hold * risk_of_moves(who, stuck, 1, gust)
                                       : rules->twice * risk_of_moves(who, moved, 2, gust);
        worst =
            fmax(worst, faulty + (1 - hold - rules->twice) * risk_of_moves(who, moved, 1, gust));
    }
    return worst;
}

double plant_risk(const controller *who, situation now)
{
    if (now.step == HORIZON) {
        return who->rules->has_goal && now.x <= 0.6;
    }
    if (!who->is_best) {
        return plant_action_risk(who, now, plant_action(who, now));
    }
    double least = 1;
    for (size_t action = 0; action < 3 && least > 0; action++) {
        least = fmin(least, plant_action_risk(who, now, action));
    }
    return least;
}

static double start_in(test_random *random, const cell_map *map, size_t cell)
{
    return test_uniform(random, map->boxes[cell].lo, map->boxes[cell].hi);
}

static void check_map(const controller *who, const cell_map *map, test_random *random)
{
    for (size_t cell = 0; cell < map->count; cell += 1 + map->count / 300) {
        const double x = start_in(random, map, cell);
        const double truth = plant_risk(who, start_at(x));
        CHECK(map->bounds[cell].lo - 1e-12 <= truth && truth <= map->bounds[cell].hi + 1e-12,
              "%g at %.17g is outside [%g, %g]", truth, x, map->bounds[cell].lo,
              map->bounds[cell].hi);
    }
}

static void check_avoidable(const plant *rules, const shield_result *result, test_random *random)
{
    const controller bare = {rules, false, NULL};
    const controller best = {rules, true, NULL};
    const avoidable_set *found = &result->avoidable;
    for (size_t box = 0; box < found->map.count; box += 1 + found->map.count / 300) {
        const situation start = start_at(start_in(random, &found->map, box));
        const best_start *first = &result->best.starts[found->sources[box]];
        CHECK(plant_risk(&bare, start) > THRESHOLD && plant_risk(&best, start) <= THRESHOLD,
              "at %g", start.x);
        CHECK(first->action == BEST_NO_ACTION ||
                  plant_action_risk(&best, start, first->action) <= THRESHOLD,
              "action %d is not safe at %g", first->action, start.x);
        CU_ASSERT(first->policy == BEST_NO_ACTION || first->policy == plant_action(&bare, start));
    }
    for (size_t i = 0; i < found->listed_count; i++) {
        const shield_example *example = &result->examples[i];
        CU_ASSERT(interval_contains(*avoidable_box(found, example->box), example->state[0]));
        CU_ASSERT(i == 0 || found->map.bounds[example->box].lo <=
                                1.002 * found->map.bounds[example[-1].box].lo);
    }
}

void plant_analyse(shield_result *result, const model *loop, double work, int threads)
{
    const shield_options options = {
        .verify = {.aim = AIM_GAP, .then_map = true, .work = work, .threads = threads},
        .path = "shield.json"};
    smalto_error error = {0};
    REQUIRE(CHECK(shield_run(result, loop, &options, &error) == SMALTO_OK, "%s", error.message));
}

size_t plant_check_claims(const plant *rules, double work, test_random *random)
{
    model *loop = toy_load(rules->members, NULL);
    shield_result result;
    plant_analyse(&result, loop, work, 1);
    const controller bare = {rules, false, NULL};
    const controller shielded = {rules, false, result.shielded};
    check_map(&bare, &result.before.found.map, random);
    check_map(&(controller){rules, true, NULL}, &result.best.map, random);
    check_map(&shielded, &result.after.found.map, random);
    check_avoidable(rules, &result, random);
    for (size_t cell = 0; cell < result.best.map.count; cell++) {
        const situation start = start_at(start_in(random, &result.best.map, cell));
        CHECK(result.best.starts[cell].touched ||
                  plant_action(&shielded, start) == plant_action(&bare, start),
              "the shield overrides at %.17g", start.x);
    }
    const size_t regions = result.shielded->shield->count;
    shield_result_free(&result);
    model_free(loop);
    return regions;
}
