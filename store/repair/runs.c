/* Copies the records a run at a time, so that memory holds the keys of one run and the bytes of one record. */
#include "store/repair/salvage.h"

#include <stdlib.h>

static void add_version(struct run *run, const struct row *row)
{
    struct salvage *salvage = run->salvage;
    bytes sealed = salvage_value(salvage, row);
    struct version version = {
        .row = *row,
        .tally = tally_of_record(row->key, sealed),
        .intact = seal_is_intact(row->key, sealed),
        .current = survey_is_current(salvage, row),
        .in_tree = row->footing == FOOTING_FIRM && (salvage->marks[row->page] & MARK_RECORDS),
    };
    bool is_tally = !version.in_tree && survey_read_tally(salvage, row, &(struct found_tally){0});
    if (!version.intact && (is_tally || !(version.current || version.in_tree)))
        return;
    version.row.key = arena_bytes(&run->arena, row->key);
    ARENA_APPEND(&run->arena, run->versions, run->count, version);
}

static void add_page(struct run *run, uint64_t page)
{
    struct arena arena = {0};
    struct leaf leaf = pages_read_leaf(&run->salvage->pages, page, &arena);
    for (size_t i = 0; i < leaf.count; i++) {
        bytes key = leaf.rows[i].key;
        if (key_kind(key) != BOBBIN_ANY_KIND && bytes_equal(key_run(key), run->prefix))
            add_version(run, &leaf.rows[i]);
    }
    arena_free(&arena);
}

/* Where nothing else tells, a record grows as its life goes on. */
static int compare_versions(const void *a, const void *b)
{
    const struct version *first = a, *second = b;
    int order = bytes_compare(first->row.key, second->row.key);
    if (order == 0)
        order = (second->current + second->in_tree) - (first->current + first->in_tree);
    return order != 0 ? order : (second->tally.size > first->tally.size) - (second->tally.size < first->tally.size);
}

static void gather(struct run *run, const struct sighting *first, const struct sighting *end)
{
    for (const struct sighting *sighting = first; sighting < end; sighting++) {
        if (sighting->page != 0 && run->salvage->marks[sighting->page] != MARK_OTHER)
            add_page(run, sighting->page);
    }
    if (run->versions == NULL)
        run->versions = arena_alloc(&run->arena, sizeof *run->versions);
    qsort(run->versions, run->count, sizeof *run->versions, compare_versions);
    for (size_t i = 0; i < run->count; i++) {
        run->record_count += i == 0 || !bytes_equal(run->versions[i].row.key, run->versions[i - 1].row.key);
        run->versions[i].record = run->record_count - 1;
    }
    run->chosen = arena_alloc(&run->arena, run->record_count * sizeof *run->chosen);
}

static enum bobbin_code copy_version(struct salvage *salvage, const struct row *row, struct bobbin_error *error)
{
    struct record_id id = key_decode(row->key);
    bytes sealed = salvage_value(salvage, row), value;
    enum bobbin_code code = unseal(&salvage->sealer, row->key, sealed, &value)
                                ? draft_put(salvage->draft, &id, value, error)
                                : BOBBIN_MALFORMED;
    if (code != BOBBIN_MALFORMED && code != BOBBIN_TOO_LARGE)
        return code;
    salvage_set_aside(salvage, row->key, sealed);
    return BOBBIN_OK;
}

static enum bobbin_code salvage_run(struct run *run, struct bobbin_error *error)
{
    struct salvage *salvage = run->salvage;
    bool complete = choose_versions(run);
    enum bobbin_code code = BOBBIN_OK;
    for (size_t i = 0; i < run->record_count && code == BOBBIN_OK; i++)
        code = run->chosen[i] == NULL ? BOBBIN_OK : copy_version(salvage, &run->chosen[i]->row, error);
    if (!complete)
        losses_account(run);
    for (const struct version *version = run->versions; version < run->versions + run->count; version++) {
        if (version->intact && version->current && run->chosen[version->record] == NULL) /* It was quarantined. */
            salvage_set_aside(salvage, version->row.key, salvage_value(salvage, &version->row));
        if (version->intact && !complete)
            numbers_note(salvage, version->row.key, salvage_value(salvage, &version->row));
    }
    return code == BOBBIN_OK ? store_fault(salvage->contents, error) : code;
}

enum bobbin_code runs_salvage(struct salvage *salvage, struct bobbin_error *error)
{
    static const struct tally nothing;
    if (salvage->sighting_count == 0)
        return BOBBIN_OK;
    qsort(salvage->sightings, salvage->sighting_count, sizeof *salvage->sightings, prefix_compare);
    const struct sighting *first = salvage->sightings, *last = first + salvage->sighting_count, *end = first;
    enum bobbin_code code = BOBBIN_OK;
    for (; first < last && code == BOBBIN_OK; first = end) {
        salvage->job->progress("salvaging", (uint64_t)(first - salvage->sightings), salvage->sighting_count);
        while (end < last && prefix_compare(first, end) == 0)
            end++;
        struct run run = {.salvage = salvage, .prefix = PREFIX_BYTES(first->run)};
        run.expected = survey_tally(salvage, run.prefix);
        if (run.expected == NULL && salvage->tallies_are_proven)
            run.expected = &nothing;
        gather(&run, first, end);
        code = salvage_run(&run, error);
        arena_free(&run.arena);
    }
    return code;
}
