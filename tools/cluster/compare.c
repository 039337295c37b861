/* `cluster compare`. Each member works out a digest at one point of the log, and reports it when it is done. */
#include "base/system.h"
#include "base/text.h"
#include "tools/cluster/cluster.h"
#include "tools/shared/output.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

enum { DEFAULT_PATIENCE_S = 600, POLL_MIN_MICROSECONDS = 10000, POLL_MAX_MICROSECONDS = 500000 };

struct comparison {
    uint64_t index;
    Rpc__Members *members;
    size_t differing, failed, missing;
};

static bool has_answered(const struct comparison *comparison, const Rpc__Member *member)
{
    return member->compared == comparison->index;
}

static bytes digest_of(const struct comparison *comparison, const Rpc__Member *member)
{
    return has_answered(comparison, member) ? member->digest : (bytes){0};
}

/* One that has restarted or made a copy since may have passed the point. */
static bool will_answer(const struct comparison *comparison, const Rpc__Member *member)
{
    return member->condition == RPC__MEMBER__CONDITION__FIT &&
           (member->applied < comparison->index || member->is_comparing);
}

/* A member keeps only its latest digest, so someone else's later comparison takes the place of ours. */
static bool is_pending(struct comparison *comparison)
{
    const Rpc__Members *members = comparison->members;
    bool pending = members->leader == 0;
    for (size_t i = 0; i < members->n_members; i++)
        comparison->index = MAX(comparison->index, members->members[i]->compared);
    for (size_t i = 0; i < members->n_members; i++) {
        const Rpc__Member *member = members->members[i];
        pending |= !has_answered(comparison, member) && will_answer(comparison, member);
    }
    return pending;
}

static enum bobbin_code gather(struct job *job, struct comparison *comparison, struct bobbin_error *error)
{
    Rpc__Reply *reply;
    if (job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK ||
        members_call(job, &(Rpc__Request){CALL(COMPARE, compare, EMPTY)}, &reply, error) != BOBBIN_OK)
        return error_code(error);
    *comparison = (struct comparison){reply->members->compared, .members = reply->members};
    int64_t deadline_ms = job_deadline_ms(job, DEFAULT_PATIENCE_S);
    for (useconds_t pause = POLL_MIN_MICROSECONDS; is_pending(comparison) && system_now_ms() < deadline_ms;
         pause = MIN(2 * pause, POLL_MAX_MICROSECONDS)) {
        usleep(pause);
        if (members_fetch(job, &comparison->members, error) != BOBBIN_OK)
            return error_code(error);
    }
    return BOBBIN_OK;
}

/* Whether more than half of the digests are this one. */
static bool prevails(const struct comparison *comparison, bytes digest)
{
    size_t given = 0, same = 0;
    for (size_t i = 0; i < comparison->members->n_members; i++) {
        bytes other = digest_of(comparison, comparison->members->members[i]);
        given += other.len > 0;
        same += bytes_equal(other, digest);
    }
    return 2 * same > given;
}

static const char *judge(struct comparison *comparison, const Rpc__Member *member)
{
    if (!has_answered(comparison, member)) {
        comparison->missing++;
        return member->condition == RPC__MEMBER__CONDITION__FIT ? "missing" : members_condition(member);
    }
    if (member->digest.len == 0) {
        comparison->failed++;
        return "failed";
    }
    bool agrees = prevails(comparison, member->digest);
    comparison->differing += !agrees;
    return agrees ? "same" : "differs";
}

static const char *hex_of(bytes digest, struct arena *arena)
{
    char *text = arena_alloc(arena, 2 * digest.len + 1);
    for (size_t i = 0; i < digest.len; i++)
        snprintf(text + 2 * i, 3, "%02x", digest.data[i]);
    return digest.len == 0 ? NULL : text;
}

static void report(struct job *job, struct comparison *comparison)
{
    struct table table = {0};
    if (!job->options.json)
        TABLE_ADD_TEXTS(&table, "NAME", "VERDICT", "DIGEST");
    for (size_t i = 0; i < comparison->members->n_members; i++) {
        const Rpc__Member *member = comparison->members->members[i];
        const char *verdict = judge(comparison, member), *digest = hex_of(digest_of(comparison, member), &job->arena);
        if (job->options.json)
            output_json(json_pack("{so ss sI ss?}", "name", output_json_text(bytes_of_text(member->name)), "verdict",
                                  verdict, "index", (json_int_t)comparison->index, "digest", digest));
        else
            TABLE_ADD_TEXTS(&table, member->name, verdict, digest == NULL ? "-" : digest);
    }
    table_finish(&table);
}

enum bobbin_code command_cluster_compare(struct job *job, struct bobbin_error *error)
{
    struct comparison comparison;
    if (founding_check_support(error) != BOBBIN_OK)
        return error_code(error);
    if (gather(job, &comparison, error) != BOBBIN_OK)
        return error_prefix(error, "cannot compare");
    report(job, &comparison);
    if (comparison.differing > 0)
        return error_set(error, BOBBIN_DAMAGED,
                         "the members differ. Run `bobbin verify`, keep a copy of the odd member's directory, and "
                         "`bobbin cluster replace` it");
    if (comparison.failed > 0)
        return error_set(error, BOBBIN_DAMAGED,
                         "%zu member(s) could not read their records. A damaged member copies the leader's, so "
                         "compare again once `bobbin cluster` shows it fit",
                         comparison.failed);
    if (comparison.missing > 0)
        return error_set(error, BOBBIN_UNAVAILABLE,
                         "%zu member(s) gave no digest. Compare again once `bobbin cluster` shows them fit",
                         comparison.missing);
    if (!job->options.json)
        printf("All agree at index %" PRIu64 ".\n", comparison.index);
    return BOBBIN_OK;
}
