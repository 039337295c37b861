/* Finding the latest commit: by LMDB's two headers, or else among the catalogues that linger in the file. */
#include "store/repair/salvage.h"

#include <sys/param.h>

struct reading {
    struct salvage *salvage;
    struct commit commit;
    uint64_t digest;
    uint32_t seals_unseen; /* The sum that the tallies promise, less that of the records. */
};

static void read_table(void *context, const struct row *row)
{
    struct reading *reading = context;
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        if (bytes_equal(row->key, bytes_of_text(tables_name(table))) && row->value_size == sizeof(struct tree))
            memcpy(&reading->commit.tables[table], salvage_value(reading->salvage, row).data, sizeof(struct tree));
    }
}

static void read_state(void *context, const struct row *row)
{
    struct reading *reading = context;
    if (reading->commit.state == NULL)
        reading->commit.state = scan_state(reading->salvage, row);
}

static void add_tally(void *context, const struct row *row)
{
    struct reading *reading = context;
    struct found_tally found;
    if (!survey_read_tally(reading->salvage, row, &found))
        return;
    reading->digest += survey_digest_of(&found);
    reading->seals_unseen += key_kind(row->key) == BOBBIN_APP ? 0 : found.tally.value_sum;
}

static void subtract_seal(void *context, const struct row *row)
{
    struct reading *reading = context;
    reading->seals_unseen -= seal_checksum(salvage_value(reading->salvage, row));
}

static void walk(struct reading *reading, struct tree tree, void (*visit)(void *context, const struct row *row))
{
    pages_walk(&reading->salvage->pages, tree, (struct tree_visitor){NULL, visit, reading});
}

static struct reading read_commit(struct salvage *salvage, struct tree catalogue)
{
    struct reading reading = {.salvage = salvage};
    walk(&reading, catalogue, read_table);
    walk(&reading, reading.commit.tables[TABLE_META], read_state);
    return reading;
}

/* A header has no checksum, so the states have the last word. */
static bool is_later(const struct commit *a, const struct commit *b)
{
    if (a->state != NULL && b->state != NULL && a->state->position != b->state->position)
        return a->state->position > b->state->position;
    return a->header.transaction > b->header.transaction;
}

/* Returns how many are readable. */
static size_t choose_by_headers(struct salvage *salvage)
{
    size_t count = 0;
    struct pages_header header;
    for (uint64_t number = 0; number < PAGES_HEADERS; number++) {
        if (!pages_read_header(&salvage->pages, number, &header))
            continue;
        struct commit commit = read_commit(salvage, header.catalogue).commit;
        commit.header = header;
        bool better = count++ == 0 || is_later(&commit, &salvage->commit);
        state_free(better ? salvage->commit.state : commit.state);
        if (better)
            salvage->commit = commit;
    }
    return count;
}

/* An old catalogue can lead to the latest state, since pages are used again. So it must agree with all the rest. */
static bool check_catalogue(struct reading *reading, uint64_t least_position)
{
    struct commit *commit = &reading->commit;
    if (commit->state == NULL || commit->state->position < least_position)
        return false;
    walk(reading, commit->tables[TABLE_RUNS], add_tally);
    walk(reading, commit->tables[TABLE_LIVE], add_tally);
    if (reading->digest != commit->state->tallies_digest)
        return false;
    walk(reading, commit->tables[TABLE_RECORDS], subtract_seal);
    commit->is_certain = reading->seals_unseen == 0;
    return true;
}

static void choose_by_catalogues(struct salvage *salvage, uint64_t least_position)
{
    for (size_t i = 0; i < salvage->catalogue_count; i++) {
        struct reading reading = read_commit(salvage, (struct tree){.root = salvage->catalogues[i]});
        bool better =
            check_catalogue(&reading, least_position) && (reading.commit.is_certain || !salvage->commit.is_certain);
        state_free(better ? salvage->commit.state : reading.commit.state);
        if (better)
            salvage->commit = reading.commit;
        if (better && reading.commit.is_certain)
            least_position = reading.commit.state->position + 1;
    }
}

void commit_choose(struct salvage *salvage)
{
    struct commit *commit = &salvage->commit;
    bool has_both = choose_by_headers(salvage) == PAGES_HEADERS;
    uint64_t newest = salvage->newest_state == NULL ? 0 : salvage->newest_state->position;
    /* A commit that a crash cut short leaves a state that is newer still. */
    uint64_t latest = salvage->has_journal_header ? salvage->journal.header.committed : has_both ? 0 : newest;
    commit->is_certain = commit->state == NULL ? has_both : commit->state->position >= latest;
    if (!commit->is_certain)
        choose_by_catalogues(salvage, latest);
    salvage->state = commit->state != NULL ? commit->state : salvage->newest_state;
    salvage->state_is_exact = commit->state != NULL || (newest == latest && newest > 0);
    if (commit->state != NULL)
        salvage->position = commit->state->position;
    else
        salvage->position = commit->is_certain && salvage->has_journal_header ? MAX(latest, 1) : newest;
}
