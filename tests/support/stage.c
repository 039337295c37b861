#include "tests/support/stage.h"

#include "records/apps.pb-c.h"
#include "records/ids.h"
#include "records/json.h"
#include "records/message.h"
#include "records/message_json.h"
#include "scheduler/array.h"
#include "tests/support/conf.h"

#include <stdio.h>

#define FRESH_STAGE                                                                                                    \
    {                                                                                                                  \
        .now_ms = 1000, .changes_until_crash = SIZE_MAX                                                                \
    }

struct stage stage = FRESH_STAGE;

static struct backstage {
    struct config *config;
    struct scheduler_change *records, *log;
    size_t record_count, log_count;
    json_t *response_ids; /* By the id of the node or attempt. */
} back;

static void require(enum bobbin_code code)
{
    if (code == BOBBIN_OK)
        return;
    fprintf(stderr, "%s\n", stage.error.message);
    abort();
}

static const char *joined(const char *text, const char *separator, const char *more)
{
    return arena_printf(&stage.arena, "%s%s%s", text, text[0] == '\0' || more[0] == '\0' ? "" : separator, more);
}

/* The store */

static bool is_covered(const struct record_id *id, const struct scheduler_change *change)
{
    bool goes_with_app = change->remove && change->id.kind == BOBBIN_APP && id->kind == BOBBIN_ATTEMPT &&
                         id->cluster_timestamp == change->id.cluster_timestamp && id->number == change->id.number;
    return goes_with_app || (record_id_compare(id, &change->id) == 0 && bytes_equal(id->plan, change->id.plan));
}

static void store(struct scheduler_change change)
{
    struct record_facts facts;
    if (!change.remove && change.value.len > BOBBIN_RECORD_MAX)
        require(error_set(&stage.error, BOBBIN_TOO_LARGE, "%s is too large", RECORD_ID_SHOWN(&change.id)));
    if (!change.remove)
        require(record_check(&change.id, change.value, &stage.arena, &facts, &stage.error));
    size_t kept = 0;
    for (size_t i = 0; i < back.record_count; i++)
        if (!is_covered(&back.records[i].id, &change))
            back.records[kept++] = back.records[i];
    back.record_count = kept;
    if (!change.remove)
        ARRAY_APPEND(back.records, back.record_count, change);
}

static void take_changes(void)
{
    const struct scheduler_change *changes;
    size_t count = scheduler_take_changes(stage.scheduler, &changes);
    for (size_t i = 0; i < count && stage.changes_until_crash > 0; i++, stage.changes_until_crash--) {
        struct scheduler_change change = changes[i];
        change.id.plan = arena_bytes(&stage.arena, change.id.plan);
        change.value = arena_bytes(&stage.arena, change.value);
        store(change);
        ARRAY_APPEND(back.log, back.log_count, change);
    }
}

void stage_put_bytes(const struct record_id *id, bytes value)
{
    store((struct scheduler_change){.id = *id, .value = value});
}

/* Each app is followed by its attempts. */
static int by_load_order(const void *a, const void *b)
{
    struct record_id ids[] = {((const struct scheduler_change *)a)->id, ((const struct scheduler_change *)b)->id};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (ids[i].kind == BOBBIN_APP)
            ids[i].kind = BOBBIN_ATTEMPT;
    return record_id_compare(&ids[0], &ids[1]);
}

/* The scheduler */

static const char *recover(const char *conf, bool as_hadoop)
{
    scheduler_destroy(stage.scheduler);
    if (conf != NULL) {
        config_free(back.config);
        back.config = conf_new(conf);
    }
    stage.scheduler = scheduler_create(&(struct scheduler_options){.config = back.config, .as_hadoop = as_hadoop});
    ARRAY_SORT(back.records, back.record_count, by_load_order);
    for (size_t i = 0; i < back.record_count; i++)
        require(scheduler_recover(stage.scheduler, &back.records[i].id, back.records[i].value, &stage.error));

    struct scheduler_loss *losses;
    size_t count = scheduler_start(stage.scheduler, stage.now_ms, &stage.arena, &losses);
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = arena_printf(&stage.arena, "%s%s %s%s: %s\n", text, RECORD_ID_SHOWN(&losses[i].id), losses[i].outcome,
                            losses[i].stops_hadoop ? " and stops Hadoop" : "", losses[i].reason);
    return text;
}

const char *stage_start(const char *conf)
{
    const char *losses = recover(conf, false);
    stage.changes_until_crash = SIZE_MAX;
    take_changes();
    return losses;
}

const char *stage_rehearse(const char *conf)
{
    return recover(conf, true);
}

void stage_close(void)
{
    scheduler_destroy(stage.scheduler);
    config_free(back.config);
    json_decref(back.response_ids);
    free(back.records);
    free(back.log);
    arena_free(&stage.arena);
    back = (struct backstage){0};
    stage = (struct stage)FRESH_STAGE;
}

void stage_wait(int64_t span_ms)
{
    stage.now_ms += span_ms;
    scheduler_tick(stage.scheduler, stage.now_ms);
    take_changes();
}

const char *stage_configure(const char *conf, const char *excluded_hosts)
{
    const struct conf_file *settings =
        conf_files(&stage.arena, joined(conf, "\n", "yarn.resourcemanager.nodes.exclude-path=/excluded"));
    struct conf_file files[] = {settings[0], settings[1], {"/excluded", bytes_of_text(excluded_hosts)}, {0}};
    struct config_source source = conf_source(files);
    struct config *config = NULL;
    if (config_load(&source, back.config, &config, &stage.error) != BOBBIN_OK ||
        scheduler_configure(stage.scheduler, config, stage.now_ms, &stage.error) != BOBBIN_OK) {
        config_free(config);
        return stage.error.message;
    }
    config_free(back.config);
    back.config = config;
    take_changes();
    return "done";
}

const char *stage_send(const Cluster__Call *call)
{
    stage.answer = (Cluster__Answer)CLUSTER__ANSWER__INIT;
    enum bobbin_code code =
        scheduler_call(stage.scheduler, call, stage.now_ms, &stage.arena, &stage.answer, &stage.error);
    take_changes();
    return code == BOBBIN_OK ? "done" : stage.error.message;
}

/* JSON */

__attribute__((format(printf, 1, 0))) static json_t *object_of(const char *fields, va_list arguments)
{
    char *inside;
    char *text =
        arena_printf(&stage.arena, "{%s}", (char *)must(vasprintf(&inside, fields, arguments) < 0 ? NULL : inside));
    free(inside);
    for (char *at = text; (at = strchr(at, '\'')) != NULL;)
        *at = '"';
    json_error_t problem;
    json_t *object = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (object == NULL)
        require(error_set(&stage.error, BOBBIN_MALFORMED, "%s in %s", problem.text, text));
    return object;
}

void stage_put(enum bobbin_kind kind, const char *fields, ...)
{
    va_list arguments;
    va_start(arguments, fields);
    json_t *object = object_of(fields, arguments);
    va_end(arguments);
    struct record_id id = {.kind = kind};
    bytes value;
    require(record_from_json(object, &id, false, &stage.arena, &value, &stage.error));
    json_decref(object);
    stage_put_bytes(&id, value);
}

static void *message_of(const ProtobufCMessageDescriptor *type, json_t *object)
{
    ProtobufCMessage *message;
    require(message_from_json(type, object, &stage.arena, &message, &stage.error));
    return message;
}

/* Frees `object`. */
static Cluster__Call call_of(const char *name, json_t *object)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(&cluster__call__descriptor, name);
    json_t *context = json_incref(json_object_get(object, "context"));
    json_object_del(object, "context");
    Cluster__Call call = CLUSTER__CALL__INIT;
    call.call_case = field->id;
    call.submit = message_of(field->descriptor, object);
    if (context != NULL)
        MESSAGE_SET(call.submit, context,
                    arena_pack(&stage.arena, message_of(&yarn__application_submission_context__descriptor, context)));
    json_decref(context);
    json_decref(object);
    return call;
}

Cluster__Call stage_parse(const char *name, const char *fields, ...)
{
    va_list arguments;
    va_start(arguments, fields);
    json_t *object = object_of(fields, arguments);
    va_end(arguments);
    return call_of(name, object);
}

const char *stage_call(const char *name, const char *fields, ...)
{
    va_list arguments;
    va_start(arguments, fields);
    json_t *object = object_of(fields, arguments);
    va_end(arguments);
    json_t *id = json_object_get(object, json_object_get(object, "id") != NULL ? "id" : "attempt");
    const char *caller = arena_printf(&stage.arena, "%s", json_is_string(id) ? json_string_value(id) : "");
    if (back.response_ids == NULL)
        back.response_ids = json_object();
    bool is_numbered = strcmp(name, "heartbeat") == 0 || strcmp(name, "allocate") == 0;
    if (is_numbered && json_object_get(object, "response_id") == NULL)
        json_object_set(object, "response_id", json_object_get(back.response_ids, caller));

    Cluster__Call call = call_of(name, object);
    const char *result = stage_send(&call);
    if (stage.answer.node != NULL && stage.answer.node->has_response_id)
        json_object_set_new(back.response_ids, caller, json_integer(stage.answer.node->response_id));
    if (stage.answer.master != NULL && stage.answer.master->has_response_id)
        json_object_set_new(back.response_ids, caller, json_integer(stage.answer.master->response_id));
    return result;
}

static const char *text_at(json_t *json, const char *path);

static const char *text_of_each(json_t *list, const char *path)
{
    const char *text = "";
    for (size_t i = 0; i < json_array_size(list); i++)
        text = joined(text, " ", text_at(json_array_get(list, i), path));
    return text;
}

static const char *text_of(json_t *json)
{
    char *dump =
        must(json_is_string(json) ? strdup(json_string_value(json)) : json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY));
    char *text = arena_text(&stage.arena, bytes_of_text(dump));
    free(dump);
    for (char *at = text; !json_is_string(json) && (at = strchr(at, '"')) != NULL;)
        *at = '\'';
    return text;
}

static const char *text_at(json_t *json, const char *path)
{
    bytes step = bytes_of(path, strcspn(path, "."));
    const char *rest = path + step.len + (path[step.len] == '.'), *key;
    if (json_is_array(json) && (step.len == 0 || path[0] == '*'))
        return text_of_each(json, rest);
    if (json == NULL || step.len == 0)
        return json == NULL ? "" : text_of(json);
    if (json_is_array(json))
        return text_at(json_array_get(json, strtoul(path, NULL, 10)), rest);
    json_t *value;
    json_object_foreach (json, key, value)
        if (json_key_is(step, key))
            return text_at(value, rest);
    return "";
}

const char *answered(const char *path)
{
    json_t *json = message_to_json(&stage.answer.base, true, &stage.arena);
    const char *text = text_at(json, path);
    json_decref(json);
    return text;
}

static const char *part_of(const struct scheduler_change *record, const char *path)
{
    json_t *json;
    require(record_to_json(&record->id, record->value, true, &json, &stage.error));
    const char *text = text_at(json, path);
    json_decref(json);
    return text;
}

const char *stored(const char *id, const char *path)
{
    for (size_t i = 0; i < back.record_count; i++)
        if (strcmp(RECORD_ID_SHOWN(&back.records[i].id), id) == 0)
            return part_of(&back.records[i], path);
    return "";
}

const char *written(void)
{
    const char *text = "";
    for (size_t i = 0; i < back.log_count; i++) {
        const struct scheduler_change *change = &back.log[i];
        const char *field = change->id.kind == BOBBIN_APP ? "application_state" : "app_attempt_state";
        const char *state = change->remove ? NULL : strchr(part_of(change, field), '_');
        const char *id = joined(change->remove ? "-" : "", "", RECORD_ID_SHOWN(&change->id));
        text = joined(text, " ", joined(id, "=", state == NULL ? "" : state + 1));
    }
    back.log_count = 0;
    return text;
}
