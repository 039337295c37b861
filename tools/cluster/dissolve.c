/* `cluster dissolve`. The only member's log is the whole cluster's, so nothing is lost. */
#include "base/file.h"
#include "base/text.h"
#include "tools/cluster/cluster.h"
#include "tools/shared/output.h"

#include <errno.h>
#include <unistd.h>

static enum bobbin_code delete_credentials(const char *directory, struct bobbin_error *error)
{
    if (unlink(PATH_IN(directory, STORE_MEMBER_FILE)) != 0 && errno != ENOENT)
        return error_from_errno(error, "remove %s/" STORE_MEMBER_FILE, directory);
    return file_sync_directory(directory, error);
}

static enum bobbin_code dissolve(struct job *job, struct store *store, const void *unused, struct bobbin_error *error)
{
    (void)unused;
    const Store__Member *self = arena_clone(&job->arena, member_of(store)->self);
    struct log_end end;
    if (founding_inspect(store, &job->arena, &end, error) != BOBBIN_OK)
        return error_code(error);
    if (!end.has_records || end.roster->n_members != 1 || roster_find(end.roster, self->id) == NULL)
        return error_set(error, BOBBIN_MALFORMED,
                         "%s is not its cluster's only member. `bobbin cluster remove` the others while it runs, or if "
                         "they are lost, `bobbin cluster recover` first",
                         NAME_SHOWN(self));
    if (job_wind_up_member(job, store, error) != BOBBIN_OK ||
        delete_credentials(job->options.data, error) != BOBBIN_OK || founding_leave_cluster(store, error) != BOBBIN_OK)
        return error_code(error);
    if (job->options.json)
        output_json(JSON_OF_MEMBER(self));
    else
        printf("%s is a single server again. To keep its URL, serve it with --listen %s.\n", NAME_SHOWN(self),
               TEXT_SHOWN(bytes_of_text(self->url)));
    return BOBBIN_OK;
}

enum bobbin_code command_cluster_dissolve(struct job *job, struct bobbin_error *error)
{
    if (founding_check_support(error) != BOBBIN_OK)
        return error_code(error);
    return job_with_member(job, dissolve, NULL, error) == BOBBIN_OK ? BOBBIN_OK
                                                                    : error_prefix(error, "cannot dissolve");
}
