/* libbobbin: the client of bobbin's servers. This file has the store's calls. It includes bobbin_cluster.h for the
 * scheduler's, and bobbin_reservations.h. Build with `pkg-config --cflags --libs bobbin`.
 *
 * A program that keeps YARN's state connects, claims the store, loads what is there, and then writes each change:
 *
 *     bobbin_connect, bobbin_claim, bobbin_load, bobbin_write..., bobbin_close
 *
 * One that only reads needs no claim. These rules hold for every call:
 *
 * - One that can fail returns a code and, unless that is BOBBIN_OK, fills `error`, which must not be NULL.
 * - Arguments are borrowed for the call unless its comment says otherwise.
 * - Any number of threads may share a client. It has one request in flight, so they take turns.
 * - A lost connection is made again and the request repeated until the call's deadline, in a cluster to whichever
 *   member leads. A repeated write takes effect once.
 * - Running out of memory ends the process. */
#ifndef BOBBIN_H
#define BOBBIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BOBBIN_VERSION "0.1.0"

#define BOBBIN_RECORD_MAX (32U << 20)  /* Bytes in one record. */
#define BOBBIN_REQUEST_MAX (33U << 20) /* Bytes in one request. */
#define BOBBIN_CHANGES_MAX 10000U      /* Changes in one batch. */

/* The numbers are those of the protocol. A write that fails has changed nothing, except on BOBBIN_OUTCOME_UNKNOWN. */
enum bobbin_code {
    BOBBIN_OK = 0,
    BOBBIN_FENCED = 1,          /* The caller's claim has ended. */
    BOBBIN_TOO_LARGE = 2,       /* A record or request is over its limit. */
    BOBBIN_FULL = 3,            /* The quota is reached, the disk is full, or a plan has no room. */
    BOBBIN_NOT_FOUND = 4,       /* No such record, app, queue or reservation. */
    BOBBIN_DENIED = 5,          /* The secret is wrong, or its role may not do this. */
    BOBBIN_MALFORMED = 6,       /* The request, an id or a record is not valid. */
    BOBBIN_OUTCOME_UNKNOWN = 7, /* The write may or may not have been stored. */
    BOBBIN_HELD = 8,            /* Someone else holds the store. */
    BOBBIN_DAMAGED = 9,         /* Stored data failed its check, or the record is set aside. */
    BOBBIN_UNSUPPORTED = 10,    /* The protocol or store format is newer than this program. */
    BOBBIN_UNAVAILABLE = 11,    /* No server, or no leader, answered by the deadline. */
    BOBBIN_FAILED = 12,         /* The operating system refused. */
};

struct bobbin_error {
    enum bobbin_code code;
    char message[512]; /* For people: what was tried, and why it failed. Programs should go by the code. */
};

/* The kinds of record, each with the spelling of its id. The numbers are those of the protocol. */
enum bobbin_kind {
    BOBBIN_ANY_KIND = 0,
    BOBBIN_APP = 1,               /* application_1700000000000_0007 */
    BOBBIN_ATTEMPT = 2,           /* appattempt_1700000000000_0007_000002 */
    BOBBIN_RESERVATION = 3,       /* reservation_1700000000000_0007, within a plan */
    BOBBIN_TOKEN = 4,             /* RMDelegationToken_7 */
    BOBBIN_TOKEN_KEY = 5,         /* DelegationKey_7 */
    BOBBIN_TOKEN_SEQUENCE = 6,    /* token-sequence */
    BOBBIN_AMRM_KEYS = 7,         /* amrm-keys */
    BOBBIN_PROXY_CERTIFICATE = 8, /* proxy-certificate */
    BOBBIN_PROXY_KEY = 9,         /* proxy-key */
    BOBBIN_EPOCH = 10,            /* epoch */
    BOBBIN_STATE_VERSION = 11,    /* version */
};
#define BOBBIN_KINDS 12 /* The size of an array that is indexed by kind. */

/* Connecting */

struct bobbin;

/* For a cluster, list every member's URL, with commas between them and 16 at most. A client learns of other members
 * only from one that does not lead. With `data` alone, it reaches them with that member's credentials. */
struct bobbin_options {
    const char *data;        /* The data directory of a server on this machine, or NULL to use `url`. */
    const char *url;         /* ipc://PATH, tcp://127.0.0.1:PORT or tls+tcp://HOST:PORT, or several. */
    const char *credentials; /* A file from `bobbin credentials`. The owner of a local socket needs none. */
    unsigned deadline_ms;    /* The longest that one request may take, retries included. 0 means 30 s. */
};

/* Fails at once if nothing listens at any address. Sets *out only on success; the caller must close it. */
enum bobbin_code bobbin_connect(const struct bobbin_options *options, struct bobbin **out, struct bobbin_error *error);
/* Waits for pipelined writes and gives up the claim, if any. Accepts NULL. */
void bobbin_close(struct bobbin *client);

/* Holding the store */

/* Makes this client the holder, under a name for people, and fences the holder before. Its writes and loads then fail
 * with BOBBIN_FENCED once someone else claims. The client renews the lease until it is closed.
 * With `if_lapsed` other than 0, fails with BOBBIN_HELD unless that is still the store's generation and its holder is
 * not live, so that one of several rivals wins. */
enum bobbin_code bobbin_claim(struct bobbin *client, const char *name, uint64_t if_lapsed, struct bobbin_error *error);

/* Writing */

enum bobbin_action {
    BOBBIN_PUT = 1,        /* Creates or replaces. */
    BOBBIN_REMOVE = 2,     /* An app takes its attempts along. Removing what is absent succeeds. */
    BOBBIN_REMOVE_ALL = 3, /* Every record; takes no id. */
};

struct bobbin_change {
    enum bobbin_action action;
    const char *id;    /* Its spelling tells the kind. Any id inside the value must agree. */
    const char *plan;  /* Reservations only. A removal without it applies to every plan. */
    const void *value; /* The record as Hadoop serializes it. It is stored and returned byte for byte. */
    size_t size;
    bool use_reserve; /* Store a new app or reservation even if the store is full. */
};

/* Applies all the changes, in order, or none. BOBBIN_OK means that they survive a power cut.
 * Without a claim it fails with BOBBIN_HELD while a holder is live, and otherwise ends that holder's claim.
 * After BOBBIN_OUTCOME_UNKNOWN, write the same changes again to be sure of them. */
enum bobbin_code bobbin_write(struct bobbin *client, const struct bobbin_change *changes, size_t count,
                              struct bobbin_error *error);

/* Runs on the client's own thread or one that is in bobbin_write, and must not call into that client.
 * `result` is valid for the call. */
typedef void bobbin_done(void *context, const struct bobbin_error *result);

/* As bobbin_write, but copies the changes and returns; batches that wait together share one flush. Blocks only while
 * 16 MiB are waiting. After BOBBIN_OK, `done` is called exactly once. Batches take effect and finish in the order of
 * the calls, blocking ones included, and each succeeds or fails on its own. */
enum bobbin_code bobbin_write_async(struct bobbin *client, const struct bobbin_change *changes, size_t count,
                                    bobbin_done *done, void *context, struct bobbin_error *error);
/* Returns once every earlier batch has finished. */
void bobbin_drain(struct bobbin *client);

/* Reading. A read sees every write that has finished. */

struct bobbin_record {
    enum bobbin_kind kind;
    const char *id;
    const char *plan; /* NULL except for a reservation. */
    const void *value;
    size_t size;
    bool redacted; /* The caller is a reader, so `value` has had its secrets and unknown fields taken out. */
};

/* `record` is valid for the call. Returning anything but BOBBIN_OK, with `error` filled, ends the read. */
typedef enum bobbin_code bobbin_visit(void *context, const struct bobbin_record *record, struct bobbin_error *error);

/* Visits one record, or fails with BOBBIN_NOT_FOUND. `plan` may be NULL unless two plans hold the reservation. */
enum bobbin_code bobbin_get(struct bobbin *client, const char *id, const char *plan, bobbin_visit *visit, void *context,
                            struct bobbin_error *error);
/* Visits the records of a kind in id order. With BOBBIN_ANY_KIND each app is followed by its attempts, and attempts
 * without an app are left out. `set_aside`, unless NULL, receives the number of records that are missing from every
 * load because they are damaged or quarantined. Records come a page at a time, so they are those of one instant
 * only if the caller holds the store and does not write meanwhile. */
enum bobbin_code bobbin_load(struct bobbin *client, enum bobbin_kind kind, bobbin_visit *visit, void *context,
                             uint64_t *set_aside, struct bobbin_error *error);

struct bobbin_status {
    uint64_t generation;                /* Of the latest claim; never 0. */
    char holder[256];                   /* Empty if nobody holds the store. */
    bool holder_live;                   /* Its lease has not lapsed. */
    uint64_t records[BOBBIN_KINDS];     /* Indexed by kind. */
    uint64_t record_bytes, quota_bytes; /* Keys and records, uncompressed, and their limit. */
    size_t alarms;                      /* `bobbin status` names them. */
};

/* A standby watches `holder_live`, and then passes `generation` to bobbin_claim. */
enum bobbin_code bobbin_status(struct bobbin *client, struct bobbin_status *out, struct bobbin_error *error);

#ifdef __cplusplus
}
#endif

#include "bobbin_cluster.h"

#endif
