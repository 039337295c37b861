/* The calls that show and change a cluster, and the vote that a new member gets by itself. */
#include "rpc/server/calls.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "rpc/server/authority.h"

#include <inttypes.h>

enum { CAUGHT_UP_ENTRIES = 32 };

static struct cluster_view view_of(struct service *service)
{
    return replica_view(service->replica, &service->arena);
}

static const struct sighting *sighting_of(const struct cluster_view *view, uint64_t id)
{
    for (size_t i = 0; i < view->roster->n_members; i++) {
        if (view->sightings[i].member->id == id)
            return &view->sightings[i];
    }
    return NULL;
}

/* It can vote only once its own log shows it to be a member. */
static bool has_caught_up(const struct cluster_view *view, const struct sighting *sighting)
{
    return sighting->health->condition == REPLICA__HEALTH__CONDITION__FIT && sighting->matched >= view->roster->index &&
           sighting->matched + CAUGHT_UP_ENTRIES >= view->standing.committed;
}

static const char *trouble_of(const struct sighting *sighting)
{
    switch (sighting->health->condition) {
    case REPLICA__HEALTH__CONDITION__FIT:
        return sighting->member->voter ? NULL : "is still catching up";
    case REPLICA__HEALTH__CONDITION__COPYING:
        return "has yet to copy the records";
    case REPLICA__HEALTH__CONDITION__DAMAGED:
        return "has damaged records";
    case REPLICA__HEALTH__CONDITION__FULL:
        return "has a full disk";
    default:
        return "cannot be reached";
    }
}

void members_list_alarms(struct service *service, struct store_findings *alarms)
{
    struct arena *arena = &service->arena;
    struct cluster_view view = view_of(service);
    for (const struct sighting *each = view.sightings; each < view.sightings + view.roster->n_members; each++) {
        if (trouble_of(each) != NULL)
            ARENA_APPEND(arena, alarms->lines, alarms->count,
                         arena_printf(arena, "the member %s %s", each->member->name, trouble_of(each)));
    }
    if (member_damage(service->store) != NULL)
        ARENA_APPEND(arena, alarms->lines, alarms->count, (char *)member_damage(service->store));
}

static Rpc__Member *describe_member(const struct sighting *sighting, struct arena *arena)
{
    Rpc__Member *member = ARENA_NEW(arena, Rpc__Member, RPC__MEMBER__INIT);
    MESSAGE_SET(member, id, sighting->member->id);
    member->name = sighting->member->name;
    member->peer = sighting->member->peer;
    member->url = sighting->member->url;
    MESSAGE_SET(member, voter, sighting->member->voter);
    MESSAGE_SET(member, condition, (Rpc__Member__Condition)sighting->health->condition);
    MESSAGE_SET(member, applied, sighting->health->applied);
    MESSAGE_SET(member, compared, sighting->health->compared);
    MESSAGE_SET(member, is_comparing, sighting->health->is_comparing);
    MESSAGE_SET_IF_GIVEN(member, digest, sighting->health->digest);
    return member;
}

void members_describe(struct call *call)
{
    const Store__Membership *membership = member_of(call->service->store);
    struct cluster_view view = view_of(call->service);
    Rpc__Members *members = call->reply.members = ARENA_NEW(call->arena, Rpc__Members, RPC__MEMBERS__INIT);
    MESSAGE_SET(members, cluster, membership->cluster);
    MESSAGE_SET(members, term, view.standing.term);
    members->has_leader = (members->leader = view.standing.leader) != 0;
    MESSAGE_SET(members, answering, membership->self->id);
    MESSAGE_SET(members, committed, view.standing.committed);
    for (size_t i = 0; i < view.roster->n_members; i++)
        ARENA_APPEND(call->arena, members->members, members->n_members,
                     describe_member(&view.sightings[i], call->arena));
}

static enum bobbin_code describe(struct call *call)
{
    members_describe(call);
    return BOBBIN_OK;
}

static enum bobbin_code check_cluster(const struct call *call, struct bobbin_error *error)
{
    if (member_of(call->service->store) == NULL)
        return error_set(error, BOBBIN_UNSUPPORTED, "this is a single server. `bobbin cluster init` starts a cluster");
    return call->service->replica == NULL ? reign_check(call->service, error) : BOBBIN_OK;
}

enum bobbin_code call_members(struct call *call, struct bobbin_error *error)
{
    if (check_cluster(call, error) != BOBBIN_OK)
        return error_code(error);
    struct cluster_view view = view_of(call->service);
    call->was_dispatched = false;
    bool knows_another = !view.standing.leads && roster_find(view.roster, view.standing.leader) != NULL;
    return knows_another ? error_set(error, BOBBIN_UNAVAILABLE, "another member leads") : describe(call);
}

enum bobbin_code call_compare(struct call *call, struct bobbin_error *error)
{
    uint64_t index;
    if (check_cluster(call, error) != BOBBIN_OK || replica_compare(call->service->replica, &index, error) != BOBBIN_OK)
        return error_code(error);
    describe(call);
    MESSAGE_SET(call->reply.members, compared, index);
    return BOBBIN_OK;
}

/* The caller goes on to the next leader, which finds nothing left to do or does it then. */
static enum bobbin_code give_way(struct service *service, uint64_t heir, struct bobbin_error *error)
{
    if (replica_hand_over(service->replica, heir))
        return error_set(error, BOBBIN_UNAVAILABLE, "the lead has been handed over");
    return error_set(error, BOBBIN_FAILED, "the leader could not hand over. `bobbin cluster` shows who is behind");
}

enum bobbin_code call_hand_over(struct call *call, struct bobbin_error *error)
{
    if (check_cluster(call, error) != BOBBIN_OK)
        return error_code(error);
    struct cluster_view view = view_of(call->service);
    const struct sighting *heir = sighting_of(&view, call->request->hand_over);
    if (heir == NULL)
        return error_set(error, BOBBIN_NOT_FOUND, "the cluster has no member %" PRIu64, call->request->hand_over);
    if (heir->member->id == member_of(call->service->store)->self->id)
        return describe(call);
    if (trouble_of(heir) != NULL)
        return error_set(error, BOBBIN_FAILED, "%s %s, so it cannot lead", heir->member->name, trouble_of(heir));
    return give_way(call->service, heir->member->id, error);
}

static bool keeps_majority(const struct cluster_view *view, const struct sighting *leaver)
{
    size_t voters = 0, reachable = 0;
    for (const struct sighting *each = view->sightings; each < view->sightings + view->roster->n_members; each++) {
        bool votes = each != leaver && each->member->voter;
        voters += votes;
        reachable += votes && each->health->condition != REPLICA__HEALTH__CONDITION__UNREACHABLE;
    }
    return 2 * reachable > voters;
}

/* Its credentials go first, so that a repeat still finds the name. */
static enum bobbin_code dismiss(struct service *service, uint64_t id, const char *spared_name,
                                struct bobbin_error *error)
{
    struct cluster_view view = view_of(service);
    const struct sighting *leaver = sighting_of(&view, id);
    if (leaver == NULL)
        return BOBBIN_OK;
    const char *name = leaver->member->name;
    if (roster_votes_alone(view.roster, id))
        return error_set(error, BOBBIN_FAILED,
                         "only %s has a vote. To go back to a single server, use `bobbin cluster dissolve`", name);
    if (!keeps_majority(&view, leaver))
        return error_set(error, BOBBIN_FAILED,
                         "without %s no majority could be reached. Bring back or remove those that are down first",
                         name);
    if (id == member_of(service->store)->self->id)
        return give_way(service, 0, error);
    if (strcmp(name, spared_name) != 0 && grants_revoke(&service->grants, bytes_of_text(name), error) != BOBBIN_OK)
        return error_code(error);
    Store__Roster *roster = view.roster;
    size_t at = (size_t)(leaver - view.sightings);
    memmove(roster->members + at, roster->members + at + 1, (--roster->n_members - at) * sizeof *roster->members);
    if (replica_set_roster(service->replica, *roster, error) != BOBBIN_OK)
        return error_code(error);
    log_line(LOG_INFO, "removed the member %s", name);
    return BOBBIN_OK;
}

enum bobbin_code call_dismiss(struct call *call, struct bobbin_error *error)
{
    if (check_cluster(call, error) != BOBBIN_OK ||
        dismiss(call->service, call->request->dismiss, "", error) != BOBBIN_OK)
        return error_code(error);
    return describe(call);
}

static const char *address_in(const char *url)
{
    return strrchr(url, '/') + 1;
}

static bool listens_at(const Store__Member *member, const char *address)
{
    return strcasecmp(member->peer, address) == 0 || strcasecmp(address_in(member->url), address) == 0;
}

static enum bobbin_code check_newcomer(const Store__Roster *roster, const Store__Member *newcomer, uint64_t replaced,
                                       struct bobbin_error *error)
{
    for (size_t i = 0; i < roster->n_members; i++) {
        const Store__Member *other = roster->members[i];
        bool same_name = strcmp(other->name, newcomer->name) == 0;
        if (other->id != replaced &&
            (same_name || listens_at(other, newcomer->peer) || listens_at(other, address_in(newcomer->url))))
            return error_set(error, BOBBIN_MALFORMED,
                             "the member %s has that %s. Use another, or `bobbin cluster replace %s`", other->name,
                             same_name ? "name" : "address", other->name);
    }
    if (roster->n_members - (roster_find(roster, replaced) != NULL) < CONSENSUS_MEMBERS_MAX)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_TOO_LARGE, "the cluster has %d members, which is the limit", CONSENSUS_MEMBERS_MAX);
}

static enum bobbin_code admit(struct service *service, Store__Member *newcomer, uint64_t replaced,
                              struct bobbin_error *error)
{
    if (check_newcomer(view_of(service).roster, newcomer, replaced, error) != BOBBIN_OK ||
        dismiss(service, replaced, newcomer->name, error) != BOBBIN_OK)
        return error_code(error);
    Store__Roster roster = *view_of(service).roster;
    Store__Member *members[CONSENSUS_MEMBERS_MAX];
    roster.members = memcpy(members, roster.members, roster.n_members * sizeof *members);
    members[roster.n_members++] = newcomer;
    if (replica_set_roster(service->replica, roster, error) != BOBBIN_OK)
        return error_code(error);
    log_line(LOG_INFO, "added the member %s, which gets its vote once it has caught up", newcomer->name);
    return BOBBIN_OK;
}

enum bobbin_code call_join(struct call *call, struct bobbin_error *error)
{
    const Rpc__Join *join = call->request->join;
    struct service *service = call->service;
    if (check_cluster(call, error) != BOBBIN_OK || endpoint_check_name(join->peer, error) != BOBBIN_OK ||
        endpoint_check_name(join->url, error) != BOBBIN_OK)
        return error_code(error);
    if (join->id == 0)
        return error_set(error, BOBBIN_MALFORMED, "a member needs an id");
    Store__Member newcomer = STORE__MEMBER__INIT;
    newcomer.id = join->id;
    newcomer.name = arena_printf(call->arena, "%s", grants_find(&service->grants, call->request->secret)->name);
    newcomer.peer = arena_text(call->arena, join->peer);
    newcomer.url = arena_text(call->arena, join->url);
    call->reply.has_authority = true;
    if (endpoint_check_member(newcomer.peer, newcomer.url, error) != BOBBIN_OK ||
        authority_read(service->directory, call->arena, &call->reply.authority, error) != BOBBIN_OK ||
        (roster_find(view_of(service).roster, join->id) == NULL &&
         admit(service, &newcomer, join->replaces, error) != BOBBIN_OK))
        return error_code(error);
    return describe(call);
}

enum bobbin_code members_check_revocation(struct service *service, bytes name, struct bobbin_error *error)
{
    const Store__Membership *membership = member_of(service->store);
    for (size_t i = 0; membership != NULL && i < membership->marker->roster->n_members; i++) {
        if (bytes_equal(name, bytes_of_text(membership->marker->roster->members[i]->name)))
            return error_set(error, BOBBIN_MALFORMED,
                             "%s is a member of the cluster. `bobbin cluster remove` it instead", TEXT_SHOWN(name));
    }
    return BOBBIN_OK;
}

void members_tend(struct service *service)
{
    const Store__Roster *roster = member_of(service->store)->marker->roster;
    bool all_vote = true;
    for (size_t i = 0; i < roster->n_members; i++)
        all_vote &= roster->members[i]->voter;
    if (all_vote || replica_reign(service->replica) == 0)
        return;
    struct cluster_view view = view_of(service);
    for (size_t i = 0; i < view.roster->n_members; i++) {
        Store__Member *member = view.roster->members[i];
        if (member->voter || !has_caught_up(&view, &view.sightings[i]))
            continue;
        member->voter = true;
        if (replica_set_roster(service->replica, *view.roster, &(struct bobbin_error){0}) == BOBBIN_OK)
            log_line(LOG_INFO, "the member %s has caught up, and now votes", member->name);
        break;
    }
    arena_reset(&service->arena);
}
