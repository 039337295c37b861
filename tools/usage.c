/* Who takes the store's space. */
#include "base/text.h"
#include "records/order.h"
#include "tools/shared/facets.h"
#include "tools/shared/show.h"

#include <inttypes.h>
#include <uthash.h>

enum { LARGEST_LISTED = 10 };

struct share {
    UT_hash_handle hh;
    bytes name;
    uint64_t bytes, apps, live_apps, tokens, reservations;
};

struct large_record {
    const char *id;
    uint64_t bytes;
    struct share *user, *queue;
};

struct usage {
    struct arena *arena;
    struct record_reader reader;
    struct share *users, *queues;
    struct large_record largest[LARGEST_LISTED]; /* The largest first. */
    uint64_t records, total_records, set_aside, compacted_bytes;
};

static struct share *charge(struct usage *usage, struct share **shares, bytes name, const Rpc__Record *record,
                            bool is_live)
{
    struct share *share;
    name = name.len == 0 ? bytes_of_text("-") : name;
    HASH_FIND(hh, *shares, name.data, name.len, share);
    if (share == NULL) {
        share = ARENA_NEW(usage->arena, struct share, {.name = arena_bytes(usage->arena, name)});
        HASH_ADD_KEYPTR(hh, *shares, share->name.data, name.len, share);
    }
    share->bytes += record->size;
    share->apps += record->kind == RPC__KIND__APP;
    share->live_apps += record->kind == RPC__KIND__APP && is_live;
    share->tokens += record->kind == RPC__KIND__TOKEN;
    share->reservations += record->kind == RPC__KIND__RESERVATION;
    return share;
}

static void rank_by_size(struct usage *usage, struct large_record record)
{
    size_t place = LARGEST_LISTED - 1;
    if (record.bytes <= usage->largest[place].bytes)
        return;
    free((char *)usage->largest[place].id);
    for (; place > 0 && usage->largest[place - 1].bytes < record.bytes; place--)
        usage->largest[place] = usage->largest[place - 1];
    record.id = must(strdup(record.id));
    usage->largest[place] = record;
}

static enum bobbin_code count_page(void *context, const Rpc__Reply *page, struct bobbin_error *error)
{
    struct usage *usage = context;
    for (size_t i = 0; i < page->n_records; i++) {
        Rpc__Record got = *page->records[i];
        struct bobbin_record record = client_record(&got);
        if (record_reader_take(&usage->reader, &record, error) != BOBBIN_OK)
            return error_code(error);
        struct facets facets = usage->reader.facets;
        bool is_live = bytes_equal(facets.state, bytes_of_text("live"));
        got.size = got.has_size ? got.size : record.size;
        rank_by_size(usage, (struct large_record){record.id, got.size,
                                                  charge(usage, &usage->users, facets.user, &got, is_live),
                                                  charge(usage, &usage->queues, facets.queue, &got, is_live)});
    }
    usage->set_aside = page->set_aside;
    output_progress("reading", usage->records += page->n_records, usage->total_records);
    return BOBBIN_OK;
}

static enum bobbin_code add_compacted(void *context, const Rpc__Reply *page, struct bobbin_error *error)
{
    (void)error;
    ((struct usage *)context)->compacted_bytes += page->compacted_bytes;
    return BOBBIN_OK;
}

static enum bobbin_code gather(struct job *job, struct usage *usage, struct bobbin_error *error)
{
    Rpc__Load load = RPC__LOAD__INIT;
    Rpc__Resume resume = RPC__RESUME__INIT;
    enum bobbin_code code = client_call_paged(job->client, &(Rpc__Request){CALL(LOAD, load, &load)}, &load.cursor,
                                              &load.has_cursor, count_page, usage, error);
    output_progress("", 0, 0);
    if (code != BOBBIN_OK)
        return code;
    show_set_aside(usage->set_aside);
    return client_call_paged(job->client, &(Rpc__Request){CALL(MEASURE, measure, &resume)}, &resume.cursor,
                             &resume.has_cursor, add_compacted, usage, error);
}

/* Output */

static int by_bytes(const struct share *a, const struct share *b)
{
    return a->bytes != b->bytes ? ORDER(b->bytes, a->bytes) : bytes_compare(a->name, b->name);
}

static bytes count_cell(uint64_t count, struct arena *arena)
{
    return bytes_of_text(arena_printf(arena, "%" PRIu64, count));
}

static void print_shares(struct job *job, const char *kind, const char *title, const struct share *share)
{
    struct table table = {0};
    if (!job->options.json)
        TABLE_ADD_TEXTS(&table, title, "SIZE", "APPS", "LIVE", "TOKENS", "RESERVATIONS");
    for (; share != NULL; share = share->hh.next) {
        if (job->options.json) {
            output_json(json_pack("{ss so sI sI sI sI sI}", "row", kind, "id", output_json_text(share->name), "bytes",
                                  (json_int_t)share->bytes, "apps", (json_int_t)share->apps, "live_apps",
                                  (json_int_t)share->live_apps, "tokens", (json_int_t)share->tokens, "reservations",
                                  (json_int_t)share->reservations));
            continue;
        }
        bytes cells[] = {share->name,
                         bytes_of_text(SIZE_SHOWN(share->bytes)),
                         count_cell(share->apps, &job->arena),
                         count_cell(share->live_apps, &job->arena),
                         count_cell(share->tokens, &job->arena),
                         count_cell(share->reservations, &job->arena)};
        table_add(&table, cells, COUNT_OF(cells));
    }
    table_finish(&table);
    if (!job->options.json)
        putchar('\n');
}

static void print_largest(struct job *job, const struct usage *usage)
{
    struct table table = {0};
    if (!job->options.json)
        TABLE_ADD_TEXTS(&table, "LARGEST", "SIZE", "USER", "QUEUE");
    for (const struct large_record *it = usage->largest; it < usage->largest + LARGEST_LISTED && it->id != NULL; it++) {
        bytes cells[] = {bytes_of_text(it->id), bytes_of_text(SIZE_SHOWN(it->bytes)), it->user->name, it->queue->name};
        if (job->options.json)
            output_json(json_pack("{ss ss sI so so}", "row", "record", "id", it->id, "bytes", (json_int_t)it->bytes,
                                  "user", output_json_text(it->user->name), "queue",
                                  output_json_text(it->queue->name)));
        else
            table_add(&table, cells, COUNT_OF(cells));
    }
    table_finish(&table);
}

static void print_totals(struct job *job, const Rpc__Status *status, uint64_t compacted_bytes)
{
    uint64_t freed = status->file_bytes > compacted_bytes ? status->file_bytes - compacted_bytes : 0;
    if (job->options.json)
        output_json(json_pack("{ss sI sI sI sI sI}", "row", "store", "record_bytes", (json_int_t)status->record_bytes,
                              "quota_bytes", (json_int_t)status->quota_bytes, "file_bytes",
                              (json_int_t)status->file_bytes, "compaction_frees_bytes", (json_int_t)freed,
                              "history_bytes", (json_int_t)status->history_bytes));
    else
        printf("Records take %s of a quota of %s%s. The files take %s, and compaction would free about %s.\n\n",
               SIZE_SHOWN(status->record_bytes), SIZE_SHOWN(status->quota_bytes),
               status->history_apps == 0
                   ? ""
                   : arena_printf(&job->arena, ", and history %s more", SIZE_SHOWN(status->history_bytes)),
               SIZE_SHOWN(status->file_bytes), SIZE_SHOWN(freed));
}

enum bobbin_code command_usage(struct job *job, struct bobbin_error *error)
{
    Rpc__Status *status;
    if (job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK ||
        client_status(job->client, &job->arena, &status, error) != BOBBIN_OK)
        return error_code(error);
    struct usage usage = {.arena = &job->arena};
    for (size_t kind = 0; kind < status->n_records; kind++)
        usage.total_records += status->records[kind];
    enum bobbin_code code = gather(job, &usage, error);
    if (code == BOBBIN_OK) {
        HASH_SORT(usage.users, by_bytes);
        HASH_SORT(usage.queues, by_bytes);
        print_totals(job, status, usage.compacted_bytes);
        print_shares(job, "user", "USER", usage.users);
        print_shares(job, "queue", "QUEUE", usage.queues);
        print_largest(job, &usage);
    }
    for (size_t i = 0; i < LARGEST_LISTED; i++)
        free((char *)usage.largest[i].id);
    HASH_CLEAR(hh, usage.users);
    HASH_CLEAR(hh, usage.queues);
    record_reader_free(&usage.reader);
    return code;
}
