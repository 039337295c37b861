/* Writes. nng keeps no order, so one request is in flight, and the batches that queue meanwhile travel together in the
 * next. Whoever is first in the queue sends: a blocking caller for itself, with no hop to another thread, or the
 * pipeline's thread for a pipelined batch. */
#include "rpc/client/client.h"

#include "base/system.h"
#include "base/text.h"

#include <stdlib.h>

enum {
    WAITING_MAX = 16 << 20,
    MERGED_MAX = 1 << 20,
    MERGED_BATCHES_MAX = 1024,
    CHANGE_OVERHEAD = 128, /* Also keeps a merged request within BOBBIN_CHANGES_MAX. */
};

struct batch {
    struct batch *next;
    struct bobbin_change *changes;
    size_t count, size;
    bobbin_done *done; /* NULL while a caller is blocked on the batch, which then lives on that caller's stack. */
    void *context;
    struct bobbin_error result;
};

struct pipeline {
    pthread_mutex_t mutex;
    pthread_cond_t progress; /* Batches have finished. */
    pthread_cond_t work;     /* For the thread. */
    struct batch *first, **end;
    size_t waiting_bytes;
    uint64_t queued, finished;
    bool sending, has_thread, stopping;
    pthread_t thread;
};

static Rpc__Change *encode_change(const struct bobbin_change *change, struct arena *arena)
{
    Rpc__Change *encoded = ARENA_NEW(arena, Rpc__Change, RPC__CHANGE__INIT);
    encoded->has_action = true;
    encoded->action = (Rpc__Change__Action)change->action;
    encoded->id = bytes_of_text(change->id);
    encoded->has_id = encoded->id.len > 0;
    encoded->plan = bytes_of_text(change->plan);
    encoded->has_plan = encoded->plan.len > 0;
    encoded->value = bytes_of(change->value, change->size);
    encoded->has_value = encoded->value.len > 0;
    encoded->has_use_reserve = encoded->use_reserve = change->use_reserve;
    return encoded;
}

static enum bobbin_code send_merged(struct bobbin *client, struct batch **batches, size_t count,
                                    struct bobbin_error *error)
{
    struct arena arena = {0};
    Rpc__Write write = RPC__WRITE__INIT;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < batches[i]->count; j++)
            ARENA_APPEND(&arena, write.changes, write.n_changes, encode_change(&batches[i]->changes[j], &arena));
    }
    Rpc__Request request = {CALL(WRITE, write, &write)};
    enum bobbin_code code =
        client_call_numbered(client, &(struct exchange){.request = &request, .arena = &arena}, error);
    arena_free(&arena);
    return code;
}

/* A request is refused whole, so halving it finds the batches that are to blame. */
static void send_batches(struct bobbin *client, struct batch **batches, size_t count)
{
    struct bobbin_error result = {0};
    enum bobbin_code code = send_merged(client, batches, count, &result);
    if (count > 1 && (code == BOBBIN_FULL || code == BOBBIN_MALFORMED || code == BOBBIN_TOO_LARGE)) {
        send_batches(client, batches, count / 2);
        send_batches(client, batches + count / 2, count - count / 2);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct batch *batch = batches[i];
        batch->result = code == BOBBIN_OK ? (struct bobbin_error){0} : result;
        if (batch->done != NULL) {
            batch->done(batch->context, &batch->result);
            free(batch);
        }
    }
}

/* Call it with the mutex held and nobody sending. */
static void send_from_queue(struct bobbin *client)
{
    struct pipeline *pipeline = client->pipeline;
    struct batch *batches[MERGED_BATCHES_MAX];
    size_t count = 0, size = 0;
    do {
        size += pipeline->first->size;
        batches[count++] = pipeline->first;
        pipeline->first = pipeline->first->next;
    } while (pipeline->first != NULL && count < COUNT_OF(batches) && size + pipeline->first->size <= MERGED_MAX);
    if (pipeline->first == NULL)
        pipeline->end = &pipeline->first;

    pipeline->sending = true;
    pthread_mutex_unlock(&pipeline->mutex);
    send_batches(client, batches, count);
    pthread_mutex_lock(&pipeline->mutex);
    pipeline->sending = false;

    pipeline->waiting_bytes -= size;
    pipeline->finished += count;
    pthread_cond_broadcast(&pipeline->progress);
    if (pipeline->first != NULL)
        pthread_cond_signal(&pipeline->work);
}

static void *keep_sending(void *context)
{
    struct bobbin *client = context;
    struct pipeline *pipeline = client->pipeline;
    pthread_mutex_lock(&pipeline->mutex);
    while (!pipeline->stopping) {
        if (!pipeline->sending && pipeline->first != NULL && pipeline->first->done != NULL)
            send_from_queue(client);
        else
            pthread_cond_wait(&pipeline->work, &pipeline->mutex);
    }
    pthread_mutex_unlock(&pipeline->mutex);
    return NULL;
}

static size_t terminated_size(const char *text)
{
    return text == NULL ? 0 : strlen(text) + 1;
}

static enum bobbin_code measure(const struct bobbin_change *changes, size_t count, size_t *size,
                                struct bobbin_error *error)
{
    if (count > BOBBIN_CHANGES_MAX)
        return error_set(error, BOBBIN_TOO_LARGE, "the batch has %zu changes, and the limit is %u", count,
                         BOBBIN_CHANGES_MAX);
    size_t payload = 0;
    for (size_t i = 0; i < count; i++) {
        if (changes[i].size > BOBBIN_RECORD_MAX)
            return error_set(error, BOBBIN_TOO_LARGE, "%s: the record has %zu bytes, and the limit is %s",
                             TEXT_SHOWN(bytes_of_text(changes[i].id)), changes[i].size, SIZE_SHOWN(BOBBIN_RECORD_MAX));
        payload += terminated_size(changes[i].id) + terminated_size(changes[i].plan) + changes[i].size;
    }
    if (payload > BOBBIN_REQUEST_MAX)
        return error_set(error, BOBBIN_TOO_LARGE, "the batch has %zu bytes, and the limit is %s", payload,
                         SIZE_SHOWN(BOBBIN_REQUEST_MAX));
    *size = payload + (count + 1) * CHANGE_OVERHEAD;
    return BOBBIN_OK;
}

/* Call it with the mutex held. Returns what `finished` will be once the batch has. */
static uint64_t enqueue(struct pipeline *pipeline, struct batch *batch)
{
    *pipeline->end = batch;
    pipeline->end = &batch->next;
    pipeline->waiting_bytes += batch->size;
    return ++pipeline->queued;
}

enum bobbin_code bobbin_write(struct bobbin *client, const struct bobbin_change *changes, size_t count,
                              struct bobbin_error *error)
{
    struct pipeline *pipeline = client->pipeline;
    struct batch batch = {.changes = (struct bobbin_change *)changes, .count = count};
    enum bobbin_code code = measure(changes, count, &batch.size, error);
    if (code != BOBBIN_OK)
        return code;
    pthread_mutex_lock(&pipeline->mutex);
    for (uint64_t turn = enqueue(pipeline, &batch); pipeline->finished < turn;) {
        if (!pipeline->sending && pipeline->first == &batch)
            send_from_queue(client);
        else
            pthread_cond_wait(&pipeline->progress, &pipeline->mutex);
    }
    pthread_mutex_unlock(&pipeline->mutex);
    if (batch.result.code != BOBBIN_OK)
        *error = batch.result;
    return batch.result.code;
}

static void *copy_to(char **end, const void *data, size_t size)
{
    if (size == 0)
        return NULL;
    *end += size;
    return memcpy(*end - size, data, size);
}

/* In one allocation. */
static struct batch *copy_batch(const struct bobbin_change *changes, size_t count, size_t size)
{
    _Static_assert(sizeof *changes <= CHANGE_OVERHEAD, "a batch's size covers its changes");
    struct batch *batch = must(malloc(sizeof *batch + size));
    *batch = (struct batch){.changes = (struct bobbin_change *)(batch + 1), .count = count, .size = size};
    char *end = (char *)(batch->changes + count);
    for (size_t i = 0; i < count; i++) {
        batch->changes[i] = changes[i];
        batch->changes[i].id = copy_to(&end, changes[i].id, terminated_size(changes[i].id));
        batch->changes[i].plan = copy_to(&end, changes[i].plan, terminated_size(changes[i].plan));
        batch->changes[i].value = copy_to(&end, changes[i].value, changes[i].size);
    }
    return batch;
}

enum bobbin_code bobbin_write_async(struct bobbin *client, const struct bobbin_change *changes, size_t count,
                                    bobbin_done *done, void *context, struct bobbin_error *error)
{
    struct pipeline *pipeline = client->pipeline;
    if (done == NULL)
        return error_set(error, BOBBIN_MALFORMED, "a pipelined write needs a function to tell its outcome to");
    size_t size;
    enum bobbin_code code = measure(changes, count, &size, error);
    if (code != BOBBIN_OK)
        return code;
    struct batch *batch = copy_batch(changes, count, size);
    batch->done = done;
    batch->context = context;

    pthread_mutex_lock(&pipeline->mutex);
    while (pipeline->waiting_bytes >= WAITING_MAX)
        pthread_cond_wait(&pipeline->progress, &pipeline->mutex);
    enqueue(pipeline, batch);
    if (!pipeline->has_thread)
        pipeline->thread = system_start_thread(keep_sending, client);
    pipeline->has_thread = true;
    pthread_cond_signal(&pipeline->work);
    pthread_mutex_unlock(&pipeline->mutex);
    return BOBBIN_OK;
}

void bobbin_drain(struct bobbin *client)
{
    struct pipeline *pipeline = client->pipeline;
    pthread_mutex_lock(&pipeline->mutex);
    for (uint64_t last = pipeline->queued; pipeline->finished < last;)
        pthread_cond_wait(&pipeline->progress, &pipeline->mutex);
    pthread_mutex_unlock(&pipeline->mutex);
}

struct pipeline *pipeline_create(void)
{
    struct pipeline *pipeline = must(malloc(sizeof *pipeline));
    *pipeline = (struct pipeline){
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .progress = PTHREAD_COND_INITIALIZER,
        .work = PTHREAD_COND_INITIALIZER,
        .end = &pipeline->first,
    };
    return pipeline;
}

void pipeline_destroy(struct bobbin *client)
{
    struct pipeline *pipeline = client->pipeline;
    bobbin_drain(client);
    pthread_mutex_lock(&pipeline->mutex);
    pipeline->stopping = true;
    pthread_cond_signal(&pipeline->work);
    pthread_mutex_unlock(&pipeline->mutex);
    if (pipeline->has_thread)
        pthread_join(pipeline->thread, NULL);
    free(pipeline);
}
