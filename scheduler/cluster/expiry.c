#include "scheduler/cluster/expiry.h"

#include "records/message.h"
#include "scheduler/cluster/apps.h"
#include "scheduler/cluster/endings.h"
#include "scheduler/cluster/records.h"

/* A ResourceManager would fail an app that has no attempt yet and names a reservation that is gone. */
static void store_move(struct cluster *cluster, struct app *app, const char *diagnostics)
{
    Yarn__ApplicationStateData *record = app_record(cluster, app);
    record->application_submission_context->reservation_id = NULL;
    MESSAGE_SET(record, diagnostics, bytes_of_text(diagnostics));
    (void)app_store(cluster, app, record); /* If it is too large, recovery still finds the default leaf. */
}

/* The move checks no limit, so a default leaf that is full or stopped costs no app its life. */
void leaf_expire(struct cluster *cluster, struct queue *leaf, const char *fate)
{
    struct queue *fallback = planned_leaf(leaf->parent, NULL);
    bool moves = leaf->config->plan.moves_on_expiry;
    ROSTER_EACH (struct tenant, tenant, &leaf->tenants, in_queue) {
        struct run *run = tenant->owner;
        const char *diagnostics =
            arena_printf(&cluster->scratch, "It was %s%s, because %s %s.", moves ? "moved to " : "killed",
                         moves ? fallback->config->path : "", leaf->config->name, fate);
        if (app_has_ended(run->app)) {
            tenant_move(run->tenant, fallback);
        } else if (moves) {
            store_move(cluster, run->app, diagnostics);
            tenant_move(run->tenant, fallback);
        } else {
            app_kill(cluster, run, bytes_of_text(diagnostics));
        }
    }
    planned_leaf_remove(leaf);
}
