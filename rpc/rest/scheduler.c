/* The tree of queues. They arrive depth first, so each parent's list of children stays open until one is no deeper. */
#include "rpc/rest/rest.h"

#include "rpc/http/walk.h"
#include "rpc/rest/items.h"
#include "rpc/rest/queue_info.h"

struct tree {
    struct walk walk;
    int32_t open_parents;
    const Cluster__QueueDetails *leaf; /* Whose users are being put. */
    size_t next_user;
};

static visit_step put_next_queue;

static enum bobbin_code put_next_user(struct visit *visit, struct bobbin_error *error)
{
    (void)error;
    struct tree *tree = visit->state;
    struct body *body = &visit->body;
    if (has_item(body, "user", tree->next_user, tree->leaf->n_users)) {
        put_user_info(body, tree->leaf->users[tree->next_user++]);
        visit->next = put_next_user;
        return BOBBIN_OK;
    }
    end_object(body);
    end_object(body);
    visit->next = put_next_queue;
    return BOBBIN_OK;
}

static void close_parents(struct body *body, struct tree *tree, int32_t depth)
{
    for (; tree->open_parents > depth; tree->open_parents--) {
        end_list(body);
        end_object(body);
        end_object(body);
    }
}

static enum bobbin_code put_next_queue(struct visit *visit, struct bobbin_error *error)
{
    struct tree *tree = visit->state;
    struct body *body = &visit->body;
    const void *item;
    if (walk_next(visit, &tree->walk, &item, error) != BOBBIN_OK)
        return error_code(error);
    const Cluster__QueueReport *queue = item;
    close_parents(body, tree, queue == NULL ? 0 : queue->details->depth);
    if (queue == NULL) {
        end_object(body);
        end_object(body);
        return BOBBIN_OK;
    }
    put_object(body, tree->open_parents == 0 ? "schedulerInfo" : NULL);
    put_queue_fields(visit, queue);
    put_object(body, queue->leaf ? "users" : "queues");
    if (!queue->leaf) {
        put_list(body, "queue");
        tree->open_parents++;
    }
    tree->leaf = queue->details;
    tree->next_user = 0;
    visit->next = queue->leaf ? put_next_user : put_next_queue;
    return BOBBIN_OK;
}

enum bobbin_code rest_scheduler(struct visit *visit, struct bobbin_error *error)
{
    if (visit_has_only_records(visit))
        return error_set(error, BOBBIN_NOT_FOUND,
                         "a ResourceManager holds this store, or held it last, and its records say nothing of queues. "
                         "Ask that ResourceManager");
    struct tree *tree = visit->state = ARENA_NEW(&visit->arena, struct tree, {.walk = REPORT_WALK(QUEUES)});
    tree->walk.list.has_with_details = tree->walk.list.with_details = true;
    put_object(&visit->body, NULL);
    put_object(&visit->body, "scheduler");
    visit->next = put_next_queue;
    return BOBBIN_OK;
}
