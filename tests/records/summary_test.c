/* Summaries are read from records in place, and must say what unpacking would. */
#include "records/app.h"
#include "records/attempt.h"
#include "records/message.h"
#include "records/summary.h"
#include "tests/records/fixtures.h"

TestSuite(summary, .fini = free_arena, .timeout = 60);

enum { ROUNDS = 3000 };

static unsigned short seed[3] = {8};

static size_t below(size_t limit)
{
    return (size_t)nrand48(seed) % limit;
}

static ProtobufCMessage *random_message(const ProtobufCMessageDescriptor *type, bool with_empty_text);

static void set_at_random(const ProtobufCFieldDescriptor *field, void *value, bool with_empty_text)
{
    static const char *const texts[] = {"N/A", "memory-mb", "vcores", "a", "b", "c", "d", ""};
    static const int64_t numbers[] = {0, 1, 2, 300, -1, EXIT_STATUS_INVALID, INT32_MAX, INT64_C(1) << 50};
    const ProtobufCEnumDescriptor *choices = field->descriptor;
    int64_t number = numbers[below(COUNT_OF(numbers))];
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        *(ProtobufCMessage **)value = random_message(field->descriptor, with_empty_text);
    else if (field->type == PROTOBUF_C_TYPE_BYTES)
        *(bytes *)value = bytes_of_text(texts[below(COUNT_OF(texts) - !with_empty_text)]);
    else if (field->type == PROTOBUF_C_TYPE_ENUM)
        *(int32_t *)value = choices->values[below(choices->n_values)].value;
    else if (field->type == PROTOBUF_C_TYPE_INT64)
        *(int64_t *)value = number;
    else
        *(int32_t *)value = field->type == PROTOBUF_C_TYPE_BOOL ? (int32_t)below(2) : (int32_t)number;
}

static ProtobufCMessage *random_message(const ProtobufCMessageDescriptor *type, bool with_empty_text)
{
    ProtobufCMessage *message = message_new(&arena, type);
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        size_t count = field->label == PROTOBUF_C_LABEL_REPEATED   ? below(3)
                       : field->label == PROTOBUF_C_LABEL_REQUIRED ? 1
                                                                   : below(3) > 0;
        while (count-- > 0)
            set_at_random(field, field_add(&arena, message, field), with_empty_text);
    }
    return message;
}

/* Half are two in a row, which merge. There protobuf-c, unlike Java, would take an empty text for an absent one. */
static bytes random_record(const ProtobufCMessageDescriptor *type)
{
    if (below(2) == 0)
        return arena_pack(&arena, random_message(type, true));
    bytes first = arena_pack(&arena, random_message(type, false));
    bytes second = arena_pack(&arena, random_message(type, false));
    uint8_t *both = arena_alloc(&arena, first.len + second.len);
    memcpy(mempcpy(both, first.data, first.len), second.data, second.len);
    return bytes_of(both, first.len + second.len);
}

#define OR_EMPTY(message, name) ((message) != NULL ? (message) : message_new(&arena, &yarn__##name##__descriptor))
#define SAME(actual, expected) cr_assert_eq(actual, expected, #actual " differs")
#define SAME_TEXT(actual, expected) cr_assert(bytes_equal(actual, expected), #actual " differs")

static void compare_submission(const Summary__App *app, const Yarn__ApplicationSubmissionContext *context)
{
    SAME_TEXT(app->name, context->application_name);
    SAME_TEXT(app->queue, context->queue);
    SAME_TEXT(app->type, context->applicationtype);
    SAME(app->priority, context->priority == NULL ? 0 : context->priority->priority);
    SAME(app->unmanaged, context->unmanaged_am);
    SAME(app->n_tags, context->n_applicationtags);
    for (size_t i = 0; i < app->n_tags; i++)
        SAME_TEXT(app->tags[i], context->applicationtags[i]);
    SAME(app->has_label, context->has_node_label_expression);
    SAME_TEXT(app->label, context->node_label_expression);
    Yarn__ResourceRequest **requests = context->am_container_resource_request;
    SAME(app->has_master_label, !context->unmanaged_am && context->n_am_container_resource_request > 0 &&
                                    requests[0]->has_node_label_expression);
    if (app->has_master_label)
        SAME_TEXT(app->master_label, requests[0]->node_label_expression);
}

Test(summary, of_an_app_says_what_its_unpacked_record_does)
{
    struct record_id id = id_of(APP_ID);
    for (int round = 0; round < ROUNDS; round++, arena_reset(&arena)) {
        bytes packed = random_record(&yarn__application_state_data__descriptor);
        Yarn__ApplicationStateData *record = arena_unpack(&arena, &yarn__application_state_data__descriptor, packed);
        const Summary__App *app = summary_of_app(&id, packed, &arena);
        compare_submission(app, OR_EMPTY(record->application_submission_context, application_submission_context));
        SAME_TEXT(app->user, record->user);
        SAME_TEXT(app->diagnostics, record->has_diagnostics ? record->diagnostics : (bytes){0});
        SAME(app->state, app_is_live(record) ? YARN__YARN_APPLICATION_STATE__ACCEPTED
                                             : app_public_state(app_final_state(record->application_state)));
        SAME(app->submit_time, record->submit_time);
        SAME(app->start_time, record->start_time);
        SAME(app->launch_time, record->launch_time);
        SAME(app->finish_time, record->finish_time);
        SAME(app->has_expiry_time, record->n_application_timeouts > 0);
        if (app->has_expiry_time)
            SAME(app->expiry_time, record->application_timeouts[record->n_application_timeouts - 1]->timeout);
    }
}

static void compare_master(const Summary__Attempt *attempt, const Yarn__Container *master)
{
    SAME(attempt->has_container, master->id != NULL);
    SAME(attempt->container, master->id == NULL ? 0 : master->id->id);
    SAME(attempt->node == NULL, master->nodeid == NULL);
    if (attempt->node != NULL && master->nodeid != NULL) {
        SAME_TEXT(attempt->node->host, master->nodeid->host);
        SAME(attempt->node->port, master->nodeid->port);
    }
    SAME_TEXT(attempt->node_http_address, master->node_http_address);
    SAME(attempt->has_exposed_ports, master->has_exposed_ports);
    SAME_TEXT(attempt->exposed_ports, master->exposed_ports);
}

static int64_t sum_of(Yarn__StringLongMap *const *map, size_t count, const char *key, int64_t if_empty)
{
    int64_t sum = count == 0 ? if_empty : 0;
    for (size_t i = 0; i < count; i++)
        sum += bytes_equal(map[i]->key, bytes_of_text(key)) ? map[i]->value : 0;
    return sum;
}

#define SAME_SECONDS(ours, theirs, key, plain)                                                                         \
    SAME(sum_of(app->ours, app->n_##ours, key, 0), sum_of(record->theirs, record->n_##theirs, key, plain))

static void compare_seconds(const Summary__App *app, const Yarn__ApplicationAttemptStateData *record)
{
    SAME_SECONDS(seconds, application_resource_usage_map, "memory-mb", record->memory_seconds);
    SAME_SECONDS(seconds, application_resource_usage_map, "vcores", record->vcore_seconds);
    SAME_SECONDS(seconds, application_resource_usage_map, "a", 0);
    SAME_SECONDS(preempted_seconds, preempted_resource_usage_map, "memory-mb", record->preempted_memory_seconds);
    SAME_SECONDS(preempted_seconds, preempted_resource_usage_map, "vcores", record->preempted_vcore_seconds);
}

Test(summary, of_an_attempt_says_what_its_unpacked_record_does)
{
    const ProtobufCMessageDescriptor *type = &yarn__application_attempt_state_data__descriptor;
    struct record_id id = id_of(ATTEMPT_ID);
    for (int round = 0; round < ROUNDS; round++, arena_reset(&arena)) {
        bytes packed = random_record(type);
        Yarn__ApplicationAttemptStateData *record = arena_unpack(&arena, type, packed);
        Summary__App app = SUMMARY__APP__INIT;
        summary_add_attempt(&app, &id, packed, &arena);
        const Summary__Attempt *attempt = summary_last_attempt(&app);
        compare_master(attempt, OR_EMPTY(record->master_container, container));
        compare_seconds(&app, record);
        SAME(attempt->has_state ? (int)attempt->state : -1,
             record->has_app_attempt_state ? (int)record->app_attempt_state : -1);
        SAME(attempt->has_final_status ? (int)attempt->final_status : -1,
             record->has_final_application_status ? (int)record->final_application_status : -1);
        SAME(attempt->has_exit_status, record->am_container_exit_status != EXIT_STATUS_INVALID);
        if (attempt->has_exit_status)
            SAME(attempt->exit_status, record->am_container_exit_status);
        bool has_url = !bytes_equal(record->final_tracking_url, bytes_of_text("N/A"));
        SAME_TEXT(attempt->tracking_url, has_url ? record->final_tracking_url : (bytes){0});
        SAME_TEXT(attempt->diagnostics, record->has_diagnostics ? record->diagnostics : (bytes){0});
        SAME(attempt->start_time, record->start_time);
        SAME(attempt->finish_time, record->finish_time);
    }
}

Test(summary, takes_finishing_for_finished_as_recovery_does_and_an_unknown_state_for_none)
{
    struct record_id id = id_of(APP_ID);
    SAME(summary_of_app(&id, from_hex("2807"), &arena)->state, YARN__YARN_APPLICATION_STATE__FINISHED);
    SAME(summary_of_app(&id, from_hex("2863"), &arena)->state, YARN__YARN_APPLICATION_STATE__ACCEPTED);
}
