#include "tools/simulate/agenda.h"

#include <sys/param.h>

static int64_t next_beat(const struct agenda *agenda, const struct actor *actor, int64_t time_ms)
{
    int64_t interval_ms = actor->rota->interval_ms;
    int64_t earliest_ms = MAX(time_ms, agenda->now_ms + (actor->serial <= agenda->acting));
    return earliest_ms + (actor->phase_ms - earliest_ms % interval_ms + interval_ms) % interval_ms;
}

void agenda_set_alarm(struct agenda *agenda, struct actor *actor, int64_t time_ms)
{
    ranking_put(&agenda->alarms, &actor->alarm, RANK_KEY(next_beat(agenda, actor, time_ms), actor->serial));
}

void agenda_set_on_rota(struct actor *actor, bool on_rota)
{
    if (!on_rota)
        rank_remove(&actor->turn);
    else if (actor->turn.ranking == NULL)
        ranking_put(&actor->rota->members, &actor->turn, RANK_KEY(actor->phase_ms, actor->serial));
}

struct act agenda_next_alarm(const struct agenda *agenda)
{
    struct actor *actor = RANKED(ranking_first(&agenda->alarms), struct actor, alarm);
    return (struct act){actor == NULL ? 0 : actor->alarm.key.part[0], actor};
}

static struct act next_turn(const struct agenda *agenda, const struct rota *rota)
{
    struct rank *turn = ranking_from(&rota->members, RANK_KEY(agenda->now_ms % rota->interval_ms, agenda->acting + 1));
    struct actor *actor = RANKED(turn != NULL ? turn : ranking_first(&rota->members), struct actor, turn);
    return (struct act){actor == NULL ? 0 : next_beat(agenda, actor, 0), actor};
}

static struct act earlier(struct act a, struct act b)
{
    if (a.actor == NULL || b.actor == NULL)
        return a.actor == NULL ? b : a;
    return rank_key_compare(RANK_KEY(a.time_ms, a.actor->serial), RANK_KEY(b.time_ms, b.actor->serial)) < 0 ? a : b;
}

struct act agenda_next_act(const struct agenda *agenda)
{
    return earlier(earlier(agenda_next_alarm(agenda), next_turn(agenda, &agenda->rounds)),
                   earlier(next_turn(agenda, &agenda->nodes), next_turn(agenda, &agenda->masters)));
}

void agenda_advance(struct agenda *agenda, struct act act)
{
    agenda->now_ms = act.time_ms;
    agenda->acting = act.actor->serial;
    if (act.actor->alarm.key.part[0] == act.time_ms)
        rank_remove(&act.actor->alarm);
}
