/* What a run lacks. Each record that can be named gets a row among those set aside. That holds a live app back, and
 * lets a later write or removal of the id, the journal's included, settle the matter. */
#include "store/repair/salvage.h"

#include <inttypes.h>

enum { RUN_IDS = 256, ATTEMPTS_TRIED = 100 };

static bytes key_in_run(const struct run *run, unsigned index, struct key *out)
{
    static const size_t last_part[KEY_KINDS] = {
        [BOBBIN_APP] = 1, [BOBBIN_RESERVATION] = 1, [BOBBIN_TOKEN] = 1, [BOBBIN_TOKEN_KEY] = 1, [KIND_SUMMARY] = 1};
    key_copy(run->prefix, out);
    out->data[out->len] = (uint8_t)index;
    return bytes_of(out->data, out->len + last_part[run->prefix.data[0]]);
}

static bytes key_of_attempt(bytes app, int32_t attempt, struct key *out)
{
    struct record_id id = key_decode(app);
    id.kind = BOBBIN_ATTEMPT;
    id.attempt = attempt;
    return key_encode(&id, out);
}

/* With one record missing, the sum of the keys lacks just its key's checksum. These give no key if none fits. */
static bytes guess_attempt(bytes app, uint32_t key_sum, struct key *out)
{
    for (int32_t attempt = 1; attempt <= ATTEMPTS_TRIED; attempt++) {
        if (checksum(0, key_of_attempt(app, attempt, out)) == key_sum)
            return bytes_of(out->data, out->len);
    }
    return (bytes){0};
}

static bytes guess_key(const struct run *run, struct tally missing, struct key *out)
{
    for (unsigned i = 0; i < RUN_IDS && missing.records == 1; i++) {
        struct key buffer;
        bytes key = key_in_run(run, i, &buffer);
        if (key_kind(key) == BOBBIN_APP && missing.attempts == 1)
            key = guess_attempt(key, missing.key_sum, out);
        if (key_kind(key) != BOBBIN_ANY_KIND && checksum(0, key) == missing.key_sum)
            return key_copy(key, out);
    }
    return (bytes){0};
}

static bool is_first_unchosen(const struct run *run, const struct version *version)
{
    return run->chosen[version->record] == NULL && (version == run->versions || version[-1].record != version->record);
}

static bool damaged_rows_are_all(const struct run *run)
{
    struct tally sum = run->sum;
    for (const struct version *version = run->versions; version < run->versions + run->count; version++) {
        if (is_first_unchosen(run, version) && !version->intact)
            sum = tally_add(sum, version->tally);
    }
    return run->expected != NULL && tally_same_keys(sum, *run->expected);
}

/* A current page that holds both of its neighbours would hold this record too. */
static bool was_removed(const struct run *run, const struct version *version)
{
    size_t before = version->record, after = version->record;
    while (before > 0 && run->chosen[before] == NULL)
        before--;
    while (after + 1 < run->record_count && run->chosen[after] == NULL)
        after++;
    return version->intact && !version->in_tree && run->chosen[before] != NULL && run->chosen[after] != NULL &&
           run->chosen[before]->row.page == run->chosen[after]->row.page;
}

/* The tally of a live app vouches for it and its attempts. */
static bool app_is_whole(struct salvage *salvage, bytes key)
{
    const struct tally *expected = key.data[0] == BOBBIN_APP ? survey_tally(salvage, key_app(key)) : NULL;
    return expected != NULL && tally_same_records(*expected, tally_count(&salvage->contents->tables, key_app(key)));
}

static void set_aside_remains(struct run *run, struct tally missing)
{
    struct key buffer;
    bytes only = guess_key(run, missing, &buffer);
    bool only_damaged = damaged_rows_are_all(run);
    for (const struct version *version = run->versions; version < run->versions + run->count; version++) {
        bytes key = version->row.key;
        bool may_be_missing = only.len > 0   ? bytes_equal(key, only)
                              : only_damaged ? !version->intact
                                             : !was_removed(run, version);
        if (may_be_missing && is_first_unchosen(run, version) && !app_is_whole(run->salvage, key))
            salvage_set_aside(run->salvage, key, salvage_value(run->salvage, &version->row));
    }
    if (only.len > 0)
        salvage_set_aside(run->salvage, only, (bytes){0});
}

static void mark_next_absent_attempt(struct salvage *salvage, bytes app)
{
    struct tables *tables = &salvage->contents->tables;
    struct key buffer;
    bytes key;
    int32_t attempt = 0;
    do
        key = key_of_attempt(app, ++attempt, &buffer);
    while (tables_get(tables, TABLE_RECORDS, key, NULL) || tables_get(tables, TABLE_ASIDE, key, NULL));
    salvage_set_aside(salvage, key, (bytes){0});
}

static struct tally with_aside(struct salvage *salvage, bytes prefix, struct tally sum)
{
    struct scan scan = scan_begin(&salvage->contents->tables, TABLE_ASIDE, prefix, prefix);
    while (scan_next(&scan))
        sum = tally_add(sum, tally_of_record(scan.key, (bytes){0}));
    scan_end(&scan);
    return sum;
}

/* A live app's own tally says how many attempts it had. */
static void check_app(struct salvage *salvage, bytes app)
{
    const struct tally *expected = survey_tally(salvage, app);
    struct tally found = tally_count(&salvage->contents->tables, app);
    if (expected != NULL || found.records > 0)
        salvage_set_aside(salvage, app, (bytes){0});
    found = with_aside(salvage, app, found);
    if (expected == NULL || found.attempts >= expected->attempts)
        return;
    struct key buffer;
    bytes only = guess_attempt(app, expected->key_sum - found.key_sum, &buffer);
    if (only.len > 0)
        salvage_set_aside(salvage, only, (bytes){0});
    for (uint32_t i = 0; only.len == 0 && i < expected->attempts - found.attempts && i < ATTEMPTS_TRIED; i++)
        mark_next_absent_attempt(salvage, app);
}

static bool may_lack_attempt(struct salvage *salvage, bytes app)
{
    const struct found_tally *run = survey_find(salvage, key_run(app));
    return survey_tally(salvage, app) == NULL && (run == NULL || run->lacks_attempts);
}

/* An attempt in the journal may be all that names an app which is lost. */
static void name_apps_of_orphans(struct salvage *salvage)
{
    struct key kind_buffer, buffer;
    bytes prefix = key_of_kind(BOBBIN_APP, &kind_buffer);
    for (bytes key = {0}; rows_next(salvage->contents, TABLE_RECORDS, prefix, &buffer, &key);) {
        if (key_kind(key) == BOBBIN_ATTEMPT)
            salvage_set_aside(salvage, key_app(key), (bytes){0});
    }
}

void losses_hold_back_unproven(struct salvage *salvage)
{
    struct key buffer;
    name_apps_of_orphans(salvage);
    for (bytes app = {0}; rows_next(salvage->contents, TABLE_LIVE, (bytes){0}, &buffer, &app);) {
        if (may_lack_attempt(salvage, app) && !damage_holds_back(salvage->contents, app))
            mark_next_absent_attempt(salvage, app);
    }
}

void losses_account(struct run *run)
{
    struct salvage *salvage = run->salvage;
    struct key first, last;
    bool is_counted = run->expected != NULL && run->expected->records > run->sum.records;
    struct tally missing = is_counted ? tally_subtract(*run->expected, run->sum) : (struct tally){0};
    salvage->lost_bytes += salvage->tallies_are_proven && run->prefix.data[0] != KIND_SUMMARY ? missing.size : 0;
    struct found_tally *found = survey_find(salvage, run->prefix);
    if (found != NULL)
        found->lacks_attempts = !is_counted || missing.attempts > 0;
    set_aside_remains(run, missing);
    for (unsigned i = 0; i < RUN_IDS && key_kind(key_in_run(run, i, &first)) == BOBBIN_APP; i++)
        check_app(salvage, key_in_run(run, i, &first));
    if (is_counted && !tally_same_keys(with_aside(salvage, run->prefix, run->sum), *run->expected))
        SALVAGE_LOSS(salvage, "%" PRIu32 " record(s) from %s to %s are missing, and not all can be named%s",
                     missing.records, KEY_SHOWN(key_in_run(run, 0, &first)),
                     KEY_SHOWN(key_in_run(run, RUN_IDS - 1, &last)),
                     missing.attempts > 0 ? ". Attempts are among them" : "");
}
