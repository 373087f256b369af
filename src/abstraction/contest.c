#include "abstraction/contest.h"

/* Work, in nominal nanoseconds, that each method gets before it is judged. */
static const double TRIAL_WORK = 1e7;
/* A distance that falls faster than this power of the work will not do so for long. */
static const double STEEP = 1.5;
/* Forecasts reach no further than this multiple of the work so far. */
static const double FARTHEST = 16.0;

/* The aim's own measure often stays at 1 for long, so the mean gap shows progress until it moves.
 */
static double distance_of(const cell_tally *tally, const contest_goal *goal)
{
    const double gap = tally->mean.hi - tally->mean.lo;
    const double undecided = tally->volume[VERDICT_UNDECIDED];
    switch (goal->target) {
    case AIM_GAP:
        return gap;
    case AIM_MAP:
        return undecided * (0.9 + 0.1 * gap);
    case AIM_WORST:
        return greater(tally->worst.hi - goal->worst_lower, 0.0) * (0.5 + 0.5 * gap);
    default:
        return greater(tally->worst.hi - goal->loop->threshold.lo, 0.0) * (undecided + gap);
    }
}

void contest_record(contestant *player, const contest_goal *goal)
{
    player->way->state(player->abstraction, &player->state);
    memmove(player->history + 1, player->history, sizeof player->history - sizeof *player->history);
    player->history[0].work = (double)player->state.work + 1.0;
    player->history[0].distance = distance_of(&player->state.tally, goal) + 1e-300;
    player->history[0].gap = player->state.tally.mean.hi - player->state.tally.mean.lo;
    player->rounds++;
}

size_t contest_leader(const contestant *players, size_t count, const contest_goal *goal)
{
    size_t leader = 0;
    for (size_t i = 1; i < count; i++) {
        const cell_tally *mine = &players[i].state.tally;
        const cell_tally *theirs = &players[leader].state.tally;
        const double lead = distance_of(theirs, goal) - distance_of(mine, goal);
        const bool is_tighter = mine->mean.hi - mine->mean.lo < theirs->mean.hi - theirs->mean.lo;
        leader = lead > 0.0 || (lead == 0.0 && is_tighter) ? i : leader;
    }
    return leader;
}

/* How a method has fared over the last threefold increase of its work. */
typedef struct {
    double power;    /* Its distance has fallen as this power of the work... */
    double settling; /* ...and so have the odds of its mean gap. */
} trend;

static double odds(double gap)
{
    return greater(gap, 1e-300) / greater(1.0 - gap, 1e-300);
}

static trend trend_of(const contestant *player)
{
    const size_t known = player->rounds < CONTEST_HISTORY ? player->rounds : CONTEST_HISTORY;
    const double now = player->history[0].work;
    size_t then = 0;
    while (then + 1 < known && 3.0 * player->history[then].work > now) {
        then++;
    }
    const double growth = log(now / player->history[then].work);
    if (!(growth > 0.0)) {
        return (trend){0.0, 0.0};
    }
    const double fall = log(player->history[then].distance / player->history[0].distance);
    return (trend){greater(fall / growth, 0.0),
                   log(odds(player->history[then].gap) / odds(player->history[0].gap)) / growth};
}

/* The distance expected after `work`, if the trend goes on. */
static double forecast(const contestant *player, double work)
{
    const double power = lesser(trend_of(player).power, STEEP);
    return player->history[0].distance * pow(player->history[0].work / work, power);
}

/* The work after which the trend meets the aim. It is not trusted far. */
static double work_for_aim(const contestant *player, const contest_goal *goal)
{
    const double work = player->history[0].work;
    const double excess = player->history[0].distance / goal->precision;
    const double needed = work * lesser(pow(excess, 1.0 / trend_of(player).power), FARTHEST);
    return goal->left > 0 ? lesser(needed, work + (double)goal->left) : needed;
}

/* An unrolling settles the initial box piece by piece at a steady pace, and only once all of it has
 * been through does its distance plunge. No power of the work foresees that. */
static bool is_catching_up(const contestant *player, const contestant *rival,
                           const contest_goal *goal)
{
    const trend lately = trend_of(player);
    const double gap = player->history[0].gap;
    const bool is_steady = gap > 0.1 && gap < 1.0 && lately.settling > 0.8;
    return (goal->target == AIM_MAP || goal->target == AIM_GAP) &&
           player->history[0].distance > rival->history[0].distance &&
           (lately.power > STEEP ||
            (is_steady && 2.0 * player->history[0].work / (1.0 - gap) < work_for_aim(rival, goal)));
}

/* The last one left goes on unless a limit stopped a better one that has had less work. */
static bool may_go_on_alone(const contestant *players, size_t last, const contest_goal *goal)
{
    const contestant *other = &players[1 - last];
    const cell_tally *tally = &other->state.tally;
    return contest_leader(players, 2, goal) == last ||
           (other->end == ROUND_STALLED && tally->mean.hi - tally->mean.lo > 1e-9) ||
           (double)players[last].state.work < greater((double)other->state.work, 10.0 * TRIAL_WORK);
}

size_t contest_next(const contestant *players, size_t count, const contest_goal *goal)
{
    const bool first_plays = players[0].end == ROUND_DONE;
    if (count == 1) {
        return first_plays ? 0 : count;
    }
    if (!first_plays || players[1].end != ROUND_DONE) {
        const size_t last = first_plays ? 0 : 1;
        return players[last].end == ROUND_DONE && may_go_on_alone(players, last, goal) ? last
                                                                                       : count;
    }
    const double work[2] = {players[0].history[0].work, players[1].history[0].work};
    const size_t rested = work[1] < work[0] ? 1 : 0;
    if (work[rested] < TRIAL_WORK) {
        return rested;
    }
    const size_t late = players[0].way == &unroll_method ? 0 : 1;
    if (is_catching_up(&players[late], &players[1 - late], goal)) {
        return work[late] <= 2.0 * work[1 - late] ? late : 1 - late;
    }
    const double ahead = 2.0 * work[1 - rested];
    const double ratio = forecast(&players[rested], ahead) / forecast(&players[1 - rested], ahead);
    /* The one behind keeps a share, smaller the worse it looks, in case it is only a slow starter.
     */
    const double share = ratio < 1.0 ? 1.0 : ratio < 1.1 ? 0.5 : ratio < 2.0 ? 0.15 : 0.04;
    return work[rested] <= share * work[1 - rested] ? rested : 1 - rested;
}
