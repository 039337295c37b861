#include "store/presealing.h"

static bool is_worth_sharing(const Store__Change *change)
{
    return change->action == STORE__CHANGE__ACTION__PUT && change->value.len >= SMALLEST_TO_COMPRESS;
}

/* The count goes below zero once there is nothing left. */
static bool claim_one(struct presealing *presealing)
{
    return atomic_fetch_sub(&presealing->unclaimed, 1) > 0;
}

static void *seal_backwards(void *context)
{
    struct presealing *presealing = context;
    struct sealer sealer = {0};
    for (struct presealed *record = presealing->records + presealing->count; claim_one(presealing);) {
        record--;
        record->sealed = seal_into(&sealer, record->put->key, record->put->value, record->sealed.data);
    }
    sealer_free(&sealer);
    return NULL;
}

/* Lists the first puts, and returns their size. */
static size_t list_puts(struct presealing *presealing, const Store__Frame *frame)
{
    size_t size = 0;
    for (size_t i = 0; i < frame->n_entries; i++) {
        for (size_t j = 0; j < frame->entries[i]->n_changes; j++) {
            const Store__Change *change = frame->entries[i]->changes[j];
            if (!is_worth_sharing(change))
                continue;
            if (size + change->value.len > PRESEALING_MOST_BYTES)
                return size;
            size += change->value.len;
            ARENA_APPEND(&presealing->arena, presealing->records, presealing->count, (struct presealed){.put = change});
        }
    }
    return size;
}

void presealing_begin(struct presealing *presealing, const Store__Frame *frame)
{
    if (store__frame__get_packed_size(frame) < PRESEALING_LEAST_BYTES) /* A single write allocates nothing here. */
        return;
    if (list_puts(presealing, frame) < PRESEALING_LEAST_BYTES || presealing->count == 1)
        return;
    for (size_t i = 0; i < presealing->count; i++) /* Here, or a second heap would grow to hold it. */
        presealing->records[i].sealed.data = seal_room(&presealing->arena, presealing->records[i].put->value);
    presealing->unclaimed = (long)presealing->count;
    presealing->is_running = pthread_create(&presealing->thread, NULL, seal_backwards, presealing) == 0;
}

static void await_thread(struct presealing *presealing)
{
    if (presealing->is_running)
        pthread_join(presealing->thread, NULL);
    presealing->is_running = false;
}

bytes presealing_take(struct presealing *presealing, const Store__Change *put)
{
    while (is_worth_sharing(put) && presealing->passed < presealing->count) {
        if (!claim_one(presealing))
            await_thread(presealing);
        const struct presealed *record = &presealing->records[presealing->passed++];
        if (record->put == put)
            return record->sealed;
    }
    return (bytes){0};
}

void presealing_end(struct presealing *presealing)
{
    presealing->unclaimed = 0;
    await_thread(presealing);
    arena_free(&presealing->arena);
    *presealing = (struct presealing){0};
}
