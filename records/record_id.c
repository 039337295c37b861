#include "base/text.h"
#include "records/decimal.h"
#include "records/order.h"
#include "records/record.h"

#include <strings.h>

static const struct spelling {
    const char *name, *plural;
    const char *prefix; /* The whole id, for a kind with one record. */
    int numbers;        /* One is a bare number; two a timestamp and a number; three those and an attempt. */
} spellings[BOBBIN_KINDS] = {
    [BOBBIN_ANY_KIND] = {"record", "records", "", 0},
    [BOBBIN_APP] = {"app", "apps", "application_", 2},
    [BOBBIN_ATTEMPT] = {"attempt", "attempts", "appattempt_", 3},
    [BOBBIN_RESERVATION] = {"reservation", "reservations", "reservation_", 2},
    [BOBBIN_TOKEN] = {"token", "tokens", "RMDelegationToken_", 1},
    [BOBBIN_TOKEN_KEY] = {"token-key", "token-keys", "DelegationKey_", 1},
    [BOBBIN_TOKEN_SEQUENCE] = {"token-sequence", "token-sequence", "token-sequence", 0},
    [BOBBIN_AMRM_KEYS] = {"amrm-keys", "amrm-keys", "amrm-keys", 0},
    [BOBBIN_PROXY_CERTIFICATE] = {"proxy-certificate", "proxy-certificate", "proxy-certificate", 0},
    [BOBBIN_PROXY_KEY] = {"proxy-key", "proxy-key", "proxy-key", 0},
    [BOBBIN_EPOCH] = {"epoch", "epoch", "epoch", 0},
    [BOBBIN_STATE_VERSION] = {"version", "version", "version", 0},
};

static const struct spelling *spelling_of(enum bobbin_kind kind)
{
    return &spellings[(unsigned)kind < BOBBIN_KINDS ? kind : BOBBIN_ANY_KIND];
}

const char *record_kind_name(enum bobbin_kind kind)
{
    return spelling_of(kind)->name;
}

const char *record_kind_plural(enum bobbin_kind kind)
{
    return spelling_of(kind)->plural;
}

enum bobbin_kind record_kind_named(const char *name)
{
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++)
        if (strcasecmp(name, spellings[kind].name) == 0 || strcasecmp(name, spellings[kind].plural) == 0)
            return kind;
    return BOBBIN_ANY_KIND;
}

static enum bobbin_kind take_kind(bytes *text)
{
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++)
        if (prefix_take(text, spellings[kind].prefix))
            return kind;
    return BOBBIN_ANY_KIND;
}

static bool parse_numbers(bytes text, struct record_id *id)
{
    int numbers = spellings[id->kind].numbers;
    bool reservation = id->kind == BOBBIN_RESERVATION;
    int64_t attempt = 0;
    if (numbers >= 2 && !(decimal_take(&text, INT64_MAX, &id->cluster_timestamp) && prefix_take(&text, "_")))
        return false;
    if (numbers >= 1 && !decimal_take(&text, reservation ? INT64_MAX : INT32_MAX, &id->number))
        return false;
    if (numbers == 3 && !(prefix_take(&text, "_") && decimal_take(&text, INT32_MAX, &attempt)))
        return false;
    id->attempt = (int32_t)attempt;
    while (reservation && prefix_take(&text, "_"))
        continue; /* Hadoop tolerates these, in this one kind. */
    return text.len == 0;
}

static enum bobbin_code refuse_id(bytes text, enum bobbin_kind kind, struct bobbin_error *error)
{
    struct record_id like = {kind == BOBBIN_ANY_KIND ? BOBBIN_APP : kind, 1700000000000, 7, 2, {0}};
    return error_set(error, BOBBIN_MALFORMED, "\"%s\" is not a valid %s id; one looks like %s", TEXT_SHOWN(text),
                     record_kind_name(kind), RECORD_ID_SHOWN(&like));
}

enum bobbin_code record_plan_check(const struct record_id *id, struct bobbin_error *error)
{
    if (id->plan.len == 0)
        return BOBBIN_OK;
    if (id->kind != BOBBIN_RESERVATION)
        return error_set(error, BOBBIN_MALFORMED, "%s is not a reservation, so it takes no plan", RECORD_ID_SHOWN(id));
    if (id->plan.len > RECORD_PLAN_MAX || !text_is_plain(id->plan))
        return error_set(error, BOBBIN_MALFORMED,
                         "plan \"%s\" must be at most %d bytes of UTF-8 without control characters",
                         TEXT_SHOWN(id->plan), RECORD_PLAN_MAX);
    return BOBBIN_OK;
}

enum bobbin_code record_id_parse(bytes text, bytes plan, struct record_id *out, struct bobbin_error *error)
{
    bytes numbers = text;
    *out = (struct record_id){.kind = take_kind(&numbers), .plan = plan};
    if (out->kind == BOBBIN_ANY_KIND || !parse_numbers(numbers, out))
        return refuse_id(text, out->kind, error);
    return record_plan_check(out, error);
}

size_t record_id_print(const struct record_id *id, char out[RECORD_ID_TEXT_MAX])
{
    const struct spelling *spelling = spelling_of(id->kind);
    if (spelling->numbers == 0)
        return stpcpy(out, spelling->prefix) - out;
    if (spelling->numbers == 1)
        return decimal_put(out, spelling->prefix, id->number, 1) - out;
    char *end = decimal_put(out, spelling->prefix, id->cluster_timestamp, 1);
    end = decimal_put(end, "_", id->number, 4);
    if (spelling->numbers == 3)
        end = decimal_put(end, "_", id->attempt, 6);
    return end - out;
}

const char *record_id_text(const struct record_id *id, char out[RECORD_ID_TEXT_MAX])
{
    record_id_print(id, out);
    return out;
}

struct record_id record_id_app(const struct record_id *id)
{
    return (struct record_id){.kind = BOBBIN_APP, .cluster_timestamp = id->cluster_timestamp, .number = id->number};
}

int record_id_compare(const struct record_id *a, const struct record_id *b)
{
    if (a->kind != b->kind)
        return ORDER(a->kind, b->kind);
    if (a->cluster_timestamp != b->cluster_timestamp)
        return ORDER(a->cluster_timestamp, b->cluster_timestamp);
    return a->number != b->number ? ORDER(a->number, b->number) : ORDER(a->attempt, b->attempt);
}

enum bobbin_code record_plan_ambiguous(const char *id, size_t plans, struct bobbin_error *error)
{
    return error_set(error, BOBBIN_MALFORMED, "%zu plans hold %s. Name the plan", plans, id);
}
