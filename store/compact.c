#include "store/compact.h"

#include "base/system.h"
#include "base/text.h"
#include "store/copy.h"
#include "store/draft.h"

#include <stdlib.h>
#include <sys/statvfs.h>

enum {
    STEP_MS = 10,         /* Cuts a step short where the rows must come from the disk. */
    FREED_PER_COPIED = 8, /* Freeing a file is about this much quicker than writing it. */
};

enum phase { COPYING, WIPING, FREEING, ENDED };

struct compaction {
    struct store *store;
    struct store_compaction *report;
    uint64_t step_bytes;
    uint64_t reserve_bytes; /* What the new file must have beyond its rows. */
    enum phase phase;
    struct draft *draft; /* Once installed, it holds the old file. */
    struct copy copy;
    uint64_t wiped; /* How far into the journal. */
    struct bobbin_error failure;
};

static enum bobbin_code check_room(const struct store *store, uint64_t needed, struct bobbin_error *error)
{
    struct statvfs disk;
    if (statvfs(store->directory, &disk) != 0)
        return error_from_errno(error, "measure the free space of %s", store->directory);
    uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (available >= needed)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_FULL, "the copy needs %s, and the disk of %s has %s free. Free some space",
                     SIZE_SHOWN(needed), store->directory, SIZE_SHOWN(available));
}

enum bobbin_code compaction_begin(struct store *store, uint64_t step_bytes, bool holds_reserve,
                                  struct store_compaction *report, struct compaction **out, struct bobbin_error *error)
{
    if (store_commit(store, error) != BOBBIN_OK) /* So that the shape is up to date. */
        return error_code(error);
    uint64_t in_use = store->space.shape.end_bytes - store->space.shape.free_bytes;
    uint64_t reserve_bytes = holds_reserve ? space_spare_bytes(&store->space) : 0;
    struct draft *draft;
    if (check_room(store, in_use + in_use / 64 + (128 << 10) + reserve_bytes, error) != BOBBIN_OK ||
        draft_open_beside(store, &draft, error) != BOBBIN_OK)
        return error_code(error);
    draft->shares_disk = step_bytes != 0;
    *report = (struct store_compaction){.progress = report->progress, .step = "copying"};
    struct compaction *compaction = must(malloc(sizeof *compaction));
    *compaction = (struct compaction){.store = store,
                                      .report = report,
                                      .step_bytes = step_bytes == 0 ? UINT64_MAX / FREED_PER_COPIED : step_bytes,
                                      .reserve_bytes = reserve_bytes,
                                      .draft = draft};
    copy_begin(&compaction->copy, draft, report);
    *out = compaction;
    return BOBBIN_OK;
}

static void enter(struct compaction *compaction, enum phase phase)
{
    if (compaction->phase == COPYING)
        copy_end(&compaction->copy);
    compaction->phase = phase;
    compaction->report->step = "finishing";
    compaction->report->done = compaction->report->total = 0;
}

void compaction_abandon(struct compaction *compaction, const struct bobbin_error *reason)
{
    if (compaction_has_failed(compaction) || compaction->phase == ENDED)
        return;
    compaction->failure = *reason;
    enter(compaction, FREEING);
}

/* The old file keeps its reserve to the last, so the store is never without one. */
static enum bobbin_code allocate_reserve(struct compaction *compaction, struct bobbin_error *error)
{
    struct store *contents = &compaction->draft->contents;
    contents->space.reserve_bytes = compaction->store->space.reserve_bytes;
    if (draft_commit(compaction->draft, error) != BOBBIN_OK ||
        space_measure(&contents->space, &contents->tables, error) != BOBBIN_OK ||
        space_allocate(&contents->space, &contents->tables, (struct demand){0}, error) != BOBBIN_OK)
        return error_code(error);
    if (contents->space.cramped)
        return error_set(error, BOBBIN_FULL, "the disk of %s has no room for the copy's reserve. Free some space",
                         contents->directory);
    return BOBBIN_OK;
}

static enum bobbin_code install(struct compaction *compaction, struct bobbin_error *error)
{
    compaction->report->bytes_before = store_status(compaction->store).file_bytes;
    if (copy_conclude(&compaction->copy, error) != BOBBIN_OK ||
        (compaction->reserve_bytes > 0 && allocate_reserve(compaction, error) != BOBBIN_OK) ||
        draft_install(compaction->draft, error) != BOBBIN_OK)
        return error_code(error);
    compaction->report->bytes_after = store_status(compaction->store).file_bytes;
    enter(compaction, WIPING);
    return BOBBIN_OK;
}

/* The room that the copy's reserve will take is left free throughout, so the store can still grow. */
static enum bobbin_code catch_up(struct compaction *compaction, struct bobbin_error *error)
{
    if (check_room(compaction->store, compaction->reserve_bytes, error) != BOBBIN_OK)
        return error_prefix(error, "the disk filled up meanwhile");
    return copy_catch_up(&compaction->copy, error);
}

static enum bobbin_code copy_some(struct compaction *compaction, struct bobbin_error *error)
{
    bool was_complete = copy_is_complete(&compaction->copy);
    struct allowance allowance = {compaction->step_bytes,
                                  compaction->draft->shares_disk ? system_now_ms() + STEP_MS : 0};
    if (catch_up(compaction, error) != BOBBIN_OK)
        return error_code(error);
    if (was_complete)
        return install(compaction, error);
    return copy_is_complete(&compaction->copy) ? BOBBIN_OK : copy_advance(&compaction->copy, allowance, error);
}

static enum bobbin_code wipe_some(struct compaction *compaction, struct bobbin_error *error)
{
    struct journal *journal = &compaction->store->journal;
    enum bobbin_code code = journal_wipe(journal, &compaction->wiped, compaction->step_bytes, error);
    if (code == BOBBIN_OK && compaction->wiped >= journal->header.size)
        enter(compaction, FREEING);
    return store_fail_on(compaction->store, code, error);
}

void compaction_step(struct compaction *compaction)
{
    struct bobbin_error error;
    enum bobbin_code code = BOBBIN_OK;
    if (compaction->phase == COPYING)
        code = copy_some(compaction, &error);
    else if (compaction->phase == WIPING)
        code = wipe_some(compaction, &error);
    else if (!draft_shrink(compaction->draft, compaction->step_bytes * FREED_PER_COPIED))
        enter(compaction, ENDED);
    if (code != BOBBIN_OK)
        compaction_abandon(compaction, &error);
}

void compaction_keep_up(struct compaction *compaction)
{
    struct bobbin_error error;
    if (compaction->phase == COPYING && catch_up(compaction, &error) != BOBBIN_OK)
        compaction_abandon(compaction, &error);
}

bool compaction_has_failed(const struct compaction *compaction)
{
    return compaction->failure.code != BOBBIN_OK;
}

bool compaction_has_ended(const struct compaction *compaction)
{
    return compaction->phase == ENDED;
}

enum bobbin_code compaction_close(struct compaction *compaction, struct bobbin_error *error)
{
    if (compaction == NULL)
        return BOBBIN_OK;
    enter(compaction, ENDED);
    draft_close(compaction->draft);
    enum bobbin_code code = compaction->failure.code;
    if (code != BOBBIN_OK)
        *error = compaction->failure;
    free(compaction);
    return code;
}

enum bobbin_code store_compact(const char *directory, struct store_compaction *report, struct bobbin_error *error)
{
    struct store *store;
    struct compaction *compaction;
    if (store_open(directory, &store, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = compaction_begin(store, 0, false, report, &compaction, error);
    if (code == BOBBIN_OK) {
        while (!compaction_has_ended(compaction))
            compaction_step(compaction);
        code = compaction_close(compaction, error);
    }
    store_fail_on(store, code, error);
    return store_close(store, error);
}
