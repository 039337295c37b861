/* A store's life: open, replay, commit, close. */
#include "store/internal.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum bobbin_code store_fault(const struct store *store, struct bobbin_error *error)
{
    return tables_fault(&store->tables, error);
}

enum bobbin_code store_fail_on(struct store *store, enum bobbin_code code, const struct bobbin_error *error)
{
    if (code != BOBBIN_OK && store->tables.fault.code == BOBBIN_OK)
        store->tables.fault = *error;
    return code;
}

/* Damage to a page's flags can make LMDB skip it. If that is its list of tables, an earlier commit shows through, whose
 * tallies all add up. */
static enum bobbin_code check_landed(struct store *store, struct bobbin_error *error)
{
    Store__State *state;
    if (state_read(&store->tables, &state, error) != BOBBIN_OK)
        return error_code(error);
    bool has_landed = state->position == store->state->position;
    state_free(state);
    return has_landed ? BOBBIN_OK
                      : error_set(error, BOBBIN_DAMAGED, "%s is damaged: a commit was lost. " ADVICE_ON_DAMAGE,
                                  store->tables.path);
}

enum bobbin_code store_commit(struct store *store, struct bobbin_error *error)
{
    if (!store->changed)
        return store_fault(store, error);
    int64_t started_us = system_now_us();
    store->changed = false;
    store->state->position++;
    store->state->tallies_digest = store->totals.digest;
    state_write(&store->tables, store->state);
    enum bobbin_code code = tables_commit(&store->tables, error);
    if (code == BOBBIN_OK)
        code = check_landed(store, error);
    if (code == BOBBIN_OK)
        code = space_measure(&store->space, &store->tables, error);
    if (code == BOBBIN_OK)
        code = journal_recycle(&store->journal, store->state->position, store->space.shape.checksum, error);
    histogram_add(&store->commit_us, system_now_us() - started_us);
    return store_fail_on(store, code, error);
}

/* With its latest header damaged, LMDB quietly falls back to the commit before. */
static enum bobbin_code check_latest_commit(const struct store *store, struct bobbin_error *error)
{
    const struct journal_header *known = &store->journal.header;
    if (store->state->position < known->committed)
        return error_set(error, BOBBIN_DAMAGED, "%s is damaged, or older than its journal. " ADVICE_ON_DAMAGE,
                         store->tables.path);
    if (store->state->position == known->committed && store->space.shape.checksum != known->shape)
        return error_set(error, BOBBIN_DAMAGED, "%s is damaged: its list of pages fails its check. " ADVICE_ON_DAMAGE,
                         store->tables.path);
    return BOBBIN_OK;
}

static enum bobbin_code replay_frame(struct store *store, bytes body, struct bobbin_error *error)
{
    Store__Frame *frame = store_decode_frame(body);
    if (frame == NULL)
        return error_set(error, BOBBIN_DAMAGED, "%s is damaged: a frame cannot be decoded. " ADVICE_ON_DAMAGE,
                         store->journal.path);
    apply_frame(store, frame, NULL);
    store__frame__free_unpacked(frame, NULL);
    store->state->position++;
    return store_fault(store, error);
}

static enum bobbin_code replay(struct store *store, struct bobbin_error *error)
{
    size_t frames = 0;
    bytes body;
    enum bobbin_code code;
    while ((code = journal_read(&store->journal, store->state->position + 1, &body, error)) == BOBBIN_OK &&
           (code = replay_frame(store, body, error)) == BOBBIN_OK)
        frames++;
    if (code != BOBBIN_NOT_FOUND)
        return code;
    store->changed = frames > 0;
    if (store->changed || store->journal.header.in_use)
        log_line(LOG_WARNING, "the store was not stopped cleanly: replayed %zu frame(s) of %s", frames,
                 store->journal.path);
    return BOBBIN_OK;
}

enum bobbin_code store_read_settings(struct store *store, struct bobbin_error *error)
{
    Store__State *state;
    enum bobbin_code code = state_read(&store->tables, &state, error);
    if (code != BOBBIN_OK)
        return code;
    state_free(store->state);
    store->state = state;
    store->space.reserve_bytes = state->reserve_bytes;
    return BOBBIN_OK;
}

enum bobbin_code store_read_state(struct store *store, struct bobbin_error *error)
{
    enum bobbin_code code = store_read_settings(store, error);
    return code == BOBBIN_OK ? tally_all(&store->tables, store->state->tallies_digest, &store->totals, error) : code;
}

/* The tallies' few pages lie all over the file. Reading ahead of each would read most of it, and waiting for each in
 * turn would take longer than all the rest of a command. */
static enum bobbin_code read_last_commit(struct store *store, struct bobbin_error *error)
{
    tables_read_ahead(&store->tables, false);
    tables_fetch(&store->tables, TABLE_RUNS);
    tables_fetch(&store->tables, TABLE_LIVE);
    enum bobbin_code code = store_read_state(store, error);
    if (code == BOBBIN_OK)
        code = space_measure(&store->space, &store->tables, error);
    tables_read_ahead(&store->tables, true);
    return code;
}

static enum bobbin_code open_files(struct store *store, const char *directory, struct bobbin_error *error)
{
    enum bobbin_code code = tables_open(&store->tables, directory, TABLES_FILE, TABLES_EXISTING, error);
    if (code == BOBBIN_OK)
        code = read_last_commit(store, error);
    if (code == BOBBIN_OK)
        code = journal_open(&store->journal, directory, JOURNAL_FILE, store->state->store_id, error);
    if (code == BOBBIN_OK)
        code = check_latest_commit(store, error);
    if (code != BOBBIN_OK)
        return code;
    unlink(PATH_IN(directory, NEXT_DRAFT)); /* Left by a crash. */
    code = file_fill_holes(store->tables.fd, store->tables.path, error);
    if (code == BOBBIN_OK)
        code = file_fill_holes(store->journal.fd, store->journal.path, error);
    /* A killed compaction, or whoever copied the store here, may have left files that are not durable yet. */
    if (code == BOBBIN_OK)
        code = tables_sync(&store->tables, error);
    return code == BOBBIN_OK ? file_sync_directory(directory, error) : code;
}

static void free_store(struct store *store)
{
    state_free(store->state);
    sealer_free(&store->sealer);
    journal_close(&store->journal);
    tables_close(&store->tables);
    close(store->lock);
    free(store->directory);
    free(store);
}

enum bobbin_code store_open(const char *directory, struct store **out, struct bobbin_error *error)
{
    int lock;
    enum bobbin_code code = directory_lock(directory, &lock, error);
    if (code == BOBBIN_OK)
        code = store_open_locked(directory, lock, out, error);
    if (code == BOBBIN_OK) /* A restore that was killed has left a second copy of every secret. */
        swap_abandon(directory);
    return code;
}

enum bobbin_code store_open_locked(const char *directory, int lock, struct store **out, struct bobbin_error *error)
{
    struct store *store = must(calloc(1, sizeof *store));
    store->directory = must(strdup(directory));
    store->lock = lock;
    enum bobbin_code code = swap_finish(directory, error);
    if (code == BOBBIN_OK)
        code = open_files(store, directory, error);
    if (code == BOBBIN_OK)
        code = replay(store, error);
    if (code == BOBBIN_OK)
        code = store_commit(store, error);
    if (code == BOBBIN_OK)
        *out = store;
    else
        free_store(store);
    return code;
}

enum bobbin_code store_configure(struct store *store, struct store_settings settings, struct bobbin_error *error)
{
    Store__State *state = store->state;
    uint64_t quota_bytes = settings.quota_bytes == 0 ? state->quota_bytes : settings.quota_bytes;
    uint64_t reserve_bytes = settings.reserve_bytes == 0 ? state->reserve_bytes : settings.reserve_bytes;
    uint64_t history_ms = settings.history_ms == 0 ? state->history_ms : (uint64_t)MAX(settings.history_ms, 0);
    store->changed |=
        quota_bytes != state->quota_bytes || reserve_bytes != state->reserve_bytes || history_ms != state->history_ms;
    history_set(store, history_ms);
    state->quota_bytes = quota_bytes;
    state->reserve_bytes = store->space.reserve_bytes = reserve_bytes;
    return store_commit(store, error); /* A replay must decide under the same quota, and know the format. */
}

enum bobbin_code store_close(struct store *store, struct bobbin_error *error)
{
    if (store == NULL)
        return BOBBIN_OK;
    enum bobbin_code code = store_commit(store, error);
    if (code == BOBBIN_OK)
        code = journal_mark_stopped(&store->journal, error);
    free_store(store);
    return code;
}
