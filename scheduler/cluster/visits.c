#include "scheduler/cluster/visits.h"

#include "scheduler/cluster/apps.h"
#include "scheduler/preload.h"

#include <roaring/roaring.h>

void visit_add(struct run *run, struct node *node)
{
    if (run->visited_nodes == NULL)
        run->visited_nodes = must(roaring_bitmap_create());
    node->live_apps += roaring_bitmap_add_checked(run->visited_nodes, (uint32_t)node->rank.key.part[0]);
}

void visits_preload(const struct run *run, int step)
{
    if (step == 0)
        PRELOAD(&run->visited_nodes);
    else if (step == 1 && run->visited_nodes != NULL)
        PRELOAD(run->visited_nodes);
    else if (step == 2 && run->visited_nodes != NULL)
        PRELOAD(run->visited_nodes->high_low_container.containers);
    else if (step == 3 && run->visited_nodes != NULL)
        preload_line(run->visited_nodes->high_low_container.containers[0]);
}

void visit_note(struct cluster *cluster, struct rank_key app, struct node *node)
{
    struct app *known = app_find(cluster, app);
    if (known != NULL && known->run != NULL)
        visit_add(known->run, node);
    else
        key_set_add(&node->finished_apps, app_key_of(app));
}

void visits_end(struct cluster *cluster, struct run *run)
{
    if (run->visited_nodes == NULL)
        return;
    size_t count = roaring_bitmap_get_cardinality(run->visited_nodes);
    uint32_t *numbers = must(calloc(count, sizeof *numbers));
    roaring_bitmap_to_uint32_array(run->visited_nodes, numbers);
    for (size_t i = 0; i < count; i++) {
        struct node *node = RANKED(ranking_find(&cluster->live_nodes, RANK_KEY(numbers[i])), struct node, rank);
        if (node == NULL)
            continue;
        node->live_apps--;
        key_set_add(&node->finished_apps, run->app->rank.key);
    }
    free(numbers);
    roaring_bitmap_free(run->visited_nodes);
    run->visited_nodes = NULL;
}
