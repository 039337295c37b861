/* A summary as history keeps it. */
#include "records/summary.h"

#include "base/text.h"
#include "records/message.h"
#include "records/wire.h"

#include <sys/param.h>

enum { REMOVAL_TIME_FIELD = 22 };

/* Each is tried in turn. The last always fits. */
static const struct limits {
    size_t text, attempts, items;
} ladder[] = {{1024, 10, 100}, {512, 3, 100}, {256, 1, 20}, {128, 1, 4}};

static void cut_texts(ProtobufCMessage *message, size_t limit)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        for (size_t i = 0; i < field_count(message, field); i++) {
            void *value = field_value(message, field, i);
            if (field->type == PROTOBUF_C_TYPE_MESSAGE)
                cut_texts(*(ProtobufCMessage **)value, limit);
            else if (field->type == PROTOBUF_C_TYPE_BYTES)
                *(bytes *)value = text_cut(*(bytes *)value, limit);
        }
    }
}

static void cut(Summary__App *app, struct limits limits)
{
    if (app->n_attempts > limits.attempts) {
        app->attempts += app->n_attempts - limits.attempts;
        app->n_attempts = limits.attempts;
    }
    app->n_tags = MIN(app->n_tags, limits.items);
    app->n_seconds = MIN(app->n_seconds, limits.items);
    app->n_preempted_seconds = MIN(app->n_preempted_seconds, limits.items);
    cut_texts(&app->base, limits.text);
}

bytes summary_pack_removed(Summary__App *app, int64_t removal_ms, struct arena *arena)
{
    MESSAGE_SET(app, removal_time, removal_ms);
    const struct limits *limits = ladder;
    do
        cut(app, *limits);
    while (summary__app__get_packed_size(app) > SUMMARY_KEPT_MAX && ++limits < ladder + COUNT_OF(ladder));
    return arena_pack(arena, &app->base);
}

int64_t summary_removal_time(bytes packed)
{
    for (struct wire_field field; wire_next(&packed, &field);)
        if (field.number == REMOVAL_TIME_FIELD)
            return (int64_t)field.varint;
    return 0;
}

enum bobbin_code summary_check_kept(const struct record_id *id, bytes packed, struct arena *arena,
                                    struct bobbin_error *error)
{
    const Summary__App *app = arena_unpack(arena, &summary__app__descriptor, packed);
    if (app != NULL && app->has_removal_time && app->cluster_timestamp == id->cluster_timestamp &&
        app->number == id->number)
        return BOBBIN_OK;
    struct record_id own = record_id_app(id);
    return error_set(error, BOBBIN_MALFORMED, "%s: not a valid summary", RECORD_ID_SHOWN(&own));
}
