#include "scheduler/cluster/handover.h"

#include "scheduler/cluster/containers.h"
#include "scheduler/preload.h"

struct handover {
    size_t size, count;
    struct handed {
        struct description description; /* Its texts follow the last of these. */
        bool is_inherited;
    } containers[];
};

/* Returns the end of the copy. */
static uint8_t *move_text(bytes *text, uint8_t *to)
{
    text->data = memcpy(to, text->data, text->len);
    return to + text->len;
}

static struct handover *handover_for(struct cluster *cluster, const struct live_container *untold)
{
    struct handover planned = {.size = sizeof planned};
    for (; untold != NULL && planned.count < ANSWER_CONTAINERS_MAX; untold = untold->next) {
        planned.size += sizeof(struct handed) + untold->node->host.len + untold->node->http_address.len;
        preload_line(untold->node->http_address.data);
        planned.count++;
    }
    return memcpy(pool_take(cluster_pool(cluster), planned.size), &planned, sizeof planned);
}

void handover_take(struct cluster *cluster, struct run *run)
{
    if (run->untold == NULL)
        return;
    struct handover *handover = run->master.handover = handover_for(cluster, run->untold);
    uint8_t *texts = (uint8_t *)&handover->containers[handover->count];
    for (struct handed *handed = handover->containers; handed < handover->containers + handover->count; handed++) {
        struct live_container *container = run->untold;
        handed->description = description_of(container->rank.key, container->allocation, container->node);
        texts = move_text(&handed->description.host, texts);
        texts = move_text(&handed->description.http_address, texts);
        handed->is_inherited = container->state == CONTAINER_STATE(RUNNING);
        container_enlist(container, NULL);
        if (!handed->is_inherited)
            container_acquire(cluster, container);
    }
}

void handover_tell(const struct cluster *cluster, const struct run *run, Cluster__ToMaster *answer, struct arena *arena)
{
    const struct handover *handover = run->master.handover;
    for (size_t i = 0; handover != NULL && i < handover->count; i++) {
        Yarn__Container *message = container_message(cluster, &handover->containers[i].description, arena);
        if (handover->containers[i].is_inherited)
            ARENA_APPEND(arena, answer->inherited, answer->n_inherited, message);
        else
            ARENA_APPEND(arena, answer->allocated, answer->n_allocated, message);
    }
}

void handover_drop(struct cluster *cluster, struct run *run)
{
    if (run->master.handover != NULL)
        pool_give_back(cluster_pool(cluster), run->master.handover, run->master.handover->size);
    run->master.handover = NULL;
}
