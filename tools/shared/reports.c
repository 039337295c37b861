#include "tools/shared/reports.h"

#include "base/text.h"
#include "records/message_json.h"
#include "rpc/client/plain.h"
#include "tools/shared/columns.h"
#include "tools/shared/facets.h"
#include "tools/shared/output.h"

#include <strings.h>

#define USAGE "app_resource_Usage"

/* The first two columns are the id and the state. */
static const struct report_kind {
    const char *name, *plural;
    const ProtobufCMessageDescriptor *type;
    Cluster__Call__CallCase call;
    bool by_app;
    struct column columns[TABLE_COLUMNS_MAX + 1];
} kinds[] = {
    {"report",
     "reports",
     &yarn__application_report__descriptor,
     CLUSTER__CALL__CALL_LIST_APPS,
     true,
     {{"ID", PLAIN, {"applicationId"}},
      {"STATE", STATE, {"yarn_application_state"}},
      {"RESULT", STATE, {"final_application_status"}},
      {"USER", PLAIN, {"user"}},
      {"QUEUE", PLAIN, {"queue"}},
      {"PRIORITY", PLAIN, {"priority", "priority"}},
      {"PROGRESS", FRACTION, {"progress"}},
      {"CONTAINERS", AMOUNT, {USAGE, "num_used_containers"}},
      {"USED MB", AMOUNT, {USAGE, "used_resources", "memory"}},
      {"VCORES", AMOUNT, {USAGE, "used_resources", "virtual_cores"}},
      {"NAME", PLAIN, {"name"}}}},
    {"node",
     "nodes",
     &cluster__node_report__descriptor,
     CLUSTER__CALL__CALL_LIST_NODES,
     false,
     {{"ID", PLAIN, {"id"}},
      {"STATE", STATE, {"state"}},
      {"RACK", PLAIN, {"rack"}},
      {"LABEL", PLAIN, {"labels"}},
      {"CONTAINERS", PLAIN, {"containers"}},
      {"USED MB", PLAIN, {"used", "memory"}},
      {"OF MB", PLAIN, {"total", "memory"}},
      {"VCORES", PLAIN, {"used", "virtual_cores"}},
      {"OF VCORES", PLAIN, {"total", "virtual_cores"}},
      {"HEALTH", PLAIN, {"health", "report"}}}},
    {"queue",
     "queues",
     &cluster__queue_report__descriptor,
     CLUSTER__CALL__CALL_LIST_QUEUES,
     false,
     {{"ID", PLAIN, {"path"}},
      {"STATE", STATE, {"state"}},
      {"APPS", PLAIN, {"apps"}},
      {"LABEL", PLAIN, {"partitions", "partition"}},
      {"CAPACITY", FRACTION, {"partitions", "absolute_capacity"}},
      {"MAXIMUM", FRACTION, {"partitions", "absolute_maximum_capacity"}},
      {"CONTAINERS", PLAIN, {"partitions", "containers"}},
      {"USED MB", PLAIN, {"partitions", "used", "memory"}},
      {"VCORES", PLAIN, {"partitions", "used", "virtual_cores"}},
      {"PENDING MB", PLAIN, {"partitions", "pending", "memory"}}}},
    {"container",
     "containers",
     &cluster__container_report__descriptor,
     CLUSTER__CALL__CALL_LIST_CONTAINERS,
     true,
     {{"ID", PLAIN, {"container", "id"}},
      {"STATE", STATE, {"state"}},
      {"NODE", PLAIN, {"container", "nodeId"}},
      {"QUEUE", PLAIN, {"queue"}},
      {"MB", PLAIN, {"container", "resource", "memory"}},
      {"VCORES", PLAIN, {"container", "resource", "virtual_cores"}},
      {"MASTER", PLAIN, {"master"}},
      {"CREATED", TIME, {"creation_time"}}}},
};

struct listing {
    const struct report_kind *kind;
    bool json;
    struct filter filter;
    struct table table;
};

const struct report_kind *report_kind_named(const char *name)
{
    for (const struct report_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (strcasecmp(name, kind->name) == 0 || strcasecmp(name, kind->plural) == 0)
            return kind;
    }
    return NULL;
}

static void print_json(const struct report_kind *kind, const ProtobufCMessage *report, struct arena *scratch)
{
    json_t *object = json_pack("{so so}", "id", output_json_text(column_cell(&kind->columns[0], report, scratch)),
                               "state", output_json_text(column_cell(&kind->columns[1], report, scratch)));
    json_object_update_missing_new(object, message_to_json(report, false, scratch));
    output_json(object);
}

/* Without a report, the titles. */
static void add_row(struct listing *listing, const ProtobufCMessage *report, struct arena *scratch)
{
    bytes cells[TABLE_COLUMNS_MAX];
    size_t count = 0;
    for (const struct column *column = listing->kind->columns; column->title != NULL; column++) {
        bytes cell = report == NULL ? bytes_of_text(column->title) : column_cell(column, report, scratch);
        cells[count++] = cell.len == 0 ? bytes_of_text("-") : cell;
    }
    table_add(&listing->table, cells, count);
}

static void add_row_for_each_partition(struct listing *listing, Cluster__QueueReport queue, struct arena *scratch)
{
    add_row(listing, &queue.base, scratch);
    while (queue.n_partitions-- > 1) {
        queue.partitions++;
        add_row(listing, &queue.base, scratch);
    }
}

static enum bobbin_code show_report(void *context, const ProtobufCMessage *report, struct arena *scratch,
                                    struct bobbin_error *error)
{
    struct listing *listing = context;
    bool is_queue = report->descriptor == &cluster__queue_report__descriptor;
    (void)error;
    if (!filter_passes(&listing->filter, facets_of(report, scratch)))
        return BOBBIN_OK;
    if (listing->json)
        print_json(listing->kind, report, scratch);
    else if (is_queue)
        add_row_for_each_partition(listing, *(const Cluster__QueueReport *)report, scratch);
    else
        add_row(listing, report, scratch);
    return BOBBIN_OK;
}

enum bobbin_code reports_list(struct job *job, const struct report_kind *kind, const char *app,
                              struct bobbin_error *error)
{
    if (app != NULL && !kind->by_app)
        return usage_error(job, error, "list %s does not expect \"%s\"", kind->plural, app);
    struct listing listing = {.kind = kind, .json = job->options.json};
    if (filter_read(job, kind->type, kind->plural, &listing.filter, error) != BOBBIN_OK ||
        job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK)
        return error_code(error);
    if (!listing.json)
        add_row(&listing, NULL, NULL);
    enum bobbin_code code = cluster_list(job->client, kind->call, app, show_report, &listing, error);
    if (code == BOBBIN_OK)
        table_finish(&listing.table);
    arena_free(&listing.table.arena);
    return code;
}

void report_app(struct job *job, const char *verb, const Yarn__ApplicationReport *app)
{
    if (job->options.json)
        print_json(report_kind_named("report"), &app->base, &job->arena);
    else
        printf("%s %s: %s in %s with priority %d.\n", verb, plain_id(&job->arena, app->applicationid),
               plain_enum(&yarn__yarn_application_state__descriptor, app->yarn_application_state),
               TEXT_SHOWN(app->queue), app->priority == NULL ? 0 : app->priority->priority);
}

enum bobbin_code report_change(struct job *job, const char *verb, const Yarn__ApplicationReport *app,
                               struct bobbin_error *error)
{
    if (app->yarn_application_state >= YARN__YARN_APPLICATION_STATE__FINISHED)
        return error_set(error, BOBBIN_NOT_FOUND, "%s has already ended", plain_id(&job->arena, app->applicationid));
    report_app(job, verb, app);
    return BOBBIN_OK;
}
