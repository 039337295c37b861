/* The load that a start waits for. Two threads take alternate pages of the live apps. They read in turn and visit in
 * turn, so the store and the visitor each see one thread at a time, and only decompression overlaps with itself. */
#include "base/system.h"
#include "store/advice.h"
#include "store/page.h"

#include <semaphore.h>
#include <stdatomic.h>

struct relay {
    struct store *store;
    struct store_visitor visitor;
    struct key cursor; /* This and the next belong to whoever is reading. */
    bool all_read;
    _Atomic enum bobbin_code code; /* The first failure, in the order of the pages. */
    struct bobbin_error *error;
};

struct parcel {
    struct record_id id;
    bytes contents; /* Sealed, and then open. A copy, since the other thread may set damage aside meanwhile. */
};

struct runner {
    struct relay *relay;
    struct runner *other;
    sem_t may_read, may_visit;
    struct sealer sealer;
    struct arena arena; /* For the page in hand. */
    struct parcel *parcels;
    size_t count;
};

static enum bobbin_code keep_sealed(void *context, const struct record_id *id, bytes sealed, struct bobbin_error *error)
{
    (void)error;
    struct runner *runner = context;
    struct parcel parcel = {*id, arena_bytes(&runner->arena, sealed)};
    ARENA_APPEND(&runner->arena, runner->parcels, runner->count, parcel);
    return BOBBIN_OK;
}

static enum bobbin_code read_parcels(struct runner *runner, struct bobbin_error *error)
{
    struct relay *relay = runner->relay;
    struct page page = {.store = relay->store,
                        .kind = BOBBIN_ANY_KIND,
                        .visitor = {keep_sealed, runner},
                        .leaves_sealed = true,
                        .next = relay->cursor};
    enum bobbin_code code = page_read_live(&page, error);
    relay->cursor = page.next;
    relay->all_read = code != BOBBIN_OK || page.next.len == 0;
    return code;
}

static enum bobbin_code open_parcels(struct runner *runner, struct bobbin_error *error)
{
    for (size_t i = 0; i < runner->count; i++) {
        struct parcel *parcel = &runner->parcels[i];
        if (!unseal_into(&runner->sealer, parcel->contents, &runner->arena, &parcel->contents))
            return error_set(error, BOBBIN_DAMAGED, "%s is damaged: it cannot be decompressed. " ADVICE_ON_DAMAGE,
                             RECORD_ID_SHOWN(&parcel->id));
    }
    return BOBBIN_OK;
}

static void visit_parcels(const struct runner *runner)
{
    struct relay *relay = runner->relay;
    for (size_t i = 0; i < runner->count && relay->code == BOBBIN_OK; i++) {
        const struct parcel *parcel = &runner->parcels[i];
        relay->code = relay->visitor.visit(relay->visitor.context, &parcel->id, parcel->contents, relay->error);
    }
}

static void await(sem_t *turn)
{
    while (sem_wait(turn) != 0) /* A signal. */
        ;
}

static void *run(void *context)
{
    struct runner *runner = context;
    struct relay *relay = runner->relay;
    for (await(&runner->may_read); !relay->all_read && relay->code == BOBBIN_OK; await(&runner->may_read)) {
        struct bobbin_error error;
        enum bobbin_code code = read_parcels(runner, &error);
        sem_post(&runner->other->may_read);
        if (code == BOBBIN_OK)
            code = open_parcels(runner, &error);
        await(&runner->may_visit);
        if (code == BOBBIN_OK)
            visit_parcels(runner);
        else if (relay->code == BOBBIN_OK)
            relay->code = (*relay->error = error).code;
        sem_post(&runner->other->may_visit);
        arena_reset(&runner->arena);
        runner->count = 0;
    }
    sem_post(&runner->other->may_read);
    return NULL;
}

enum bobbin_code store_load_live(struct store *store, struct store_visitor visitor, struct bobbin_error *error)
{
    struct relay relay = {.store = store, .visitor = visitor, .error = error};
    struct runner runners[] = {{.relay = &relay, .other = &runners[1]}, {.relay = &relay, .other = &runners[0]}};
    for (size_t i = 0; i < COUNT_OF(runners); i++) {
        sem_init(&runners[i].may_read, 0, i == 0);
        sem_init(&runners[i].may_visit, 0, i == 0);
    }
    pthread_t second = system_start_thread(run, &runners[1]);
    run(&runners[0]);
    pthread_join(second, NULL);
    for (size_t i = 0; i < COUNT_OF(runners); i++) {
        sem_destroy(&runners[i].may_read);
        sem_destroy(&runners[i].may_visit);
        sealer_free(&runners[i].sealer);
        arena_free(&runners[i].arena);
    }
    return relay.code == BOBBIN_OK ? page_read_all(store, BOBBIN_RESERVATION, visitor, error) : relay.code;
}
