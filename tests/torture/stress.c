/* Works a running server from many threads at once, for ThreadSanitizer, which cannot run inside Criterion.
 * Usage: stress URL CREDENTIALS_FILE. It prints how many apps the store must then hold. */
#include "base/system.h"
#include "tests/support/samples.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 8, APPS_PER_THREAD = 300, LARGE_BATCH = 100 };

static struct bobbin_options options;
static struct bobbin *shared;
static _Atomic int started, stored;

static void check(enum bobbin_code code, const struct bobbin_error *error)
{
    if (code != BOBBIN_OK) {
        fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

static void count_stored(void *context, const struct bobbin_error *result)
{
    (void)context;
    check(result->code, result);
    stored++;
}

static enum bobbin_code check_record(void *context, const struct bobbin_record *record, struct bobbin_error *error)
{
    return record_inspect(record->kind, bytes_of(record->value, record->size), context, &(struct record_facts){0},
                          error);
}

static void work_on(struct bobbin *client, const struct record_id *id, struct arena *arena)
{
    struct bobbin_error error;
    bytes value = sample_app(arena, id, id->number % 3 == 0, (size_t)id->number * 20);
    struct bobbin_change change = {BOBBIN_PUT, RECORD_ID_SHOWN(id), NULL, value.data, value.len, false};
    if (id->number % 5 != 0) {
        check(bobbin_write_async(client, &change, 1, count_stored, NULL, &error), &error);
        return;
    }
    size_t copies = id->number % 100 == 0 ? LARGE_BATCH : 1; /* The server shares a large one between two threads. */
    struct bobbin_change *batch = NULL;
    for (size_t count = 0; count < copies;)
        ARENA_APPEND(arena, batch, count, change);
    check(bobbin_write(client, batch, copies, &error), &error);
    stored++;
    check(bobbin_get(client, change.id, NULL, check_record, arena, &error), &error);
    check(bobbin_status(client, &(struct bobbin_status){0}, &error), &error);
    if (id->number % 100 == 0)
        check(bobbin_load(client, BOBBIN_APP, check_record, arena, NULL, &error), &error);
}

/* Half of the threads share one client, and the others keep making new ones. */
static void *work(void *context)
{
    struct bobbin_error error;
    struct arena arena = {0};
    struct record_id id = {.kind = BOBBIN_APP, .cluster_timestamp = ++started};
    while (id.number < APPS_PER_THREAD) {
        struct bobbin *own = NULL;
        if (id.cluster_timestamp % 2 == 0)
            check(bobbin_connect(&options, &own, &error), &error);
        do {
            work_on(own != NULL ? own : shared, &id, &arena);
            arena_reset(&arena);
        } while (++id.number % 60 != 0);
        bobbin_close(own);
    }
    arena_free(&arena);
    return context;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    struct bobbin_error error;
    options = (struct bobbin_options){.url = argv[1], .credentials = argv[2]};
    check(bobbin_connect(&options, &shared, &error), &error);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = system_start_thread(work, NULL);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    check(bobbin_claim(shared, "stress", 0, &error), &error);
    bobbin_close(shared);
    printf("%d\n", stored);
    return 0;
}
