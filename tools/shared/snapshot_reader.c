#include "tools/shared/snapshot_reader.h"

#include "records/message.h"
#include "store/advice.h"
#include "store/key.h"
#include "store/seal.h"
#include "tools/shared/output.h"

#include <inttypes.h>

enum bobbin_code snapshot_reader_open(struct snapshot_reader *reader, struct bobbin *client, enum snapshot_scope scope,
                                      struct bobbin_error *error)
{
    struct arena arena = {0};
    Rpc__OpenSnapshot open = RPC__OPEN_SNAPSHOT__INIT;
    MESSAGE_SET(&open, with_history, scope == SNAPSHOT_WITH_HISTORY);
    Rpc__Request request = {CALL(OPEN_SNAPSHOT, open_snapshot, &open)};
    struct exchange exchange = {.request = &request, .arena = &arena};
    enum bobbin_code code = client_call(client, &exchange, error);
    const Rpc__Snapshot *got = code == BOBBIN_OK ? exchange.reply->snapshot : NULL;
    if (got != NULL)
        *reader = (struct snapshot_reader){
            .client = client,
            .number = got->number,
            .facts = {got->rows, got->generation, got->quota_bytes, got->reserve_bytes, got->journal_bytes,
                      got->by_scheduler, got->has_history_ms, got->history_ms, got->summaries},
        };
    else if (code == BOBBIN_OK || code == BOBBIN_UNSUPPORTED)
        code = error_set(error, BOBBIN_UNSUPPORTED, "the server is too old to give a snapshot. Upgrade it, or stop it");
    arena_free(&arena);
    return code;
}

/* A failure does no harm, since the server soon cuts the snapshot off. */
void snapshot_reader_close(struct snapshot_reader *reader)
{
    struct arena arena = {0};
    Rpc__Request request = {CALL(CLOSE_SNAPSHOT, close_snapshot, reader->number)};
    if (!reader->unreachable)
        client_call(reader->client, &(struct exchange){.request = &request, .arena = &arena},
                    &(struct bobbin_error){0});
    arena_free(&arena);
}

struct visit {
    const char *step;
    struct store_visitor sound, damaged;
    struct sealer sealer;
    uint64_t done, total;
};

static enum bobbin_code visit_row(struct visit *visit, const Rpc__Row *row, struct bobbin_error *error)
{
    struct record_id id = key_decode(row->key);
    bytes value = row->sealed;
    if (id.kind == BOBBIN_ANY_KIND || (!row->damaged && !unseal(&visit->sealer, row->key, row->sealed, &value)))
        return error_set(error, BOBBIN_DAMAGED, "a record was damaged on its way from the server. Start again");
    struct store_visitor visitor = row->damaged ? visit->damaged : visit->sound;
    return visitor.visit(visitor.context, &id, value, error);
}

static enum bobbin_code visit_page(void *context, const Rpc__Reply *page, struct bobbin_error *error)
{
    struct visit *visit = context;
    enum bobbin_code code = BOBBIN_OK;
    for (size_t i = 0; i < page->n_rows && code == BOBBIN_OK; i++)
        code = visit_row(visit, page->rows[i], error);
    visit->done += page->n_rows;
    output_progress(visit->step, visit->done, visit->total);
    return code;
}

enum bobbin_code snapshot_reader_visit(struct snapshot_reader *reader, const char *step, struct store_visitor sound,
                                       struct store_visitor damaged, struct bobbin_error *error)
{
    struct visit visit = {step, sound, damaged, .total = reader->facts.rows};
    Rpc__ReadSnapshot read = RPC__READ_SNAPSHOT__INIT;
    MESSAGE_SET(&read, number, reader->number);
    Rpc__Request request = {CALL(READ_SNAPSHOT, read_snapshot, &read)};
    enum bobbin_code code =
        client_call_paged(reader->client, &request, &read.cursor, &read.has_cursor, visit_page, &visit, error);
    reader->unreachable = code == BOBBIN_UNAVAILABLE;
    output_progress("", 0, 0);
    sealer_free(&visit.sealer);
    if (code != BOBBIN_OK || visit.done == visit.total)
        return code;
    return error_set(error, BOBBIN_DAMAGED,
                     "the store is damaged: it gave %" PRIu64 " of its %" PRIu64 " records. " ADVICE_ON_DAMAGE,
                     visit.done, visit.total);
}
