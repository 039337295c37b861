/* Takes the entries to the disk, one thread at a time. All that arrive during one flush share the next. */
#include "store/replica/internal.h"

#include "base/system.h"

#include <sys/param.h>

enum { RETRY_MS = 50 };

/* The store has committed these, and Raft will not look for them. */
static uint64_t spent_index(const struct consensus *consensus)
{
    return MIN(consensus->store_index, consensus->entries.marker->index);
}

static void release_held(struct consensus *consensus)
{
    for (struct held *held = consensus->held; held < consensus->held + consensus->held_count; held++)
        links_send(consensus->links, held->peer, held->message, held->in_line);
    arena_free(&consensus->held_arena);
    consensus->held = NULL;
    consensus->held_count = 0;
}

static enum bobbin_code flush(struct consensus *consensus, const struct chore *chore, struct bobbin_error *error)
{
    Replica__Frame *frame = entries_frame(&consensus->entries, &consensus->frame_arena);
    uint64_t spent = spent_index(consensus);
    struct place place;
    pthread_mutex_unlock(&consensus->mutex);
    enum bobbin_code code = segments_append(&consensus->segments, frame, spent, chore, &place, error);
    pthread_mutex_lock(&consensus->mutex);
    consensus->is_full = code == BOBBIN_FULL;
    if (code == BOBBIN_OK) {
        entries_note_flushed(&consensus->entries, frame, place);
        if (consensus->held_count > 0 && !consensus->entries.vote_is_unflushed)
            release_held(consensus);
        engine_note_flushed(consensus->engine);
    }
    arena_reset(&consensus->frame_arena);
    return code;
}

/* The frame is there to carry the vote, which must outlive the old segments. */
static enum bobbin_code begin_erasure(struct consensus *consensus, struct bobbin_error *error)
{
    pthread_mutex_unlock(&consensus->mutex);
    enum bobbin_code code = segments_start_afresh(&consensus->segments, &consensus->first_fresh, error);
    pthread_mutex_lock(&consensus->mutex);
    if (code != BOBBIN_OK)
        return code;
    consensus->erasure = ERASURE_BEGUN;
    return flush(consensus, NULL, error);
}

static enum bobbin_code erase(struct consensus *consensus, struct bobbin_error *error)
{
    uint64_t spent = spent_index(consensus);
    pthread_mutex_unlock(&consensus->mutex);
    enum bobbin_code code = segments_erase_before(&consensus->segments, consensus->first_fresh, spent, error);
    pthread_mutex_lock(&consensus->mutex);
    if (consensus->erasure == ERASURE_BEGUN && consensus->segments.each[0].number >= consensus->first_fresh)
        consensus->erasure = ERASURE_NONE;
    return code;
}

static enum bobbin_code work(struct consensus *consensus, const struct chore *chore, struct bobbin_error *error)
{
    enum bobbin_code code = entries_are_flushed(&consensus->entries) ? BOBBIN_OK : flush(consensus, chore, error);
    if (code == BOBBIN_OK && consensus->erasure == ERASURE_WANTED)
        code = begin_erasure(consensus, error);
    if (code == BOBBIN_OK && consensus->erasure == ERASURE_BEGUN)
        code = erase(consensus, error);
    entries_forget(&consensus->entries, consensus->segments.erased_index);
    return code;
}

static void take_turn(struct consensus *consensus, const struct chore *chore)
{
    struct bobbin_error error;
    if (consensus->is_flushing || consensus->fault.code != BOBBIN_OK)
        return;
    consensus->is_flushing = true;
    enum bobbin_code code = work(consensus, chore, &error);
    consensus->is_flushing = false;
    if (code != BOBBIN_OK && code != BOBBIN_FULL)
        consensus->fault = error;
}

/* Waiting for space and erasing are left to the flusher's own thread. */
void flusher_stand_in(struct consensus *consensus, const struct chore *chore)
{
    if (!consensus->is_full && consensus->erasure == ERASURE_NONE)
        take_turn(consensus, chore);
}

bool flusher_is_wanted(const struct consensus *consensus)
{
    return !consensus->is_flushing && !entries_are_flushed(&consensus->entries);
}

void *flusher_run(void *context)
{
    struct consensus *consensus = context;
    pthread_mutex_lock(&consensus->mutex);
    while (!consensus->stopping && consensus->fault.code == BOBBIN_OK) {
        take_turn(consensus, NULL);
        consensus_notice(consensus);
        if (consensus->is_full)
            system_wait_until(&consensus->stop, &consensus->mutex, system_now_ms() + RETRY_MS);
        else if (consensus->stopping || flusher_is_wanted(consensus))
            continue;
        else if (consensus->erasure != ERASURE_NONE)
            system_wait_until(&consensus->unflushed, &consensus->mutex, system_now_ms() + RETRY_MS);
        else
            pthread_cond_wait(&consensus->unflushed, &consensus->mutex);
    }
    pthread_mutex_unlock(&consensus->mutex);
    return NULL;
}
