#include "store/key.h"

#include "base/text.h"

#include <stdio.h>

enum { APP_KEY_SIZE = 13, ATTEMPT_KEY_SIZE = 17 };

/* The bytes that each part of an id takes. */
static const struct layout {
    uint8_t timestamp, number, attempt;
} layouts[KEY_KINDS] = {
    [BOBBIN_APP] = {8, 4, 0},   [BOBBIN_ATTEMPT] = {8, 4, 4},   [BOBBIN_RESERVATION] = {8, 8, 0},
    [BOBBIN_TOKEN] = {0, 4, 0}, [BOBBIN_TOKEN_KEY] = {0, 4, 0}, [KIND_SUMMARY] = {8, 4, 0},
};

static size_t size_without_plan(enum bobbin_kind kind)
{
    return 1U + layouts[kind].timestamp + layouts[kind].number + layouts[kind].attempt;
}

/* Big-endian with the sign bit flipped, so that negative numbers sort first. */
static void append_number(struct key *key, int64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        key->data[key->len++] = (uint8_t)((uint64_t)number >> 8 * (size - 1 - i)) ^ (i == 0 ? 0x80 : 0);
}

static int64_t take_number(const uint8_t **at, size_t size)
{
    if (size == 0)
        return 0;
    uint64_t number = (uint64_t)(*(*at)++ - 0x80);
    for (size_t i = 1; i < size; i++)
        number = number << 8 | *(*at)++;
    return (int64_t)number;
}

bytes key_of_kind(enum bobbin_kind kind, struct key *out)
{
    out->data[0] = kind == BOBBIN_ATTEMPT ? BOBBIN_APP : kind;
    out->len = kind == BOBBIN_ANY_KIND ? 0 : 1;
    return key_bytes(out);
}

bytes key_encode(const struct record_id *id, struct key *out)
{
    key_of_kind(id->kind, out);
    append_number(out, id->cluster_timestamp, layouts[id->kind].timestamp);
    append_number(out, id->number, layouts[id->kind].number);
    append_number(out, id->attempt, layouts[id->kind].attempt);
    if (id->plan.len > 0)
        memcpy(out->data + out->len, id->plan.data, id->plan.len);
    out->len += id->plan.len;
    return key_bytes(out);
}

bytes key_copy(bytes key, struct key *out)
{
    out->len = key.len < KEY_MAX ? key.len : KEY_MAX;
    if (out->len > 0)
        memmove(out->data, key.data, out->len);
    return key_bytes(out);
}

bytes key_as(enum bobbin_kind kind, bytes key, struct key *out)
{
    bytes copy = key_copy(key, out);
    out->data[0] = kind;
    return copy;
}

enum bobbin_kind key_kind(bytes key)
{
    if (key.len == 0 || key.len > KEY_MAX || key.data[0] >= KEY_KINDS || key.data[0] == BOBBIN_ATTEMPT)
        return BOBBIN_ANY_KIND;
    enum bobbin_kind kind = key.data[0] == BOBBIN_APP && key.len == ATTEMPT_KEY_SIZE ? BOBBIN_ATTEMPT : key.data[0];
    size_t size = size_without_plan(kind);
    return key.len == size || (kind == BOBBIN_RESERVATION && key.len > size) ? kind : BOBBIN_ANY_KIND;
}

struct record_id key_decode(bytes key)
{
    struct record_id id = {.kind = key_kind(key)};
    if (id.kind == BOBBIN_ANY_KIND)
        return id;
    const uint8_t *at = key.data + 1;
    id.cluster_timestamp = take_number(&at, layouts[id.kind].timestamp);
    id.number = take_number(&at, layouts[id.kind].number);
    id.attempt = (int32_t)take_number(&at, layouts[id.kind].attempt);
    id.plan = bytes_of(at, key.len - size_without_plan(id.kind));
    return id;
}

static bytes prefix_of(bytes key, size_t size)
{
    return bytes_of(key.data, key.len < size ? key.len : size);
}

bytes key_run(bytes key)
{
    if (key.len == 0 || key.data[0] >= KEY_KINDS)
        return key;
    const struct layout *layout = &layouts[key.data[0]];
    return prefix_of(key, layout->number == 0 ? 1U : layout->timestamp + layout->number);
}

bytes key_app(bytes key)
{
    return prefix_of(key, APP_KEY_SIZE);
}

char *key_name(bytes key, char out[KEY_NAME_MAX])
{
    struct record_id id = key_decode(key);
    if (id.kind == BOBBIN_ANY_KIND) {
        snprintf(out, KEY_NAME_MAX, "a record with a damaged key");
        return out;
    }
    if (id.kind == KIND_SUMMARY) {
        id.kind = BOBBIN_APP;
        snprintf(out, KEY_NAME_MAX, "the summary of %s", RECORD_ID_SHOWN(&id));
        return out;
    }
    size_t used = record_id_print(&id, out);
    if (id.plan.len > 0)
        snprintf(out + used, KEY_NAME_MAX - used, " of plan %s", TEXT_SHOWN(id.plan));
    return out;
}
