#include "scheduler/cluster/visits.h"

#include "scheduler/cluster/apps.h"

void visit_add(struct run *run, struct node *node)
{
    node->live_apps += key_set_add(&run->visited_nodes, node->rank.key);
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
    for (struct rank_key serial; key_set_take_first(&run->visited_nodes, &serial);) {
        struct node *node = RANKED(ranking_find(&cluster->live_nodes, serial), struct node, rank);
        if (node == NULL)
            continue;
        node->live_apps--;
        key_set_add(&node->finished_apps, run->app->rank.key);
    }
}
