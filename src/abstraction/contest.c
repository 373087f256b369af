#include "abstraction/contest.h"

/* Work, in nominal nanoseconds, that each method gets before it is judged. */
static const double TRIAL_WORK = 1e7;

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

/* The distance expected after `work`, if it goes on falling as the power of the work that it has
 * over the last threefold increase. */
static double forecast(const contestant *player, double work)
{
    const size_t known = player->rounds < CONTEST_HISTORY ? player->rounds : CONTEST_HISTORY;
    const double now = player->history[0].work;
    size_t then = 0;
    while (then + 1 < known && 3.0 * player->history[then].work > now) {
        then++;
    }
    const double growth = log(now / player->history[then].work);
    const double fall = log(player->history[then].distance / player->history[0].distance);
    const double power = growth > 0.0 ? lesser(greater(fall / growth, 0.0), 1.5) : 0.0;
    return player->history[0].distance * pow(now / work, power);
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
    const double ahead = 2.0 * work[1 - rested];
    const double ratio = forecast(&players[rested], ahead) / forecast(&players[1 - rested], ahead);
    /* The one behind keeps a share, smaller the worse it looks, in case it is only a slow starter.
     */
    const double share = ratio < 1.0 ? 1.0 : ratio < 1.1 ? 0.5 : ratio < 2.0 ? 0.15 : 0.04;
    return work[rested] <= share * work[1 - rested] ? rested : 1 - rested;
}
