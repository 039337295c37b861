/* Goes through one snapshot twice: to find what must be left out, and to write the rest. */
#include "base/log.h"
#include "records/cluster.pb-c.h"
#include "records/message.h"
#include "tools/migrate/format.h"
#include "tools/shared/history.h"
#include "tools/shared/output.h"
#include "tools/shared/snapshot_reader.h"

#include <inttypes.h>
#include <search.h>
#include <sys/stat.h>

struct export
{
    const struct format *format;
    void *target;
    struct account account;
    void *left_out, *bereaved; /* Trees of ids. The second has the apps of lost attempts. */
    uint64_t expected, written[BOBBIN_KINDS];
    struct {
        struct record_id id;
        bool live;
        uint64_t records; /* Its own and its attempts', or none if it is left out. */
    } app;                /* The latest. */
    struct arena arena, scratch;
};

static int compare_ids(const void *left, const void *right)
{
    const struct record_id *a = left, *b = right;
    int order = record_id_compare(a, b);
    return order != 0 ? order : bytes_compare(a->plan, b->plan);
}

static void remember(struct export *export, void **tree, struct record_id id)
{
    id.plan = arena_bytes(&export->arena, id.plan);
    must(tsearch(arena_copy(&export->arena, &id, sizeof id), tree, compare_ids));
}

static bool belongs_to_latest_app(const struct export *export, const struct record_id *id)
{
    struct record_id app = record_id_app(id);
    return export->app.records > 0 && record_id_compare(&app, &export->app.id) == 0;
}

/* Hadoop's classes have versions of their own. */
static bool is_replaced(const struct export *export, const struct record_id *id)
{
    return id->kind == BOBBIN_STATE_VERSION && export->format->major != 0;
}

/* Surveying */

static void leave_out(struct export *export, enum skip skip, const struct record_id *id, const char *reason)
{
    account_skip_record(&export->account, skip, id, reason);
    remember(export, &export->left_out, *id);
}

static void lose(struct export *export, const struct record_id *id, const char *reason)
{
    leave_out(export, SKIP_LOSS, id, reason);
    if (id->kind != BOBBIN_ATTEMPT)
        return;
    remember(export, &export->bereaved, record_id_app(id));
    if (belongs_to_latest_app(export, id) && export->app.live) {
        leave_out(export, SKIP_LOSS, &export->app.id, REASON_LOST_ATTEMPT);
        export->expected -= export->app.records;
        export->app.records = 0;
    }
}

static enum bobbin_code survey_damaged(void *context, const struct record_id *id, bytes value,
                                       struct bobbin_error *error)
{
    (void)value, (void)error;
    lose(context, id, "it is damaged or set aside, as `bobbin verify` and `bobbin quarantine list` show");
    return BOBBIN_OK;
}

static enum bobbin_code survey_app(struct export *export, const struct record_id *id, bytes value,
                                   struct bobbin_error *error)
{
    struct record_facts facts;
    arena_reset(&export->scratch);
    if (record_inspect(BOBBIN_APP, value, &export->scratch, &facts, error) != BOBBIN_OK)
        return error_code(error);
    if (facts.live && tfind(id, &export->bereaved, compare_ids) != NULL)
        return error_set(error, BOBBIN_DAMAGED, REASON_LOST_ATTEMPT);
    export->app.id = *id;
    export->app.live = facts.live;
    export->app.records = 0;
    return BOBBIN_OK;
}

static enum bobbin_code survey_sound(void *context, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    (void)error;
    struct export *export = context;
    const struct format *format = export->format;
    struct bobbin_error why;
    if (is_replaced(export, id))
        return BOBBIN_OK;
    if (id->kind == BOBBIN_ATTEMPT && !belongs_to_latest_app(export, id)) {
        leave_out(export, SKIP_HARMLESS, id, REASON_NO_APP);
    } else if ((format->can_hold != NULL && format->can_hold(export->target, id, value, &why) != BOBBIN_OK) ||
               (id->kind == BOBBIN_APP && survey_app(export, id, value, &why) != BOBBIN_OK)) {
        lose(export, id, why.message);
    } else {
        export->expected++;
        export->app.records += id->kind == BOBBIN_APP || id->kind == BOBBIN_ATTEMPT;
    }
    return BOBBIN_OK;
}

/* Writing */

static enum bobbin_code pass_over(void *context, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    (void)context, (void)id, (void)value, (void)error;
    return BOBBIN_OK;
}

static bool is_left_out(const struct export *export, const struct record_id *id)
{
    struct record_id app = record_id_app(id);
    return tfind(id, &export->left_out, compare_ids) != NULL ||
           (id->kind == BOBBIN_ATTEMPT && tfind(&app, &export->left_out, compare_ids) != NULL);
}

static enum bobbin_code write_sound(void *context, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    struct export *export = context;
    if (is_replaced(export, id) || is_left_out(export, id))
        return BOBBIN_OK;
    export->written[id->kind]++;
    return export->format->write(export->target, id, value, error);
}

static enum bobbin_code write_version(struct export *export, struct bobbin_error *error)
{
    Yarn__Version version = YARN__VERSION__INIT;
    MESSAGE_SET(&version, major_version, export->format->major);
    MESSAGE_SET(&version, minor_version, export->format->minor);
    return export->format->write(export->target, &(struct record_id){.kind = BOBBIN_STATE_VERSION},
                                 arena_pack(&export->arena, &version.base), error);
}

static enum bobbin_code copy(struct export *export, struct bobbin *client, struct bobbin_error *error)
{
    struct snapshot_reader reader;
    if (snapshot_reader_open(&reader, client, SNAPSHOT_RECORDS, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = snapshot_reader_visit(&reader, "checking", (struct store_visitor){survey_sound, export},
                                                  (struct store_visitor){survey_damaged, export}, error);
    if (code == BOBBIN_OK)
        code = account_check(&export->account, error);
    if (code == BOBBIN_OK && export->format->expect != NULL)
        export->format->expect(export->target, export->expected);
    if (code == BOBBIN_OK)
        code = snapshot_reader_visit(&reader, "exporting", (struct store_visitor){write_sound, export},
                                     (struct store_visitor){pass_over, NULL}, error);
    snapshot_reader_close(&reader);
    if (code == BOBBIN_OK && export->format->major != 0)
        code = write_version(export, error);
    return code == BOBBIN_OK ? export->format->finish(export->target, error) : code;
}

static enum bobbin_code export_to(const struct place *place, struct job *job, struct bobbin_error *error)
{
    struct export export = {.format = place->format, .account = {.options = &job->options}};
    umask(S_IRWXG | S_IRWXO); /* LevelDB chooses the modes of its own files. */
    if (place->format->open(place, &export.target, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = copy(&export, job->client, error);
    place->format->close(export.target);
    output_progress("", 0, 0);
    if (code == BOBBIN_OK)
        account_close(&export.account, "exported", export.written);
    arena_free_tree(export.left_out);
    arena_free_tree(export.bereaved);
    arena_free(&export.arena);
    arena_free(&export.scratch);
    return code;
}

enum bobbin_code command_export(struct job *job, struct bobbin_error *error)
{
    struct place place;
    job->wrong_usage = place_parse(job->options.operands[0], &job->options, &place, error) != BOBBIN_OK;
    if (job->wrong_usage)
        return error_prefix(error, "the target");
    if (job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK || export_to(&place, job, error) != BOBBIN_OK)
        return error_prefix(error, "cannot export");
    uint64_t summaries = history_count(job);
    if (summaries > 0)
        log_line(LOG_NOTE,
                 "the history of %" PRIu64
                 " removed app(s) is left out, and stays in the store. `bobbin backup` copies it",
                 summaries);
    return BOBBIN_OK;
}
