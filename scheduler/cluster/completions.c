#include "scheduler/cluster/completions.h"

static struct completion *completion_new(struct cluster *cluster, struct rank_key container, int32_t exit_status,
                                         bytes diagnostics)
{
    diagnostics = text_cut(diagnostics, TEXT_BYTES_MAX);
    struct completion *completion = pool_take(cluster_pool(cluster), sizeof *completion + diagnostics.len);
    *completion = (struct completion){
        .container = container,
        .exit_status = exit_status,
        .diagnostics = bytes_of(completion + 1, diagnostics.len),
    };
    if (diagnostics.len > 0)
        memcpy(completion + 1, diagnostics.data, diagnostics.len);
    return completion;
}

void completion_free(struct cluster *cluster, struct completion *completion)
{
    if (completion != NULL)
        pool_give_back(cluster_pool(cluster), completion, sizeof *completion + completion->diagnostics.len);
}

/* An end that the scheduler caused counts too, as the node's own report of it can only come later. */
void completion_add(struct cluster *cluster, struct run *run, struct node *node, struct rank_key container,
                    int32_t exit_status, bytes diagnostics)
{
    if (rank_key_compare(container, run->master.container) != 0) {
        struct completion *completion = completion_new(cluster, container, exit_status, diagnostics);
        completion->node = node;
        completion->response_id = node->replies.last_id;
        DL_APPEND2(node->unheard, completion, previous_on_node, next_on_node);
        DL_APPEND(run->completions, completion);
    } else if (run->master.exit == NULL) {
        run->master.exit = completion_new(cluster, container, exit_status, diagnostics);
        DL_APPEND(cluster->bereaved, run);
    }
}

void completions_acknowledge(struct cluster *cluster, struct run *run)
{
    while (run->told != NULL) {
        struct completion *completion = run->told;
        run->told = completion->next;
        if (completion->node != NULL)
            DL_DELETE2(completion->node->unheard, completion, previous_on_node, next_on_node);
        completion_free(cluster, completion);
    }
}

void completions_retell(struct run *run)
{
    DL_CONCAT(run->completions, run->told);
    run->told = NULL;
}

void completions_clear(struct cluster *cluster, struct run *run)
{
    DL_CONCAT(run->told, run->completions);
    run->completions = NULL;
    completions_acknowledge(cluster, run);
}

int32_t completions_keep_from(const struct node *node)
{
    return node->unheard != NULL ? node->unheard->response_id : node->replies.last_id;
}

void completions_rehome(struct completion *unheard, struct node *node)
{
    for (; unheard != NULL; unheard = unheard->next_on_node) {
        unheard->node = node;
        unheard->response_id = 0;
    }
}
