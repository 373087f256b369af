/* Small plants, with dynamic programming over every run. */
#ifndef SMALTO_TESTS_SHIELD_PLANTS_H
#define SMALTO_TESTS_SHIELD_PLANTS_H

#include "analysis/shield.h"
#include "support/test.h"

enum {
    HORIZON = 4,
    PLANTS = 5
};

#define THRESHOLD 0.1

typedef struct {
    const char *members;
    double twice, hold, persist, gust, drift;
    bool has_goal; /* `final` asks for x > 0.6. */
} plant;

extern const plant plants[PLANTS];

typedef struct {
    const plant *rules;
    bool is_best;
    const model *shielded; /* May be NULL. */
} controller;

typedef struct {
    double x;
    size_t step;
    int held;
    bool burst;
} situation;

static inline situation start_at(double x)
{
    return (situation){x, 0, -1, false};
}

size_t plant_action(const controller *who, situation now);
double plant_risk(const controller *who, situation now);
double plant_action_risk(const controller *who, situation now, size_t action);

void plant_analyse(shield_result *result, const model *loop, double work, int threads);

/* Holds every claim of a shield analysis against the truth. Returns the shield's regions. */
size_t plant_check_claims(const plant *rules, double work, test_random *random);

#endif
