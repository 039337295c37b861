/* `cluster`: the members, as the leader sees them, or a member that knows no leader, or a stopped one. */
#include "base/log.h"
#include "base/text.h"
#include "tools/cluster/cluster.h"
#include "tools/shared/output.h"

#include <inttypes.h>
#include <sys/param.h>

enum { UNKNOWN = -1 };

struct line {
    const char *name, *peer, *url, *role, *condition;
    uint64_t id;
    int64_t applied, lag;
    const struct log_end *log_end; /* Only for the stopped member itself. */
};

json_t *json_of_member(const char *name, uint64_t id, const char *peer, const char *url)
{
    return json_pack("{so so so so}", "name", output_json_text(bytes_of_text(name)), "id",
                     json_sprintf("%016" PRIx64, id), "peer", output_json_text(bytes_of_text(peer)), "url",
                     output_json_text(bytes_of_text(url)));
}

static json_t *json_of_count(int64_t count)
{
    return count == UNKNOWN ? json_null() : json_integer(count);
}

static json_t *json_of_line(const struct line *line)
{
    json_t *object = JSON_OF_MEMBER(line);
    json_object_update_new(object, json_pack("{ss ss so so}", "role", line->role, "condition", line->condition,
                                             "applied", json_of_count(line->applied), "lag", json_of_count(line->lag)));
    if (line->log_end != NULL)
        json_object_set_new(
            object, "log_end",
            json_pack("{sI sI}", "term", (json_int_t)line->log_end->term, "index", (json_int_t)line->log_end->index));
    return object;
}

static const char *text_of_count(int64_t count, struct arena *arena)
{
    return count == UNKNOWN ? "-" : arena_printf(arena, "%" PRId64, count);
}

static void show(struct job *job, struct table *table, const struct line *line)
{
    if (job->options.json) {
        output_json(json_of_line(line));
        return;
    }
    if (table->columns == 0)
        TABLE_ADD_TEXTS(table, "NAME", "ROLE", "CONDITION", "APPLIED", "LAG", "PEER", "URL");
    TABLE_ADD_TEXTS(table, line->name, line->role, line->condition, text_of_count(line->applied, &job->arena),
                    text_of_count(line->lag, &job->arena), line->peer, line->url);
}

static const char *role_of(bool voter)
{
    return voter ? "follower" : "joining";
}

static struct line line_of_running(const Rpc__Members *members, const Rpc__Member *member)
{
    bool lag_is_known = member->has_applied && members->leader != 0;
    return (struct line){
        member->name,
        member->peer,
        member->url,
        member->id == members->leader ? "leader" : role_of(member->voter),
        members_condition(member),
        member->id,
        .applied = member->has_applied ? (int64_t)member->applied : UNKNOWN,
        .lag = lag_is_known ? (int64_t)(members->committed - MIN(member->applied, members->committed)) : UNKNOWN,
    };
}

static enum bobbin_code show_running(struct job *job, struct bobbin_error *error)
{
    Rpc__Members *members;
    if (members_fetch(job, &members, error) != BOBBIN_OK)
        return error_code(error);
    struct table table = {0};
    for (size_t i = 0; i < members->n_members; i++) {
        struct line line = line_of_running(members, members->members[i]);
        show(job, &table, &line);
    }
    table_finish(&table);
    const Rpc__Member *answering = members_with_id(members, members->answering);
    if (members->leader == 0)
        log_line(LOG_WARNING,
                 "there is no leader, as far as %s knows. One is elected once a majority of the members can reach each "
                 "other",
                 answering == NULL ? "the member that answered" : answering->name);
    return BOBBIN_OK;
}

static struct line line_of_stopped(const Store__Member *member)
{
    return (struct line){
        member->name, member->peer, member->url,        role_of(member->voter),
        "unknown",    member->id,   .applied = UNKNOWN, .lag = UNKNOWN,
    };
}

/* A member that has yet to copy the records, or was removed, is not in its own roster. */
static enum bobbin_code show_stopped(struct job *job, struct store *store, const void *unused,
                                     struct bobbin_error *error)
{
    (void)unused;
    const Store__Membership *membership = member_of(store);
    struct log_end end;
    if (founding_inspect(store, &job->arena, &end, error) != BOBBIN_OK)
        return error_code(error);
    struct line own = line_of_stopped(membership->self);
    own.role = role_of(false);
    own.condition = "stopped";
    own.applied = (int64_t)membership->marker->index;
    own.log_end = &end;
    struct table table = {0};
    for (size_t i = 0; i < end.roster->n_members; i++) {
        struct line line = line_of_stopped(end.roster->members[i]);
        if (line.id == own.id)
            own.role = line.role;
        else
            show(job, &table, &line);
    }
    show(job, &table, &own);
    table_finish(&table);
    if (!job->options.json)
        printf("%s is stopped. Its log ends at term %" PRIu64 ", index %" PRIu64 ".\n", NAME_SHOWN(&own), end.term,
               end.index);
    if (!end.has_records)
        log_line(LOG_WARNING, "%s has not copied its leader's records, so it cannot be recovered", own.name);
    return BOBBIN_OK;
}

enum bobbin_code command_cluster(struct job *job, struct bobbin_error *error)
{
    if (founding_check_support(error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = job->options.data == NULL ? BOBBIN_HELD : job_with_member(job, show_stopped, NULL, error);
    return code == BOBBIN_HELD ? show_running(job, error) : code;
}
