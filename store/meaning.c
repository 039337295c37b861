/* Whether an intact record makes sense beside the others. What a healthy RM leaves behind, or sets right by itself, is
 * only a note. */
#include "store/internal.h"

#include "records/apps.pb-c.h"
#include "records/cluster.pb-c.h"
#include "records/codec.h"
#include "records/security.pb-c.h"

#include <time.h>

enum { STATE_VERSION_MAJOR = 1 }; /* That of the Hadoop class. */

#define SAY(verdict, finding, ...) (error_format(finding, BOBBIN_DAMAGED, __VA_ARGS__), verdict)

struct inquiry {
    struct store *store;
    struct arena *arena;
    struct bobbin_error *finding;
};

static bool holds(const struct inquiry *inquiry, enum table table, const struct record_id *id, bytes *sealed)
{
    struct key buffer;
    return tables_get(&inquiry->store->tables, table, key_encode(id, &buffer), sealed);
}

static void *unpack(const struct inquiry *inquiry, enum bobbin_kind kind, bytes value)
{
    ProtobufCMessage *record;
    return record_unpack(kind, value, inquiry->arena, &record, inquiry->finding) == BOBBIN_OK ? record : NULL;
}

/* NULL if it is absent or damaged. The record in hand may lie in the store's sealer, so this has its own. */
static void *fetch(const struct inquiry *inquiry, const struct record_id *id)
{
    struct sealer sealer = {0};
    struct key buffer;
    bytes sealed, value;
    bool found = holds(inquiry, TABLE_RECORDS, id, &sealed) && unseal(&sealer, key_encode(id, &buffer), sealed, &value);
    void *record = found ? unpack(inquiry, id->kind, arena_bytes(inquiry->arena, value)) : NULL;
    sealer_free(&sealer);
    return record;
}

/* An RM removes such an app's oldest attempts by number, and its dispatcher dies on one that it did not load. */
static bool removes_old_attempts(const Yarn__ApplicationStateData *app)
{
    return app != NULL && !app->has_application_state && app->application_submission_context != NULL &&
           app->application_submission_context->attempt_failures_validity_interval > 0;
}

static enum verdict check_gap(const struct inquiry *inquiry, const struct record_id *id, const struct record_id *app)
{
    struct key app_buffer, buffer, first_buffer;
    bytes prefix = key_encode(app, &app_buffer), first = prefix;
    rows_next(inquiry->store, TABLE_RECORDS, prefix, &first_buffer, &first);
    if (bytes_equal(first, key_encode(id, &buffer)))
        return SAY(VERDICT_NOTE, inquiry->finding,
                   "%s is its app's earliest stored attempt. An RM removes old ones, so nothing need be done",
                   RECORD_ID_SHOWN(id));
    if (!removes_old_attempts(fetch(inquiry, app)))
        return SAY(VERDICT_NOTE, inquiry->finding,
                   "%s follows a gap in its app's attempts. Recovery skips that, so nothing need be done",
                   RECORD_ID_SHOWN(id));
    return SAY(VERDICT_PROBLEM, inquiry->finding,
               "%s follows a gap in its app's attempts, which can stop an RM when it removes old ones. `bobbin remove` "
               "the attempts before the gap",
               RECORD_ID_SHOWN(id));
}

static enum verdict check_attempt(const struct inquiry *inquiry, const struct record_id *id)
{
    struct record_id app = {.kind = BOBBIN_APP, .cluster_timestamp = id->cluster_timestamp, .number = id->number};
    if (!holds(inquiry, TABLE_RECORDS, &app, NULL) && holds(inquiry, TABLE_ASIDE, &app, NULL))
        return VERDICT_FINE;
    if (!holds(inquiry, TABLE_RECORDS, &app, NULL))
        return SAY(VERDICT_PROBLEM, inquiry->finding,
                   "%s is an orphan, which no load gives: its app is not stored. `bobbin put` the app, or `bobbin "
                   "remove` the attempt",
                   RECORD_ID_SHOWN(id));
    struct record_id before = *id;
    before.attempt -= id->attempt > 1;
    if (holds(inquiry, TABLE_RECORDS, &before, NULL) || holds(inquiry, TABLE_ASIDE, &before, NULL))
        return VERDICT_FINE;
    return check_gap(inquiry, id, &app);
}

static enum verdict check_sequence(const struct inquiry *inquiry, const struct record_id *token)
{
    struct key kind_buffer, buffer, next_buffer;
    bytes next = key_encode(token, &buffer);
    if (rows_next(inquiry->store, TABLE_RECORDS, key_of_kind(BOBBIN_TOKEN, &kind_buffer), &next_buffer, &next))
        return VERDICT_FINE; /* The last token speaks for all. */
    const Yarn__TokenSequence *sequence = fetch(inquiry, &(struct record_id){.kind = BOBBIN_TOKEN_SEQUENCE});
    if (sequence != NULL && sequence->sequence_number >= token->number)
        return VERDICT_FINE;
    return SAY(VERDICT_NOTE, inquiry->finding,
               "token-sequence is behind %s. An RM goes on from the highest stored token. If later ones were issued, "
               "`bobbin put token-sequence` a number above them",
               RECORD_ID_SHOWN(token));
}

static enum verdict check_token(const struct inquiry *inquiry, const struct record_id *id, bytes value)
{
    const Yarn__RMDelegationTokenIdentifierData *token = unpack(inquiry, BOBBIN_TOKEN, value);
    if (token == NULL || token->token_identifier == NULL)
        return VERDICT_FINE;
    if (token->renewdate / 1000 < time(NULL))
        return SAY(VERDICT_NOTE, inquiry->finding, "%s has expired. A running RM removes it, or `bobbin remove` does",
                   RECORD_ID_SHOWN(id));
    struct record_id key = {.kind = BOBBIN_TOKEN_KEY, .number = token->token_identifier->masterkeyid};
    if (!holds(inquiry, TABLE_RECORDS, &key, NULL) && !holds(inquiry, TABLE_ASIDE, &key, NULL))
        return SAY(VERDICT_PROBLEM, inquiry->finding,
                   "%s was signed with %s, which is not stored, so an RM will expire it. `bobbin put` that key, or "
                   "`bobbin remove` the token",
                   RECORD_ID_SHOWN(id), RECORD_ID_SHOWN(&key));
    return check_sequence(inquiry, id);
}

static enum verdict check_version(const struct inquiry *inquiry, bytes value)
{
    const Yarn__Version *version = unpack(inquiry, BOBBIN_STATE_VERSION, value);
    if (version == NULL || version->major_version == STATE_VERSION_MAJOR)
        return VERDICT_FINE;
    return SAY(VERDICT_PROBLEM, inquiry->finding,
               "version is %d.%d, and an RM starts only on %d.x. After `bobbin remove version` it stores its own",
               version->major_version, version->minor_version, STATE_VERSION_MAJOR);
}

enum verdict meaning_check(struct store *store, const struct record_id *id, bytes value, struct arena *arena,
                           struct bobbin_error *finding)
{
    struct inquiry inquiry = {store, arena, finding};
    switch (id->kind) {
    case BOBBIN_ATTEMPT:
        return check_attempt(&inquiry, id);
    case BOBBIN_TOKEN:
        return check_token(&inquiry, id, value);
    case BOBBIN_STATE_VERSION:
        return check_version(&inquiry, value);
    default:
        return VERDICT_FINE;
    }
}
