/* What the service shares with the handlers of its calls. */
#ifndef RPC_SERVER_CALLS_H
#define RPC_SERVER_CALLS_H

#include "records/message.h"
#include "rpc/server/grants.h"
#include "rpc/server/lease.h"
#include "rpc/server/service.h"
#include "scheduler/scheduler.h"
#include "store/compact.h"
#include "store/history.h"
#include "store/replica/replica.h"
#include "store/snapshot.h"

struct call {
    struct service *service;
    const struct message *message;
    struct arena *arena;
    Rpc__Request *request;
    Rpc__Role role;
    Rpc__Reply reply;
    bool was_dispatched;          /* So it may have had an effect. */
    Store__Entry *entry;          /* Set by a handler whose answer must wait for the store's. */
    bool asked_scheduler;         /* Its answer may then show changes that are not stored yet. */
    struct bobbin_error *refusal; /* The scheduler's, while it waits for those. */
    bytes refusal_details;        /* A packed cluster.Answer to send even with an error. */
};

struct configuration {
    const char *directory; /* NULL for the defaults. */
    struct config *current;
    struct bobbin_error fault; /* Of the latest reload. */
};

/* The scheduler's time as the store's holder. All zero while it is not scheduling. */
struct term {
    struct scheduler *scheduler;
    uint64_t generation, client, sequence;
    struct arena arena;
    struct scheduler_loss *losses;
    size_t loss_count;
};

/* What the start found, for the status. A plan's peak takes too long to work out at each call. */
struct recovered {
    struct scheduler *survey;
    Rpc__Recovery *description;
    struct arena arena;
};

/* What the scheduler has changed since the last flush, in the service's arena. */
struct unstored {
    struct scheduler_change *changes;
    size_t count, size;
    size_t stored; /* How many have gone ahead in flushes of their own. */
};

enum { SNAPSHOTS_MAX = 8 };

struct snapshot_slot {
    struct store_snapshot *snapshot; /* NULL if it is vacant. */
    uint64_t number;
    uint64_t client; /* Or 0. */
    int64_t used_ms;
};

/* The latest compaction. */
struct compacting {
    uint64_t id;
    struct compaction *compaction; /* NULL once it has ended. */
    struct lease caller;
    struct store_compaction report;
    struct bobbin_error outcome;
    bool is_erasing; /* A member's log, which comes last. */
    int64_t erasing_until_ms;
};

/* A member's copy of the leader's records. */
struct copying {
    struct copier *copier;    /* NULL unless one is being made. */
    int64_t pause_ms, due_ms; /* After a failure. */
};

struct expiry {
    struct history_sweep sweep;
    int64_t due_ms;          /* Of its next step. */
    int64_t clock_offset_ms; /* The service's, when the sweep began. */
};

enum { CALL_NUMBERS = 64 }; /* Above the field number of every call. */

struct traffic {
    struct histogram request_us[CALL_NUMBERS];
    struct histogram flush_us, flush_requests, flush_changes;
    uint64_t replies[BOBBIN_FAILED + 1];
};

enum survey_kind { SURVEY_OF_ALL, SURVEY_OF_PLANS, SURVEY_OF_ONE, SURVEY_KINDS };

/* A scheduler for reports while there is no term. */
struct survey {
    struct scheduler *scheduler; /* NULL until it is needed. */
    bool is_old;
    bool has_plans, has_apps; /* They are read in that order. */
    bytes unread;             /* The store's cursor, in the arena. */
    struct arena arena;
};

struct service {
    const char *directory;
    struct store *store;
    struct grants grants;
    struct lease lease;
    struct arena arena; /* For the calls in hand. */

    struct replica *replica; /* NULL unless this is a member that is being served. */
    uint64_t reign;          /* The replica's, as last seen. */
    bool is_confirmed;       /* An entry was committed after the calls in hand arrived. */
    uint64_t quota_bytes;    /* To set on taking the lead, or 0. */
    int64_t history_ms;      /* Likewise, as in struct store_settings. */
    struct copying copying;

    struct configuration configuration;
    struct recovered recovered;
    struct survey surveys[SURVEY_KINDS];
    struct term term;
    struct bobbin_error obstacle; /* To a term. It stands until the records or the configuration change. */
    int64_t clock_offset_ms;      /* From the clock that never steps to the scheduler's. */
    struct unstored unstored;
    struct compacting compacting;
    struct expiry expiry;

    struct call waiting[SERVICE_GROUP_MAX]; /* For the next flush. */
    size_t waiting_count;
    int64_t tended_ms;                          /* When the store was last written or tended. */
    int64_t slow_flush_ms, slow_flush_ended_ms; /* The latest that was slow. */

    struct snapshot_slot snapshots[SNAPSHOTS_MAX];

    int64_t start_ms; /* On the wall clock. */
    struct traffic traffic;

    char *listeners[3 + SERVER_LISTENERS_MAX];
    size_t listener_count;
};

typedef enum bobbin_code call_handler(struct call *call, struct bobbin_error *error);

/* service.c */
enum bobbin_code call_check_role(const struct call *call, Rpc__Role least, struct bobbin_error *error);
void call_answer(struct call *call, enum bobbin_code code, const struct bobbin_error *error);

/* flush.c */
/* Stores the scheduler's changes and the waiting writes together, answers all that wait, and resets the arena. */
enum bobbin_code flush_waiting(struct service *service, struct bobbin_error *error);
void flush_note_time(struct service *service, int64_t started_ms);

/* reign.c: for a single server, each of these does what comes to the same. */
enum bobbin_code reign_open(struct service *service, struct alert alert, struct bobbin_error *error);
void reign_close(struct service *service);
/* Call it between groups of messages. A failure is as in service_handle. */
enum bobbin_code reign_follow(struct service *service, struct bobbin_error *error);
enum bobbin_code reign_check(const struct service *service, struct bobbin_error *error); /* Whether it may answer. */
enum bobbin_code reign_confirm(struct service *service, struct bobbin_error *error);     /* And may answer a read. */
/* As store_write. A member that ceases to lead answers each entry with BOBBIN_UNAVAILABLE. */
enum bobbin_code reign_write(struct service *service, Store__Entry **entries, size_t count,
                             struct store_answer *answers, struct bobbin_error *error);
/* For one entry of the server's own. Its answer is the outcome. */
enum bobbin_code reign_write_own(struct service *service, Store__Entry *entry, struct bobbin_error *error);
/* These two are for a member alone. */
enum bobbin_code reign_configure(struct service *service, Store__Entry settings, struct bobbin_error *error);
Rpc__Redirect *reign_redirect(struct call *call);

/* members.c */
call_handler call_members, call_join, call_dismiss, call_hand_over, call_compare;
void members_describe(struct call *call); /* As this member sees them. */
void members_tend(struct service *service);
void members_list_alarms(struct service *service, struct store_findings *alarms);
enum bobbin_code members_check_revocation(struct service *service, bytes name, struct bobbin_error *error);

/* copier.c */
void copier_tend(struct service *service);
void copier_stop(struct service *service);

/* writes.c: each checks the form of its request and sets call->entry. */
call_handler call_enrol, call_claim, call_release, call_write;
/* Completes the reply to an entry that the store has accepted. */
void call_accepted(struct call *call, const struct store_answer *answer);

/* reads.c */
call_handler call_renew, call_get, call_load, call_verify, call_aside, call_measure;

/* snapshots.c */
call_handler call_open_snapshot, call_read_snapshot, call_close_snapshot;
void snapshots_tend(struct service *service); /* Cuts off those that have stalled. */
void snapshots_close(struct service *service);

/* status.c */
call_handler call_status, call_recovered;

/* figures.c */
call_handler call_figures;

/* summaries.c */
call_handler call_summaries;

/* history.c */
call_handler call_forget;
void expiry_begin(struct service *service); /* Before the settings are applied. */
enum bobbin_code expiry_tend(struct service *service, struct bobbin_error *error); /* Fails as service_tend does. */

/* compaction.c */
call_handler call_compact;
/* Keeps up with the writes, and clears away a compaction that has failed or lost its caller. */
void compacting_tend(struct compacting *compacting);

/* credentials.c */
call_handler call_credentials;

/* schedule.c */
call_handler call_schedule, call_takeover;

/* surveys.c */
/* Each gives a scheduler that stays the service's. The second gives the term's if there is one, and NULL if the report
 * must be asked for again with the cursor *later. */
enum bobbin_code survey_all(struct service *service, struct scheduler **out, struct bobbin_error *error);
enum bobbin_code survey_for_report(struct call *call, Cluster__Call *report, struct scheduler **out, bytes *later,
                                   struct bobbin_error *error);
void survey_drop(struct service *service);
void survey_note_write(struct service *service, const Store__Entry *write);

/* configuration.c */
enum bobbin_code configuration_open(struct configuration *configuration, const char *directory,
                                    struct bobbin_error *error);

/* recovery.c */
/* Feeds a new scheduler the live records if it is a survey, and otherwise all. The caller owns *out, which is set only
 * on success. */
enum bobbin_code recover_scheduler(struct store *store, struct scheduler_options options, struct scheduler **out,
                                   struct bobbin_error *error);
enum bobbin_code recover_record(void *scheduler, const struct record_id *id, bytes value, struct bobbin_error *error);
enum bobbin_code recovery_survey(struct service *service, struct bobbin_error *error); /* Sets service->recovered. */
void recovered_set(struct recovered *recovered, struct scheduler *survey);             /* Takes it over. */
void recovered_free(struct recovered *recovered);
void recovery_log(struct scheduler *scheduler, int64_t started_ms);

/* term.c */
enum consent {
    CONSENT_NONE,     /* Nobody asked for a takeover. */
    CONSENT_TAKEOVER, /* To follow a client as the holder. */
    CONSENT_FORCE,    /* And to lose apps. */
};

/* Does nothing if a term is running. A refusal has changed nothing. */
enum bobbin_code term_begin(struct service *service, enum consent consent, struct bobbin_error *error);
void term_end(struct service *service, const char *reason); /* Without a reason it logs nothing. */
/* The wall clock as the scheduler sees it. It never runs backwards, and never leaps within a term. */
int64_t term_now_ms(const struct service *service);
/* Brings that clock up to the wall clock. It always moves on, since the time of a start goes into app ids. */
void term_set_clock(struct service *service);
/* The scheduler's next numbered request to the store, in the service's arena. */
Store__Entry *term_entry(struct service *service, Store__Entry__Kind kind);
/* A client is live while its lease lasts, and the scheduler while it has nodes. */
bool holder_is_live(const struct service *service);
/* Forgets what was concluded from the records and the configuration. */
void note_outside_change(struct service *service);

/* unstored.c */
/* Call it after anything that the term's scheduler does. */
void unstored_collect(struct service *service);
/* The entry that stores the changes, or NULL if there are none or `verdict` now refuses them. If they are too many for
 * one entry, the first are stored here. */
Store__Entry *unstored_entry(struct service *service, struct bobbin_error *verdict);
/* Takes the verdict on them, and words a refusal for the answers that waited. That, or a write by anyone else,
 * ends the term. */
void unstored_settle(struct service *service, struct bobbin_error *verdict);

#endif
