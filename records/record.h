/* What every stored record has, whatever its kind: an id, and bytes that must be a record of that kind. */
#ifndef RECORDS_RECORD_H
#define RECORDS_RECORD_H

#include "base/arena.h"
#include "base/error.h"

enum {
    RECORD_ID_TEXT_MAX = 80, /* With the terminator. */
    RECORD_PLAN_MAX = 480,
};

/* Fields that a kind does not have are zero. */
struct record_id {
    enum bobbin_kind kind;
    int64_t cluster_timestamp; /* Apps, attempts and reservations. */
    int64_t number;            /* Those, tokens and token keys. It has 32 bits except in a reservation. */
    int32_t attempt;
    bytes plan; /* Reservations; borrowed, and empty if not given. */
};

/* The names that commands use: "app" and "apps". */
const char *record_kind_name(enum bobbin_kind kind);
const char *record_kind_plural(enum bobbin_kind kind);
/* Takes either name in any letter case. BOBBIN_ANY_KIND if there is no such kind. */
enum bobbin_kind record_kind_named(const char *name);

/* The spelling of `text` tells the kind. `plan` is empty, or plain text that goes with a reservation. */
enum bobbin_code record_id_parse(bytes text, bytes plan, struct record_id *out, struct bobbin_error *error);
/* Writes Hadoop's spelling, without the plan, and returns its length. */
size_t record_id_print(const struct record_id *id, char out[RECORD_ID_TEXT_MAX]);
const char *record_id_text(const struct record_id *id, char out[RECORD_ID_TEXT_MAX]); /* The same, returning `out`. */
/* For quoting in a message; lasts until the end of the enclosing block. */
#define RECORD_ID_SHOWN(id) record_id_text(id, (char[RECORD_ID_TEXT_MAX]){0})
struct record_id record_id_app(const struct record_id *id); /* Of an app or attempt. */
/* By kind, then in Hadoop's order. Plans play no part. */
int record_id_compare(const struct record_id *a, const struct record_id *b);
/* Checks the plan of `id` as record_id_parse does. */
enum bobbin_code record_plan_check(const struct record_id *id, struct bobbin_error *error);
/* Fails for a reservation that was named without its plan, and that several plans hold. */
enum bobbin_code record_plan_ambiguous(const char *id, size_t plans, struct bobbin_error *error);

struct record_facts {
    bool has_id; /* False only for a reservation that holds none, as a real RM's do. */
    struct record_id id;
    bool live; /* An app without a final state. */
};

/* Checks that `value` is a record of this kind, and demands nothing of it but its own id. */
enum bobbin_code record_inspect(enum bobbin_kind kind, bytes value, struct arena *arena, struct record_facts *out,
                                struct bobbin_error *error);
/* As record_inspect, and checks that it may be stored under `id`: the ids agree, and a reservation has a plan. */
enum bobbin_code record_check(const struct record_id *id, bytes value, struct arena *arena, struct record_facts *out,
                              struct bobbin_error *error);

/* A record of the same kind without its secrets and unknown fields. */
enum bobbin_code record_redact(enum bobbin_kind kind, bytes value, struct arena *arena, bytes *out,
                               struct bobbin_error *error);

#endif
