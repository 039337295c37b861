/* Virtual time. Each actor has a beat, at its own phase of an interval, and acts on a beat only if it has set its alarm
 * or is on a rota that is running. Time goes straight to the next act, so an idle stretch costs nothing. */
#ifndef TOOLS_SIMULATE_AGENDA_H
#define TOOLS_SIMULATE_AGENDA_H

#include "scheduler/ranking.h"

struct rota {
    int64_t interval_ms;
    struct ranking members;
};

struct actor {
    int64_t serial; /* Unique. It orders those that act at the same time. */
    struct rota *rota;
    int64_t phase_ms;
    struct rank alarm, turn;
};

struct act {
    int64_t time_ms;
    struct actor *actor; /* NULL for none. */
};

struct agenda {
    int64_t now_ms, acting; /* The serial of the latest to act. */
    struct ranking alarms;
    struct rota nodes, masters, rounds;
    struct rota deadlines; /* Its beat is each millisecond, and nobody is on it. */
};

/* For its first beat that is neither past nor before `time_ms`. It replaces the alarm before. */
void agenda_set_alarm(struct agenda *agenda, struct actor *actor, int64_t time_ms);
void agenda_set_on_rota(struct actor *actor, bool on_rota);

struct act agenda_next_alarm(const struct agenda *agenda);
struct act agenda_next_act(const struct agenda *agenda); /* With the rotas running. */
void agenda_advance(struct agenda *agenda, struct act act);

#endif
