#include "tools/migrate/intake.h"

#include "records/cluster.pb-c.h"
#include "records/codec.h"
#include "tools/migrate/format.h"
#include "tools/shared/output.h"

#include <isa-l/crc64.h>

/* Of some records, whatever their order. */
struct digest {
    uint64_t count, sum;
};

struct id_list {
    struct record_id *ids;
    size_t count;
};

struct intake {
    const struct format *format;
    struct draft *draft; /* NULL in the second reading, which only fills `found`. */
    struct account *account;
    struct digest found, taken;
    bool vouched;
    struct id_list bereaved; /* The apps of lost attempts. */
    struct arena arena;
};

static void digest_add(struct digest *digest, const struct record_id *id, bytes value)
{
    char text[RECORD_ID_TEXT_MAX];
    size_t length = record_id_print(id, text);
    uint64_t checksum = crc64_ecma_refl(0, (const uint8_t *)text, length);
    checksum = crc64_ecma_refl(checksum, id->plan.data, id->plan.len);
    digest->sum += crc64_ecma_refl(checksum, value.data, value.len);
    digest->count++;
}

static bool digests_agree(struct digest a, struct digest b)
{
    return a.count == b.count && a.sum == b.sum;
}

/* What readers call */

void intake_skip(struct intake *intake, enum skip skip, bytes name, const char *reason)
{
    if (intake->draft == NULL)
        return;
    account_skip(intake->account, skip, name, reason);
    intake->account->doubts_numbers |= skip == SKIP_LOSS;
}

void intake_lose(struct intake *intake, const struct record_id *id, const char *reason)
{
    if (intake->draft == NULL)
        return;
    account_skip_record(intake->account, SKIP_LOSS, id, reason);
    intake->account->doubts_numbers |= id->kind == BOBBIN_EPOCH || id->kind == BOBBIN_TOKEN_SEQUENCE;
    if (id->kind == BOBBIN_ATTEMPT)
        ARENA_APPEND(&intake->arena, intake->bereaved.ids, intake->bereaved.count, record_id_app(id));
}

/* Each store class numbers its own versions, so this one is not copied. Ours writes its own when an RM starts. */
static enum bobbin_code check_version(struct intake *intake, const struct record_id *id, bytes value,
                                      struct bobbin_error *error)
{
    const Yarn__Version *version = arena_unpack(&intake->arena, record_type(id->kind), value);
    if (version == NULL || !version->has_major_version)
        intake_lose(intake, id, "it cannot be read, so the store's layout is in doubt");
    else if (version->major_version != intake->format->major)
        return error_set(error, BOBBIN_UNSUPPORTED, "the source has version %d.%d, and only %d.x is understood",
                         version->major_version, version->minor_version, intake->format->major);
    return BOBBIN_OK;
}

static enum bobbin_code take(struct intake *intake, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    enum bobbin_code code = draft_put(intake->draft, id, value, error);
    if (code == BOBBIN_OK)
        digest_add(&intake->taken, id, value);
    if (code != BOBBIN_MALFORMED && code != BOBBIN_TOO_LARGE)
        return code;
    const char *after_id = strstr(error->message, ": ");
    intake_lose(intake, id, after_id == NULL ? error->message : after_id + strlen(": "));
    return BOBBIN_OK;
}

enum bobbin_code intake_record(struct intake *intake, const struct record_id *id, bytes value,
                               struct bobbin_error *error)
{
    digest_add(&intake->found, id, value);
    if (intake->draft == NULL)
        return BOBBIN_OK;
    if (id->kind == BOBBIN_STATE_VERSION && intake->format->major != 0)
        return check_version(intake, id, value, error);
    bytes first;
    if (!draft_get(intake->draft, id, &first))
        return take(intake, id, value, error);
    if (bytes_equal(first, value))
        account_skip_record(intake->account, SKIP_HARMLESS, id, "it repeats an earlier record");
    else
        account_skip_record(intake->account, SKIP_LOSS, id, "an earlier record has this id and other contents");
    return BOBBIN_OK;
}

bool intake_name(struct intake *intake, enum layout layout, bytes path, struct record_id *id)
{
    struct bobbin_error why;
    enum bobbin_code code = name_parse(layout, path, id, &why);
    if (code != BOBBIN_OK)
        intake_skip(intake, code == BOBBIN_NOT_FOUND ? SKIP_HARMLESS : SKIP_LOSS, path, why.message);
    return code == BOBBIN_OK;
}

enum bobbin_code intake_named(struct intake *intake, enum layout layout, bytes path, bytes value,
                              struct bobbin_error *error)
{
    struct record_id id;
    return intake_name(intake, layout, path, &id) ? intake_record(intake, &id, value, error) : BOBBIN_OK;
}

void intake_progress(struct intake *intake, uint64_t done, uint64_t total)
{
    output_progress(intake->draft != NULL ? "importing" : "rereading", done, total);
}

void intake_vouch(struct intake *intake)
{
    intake->vouched = true;
}

/* Comparing */

static enum bobbin_code compare_source(const struct place *source, struct digest found, struct bobbin_error *error)
{
    struct intake again = {.format = source->format};
    if (source->format->read(source, &again, error) != BOBBIN_OK)
        return error_code(error);
    if (!digests_agree(found, again.found))
        return error_set(error, BOBBIN_HELD, "the source changed while it was read. Stop every RM that uses it");
    return BOBBIN_OK;
}

struct review {
    struct digest stored;
    struct id_list attempts; /* Of this page. */
    struct arena arena;
};

static enum bobbin_code review_record(void *context, const struct record_id *id, bytes value,
                                      struct bobbin_error *error)
{
    (void)error;
    struct review *review = context;
    digest_add(&review->stored, id, value);
    if (id->kind == BOBBIN_ATTEMPT)
        ARENA_APPEND(&review->arena, review->attempts.ids, review->attempts.count, *id);
    return BOBBIN_OK;
}

static enum bobbin_code drop(struct intake *intake, enum skip skip, const struct record_id *id, const char *reason,
                             struct bobbin_error *error)
{
    account_skip_record(intake->account, skip, id, reason);
    return draft_remove(intake->draft, id, error);
}

/* An attempt may arrive before its app, so only now does it show which have none. */
static enum bobbin_code drop_orphans(struct intake *intake, struct id_list attempts, struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    for (size_t i = 0; i < attempts.count && code == BOBBIN_OK; i++) {
        struct record_id app = record_id_app(&attempts.ids[i]);
        if (!draft_get(intake->draft, &app, NULL))
            code = drop(intake, SKIP_HARMLESS, &attempts.ids[i], REASON_NO_APP, error);
    }
    return code;
}

static enum bobbin_code review_kind(struct intake *intake, enum bobbin_kind kind, struct review *review,
                                    struct bobbin_error *error)
{
    struct store_visitor visitor = {review_record, review};
    bytes cursor = {0};
    enum bobbin_code code;
    do {
        output_progress("comparing", review->stored.count, intake->taken.count);
        review->attempts = (struct id_list){0};
        arena_reset(&review->arena);
        code = store_load(draft_contents(intake->draft), kind, &cursor, &intake->arena, visitor, error);
        if (code == BOBBIN_OK)
            code = drop_orphans(intake, review->attempts, error);
    } while (code == BOBBIN_OK && cursor.len > 0);
    return code;
}

static enum bobbin_code compare_draft(struct intake *intake, struct bobbin_error *error)
{
    struct review review = {0};
    enum bobbin_code code = BOBBIN_OK;
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS && code == BOBBIN_OK; kind++)
        code = review_kind(intake, kind, &review, error);
    arena_free(&review.arena);
    if (code == BOBBIN_OK && !digests_agree(intake->taken, review.stored))
        return error_set(error, BOBBIN_DAMAGED, "the records read back differ from the source's. Check the disk");
    return code;
}

static enum bobbin_code drop_bereaved(struct intake *intake, struct bobbin_error *error)
{
    struct arena arena = {0};
    enum bobbin_code code = BOBBIN_OK;
    for (size_t i = 0; i < intake->bereaved.count && code == BOBBIN_OK; i++) {
        const struct record_id *app = &intake->bereaved.ids[i];
        struct record_facts facts = {0};
        bytes value;
        if (draft_get(intake->draft, app, &value))
            code = record_inspect(BOBBIN_APP, value, &arena, &facts, error);
        if (code == BOBBIN_OK && facts.live)
            code = drop(intake, SKIP_LOSS, app, REASON_LOST_ATTEMPT, error);
        arena_reset(&arena);
    }
    arena_free(&arena);
    return code;
}

enum bobbin_code intake_run(const struct place *source, struct draft *draft, struct account *account,
                            struct bobbin_error *error)
{
    struct intake intake = {.format = source->format, .draft = draft, .account = account};
    enum bobbin_code code = source->format->read(source, &intake, error);
    if (code == BOBBIN_OK && !intake.vouched)
        code = compare_source(source, intake.found, error);
    if (code == BOBBIN_OK)
        code = compare_draft(&intake, error);
    if (code == BOBBIN_OK)
        code = drop_bereaved(&intake, error);
    arena_free(&intake.arena);
    return code;
}
