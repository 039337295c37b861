/* Why containers are preempted: the figures of the last round. */
#include "records/message_json.h"
#include "rpc/client/cluster.h"
#include "rpc/client/plain.h"
#include "tools/commands.h"
#include "tools/shared/columns.h"
#include "tools/shared/output.h"

/* A column that names a field of a report. Its title in CSV is that name. */
struct field {
    const char *title, *name;
    enum style style;
    bool is_amount;
};

enum {
    SUBJECT,
    QUEUE,
    LABEL,
    USER,
    APP,
    CONTAINER,
    GUARANTEED,
    MAXIMUM,
    LIMIT,
    USED,
    AM_USED,
    RESERVED,
    PENDING,
    UNTOUCHABLE,
    SELECTED,
    IDEAL,
    WANTED,
    TO_PREEMPT,
    ACTUALLY,
    CHOSEN,
    FATE,
    KILL_TIME,
    CAUSE,
    FOR_QUEUE,
    FOR_APP,
    FIELDS
};

static const struct field fields[FIELDS] = {
    [SUBJECT] = {"SUBJECT", "subject", STATE, false},
    [QUEUE] = {"QUEUE", "queue", PLAIN, false},
    [LABEL] = {"LABEL", "partition", PLAIN, false},
    [USER] = {"USER", "user", PLAIN, false},
    [APP] = {"APP", "app", PLAIN, false},
    [CONTAINER] = {"CONTAINER", "container", PLAIN, false},
    [GUARANTEED] = {"GUARANTEED", "guaranteed", PLAIN, true},
    [MAXIMUM] = {"MAXIMUM", "maximum", PLAIN, true},
    [LIMIT] = {"LIMIT", "limit", PLAIN, true},
    [USED] = {"USED", "used", PLAIN, true},
    [AM_USED] = {"AM", "am_used", PLAIN, true},
    [RESERVED] = {"RESERVED", "reserved", PLAIN, true},
    [PENDING] = {"PENDING", "pending", PLAIN, true},
    [UNTOUCHABLE] = {"UNTOUCHABLE", "untouchable", PLAIN, true},
    [SELECTED] = {"SELECTED", "selected", PLAIN, true},
    [IDEAL] = {"IDEAL", "ideal", PLAIN, true},
    [WANTED] = {"WANTED", "wanted", PLAIN, true},
    [TO_PREEMPT] = {"TO PREEMPT", "to_be_preempted", PLAIN, true},
    [ACTUALLY] = {"ACTUALLY", "actually_preempted", PLAIN, true},
    [CHOSEN] = {"CHOSEN", "chosen", PLAIN, true},
    [FATE] = {"FATE", "fate", STATE, false},
    [KILL_TIME] = {"KILL TIME", "kill_time", TIME, false},
    [CAUSE] = {"CAUSE", "cause", STATE, false},
    [FOR_QUEUE] = {"FOR QUEUE", "for_queue", PLAIN, false},
    [FOR_APP] = {"FOR APP", "for_app", PLAIN, false},
};

/* The columns of each subject's table, with its id first. None has SUBJECT, so that ends them. */
static const int tables[][TABLE_COLUMNS_MAX + 1] = {
    [CLUSTER__SUBJECT__SUBJECT_QUEUE] = {QUEUE, LABEL, GUARANTEED, MAXIMUM, USED, PENDING, UNTOUCHABLE, IDEAL,
                                         TO_PREEMPT, ACTUALLY, CHOSEN},
    [CLUSTER__SUBJECT__SUBJECT_USER] = {USER, QUEUE, LABEL, LIMIT, USED, AM_USED, RESERVED, SELECTED, IDEAL},
    [CLUSTER__SUBJECT__SUBJECT_APP] = {APP, QUEUE, LABEL, USER, USED, AM_USED, RESERVED, PENDING, SELECTED, IDEAL,
                                       WANTED, TO_PREEMPT, ACTUALLY, CHOSEN},
    [CLUSTER__SUBJECT__SUBJECT_CONTAINER] = {CONTAINER, QUEUE, LABEL, USER, USED, RESERVED, FATE, KILL_TIME, CAUSE,
                                             FOR_QUEUE, FOR_APP},
};

struct listing {
    const struct options *options;
    int64_t time_ms;
    const char *time;
    bool memory_only;
    Cluster__Subject subject; /* Of the table in hand. */
    struct table table;
    struct arena *arena;
};

/* Empty if the report lacks the field. `part` names a field of an amount. */
static bytes cell_of(const struct field *field, const char *part, const ProtobufCMessage *report, struct arena *scratch)
{
    if (field_count(report, protobuf_c_message_descriptor_get_field_by_name(report->descriptor, field->name)) == 0)
        return bytes_of_text("");
    return column_cell(&(struct column){field->title, field->style, {field->name, part}}, report, scratch);
}

static bytes table_cell(const struct listing *listing, const struct field *field, const ProtobufCMessage *report,
                        struct arena *scratch)
{
    bytes cell = cell_of(field, field->is_amount ? "memory" : NULL, report, scratch);
    if (cell.len == 0)
        return bytes_of_text("-");
    if (!field->is_amount || listing->memory_only)
        return cell;
    return bytes_of_text(arena_printf(scratch, "%s/%s", arena_text(scratch, cell),
                                      arena_text(scratch, cell_of(field, "virtual_cores", report, scratch))));
}

/* Without a report, the titles. */
static void add_row(struct listing *listing, const ProtobufCMessage *report, struct arena *scratch)
{
    bytes cells[TABLE_COLUMNS_MAX];
    size_t count = 0;
    for (const int *column = tables[listing->subject]; *column != SUBJECT; column++)
        cells[count++] = report == NULL ? bytes_of_text(fields[*column].title)
                                        : table_cell(listing, &fields[*column], report, scratch);
    table_add(&listing->table, cells, count);
}

static void print_in_table(struct listing *listing, const Cluster__PreemptionReport *report, struct arena *scratch)
{
    if (report->subject != listing->subject) {
        table_finish(&listing->table);
        listing->table = (struct table){0};
        listing->subject = report->subject;
        putchar('\n');
        add_row(listing, NULL, scratch);
    }
    add_row(listing, &report->base, scratch);
}

/* Without a report, the titles. */
static void print_csv(const struct listing *listing, const ProtobufCMessage *report, struct arena *scratch)
{
    bytes cells[1 + 2 * FIELDS] = {bytes_of_text(report == NULL ? "time" : listing->time)};
    size_t count = 1;
    for (const struct field *field = fields; field < fields + FIELDS; field++) {
        if (report == NULL && field->is_amount) {
            cells[count++] = bytes_of_text(arena_printf(scratch, "%s_mb", field->name));
            cells[count++] = bytes_of_text(arena_printf(scratch, "%s_vcores", field->name));
        } else if (field->is_amount) {
            cells[count++] = cell_of(field, "memory", report, scratch);
            cells[count++] = cell_of(field, "virtual_cores", report, scratch);
        } else {
            cells[count++] = report == NULL ? bytes_of_text(field->name) : cell_of(field, NULL, report, scratch);
        }
    }
    output_csv(cells, count);
}

static void print_json(const struct listing *listing, const Cluster__PreemptionReport *report, struct arena *scratch)
{
    bytes id = cell_of(&fields[tables[report->subject][0]], NULL, &report->base, scratch);
    json_t *object = json_pack("{so sI}", "id", output_json_text(id), "time", (json_int_t)listing->time_ms);
    for (const struct field *field = fields; field < fields + FIELDS; field++) {
        bytes name = field->style == STATE ? cell_of(field, NULL, &report->base, scratch) : (bytes){0};
        if (name.len > 0)
            json_object_set_new(object, field->name, output_json_text(name));
    }
    json_object_update_missing_new(object, message_to_json(&report->base, false, scratch));
    output_json(object);
}

static void begin(struct listing *listing, const Cluster__PreemptionRound *round)
{
    struct arena *arena = listing->arena;
    listing->time_ms = round->time;
    listing->time = arena_text(arena, column_cell(&(struct column){"", TIME, {"time"}}, &round->base, arena));
    listing->memory_only = round->memory_only;
    if (listing->options->csv) {
        print_csv(listing, NULL, arena);
    } else if (!listing->options->json) {
        bytes budget = table_cell(listing, &(struct field){"", "budget", PLAIN, true}, &round->base, arena);
        printf("The round at %s could pick up to %s%s. Amounts are in %s.\n", listing->time, arena_text(arena, budget),
               round->observe_only ? ", and only observed" : "", round->memory_only ? "MB" : "MB/vcores");
    }
}

static enum bobbin_code show(void *context, const ProtobufCMessage *message, struct arena *scratch,
                             struct bobbin_error *error)
{
    struct listing *listing = context;
    const Cluster__PreemptionReport *report = (const Cluster__PreemptionReport *)message;
    if (message->descriptor == &cluster__preemption_round__descriptor)
        begin(listing, (const Cluster__PreemptionRound *)message);
    else if (listing->time == NULL || (size_t)report->subject - 1 >= COUNT_OF(tables) - 1)
        return error_set(error, BOBBIN_UNSUPPORTED, "the server's report is not one that this version can show");
    else if (listing->options->json)
        print_json(listing, report, scratch);
    else if (listing->options->csv)
        print_csv(listing, message, scratch);
    else
        print_in_table(listing, report, scratch);
    return BOBBIN_OK;
}

enum bobbin_code command_preemption(struct job *job, struct bobbin_error *error)
{
    if (job->options.json && job->options.csv)
        return usage_error(job, error, "preemption takes --json or --csv, not both");
    enum bobbin_code code = job_connect(job, WITHOUT_RECOVERY, error);
    if (code != BOBBIN_OK)
        return code;
    if (job->own_server != NULL)
        return error_set(error, BOBBIN_NOT_FOUND,
                         "no server is running on the store, so no round of preemption has run");
    struct listing listing = {.options = &job->options, .arena = &job->arena};
    code = cluster_list(job->client, CLUSTER__CALL__CALL_LIST_PREEMPTION, NULL, show, &listing, error);
    table_finish(&listing.table);
    return code;
}
