#include "records/ids.h"

#include "base/text.h"
#include "records/decimal.h"
#include "records/message.h"
#include "records/order.h"

#include <assert.h>

enum { SEQUENCE_BITS = 40 };

Yarn__ApplicationId *application_id_new(struct arena *arena, int64_t cluster_timestamp, int32_t number)
{
    Yarn__ApplicationId *id = message_new(arena, &yarn__application_id__descriptor);
    MESSAGE_SET(id, cluster_timestamp, cluster_timestamp);
    MESSAGE_SET(id, id, number);
    return id;
}

Yarn__ApplicationAttemptId *attempt_id_new(struct arena *arena, Yarn__ApplicationId *app, int32_t attempt)
{
    Yarn__ApplicationAttemptId *id = message_new(arena, &yarn__application_attempt_id__descriptor);
    id->application_id = app;
    MESSAGE_SET(id, attemptid, attempt);
    return id;
}

int64_t container_number(int64_t epoch, int64_t sequence)
{
    return (int64_t)((uint64_t)epoch << SEQUENCE_BITS) | sequence;
}

Yarn__ContainerId *container_id_new(struct arena *arena, Yarn__ApplicationAttemptId *attempt, int64_t epoch,
                                    int64_t sequence)
{
    Yarn__ContainerId *id = message_new(arena, &yarn__container_id__descriptor);
    id->app_attempt_id = attempt;
    MESSAGE_SET(id, id, container_number(epoch, sequence));
    return id;
}

Yarn__ReservationId *reservation_id_new(struct arena *arena, int64_t cluster_timestamp, int64_t number)
{
    Yarn__ReservationId *id = message_new(arena, &yarn__reservation_id__descriptor);
    MESSAGE_SET(id, cluster_timestamp, cluster_timestamp);
    MESSAGE_SET(id, id, number);
    return id;
}

Yarn__NodeId *node_id_new(struct arena *arena, bytes host, int32_t port)
{
    Yarn__NodeId *id = message_new(arena, &yarn__node_id__descriptor);
    MESSAGE_SET(id, host, host);
    MESSAGE_SET(id, port, port);
    return id;
}

int64_t container_id_epoch(const Yarn__ContainerId *id)
{
    return id->id >> SEQUENCE_BITS;
}

int64_t container_id_sequence(const Yarn__ContainerId *id)
{
    return id->id & ((INT64_C(1) << SEQUENCE_BITS) - 1);
}

static enum bobbin_kind kind_named_by(const ProtobufCMessageDescriptor *type)
{
    if (type == &yarn__application_id__descriptor)
        return BOBBIN_APP;
    if (type == &yarn__application_attempt_id__descriptor)
        return BOBBIN_ATTEMPT;
    return type == &yarn__reservation_id__descriptor ? BOBBIN_RESERVATION : BOBBIN_ANY_KIND;
}

bool id_is_type(const ProtobufCMessageDescriptor *type)
{
    return kind_named_by(type) != BOBBIN_ANY_KIND || type == &yarn__container_id__descriptor ||
           type == &yarn__node_id__descriptor;
}

static struct record_id numbers_of_app(const Yarn__ApplicationId *app)
{
    if (app == NULL)
        return (struct record_id){.kind = BOBBIN_APP};
    return (struct record_id){.kind = BOBBIN_APP, .cluster_timestamp = app->cluster_timestamp, .number = app->id};
}

static struct record_id numbers_of_attempt(const Yarn__ApplicationAttemptId *attempt)
{
    struct record_id id = numbers_of_app(attempt == NULL ? NULL : attempt->application_id);
    id.kind = BOBBIN_ATTEMPT;
    id.attempt = attempt == NULL ? 0 : attempt->attemptid;
    return id;
}

struct record_id id_to_record_id(const ProtobufCMessage *id)
{
    enum bobbin_kind kind = kind_named_by(id->descriptor);
    if (kind == BOBBIN_APP)
        return numbers_of_app((const Yarn__ApplicationId *)id);
    if (kind == BOBBIN_ATTEMPT)
        return numbers_of_attempt((const Yarn__ApplicationAttemptId *)id);
    assert(kind == BOBBIN_RESERVATION);
    const Yarn__ReservationId *reservation = (const Yarn__ReservationId *)id;
    return (struct record_id){kind, reservation->cluster_timestamp, reservation->id, 0, {0}};
}

static bool take_part(bytes *text, int64_t max, int64_t *out)
{
    return decimal_take(text, max, out) && prefix_take(text, "_");
}

static Yarn__ContainerId *parse_container(struct arena *arena, bytes text)
{
    int64_t epoch = 0, timestamp, app, attempt, sequence;
    if (!prefix_take(&text, "container_") || (prefix_take(&text, "e") && !take_part(&text, INT32_MAX, &epoch)))
        return NULL;
    if (!take_part(&text, INT64_MAX, &timestamp) || !take_part(&text, INT32_MAX, &app) ||
        !take_part(&text, INT32_MAX, &attempt) || !decimal_parse(text, INT64_MAX, &sequence))
        return NULL;
    return container_id_new(arena, attempt_id_new(arena, application_id_new(arena, timestamp, app), attempt), epoch,
                            sequence);
}

static Yarn__NodeId *parse_node(struct arena *arena, bytes text)
{
    while (text.len > 0 && text.data[text.len - 1] == ':')
        text.len--;
    const uint8_t *colon = text.len == 0 ? NULL : memchr(text.data, ':', text.len);
    if (colon == NULL)
        return NULL;
    bytes host = bytes_of(text.data, colon - text.data);
    int64_t port;
    if (!decimal_parse(bytes_of(colon + 1, text.len - host.len - 1), INT32_MAX, &port))
        return NULL;
    return node_id_new(arena, text_trimmed(host), port);
}

void *id_parse(struct arena *arena, const ProtobufCMessageDescriptor *type, bytes text)
{
    if (type == &yarn__container_id__descriptor)
        return parse_container(arena, text);
    if (type == &yarn__node_id__descriptor)
        return parse_node(arena, text);
    struct record_id id;
    if (record_id_parse(text, (bytes){0}, &id, &(struct bobbin_error){0}) != BOBBIN_OK ||
        id.kind != kind_named_by(type))
        return NULL;
    if (id.kind == BOBBIN_RESERVATION)
        return reservation_id_new(arena, id.cluster_timestamp, id.number);
    Yarn__ApplicationId *app = application_id_new(arena, id.cluster_timestamp, id.number);
    return id.kind == BOBBIN_APP ? (void *)app : attempt_id_new(arena, app, id.attempt);
}

static bytes print_container(struct arena *arena, const Yarn__ContainerId *id)
{
    struct record_id attempt = numbers_of_attempt(id->app_attempt_id);
    char *text = arena_alloc(arena, RECORD_ID_TEXT_MAX), *end = stpcpy(text, "container");
    if (container_id_epoch(id) > 0)
        end = decimal_put(end, "_e", container_id_epoch(id), 2);
    end = decimal_put(end, "_", attempt.cluster_timestamp, 1);
    end = decimal_put(end, "_", attempt.number, 4);
    end = decimal_put(end, "_", attempt.attempt, 2);
    end = decimal_put(end, "_", container_id_sequence(id), 6);
    return bytes_of(text, end - text);
}

static bytes print_node(struct arena *arena, const Yarn__NodeId *id)
{
    char *text = arena_alloc(arena, id->host.len + sizeof ":-2147483648");
    char *port = id->host.len == 0 ? text : mempcpy(text, id->host.data, id->host.len);
    return bytes_of(text, decimal_put(port, ":", id->port, 1) - text);
}

bytes id_print(struct arena *arena, const ProtobufCMessage *id)
{
    if (id->descriptor == &yarn__container_id__descriptor)
        return print_container(arena, (const Yarn__ContainerId *)id);
    if (id->descriptor == &yarn__node_id__descriptor)
        return print_node(arena, (const Yarn__NodeId *)id);
    struct record_id numbers = id_to_record_id(id);
    char *text = arena_alloc(arena, RECORD_ID_TEXT_MAX);
    return bytes_of(text, record_id_print(&numbers, text));
}

static int compare_containers(const Yarn__ContainerId *a, const Yarn__ContainerId *b)
{
    struct record_id first = numbers_of_attempt(a->app_attempt_id), second = numbers_of_attempt(b->app_attempt_id);
    int order = record_id_compare(&first, &second);
    return order != 0 ? order : ORDER(a->id, b->id);
}

static int compare_nodes(const Yarn__NodeId *a, const Yarn__NodeId *b)
{
    int order = text_order(a->host, b->host);
    return order != 0 ? order : ORDER(a->port, b->port);
}

int id_compare(const ProtobufCMessage *a, const ProtobufCMessage *b)
{
    assert(a->descriptor == b->descriptor);
    if (a->descriptor == &yarn__container_id__descriptor)
        return compare_containers((const Yarn__ContainerId *)a, (const Yarn__ContainerId *)b);
    if (a->descriptor == &yarn__node_id__descriptor)
        return compare_nodes((const Yarn__NodeId *)a, (const Yarn__NodeId *)b);
    struct record_id first = id_to_record_id(a), second = id_to_record_id(b);
    return record_id_compare(&first, &second);
}
