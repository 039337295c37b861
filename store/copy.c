#include "store/copy.h"

#include "base/system.h"

#include <sys/param.h>
#include <utlist.h>

enum {
    ROW_COST = 256,       /* Finding a row takes about as long as copying this many bytes. */
    LARGE_RUN = 16 << 20, /* Too much to check in one step. */
};

static struct tables *draft_tables(const struct copy *copy)
{
    return &copy->draft->contents.tables;
}

static enum bobbin_code refuse_damage(struct bobbin_error *error)
{
    return error_set(error, BOBBIN_DAMAGED,
                     "the copy holds damaged records, so the store stays as it was. `bobbin verify` names them");
}

static uint64_t cost_of(bytes key, bytes value)
{
    return ROW_COST + key.len + value.len;
}

/* Makes a row of the draft what it is in the store, absent included. Tallies are added up on the way. */
static size_t mirror(struct copy *copy, enum table table, bytes key)
{
    struct tables *from = &copy->store->tables, *to = draft_tables(copy);
    bytes value = {0};
    if (table == TABLE_RUNS || table == TABLE_LIVE)
        tally_replace(to, table, key, tally_get(to, table, key), tally_get(from, table, key),
                      &copy->draft->contents.totals);
    else if (tables_get(from, table, key, &value))
        tables_put(to, table, key, value);
    else if (tables_get(to, table, key, NULL))
        tables_delete(to, table, key);
    return value.len;
}

/* What a pass does with a row. Each gives false for damage. */

static bool append_row(struct copy *copy, enum table table, const struct scan *row)
{
    if (row->value.len > 2 * (size_t)BOBBIN_RECORD_MAX) /* Reading that far could raise a signal. */
        return false;
    tables_append(draft_tables(copy), table, row->key, row->value);
    return true;
}

static bool copy_tally(struct copy *copy, enum table table, const struct scan *row)
{
    mirror(copy, table, row->key);
    return true;
}

static bool check_seal(struct copy *copy, enum table table, const struct scan *row)
{
    (void)copy, (void)table;
    return seal_is_intact(row->key, row->value);
}

/* Checking the seals while a run is in the cache is quicker than a pass of their own, which only large runs need. */
static bool check_run(struct copy *copy, enum table table, const struct scan *row)
{
    bool is_large = tally_get(draft_tables(copy), table, row->key).size > LARGE_RUN;
    copy->has_large_run |= is_large;
    return damage_absent(draft_tables(copy), row->key, !is_large);
}

static const struct pass {
    enum table table;
    bool copies; /* From the store. The others read the draft. */
    bool (*visit)(struct copy *copy, enum table table, const struct scan *row);
} passes[] = {
    {TABLE_RECORDS, true, append_row}, {TABLE_RUNS, true, copy_tally}, {TABLE_LIVE, true, copy_tally},
    {TABLE_ASIDE, true, append_row},   {TABLE_RUNS, false, check_run}, {TABLE_RECORDS, false, check_seal},
};

bool copy_is_complete(const struct copy *copy)
{
    return copy->pass == COUNT_OF(passes);
}

static void report_records(struct copy *copy, const struct pass *pass, uint64_t count)
{
    struct store_compaction *report = copy->report;
    if (copy->cursor.len == 0) {
        report->step = pass->copies ? "copying" : "verifying";
        report->done = 0;
    }
    report->total = 0;
    for (size_t kind = 0; kind < KEY_KINDS; kind++)
        report->total += copy->store->totals.records[kind];
    report->done = MIN(report->done + count, report->total);
    if (report->progress != NULL && (!pass->copies || copy->draft->uncommitted == 0))
        report->progress(report->step, report->done, report->total);
}

static enum bobbin_code visit_row(struct copy *copy, const struct pass *pass, const struct scan *row,
                                  struct allowance *allowance, struct bobbin_error *error)
{
    if (!pass->visit(copy, pass->table, row))
        return refuse_damage(error);
    enum bobbin_code code = draft_pace(copy->draft, pass->copies ? cost_of(row->key, row->value) : 0, error);
    struct tally run = pass->visit == check_run ? tally_get(row->tables, TABLE_RUNS, row->key) : (struct tally){0};
    allowance->bytes -=
        MIN(allowance->bytes, cost_of(row->key, row->value) + (uint64_t)run.records * ROW_COST + run.size);
    if (pass->table == TABLE_RECORDS || run.records > 0)
        report_records(copy, pass, MAX(run.records, 1));
    key_copy(row->key, &copy->cursor);
    return code;
}

static enum bobbin_code next_pass(struct copy *copy, struct bobbin_error *error)
{
    copy->pass += passes[copy->pass].visit == check_run && !copy->has_large_run ? 2 : 1;
    copy->cursor.len = 0;
    bool reads_draft = !copy_is_complete(copy) && !passes[copy->pass].copies;
    return reads_draft ? draft_commit(copy->draft, error) : BOBBIN_OK;
}

/* Nothing depends on a summary, so a damaged one is erased before it can spoil the copy. */
static bool is_damaged_summary(const struct pass *pass, const struct scan *row)
{
    return pass->copies && pass->table == TABLE_RECORDS && key_kind(row->key) == KIND_SUMMARY &&
           !seal_is_intact(row->key, row->value);
}

enum bobbin_code copy_advance(struct copy *copy, struct allowance allowance, struct bobbin_error *error)
{
    const struct pass *pass = &passes[copy->pass];
    struct tables *tables = pass->copies ? &copy->store->tables : draft_tables(copy);
    struct scan scan = scan_after(tables, pass->table, (bytes){0}, key_bytes(&copy->cursor));
    bool more = scan_next(&scan);
    enum bobbin_code code = BOBBIN_OK;
    for (bool allowed = true; more && allowed && code == BOBBIN_OK; more = scan_next(&scan)) {
        if (is_damaged_summary(pass, &scan)) {
            scan_end(&scan);
            return damage_set_aside(copy->store, key_copy(key_run(scan.key), &(struct key){0}), error);
        }
        code = visit_row(copy, pass, &scan, &allowance, error);
        allowed = allowance.bytes > 0 && (allowance.deadline_ms == 0 || system_now_ms() < allowance.deadline_ms);
    }
    scan_end(&scan);
    if (code != BOBBIN_OK || tables_fault(tables, error) != BOBBIN_OK)
        return error_code(error);
    return more ? BOBBIN_OK : next_pass(copy, error);
}

/* Catching up */

/* Only a write to a full disk is ever undone, and that ends the copy. */
static void note_change(struct watcher *watcher, bytes key)
{
    struct copy *copy = (struct copy *)watcher;
    copy->met_full_disk |= copy->store->space.cramped;
    copy->all_removed |= key.len == 0;
    if (key.len > 0)
        ARENA_APPEND(&copy->arena, copy->changed, copy->changed_count, arena_bytes(&copy->arena, key));
}

/* Of the rows that go with a record, those that no pass has reached yet are left to it. */
static enum bobbin_code mirror_change(struct copy *copy, bytes key, struct bobbin_error *error)
{
    const bytes keys[TABLE_COUNT] = {
        [TABLE_RECORDS] = key, [TABLE_RUNS] = key_run(key), [TABLE_LIVE] = key_app(key), [TABLE_ASIDE] = key};
    size_t written = copy->store->space.shape.page_bytes;
    for (size_t i = 0; i <= copy->pass && passes[i].copies; i++) {
        enum table table = passes[i].table;
        if (i < copy->pass || (copy->cursor.len > 0 && bytes_compare(keys[table], key_bytes(&copy->cursor)) <= 0))
            written += mirror(copy, table, keys[table]);
    }
    return draft_pace(copy->draft, written, error);
}

enum bobbin_code copy_catch_up(struct copy *copy, struct bobbin_error *error)
{
    if (copy->met_full_disk)
        return error_set(error, BOBBIN_FULL, "the disk of %s is full. Free some space", copy->store->directory);
    if (copy->all_removed)
        rows_remove_all(&copy->draft->contents);
    enum bobbin_code code = BOBBIN_OK;
    struct allowance owed = {0};
    for (size_t i = 0; i < copy->changed_count && code == BOBBIN_OK; i++) {
        bytes key = copy->changed[i], value;
        code = mirror_change(copy, key, error);
        if (tables_get(&copy->store->tables, TABLE_RECORDS, key, &value))
            owed.bytes += 2 * (ROW_COST + key.len + seal_value_size(value));
    }
    arena_reset(&copy->arena);
    copy->changed = NULL;
    copy->changed_count = 0;
    copy->all_removed = false;
    return code == BOBBIN_OK && owed.bytes > 0 && !copy_is_complete(copy) ? copy_advance(copy, owed, error) : code;
}

void copy_begin(struct copy *copy, struct draft *draft, struct store_compaction *report)
{
    *copy = (struct copy){.watcher = {note_change, NULL}, .store = draft->beside, .draft = draft, .report = report};
    LL_PREPEND(copy->store->watchers, &copy->watcher);
}

void copy_end(struct copy *copy)
{
    LL_DELETE(copy->store->watchers, &copy->watcher);
    arena_free(&copy->arena);
}

enum bobbin_code copy_conclude(struct copy *copy, struct bobbin_error *error)
{
    struct store *contents = &copy->draft->contents;
    contents->state->set_aside = copy->store->state->set_aside;
    return contents->totals.digest == copy->store->totals.digest ? store_fault(contents, error) : refuse_damage(error);
}
