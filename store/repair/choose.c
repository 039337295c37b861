/* Which versions of a run's records to keep: those that add up to its tally, or else those that are known to be
 * current. */
#include "store/repair/salvage.h"

#include <stdlib.h>

enum { SEARCH_STEPS = 1 << 20, SEARCH_DEPTH = 1000 };

static bool adds_up(const struct run *run)
{
    return run->expected != NULL && tally_same_records(run->sum, *run->expected) &&
           run->sum.size == run->expected->size;
}

static void choose(struct run *run, const struct version *version)
{
    run->chosen[version->record] = version;
    run->sum = tally_add(run->sum, version->tally);
}

static void choose_none(struct run *run)
{
    memset(run->chosen, 0, run->record_count * sizeof *run->chosen);
    run->sum = (struct tally){0};
}

enum witness { THE_TREE, THE_FREE_LIST_TOO };

static bool choose_by(struct run *run, enum witness witness, uint64_t page_left_out)
{
    choose_none(run);
    for (const struct version *version = run->versions; version < run->versions + run->count; version++) {
        if (version->intact && (witness == THE_TREE ? version->in_tree : version->current) &&
            version->row.page != page_left_out && run->chosen[version->record] == NULL)
            choose(run, version);
    }
    return adds_up(run);
}

/* Once cut off, a page of quarantined records looks like any other. */
static bool choose_all_but_a_page(struct run *run)
{
    uint64_t tried = 0;
    for (const struct version *version = run->versions; version < run->versions + run->count; version++) {
        if (version->current && !version->in_tree && version->row.page != tried &&
            choose_by(run, THE_FREE_LIST_TOO, tried = version->row.page))
            return true;
    }
    return false;
}

/* The search fills the gaps with what is left, a page at a time. */
struct search {
    struct run *run;
    const struct version **spare; /* By page. */
    size_t count, steps;
    uint32_t wanted; /* Records. */
};

static int compare_places(const void *a, const void *b)
{
    const struct row *first = &(*(const struct version *const *)a)->row,
                     *second = &(*(const struct version *const *)b)->row;
    if (first->page != second->page)
        return first->page < second->page ? -1 : 1;
    return (int)first->footing - (int)second->footing;
}

static size_t end_of_page(const struct search *search, size_t start)
{
    size_t end = start;
    while (end < search->count && compare_places(&search->spare[start], &search->spare[end]) == 0)
        end++;
    return end;
}

static bool search_from(struct search *search, size_t start, unsigned depth)
{
    struct run *run = search->run;
    if (adds_up(run))
        return true;
    struct tally before = run->sum;
    for (size_t end; start < search->count && before.records < search->wanted; start = end) {
        end = end_of_page(search, start);
        if ((search->steps += end - start) > SEARCH_STEPS || depth > SEARCH_DEPTH)
            return false;
        size_t taken = start;
        while (taken < end && run->chosen[search->spare[taken]->record] == NULL)
            choose(run, search->spare[taken++]);
        if (taken == end && search_from(search, end, depth + 1))
            return true;
        while (taken-- > start)
            run->chosen[search->spare[taken]->record] = NULL;
        run->sum = before;
    }
    return false;
}

static bool fill_gaps(struct run *run)
{
    struct search search = {run, arena_alloc(&run->arena, run->count * sizeof *search.spare),
                            .wanted = run->expected->records};
    for (const struct version *version = run->versions; version < run->versions + run->count; version++) {
        if (version->intact && run->chosen[version->record] == NULL)
            search.spare[search.count++] = version;
    }
    qsort(search.spare, search.count, sizeof *search.spare, compare_places);
    return search_from(&search, 0, 0);
}

static bool tree_is_flawless(const struct run *run)
{
    for (const struct version *version = run->versions; version < run->versions + run->count; version++) {
        if (version->in_tree && !(version->intact && version->current))
            return false;
    }
    return run->salvage->tree_is_whole && run->salvage->commit.is_certain;
}

bool choose_versions(struct run *run)
{
    const struct salvage *salvage = run->salvage;
    if (choose_by(run, THE_TREE, 0) || (run->expected != NULL && choose_all_but_a_page(run)) ||
        choose_by(run, THE_FREE_LIST_TOO, 0) || (run->expected != NULL && fill_gaps(run)))
        return true;
    if (!salvage->tallies_are_proven && tree_is_flawless(run))
        return true; /* It is the tally that is damaged. */
    /* With nothing missing, one of them is out of date, and there is no telling which. */
    bool lacks_none =
        salvage->tallies_are_proven && run->expected != NULL && run->sum.records >= run->expected->records;
    if (lacks_none || !salvage->commit.is_certain)
        choose_none(run);
    return false;
}
