/* From records to a summary. They are read in place, since unpacking what a summary leaves out would be a third of the
 * cost of a list. */
#include "records/summary.h"

#include "base/text.h"
#include "records/app.h"
#include "records/attempt.h"
#include "records/ids.h"
#include "records/message.h"
#include "records/wire.h"

#define NUMBER(field) ((field) << 3 | PROTOBUF_C_WIRE_TYPE_VARINT)
#define CONTENT(field) ((field) << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
#define FLAT __attribute__((flatten)) /* It keeps each field in registers. */

/* So that no record, however odd, makes a summary that is large beside a page. */
enum { TEXT_KEPT = 16 << 10, DIAGNOSTICS_KEPT = 64 << 10, TAGS_KEPT = 100, RESOURCES_KEPT = 100 };

/* The fields that are read, by their messages in apps.proto, attempts.proto and what those import. */
enum { /* ApplicationStateData */
       APP_SUBMIT_TIME = 1,
       APP_SUBMISSION = 2,
       APP_USER = 3,
       APP_START_TIME = 4,
       APP_STATE = 5,
       APP_DIAGNOSTICS = 6,
       APP_FINISH_TIME = 7,
       APP_TIMEOUT = 9,
       APP_LAUNCH_TIME = 10,
};
enum { /* ApplicationSubmissionContext */
       SUBMISSION_NAME = 2,
       SUBMISSION_QUEUE = 3,
       SUBMISSION_PRIORITY = 4,
       SUBMISSION_UNMANAGED = 7,
       SUBMISSION_TYPE = 10,
       SUBMISSION_TAG = 12,
       SUBMISSION_LABEL = 16,
       SUBMISSION_REQUEST = 17,
};
enum { /* ApplicationAttemptStateData */
       ATTEMPT_MASTER = 2,
       ATTEMPT_STATE = 4,
       ATTEMPT_TRACKING_URL = 5,
       ATTEMPT_DIAGNOSTICS = 6,
       ATTEMPT_START_TIME = 7,
       ATTEMPT_FINAL_STATUS = 8,
       ATTEMPT_EXIT_STATUS = 9,
       ATTEMPT_MEMORY = 10,
       ATTEMPT_VCORES = 11,
       ATTEMPT_FINISH_TIME = 12,
       ATTEMPT_PREEMPTED_MEMORY = 13,
       ATTEMPT_PREEMPTED_VCORES = 14,
       ATTEMPT_MAP = 15,
       ATTEMPT_PREEMPTED_MAP = 16,
};
enum { CONTAINER_ID = 1, CONTAINER_NODE = 2, CONTAINER_HTTP_ADDRESS = 3, CONTAINER_EXPOSED_PORTS = 11 };
enum { CONTAINER_ID_NUMBER = 3 };
enum { NODE_HOST = 1, NODE_PORT = 2 };
enum { REQUEST_LABEL = 6 };
enum { PRIORITY_VALUE = 1 };
enum { ENTRY_KEY = 1, ENTRY_VALUE = 2 }; /* Of any map. */

static uint32_t tag_of(const struct wire_field *field)
{
    return field->number << 3 | field->type;
}

/* The last with this tag, or else `found`. */
static struct wire_field find_or(bytes packed, uint32_t tag, struct wire_field found)
{
    for (struct wire_field field; wire_next(&packed, &field);)
        found = tag_of(&field) == tag ? field : found;
    return found;
}

static struct wire_field find(bytes packed, uint32_t tag)
{
    return find_or(packed, tag, (struct wire_field){0});
}

/* A message that comes twice is merged, so what the second leaves out stays as it was. */
static int64_t merged_number(bytes packed, uint32_t number, int64_t earlier)
{
    return (int64_t)find_or(packed, NUMBER(number), (struct wire_field){.varint = (uint64_t)earlier}).varint;
}

static bytes kept(bytes text, struct arena *arena)
{
    return arena_bytes(arena, text_cut(text, TEXT_KEPT));
}

/* Java reads any other as absent. */
static bool is_known(const ProtobufCEnumDescriptor *type, const struct wire_field *field)
{
    return protobuf_c_enum_descriptor_get_value(type, (int32_t)field->varint) != NULL;
}

/* Apps */

static void read_submission(Summary__App *app, bytes packed, size_t *requests, struct arena *arena)
{
    for (struct wire_field field; wire_next(&packed, &field);) {
        uint32_t tag = tag_of(&field);
        if (tag == CONTENT(SUBMISSION_NAME))
            app->name = kept(field.content, arena);
        else if (tag == CONTENT(SUBMISSION_QUEUE))
            app->queue = kept(field.content, arena);
        else if (tag == CONTENT(SUBMISSION_PRIORITY))
            app->priority = (int32_t)merged_number(field.content, PRIORITY_VALUE, app->priority);
        else if (tag == NUMBER(SUBMISSION_UNMANAGED))
            app->unmanaged = field.varint != 0;
        else if (tag == CONTENT(SUBMISSION_TYPE))
            app->type = kept(field.content, arena);
        else if (tag == CONTENT(SUBMISSION_TAG) && app->n_tags < TAGS_KEPT)
            ARENA_APPEND(arena, app->tags, app->n_tags, kept(field.content, arena));
        else if (tag == CONTENT(SUBMISSION_LABEL))
            MESSAGE_SET(app, label, kept(field.content, arena));
        else if (tag == CONTENT(SUBMISSION_REQUEST) && (*requests)++ == 0 &&
                 (field = find(field.content, CONTENT(REQUEST_LABEL))).number != 0)
            MESSAGE_SET(app, master_label, kept(field.content, arena));
    }
}

static void read_app(Summary__App *app, bytes packed, struct arena *arena)
{
    size_t requests = 0;
    for (struct wire_field field; wire_next(&packed, &field);) {
        uint32_t tag = tag_of(&field);
        if (tag == NUMBER(APP_SUBMIT_TIME))
            app->submit_time = (int64_t)field.varint;
        else if (tag == CONTENT(APP_SUBMISSION))
            read_submission(app, field.content, &requests, arena);
        else if (tag == CONTENT(APP_USER))
            MESSAGE_SET(app, user, kept(field.content, arena));
        else if (tag == NUMBER(APP_START_TIME))
            app->start_time = (int64_t)field.varint;
        else if (tag == NUMBER(APP_STATE) && is_known(&yarn__rmapp_state__descriptor, &field))
            app->state = app_public_state(app_final_state((Yarn__RMAppState)field.varint));
        else if (tag == CONTENT(APP_DIAGNOSTICS))
            app->diagnostics = arena_bytes(arena, text_cut(field.content, DIAGNOSTICS_KEPT));
        else if (tag == NUMBER(APP_FINISH_TIME))
            app->finish_time = (int64_t)field.varint;
        else if (tag == CONTENT(APP_TIMEOUT))
            MESSAGE_SET(app, expiry_time, (int64_t)find(field.content, NUMBER(ENTRY_VALUE)).varint);
        else if (tag == NUMBER(APP_LAUNCH_TIME))
            app->launch_time = (int64_t)field.varint;
    }
}

FLAT Summary__App *summary_of_app(const struct record_id *id, bytes packed, struct arena *arena)
{
    static const Yarn__ApplicationSubmissionContext defaults = YARN__APPLICATION_SUBMISSION_CONTEXT__INIT;
    Summary__App *app = ARENA_NEW(arena, Summary__App, SUMMARY__APP__INIT);
    app->cluster_timestamp = id->cluster_timestamp;
    app->number = (int32_t)id->number;
    app->state = YARN__YARN_APPLICATION_STATE__ACCEPTED;
    MESSAGE_SET(app, name, defaults.application_name);
    MESSAGE_SET(app, queue, defaults.queue);
    MESSAGE_SET(app, type, defaults.applicationtype);
    app->has_priority = app->has_unmanaged = true;
    app->has_submit_time = app->has_start_time = app->has_launch_time = app->has_finish_time = true;
    read_app(app, packed, arena);
    app->has_diagnostics = app->diagnostics.len > 0;
    app->has_master_label &= !app->unmanaged;
    return app;
}

/* Attempts */

/* Resource-seconds, as one attempt adds them to its app's. */
struct account {
    Yarn__StringLongMap ***sums;
    size_t *count;
    bool has_map;
    uint64_t memory, vcores; /* Hadoop 2 stored only these. */
};

static void add_seconds(struct account *account, bytes resource, uint64_t seconds, struct arena *arena)
{
    size_t i = 0;
    while (i < *account->count && !bytes_equal((*account->sums)[i]->key, text_cut(resource, TEXT_KEPT)))
        i++;
    if (i == RESOURCES_KEPT)
        return;
    if (i == *account->count) {
        ARENA_APPEND(arena, *account->sums, *account->count,
                     ARENA_NEW(arena, Yarn__StringLongMap, YARN__STRING_LONG_MAP__INIT));
        (*account->sums)[i]->key = kept(resource, arena);
    }
    (*account->sums)[i]->value = (int64_t)((uint64_t)(*account->sums)[i]->value + seconds);
}

static void add_entry(struct account *account, bytes entry, struct arena *arena)
{
    account->has_map = true;
    add_seconds(account, find(entry, CONTENT(ENTRY_KEY)).content, find(entry, NUMBER(ENTRY_VALUE)).varint, arena);
}

static void settle(struct account *account, struct arena *arena)
{
    if (account->has_map)
        return;
    add_seconds(account, bytes_of_text("memory-mb"), account->memory, arena);
    add_seconds(account, bytes_of_text("vcores"), account->vcores, arena);
}

static void read_usage(const struct wire_field *field, struct account *used, struct account *preempted,
                       struct arena *arena)
{
    uint32_t tag = tag_of(field);
    if (tag == NUMBER(ATTEMPT_MEMORY) || tag == NUMBER(ATTEMPT_PREEMPTED_MEMORY))
        (tag == NUMBER(ATTEMPT_MEMORY) ? used : preempted)->memory = field->varint;
    else if (tag == NUMBER(ATTEMPT_VCORES) || tag == NUMBER(ATTEMPT_PREEMPTED_VCORES))
        (tag == NUMBER(ATTEMPT_VCORES) ? used : preempted)->vcores = field->varint;
    else if (tag == CONTENT(ATTEMPT_MAP) || tag == CONTENT(ATTEMPT_PREEMPTED_MAP))
        add_entry(tag == CONTENT(ATTEMPT_MAP) ? used : preempted, field->content, arena);
}

static void read_node(Summary__Attempt *attempt, bytes packed, struct arena *arena)
{
    Yarn__NodeId *node = attempt->node =
        attempt->node != NULL ? attempt->node : node_id_new(arena, bytes_of_text(""), 0);
    node->host = kept(find_or(packed, CONTENT(NODE_HOST), (struct wire_field){.content = node->host}).content, arena);
    node->port = (int32_t)merged_number(packed, NODE_PORT, node->port);
}

static void read_master(Summary__Attempt *attempt, bytes packed, struct arena *arena)
{
    for (struct wire_field field; wire_next(&packed, &field);) {
        uint32_t tag = tag_of(&field);
        if (tag == CONTENT(CONTAINER_ID))
            MESSAGE_SET(attempt, container, merged_number(field.content, CONTAINER_ID_NUMBER, attempt->container));
        else if (tag == CONTENT(CONTAINER_NODE))
            read_node(attempt, field.content, arena);
        else if (tag == CONTENT(CONTAINER_HTTP_ADDRESS))
            MESSAGE_SET(attempt, node_http_address, kept(field.content, arena));
        else if (tag == CONTENT(CONTAINER_EXPOSED_PORTS))
            MESSAGE_SET(attempt, exposed_ports, kept(field.content, arena));
    }
}

static void read_outcome(Summary__Attempt *attempt, const struct wire_field *field, struct arena *arena)
{
    uint32_t tag = tag_of(field);
    if (tag == CONTENT(ATTEMPT_MASTER))
        read_master(attempt, field->content, arena);
    else if (tag == NUMBER(ATTEMPT_STATE) && is_known(&yarn__rmapp_attempt_state__descriptor, field))
        MESSAGE_SET(attempt, state, (Yarn__RMAppAttemptState)field->varint);
    else if (tag == CONTENT(ATTEMPT_TRACKING_URL))
        attempt->tracking_url =
            bytes_equal(field->content, bytes_of_text("N/A")) ? (bytes){0} : kept(field->content, arena);
    else if (tag == CONTENT(ATTEMPT_DIAGNOSTICS))
        attempt->diagnostics = kept(field->content, arena);
    else if (tag == NUMBER(ATTEMPT_START_TIME))
        attempt->start_time = (int64_t)field->varint;
    else if (tag == NUMBER(ATTEMPT_FINAL_STATUS) && is_known(&yarn__final_application_status__descriptor, field))
        MESSAGE_SET(attempt, final_status, (Yarn__FinalApplicationStatus)field->varint);
    else if (tag == NUMBER(ATTEMPT_EXIT_STATUS))
        MESSAGE_SET(attempt, exit_status, (int32_t)field->varint);
    else if (tag == NUMBER(ATTEMPT_FINISH_TIME))
        attempt->finish_time = (int64_t)field->varint;
}

FLAT void summary_add_attempt(Summary__App *app, const struct record_id *id, bytes packed, struct arena *arena)
{
    Summary__Attempt *attempt = ARENA_NEW(arena, Summary__Attempt, SUMMARY__ATTEMPT__INIT);
    struct account used = {.sums = &app->seconds, .count = &app->n_seconds},
                   preempted = {.sums = &app->preempted_seconds, .count = &app->n_preempted_seconds};
    ARENA_APPEND(arena, app->attempts, app->n_attempts, attempt);
    attempt->number = id->attempt;
    for (struct wire_field field; wire_next(&packed, &field);) {
        read_outcome(attempt, &field, arena);
        read_usage(&field, &used, &preempted, arena);
    }
    settle(&used, arena);
    settle(&preempted, arena);
    attempt->has_start_time = attempt->has_finish_time = true;
    attempt->has_exit_status &= attempt->exit_status != EXIT_STATUS_INVALID;
    attempt->has_tracking_url = attempt->tracking_url.len > 0;
    attempt->has_diagnostics = attempt->diagnostics.len > 0;
}
