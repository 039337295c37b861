/* Upkeep that each member of a cluster does for itself. */
#include "base/file.h"
#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "tools/cluster/cluster.h"
#include "tools/shared/output.h"

#include <unistd.h>

enum { CATCH_UP_MS = 5000, POLL_MICROSECONDS = 20000 };

static const Rpc__Member *find_laggard(const Rpc__Members *members, uint64_t index)
{
    for (size_t i = 0; i < members->n_members; i++) {
        const Rpc__Member *member = members->members[i];
        if (member->condition != RPC__MEMBER__CONDITION__UNREACHABLE &&
            member->condition != RPC__MEMBER__CONDITION__COPYING && member->applied < index)
            return member;
    }
    return NULL;
}

/* A follower applies a write a moment after it is acknowledged, so it could compact a secret that is already removed.
 */
static enum bobbin_code await_laggards(struct job *job, Rpc__Members **members, struct bobbin_error *error)
{
    uint64_t index = (*members)->committed;
    int64_t deadline_ms = system_now_ms() + CATCH_UP_MS;
    const Rpc__Member *laggard;
    while ((laggard = find_laggard(*members, index)) != NULL && system_now_ms() < deadline_ms) {
        usleep(POLL_MICROSECONDS);
        if (members_fetch(job, members, error) != BOBBIN_OK)
            return error_code(error);
    }
    if (laggard != NULL)
        log_line(LOG_WARNING, "%s is behind, so it may still hold records that were removed", NAME_SHOWN(laggard));
    return BOBBIN_OK;
}

static enum bobbin_code take_turn(struct job *job, const Rpc__Members *members, const Rpc__Member *member,
                                  turn_work *work, struct bobbin_error *error)
{
    const struct options *given = &job->options;
    struct bobbin_options options = {NULL, member->url, given->credentials, (unsigned)given->timeout * 1000};
    if (given->credentials == NULL && given->data != NULL)
        options.credentials = arena_printf(&job->arena, "%s", PATH_IN(given->data, STORE_MEMBER_FILE));
    struct turn turn = {.member = member->name, .without_leader = members->leader == 0};
    if (connect_client(&options, &turn.client, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = work(job, &turn, error);
    bobbin_close(turn.client);
    return code;
}

static bool succeeds_on(struct job *job, const Rpc__Members *members, const Rpc__Member *member, turn_work *work)
{
    struct bobbin_error error;
    enum bobbin_code code = take_turn(job, members, member, work, &error);
    fflush(stdout);
    if (code != BOBBIN_OK)
        log_line(LOG_ERROR, "%s: %s", member->name, error.message);
    return code == BOBBIN_OK;
}

enum bobbin_code members_in_turn(struct job *job, turn_work *work, struct bobbin_error *error)
{
    Rpc__Members *members;
    if (job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK || members_if_any(job, &members, error) != BOBBIN_OK)
        return error_code(error);
    if (members == NULL)
        return work(job, &(struct turn){.client = job->client}, error);
    if (await_laggards(job, &members, error) != BOBBIN_OK)
        return error_code(error);
    const Rpc__Member *leader = members_with_id(members, members->leader);
    size_t failures = 0;
    for (size_t i = 0; i < members->n_members; i++)
        failures += members->members[i] != leader && !succeeds_on(job, members, members->members[i], work);
    failures += leader != NULL && !succeeds_on(job, members, leader, work);
    if (failures > 0)
        return error_set(error, BOBBIN_FAILED, "it failed on %zu of %zu member(s)", failures, members->n_members);
    return BOBBIN_OK;
}

json_t *turn_json(const struct turn *turn, json_t *object)
{
    if (turn->member != NULL)
        json_object_set_new(object, "member", output_json_text(bytes_of_text(turn->member)));
    return object;
}

void turn_print_label(const struct turn *turn)
{
    if (turn->member != NULL)
        printf("%s: ", TEXT_SHOWN(bytes_of_text(turn->member)));
}
