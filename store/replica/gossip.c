/* What the members tell each other of their health, and a leader's giving way to one that is better off. */
#include "store/replica/internal.h"

#include "base/log.h"
#include "records/message.h"

#include <sys/param.h>

enum { SILENCE_MS = 1000, STUCK_MS = 2000 };

static const struct news *news_of(const struct consensus *consensus, uint64_t id)
{
    for (const struct news *news = consensus->news; news < consensus->news + COUNT_OF(consensus->news); news++) {
        if (news->id == id)
            return news;
    }
    return NULL;
}

static struct news *stalest_news(struct consensus *consensus)
{
    struct news *stalest = consensus->news + 1; /* The first is this member's own. */
    for (struct news *news = stalest; news < consensus->news + COUNT_OF(consensus->news); news++)
        stalest = news->heard_ms < stalest->heard_ms ? news : stalest;
    return stalest;
}

void gossip_hear(struct consensus *consensus, uint64_t id, const Replica__Health *health)
{
    struct news *news = (struct news *)news_of(consensus, id);
    news = news != NULL ? news : stalest_news(consensus);
    replica__health__free_unpacked(news->health, NULL);
    *news = (struct news){id, consensus->now_ms, heap_clone(health)};
}

Replica__Health gossip_health(const struct consensus *consensus, uint64_t id)
{
    const struct news *news = news_of(consensus, id);
    bool is_known = news != NULL && news->health != NULL, is_own = id == consensus->self->id;
    Replica__Health health = is_known ? *news->health : (Replica__Health)REPLICA__HEALTH__INIT;
    if (!is_known || (!is_own && consensus->now_ms - news->heard_ms > SILENCE_MS))
        health.condition = REPLICA__HEALTH__CONDITION__UNREACHABLE;
    else if (is_own && consensus->is_full)
        health.condition = REPLICA__HEALTH__CONDITION__FULL;
    return health;
}

/* A leader that is copying can answer nothing, so any member with records will do better. */
static bool can_succeed(const struct consensus *consensus, uint64_t id)
{
    Replica__Health__Condition condition = gossip_health(consensus, id).condition;
    bool is_ailing = condition == REPLICA__HEALTH__CONDITION__FULL || condition == REPLICA__HEALTH__CONDITION__DAMAGED;
    return condition == REPLICA__HEALTH__CONDITION__FIT ||
           (is_ailing &&
            gossip_health(consensus, consensus->self->id).condition == REPLICA__HEALTH__CONDITION__COPYING);
}

/* Handing over to one that has just stopped would hold writes up for nothing. */
static bool is_heir(const struct consensus *consensus, const Store__Member *member)
{
    const struct news *news = news_of(consensus, member->id);
    return member->voter && member->id != consensus->self->id && news != NULL &&
           consensus->now_ms - news->heard_ms < 3 * ENGINE_HEARTBEAT_MS && can_succeed(consensus, member->id);
}

bool gossip_has_heir(const struct consensus *consensus)
{
    bool found = false;
    for (size_t i = 0; i < consensus->entries.roster->n_members; i++)
        found |= is_heir(consensus, consensus->entries.roster->members[i]);
    return found;
}

bool gossip_hand_over(struct consensus *consensus, uint64_t id)
{
    const Store__Roster *roster = consensus->entries.roster;
    for (size_t i = 0; i < roster->n_members; i++) {
        const Store__Member *member = roster->members[i];
        if ((id == 0 ? is_heir(consensus, member) : member->id == id) &&
            engine_hand_over(consensus->engine, member->id)) {
            log_line(LOG_INFO, "handing the lead over to %s", member->name);
            return true;
        }
    }
    return false;
}

/* A voter that restarts its log gives up its records until it has a copy, and yet counts towards the majority. If two
 * did so at once, only the leader might have them. The first keeps its whole log, from which the second can catch up.
 */
bool gossip_must_wait_its_turn(const struct consensus *consensus, uint64_t id)
{
    const Store__Roster *roster = consensus->entries.roster;
    bool another_copies = false;
    for (size_t i = 0; i < roster->n_members; i++) {
        const Store__Member *member = roster->members[i];
        bool copies = gossip_health(consensus, member->id).condition == REPLICA__HEALTH__CONDITION__COPYING;
        if (member->id == id && (copies || !member->voter))
            return false;
        another_copies |= member->voter && copies && member->id != consensus->self->id;
    }
    return another_copies;
}

/* To all, which also keeps the connections open for an election. */
static void announce(struct consensus *consensus, Replica__Health health)
{
    const Store__Roster *roster = consensus->entries.roster;
    Replica__Message message = REPLICA__MESSAGE__INIT;
    message.says_case = REPLICA__MESSAGE__SAYS_HEALTH;
    message.health = &health;
    for (size_t i = 0; i < roster->n_members; i++) {
        message.to = roster->members[i]->id;
        if (message.to != consensus->self->id)
            consensus_send(consensus, roster->members[i]->peer, &message, false);
    }
    consensus->announced_ms = consensus->now_ms;
}

/* A leader whose store has gone quiet may be busy, or its disk may hang. So it flushes its vote again, during which no
 * heartbeat leaves. If that takes long, the others elect a new one. */
static void try_disk(struct consensus *consensus)
{
    if (consensus->now_ms - MAX(consensus->news[0].heard_ms, consensus->tried_ms) < STUCK_MS)
        return;
    consensus->tried_ms = consensus->now_ms;
    consensus->entries.vote_is_unflushed = true;
}

void gossip_tick(struct consensus *consensus)
{
    Replica__Health own = gossip_health(consensus, consensus->self->id);
    if (consensus->now_ms - consensus->announced_ms >= ENGINE_HEARTBEAT_MS)
        announce(consensus, own);
    if (!engine_standing(consensus->engine).leads || !gossip_has_heir(consensus))
        return;
    try_disk(consensus);
    if (own.condition != REPLICA__HEALTH__CONDITION__FIT)
        gossip_hand_over(consensus, 0);
}
