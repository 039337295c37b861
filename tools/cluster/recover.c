/* `cluster recover`. From its first commit to its last, the store refuses to be served and the command can be repeated.
 */
#include "base/system.h"
#include "base/text.h"
#include "tools/cluster/cluster.h"
#include "tools/shared/output.h"
#include "tools/shared/times.h"

#include <inttypes.h>

static enum bobbin_code check_consent(const struct job *job, const Store__Member *self, const struct log_end *end,
                                      struct bobbin_error *error)
{
    if (!end->has_records)
        return error_set(error, BOBBIN_UNAVAILABLE,
                         "%s has not copied its leader's records. Recover another member, or `bobbin restore` a backup",
                         NAME_SHOWN(self));
    if (job->options.force)
        return BOBBIN_OK;
    return error_set(
        error, BOBBIN_DENIED,
        "this loses any write after term %" PRIu64 ", index %" PRIu64 ", fences the holder, and shuts the "
        "other members out for good. If a majority cannot come back and no survivor's log ends later, give --force",
        end->term, end->index);
}

static void report(const struct job *job, const Store__Member *self, struct counters counters)
{
    if (job->options.json) {
        json_t *object = JSON_OF_MEMBER(self);
        json_object_update_new(object, json_pack("{sI si}", "epoch", (json_int_t)counters.epoch, "token_sequence",
                                                 (int32_t)counters.sequence));
        output_json(object);
        return;
    }
    printf(
        "%s is the only member of a new cluster. Delete the other members' directories, serve it, and add new ones.\n",
        NAME_SHOWN(self));
    printf("The epoch is now %" PRId64 ", and the token sequence %" PRId32 ".\n", counters.epoch,
           (int32_t)counters.sequence);
}

static enum bobbin_code recover(struct job *job, struct store *store, const void *epoch_terms,
                                struct bobbin_error *error)
{
    Store__Member *self = arena_clone(&job->arena, member_of(store)->self);
    struct counter_terms terms = *(const struct counter_terms *)epoch_terms;
    struct log_end end;
    struct counters counters;
    if (founding_inspect(store, &job->arena, &end, error) != BOBBIN_OK ||
        check_consent(job, self, &end, error) != BOBBIN_OK)
        return error_code(error);
    terms.age_ms = end.written_ms == 0 ? 0 : time_now_ms() - end.written_ms;
    self->id = system_random();
    if (job_wind_up_member(job, store, error) != BOBBIN_OK ||
        founding_fence(store, terms, &counters, error) != BOBBIN_OK ||
        job_found_cluster(job, store, self, error) != BOBBIN_OK)
        return error_code(error);
    report(job, self, counters);
    return BOBBIN_OK;
}

enum bobbin_code command_cluster_recover(struct job *job, struct bobbin_error *error)
{
    struct counter_terms terms;
    if (founding_check_support(error) != BOBBIN_OK || job_epoch_terms(job, &terms, error) != BOBBIN_OK)
        return error_code(error);
    return job_with_member(job, recover, &terms, error) == BOBBIN_OK ? BOBBIN_OK
                                                                     : error_prefix(error, "cannot recover");
}
