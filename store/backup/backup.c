#include "store/backup/backup.h"

#include "store/key.h"

enum { BLOCK_TARGET = 1 << 20 };

enum bobbin_code backup_begin(struct backup_writer *writer, struct snapshot_facts facts, int64_t time_ms,
                              struct bobbin_error *error)
{
    Backup__Head head = BACKUP__HEAD__INIT;
    head.time_ms = time_ms;
    head.rows = facts.rows - facts.summaries;
    head.has_history_ms = writer->blocks.has_history = facts.has_history;
    head.history_ms = facts.history_ms;
    head.generation = facts.generation;
    head.by_scheduler = facts.by_scheduler;
    head.quota_bytes = facts.quota_bytes;
    head.reserve_bytes = facts.reserve_bytes;
    head.journal_bytes = facts.journal_bytes;
    backup__rows__init(&writer->rows);
    return blocks_write(&writer->blocks, &head.base, error);
}

static enum bobbin_code write_rows(struct backup_writer *writer, struct bobbin_error *error)
{
    enum bobbin_code code =
        writer->rows.n_rows == 0 ? BOBBIN_OK : blocks_write(&writer->blocks, &writer->rows.base, error);
    backup__rows__init(&writer->rows);
    arena_reset(&writer->arena);
    return code;
}

enum bobbin_code backup_add(struct backup_writer *writer, const struct record_id *id, bytes value, bool set_aside,
                            struct bobbin_error *error)
{
    struct key buffer;
    Backup__Row *row = ARENA_NEW(&writer->arena, Backup__Row, BACKUP__ROW__INIT);
    row->key = arena_bytes(&writer->arena, key_encode(id, &buffer));
    row->value = arena_bytes(&writer->arena, value);
    row->has_set_aside = row->set_aside = set_aside;
    ARENA_APPEND(&writer->arena, writer->rows.rows, writer->rows.n_rows, row);
    return writer->arena.allocated < BLOCK_TARGET ? BOBBIN_OK : write_rows(writer, error);
}

enum bobbin_code backup_end(struct backup_writer *writer, struct bobbin_error *error)
{
    return write_rows(writer, error) == BOBBIN_OK ? blocks_write(&writer->blocks, NULL, error) : error_code(error);
}

void backup_writer_free(struct backup_writer *writer)
{
    blocks_free(&writer->blocks);
    arena_free(&writer->arena);
}
