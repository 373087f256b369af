/* The cells with the highest splitting scores for their cost are refined. */
#include "abstraction/partition/steer/splits.h"

#include <stdlib.h>
#include <string.h>

#include "abstraction/partition/steer/scores.h"

enum {
    RANKS = 1024,
    RANK_SHIFT = 48 /* Sixteen ranks to a factor of two. */
};

/* The doublings that a cell deserves, best first. */
typedef struct {
    size_t count;
    size_t axis[SPLIT_LEVELS]; /* The number of axes stands for the noise. */
    size_t rank[SPLIT_LEVELS];
    double gain[SPLIT_LEVELS], units[SPLIT_LEVELS];
} proposal;

static size_t rank_of(double gain_per_unit)
{
    const uint64_t rank = double_bits(1.0 + gain_per_unit) - double_bits(1.0);
    return rank >> RANK_SHIFT < RANKS ? (size_t)(rank >> RANK_SHIFT) : RANKS - 1;
}

/* Halving an axis removes half of its score, and doubles the cost of going on. */
static void propose(proposal *offer, const partition *self, const split_scores *found, size_t state)
{
    const node_id leaf = self->node_of[state];
    const uint64_t *scores = found->values + state * found->size;
    double units = 0.0;
    memset(offer->axis, 0, sizeof offer->axis);
    for (offer->count = 0; offer->count < SPLIT_LEVELS; offer->count++) {
        const size_t level = offer->count;
        offer->gain[level] = 0.0;
        for (size_t axis = 0; axis < found->size; axis++) {
            double gain = (double)scores[axis];
            for (size_t i = 0; i < level; i++) {
                gain *= offer->axis[i] == axis ? 0.5 : 1.0;
            }
            if (gain > offer->gain[level]) {
                offer->gain[level] = gain;
                offer->axis[level] = axis;
            }
        }
        if (offer->gain[level] == 0.0) {
            return;
        }
        units = level == 0 ? cell_units(&self->space.cells[leaf]) : 2.0 * units;
        offer->units[level] = units;
        offer->rank[level] = rank_of(offer->gain[level] / units);
    }
}

/* The doublings of rank `least` are taken while `units` last, and all better ones. */
typedef struct {
    size_t least;
    double units;
} cutoff;

static cutoff find_cutoff(const partition *self, const split_scores *found, double units)
{
    double gains[RANKS] = {0.0};
    double costs[RANKS] = {0.0};
    double total = 0.0;
    for (size_t state = GAME_ENDS; state < self->game.state_count; state++) {
        proposal offer;
        propose(&offer, self, found, state);
        for (size_t i = 0; i < offer.count; i++) {
            gains[offer.rank[i]] += i == 0 ? offer.gain[i] : 0.0;
            costs[offer.rank[i]] += offer.units[i];
        }
        total += offer.count > 0 ? offer.gain[0] : 0.0;
    }
    double wanted = tuning->partition_score_met * total;
    size_t rank = RANKS - 1;
    for (; rank > 0 && costs[rank] < units && gains[rank] < wanted; rank--) {
        units -= costs[rank];
        wanted -= gains[rank];
    }
    return (cutoff){rank, units};
}

struct split_choice {
    const partition *owner;
    split_scores scores;
    cutoff limit;
};

round_end splits_choose(split_choice **choice, uint64_t *work, pass_costs *costs,
                        const partition *self, double units, const round_budget *budget)
{
    split_choice *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return ROUND_MEMORY;
    }
    const round_end end = partition_score(&made->scores, costs, self, budget);
    *work = costs->scoring_work;
    if (end != ROUND_DONE) {
        splits_free(made);
        return end;
    }
    made->owner = self;
    made->limit = find_cutoff(self, &made->scores, units);
    *choice = made;
    return ROUND_DONE;
}

void splits_free(split_choice *choice)
{
    free(choice->scores.values);
    free(choice);
}

size_t splits_for(size_t axes[SPLIT_LEVELS], split_choice *choice, size_t state)
{
    cutoff *limit = &choice->limit;
    proposal offer;
    propose(&offer, choice->owner, &choice->scores, state);
    size_t levels = 0;
    for (; levels < offer.count && offer.rank[levels] >= limit->least; levels++) {
        if (offer.rank[levels] == limit->least) {
            if (limit->units <= 0.0) {
                break;
            }
            limit->units -= offer.units[levels];
        }
        axes[levels] = offer.axis[levels];
    }
    return levels;
}
