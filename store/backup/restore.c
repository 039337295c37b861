/* A restore builds a whole new store beside the old one, which it leaves in place until the last step. */
#include "store/backup/backup.h"

#include "base/file.h"
#include "store/backup/remains.h"
#include "store/history.h"
#include "store/internal.h"

#include <sys/param.h>

struct restore {
    struct restoration *job;
    struct blocks blocks;
    Backup__Head head;
    struct draft *draft;
};

static enum bobbin_code read_head(struct restore *restore, struct bobbin_error *error)
{
    Backup__Head *head;
    if (blocks_read(&restore->blocks, &backup__head__descriptor, (void **)&head, error) != BOBBIN_OK)
        return error_code(error);
    if (head == NULL || head->journal_bytes < STORE_JOURNAL_MIN || head->journal_bytes > STORE_JOURNAL_MAX ||
        head->quota_bytes > STORE_QUOTA_MAX || head->reserve_bytes > STORE_QUOTA_MAX || head->time_ms < 0 ||
        head->history_ms > HISTORY_KEEP_MAX_MS)
        return blocks_explain(&restore->blocks, "its settings are impossible", error);
    restore->head = *head;
    restore->job->backup_ms = head->time_ms;
    return BOBBIN_OK;
}

static enum bobbin_code put_row(struct restore *restore, const Backup__Row *row, struct bobbin_error *error)
{
    struct store *contents = draft_contents(restore->draft);
    struct record_id id = key_decode(row->key);
    if (id.kind == BOBBIN_ANY_KIND || tables_get(&contents->tables, TABLE_RECORDS, row->key, NULL) ||
        (contents->state->set_aside > 0 && tables_get(&contents->tables, TABLE_ASIDE, row->key, NULL)))
        return blocks_explain(&restore->blocks, "a key is garbled or repeated", error);
    if (id.kind == KIND_SUMMARY)
        return draft_put(restore->draft, &id, row->value, error);
    restore->job->rows++;
    if (!row->set_aside)
        return draft_put(restore->draft, &id, row->value, error);
    restore->job->set_aside++;
    return draft_put_aside(restore->draft, row->key, row->value, error);
}

static enum bobbin_code put_rows(struct restore *restore, struct bobbin_error *error)
{
    Backup__Rows *block;
    enum bobbin_code code;
    while ((code = blocks_read(&restore->blocks, &backup__rows__descriptor, (void **)&block, error)) == BOBBIN_OK &&
           block != NULL) {
        for (size_t i = 0; i < block->n_rows; i++) {
            if (put_row(restore, block->rows[i], error) != BOBBIN_OK)
                return error_code(error);
        }
        restore->job->progress("restoring", restore->job->rows, restore->head.rows);
    }
    if (code == BOBBIN_OK && restore->job->rows != restore->head.rows)
        return blocks_explain(&restore->blocks, "it has another number of records than it says", error);
    return code;
}

/* The new state has no holder and knows no client, so every old request is refused. */
static void carry_over_state(struct restore *restore, const struct remains *old)
{
    const Backup__Head *head = &restore->head;
    Store__State *state = draft_contents(restore->draft)->state;
    state->quota_bytes = head->quota_bytes;
    state->reserve_bytes = head->reserve_bytes;
    history_set(draft_contents(restore->draft), head->history_ms);
    bool by_client = old->by_client || (!head->by_scheduler && generation_claims(head->generation) > 0);
    counters_advance_generation(MAX(head->generation, old->generation), by_client, draft_contents(restore->draft));
}

/* Epochs in a range wrap, so there it is the number of claims that tells which is later. */
static void advance_counters(struct restore *restore, const struct remains *old)
{
    struct restoration *job = restore->job;
    struct counters *counters = &job->counters;
    *counters = counters_read(draft_contents(restore->draft));
    bool old_is_later = job->epoch_range > 0
                            ? generation_claims(old->generation) >= generation_claims(restore->head.generation)
                            : old->counters.epoch > counters->epoch;
    if (old->counters.has_epoch && (old_is_later || !counters->has_epoch))
        counters->epoch = old->counters.epoch;
    counters->has_epoch |= old->counters.has_epoch;
    counters->sequence = MAX(counters->sequence, old->counters.sequence);
    struct counter_terms terms = {job->epoch_base, job->epoch_range, job->now_ms - job->backup_ms};
    counters_advance_epoch(counters, terms, draft_contents(restore->draft));
    counters_advance_sequence(counters, terms, draft_contents(restore->draft));
}

static enum bobbin_code succeed_old_store(struct restore *restore, struct bobbin_error *error)
{
    const char *directory = restore->job->directory;
    struct remains old = {0};
    if (file_exists(directory, TABLES_FILE) || file_exists(directory, JOURNAL_FILE)) {
        if (remains_read(directory, draft_contents(restore->draft)->lock, &old, error) != BOBBIN_OK)
            return error_code(error);
        restore->job->replaced = old.whole ? REPLACED_READABLE : REPLACED_UNREADABLE;
    }
    restore->job->was_member = file_exists(directory, STORE_MEMBER_FILE);
    carry_over_state(restore, &old);
    advance_counters(restore, &old);
    return BOBBIN_OK;
}

enum bobbin_code backup_restore(struct restoration *restoration, struct bobbin_error *error)
{
    struct restore restore = {restoration, .blocks = {.file = restoration->file, .name = restoration->name}};
    enum bobbin_code code = blocks_verify(restoration->file, restoration->name, restoration->progress, error);
    if (code == BOBBIN_OK)
        code = read_head(&restore, error);
    if (code == BOBBIN_OK)
        code = draft_open_instead(restoration->directory, restore.head.journal_bytes, &restore.draft, error);
    if (code == BOBBIN_OK)
        code = put_rows(&restore, error);
    if (code == BOBBIN_OK)
        code = succeed_old_store(&restore, error);
    if (code == BOBBIN_OK)
        code = draft_install_instead(restore.draft, &restoration->kept_number, error);
    draft_close(restore.draft);
    blocks_free(&restore.blocks);
    return code;
}
