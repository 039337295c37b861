/* What each app of a leaf should have of a partition, what it wants from others, and what it could spare. */
#include "scheduler/preemption/internal.h"

/* As in Hadoop, custom types may go below zero. */
static struct resource reduced(struct resource a, struct resource b)
{
    a = resource_subtract(a, b);
    for (int i = RESOURCE_MEMORY; i <= RESOURCE_VCORES; i++)
        a.of[i] = a.of[i] < 0 ? 0 : a.of[i];
    return a;
}

static int compare_users(const void *first, const void *second)
{
    struct holder *const *a = first, *const *b = second;
    return bytes_compare((*a)->app->user, (*b)->app->user);
}

static void number_users(struct chooser *chooser, struct branch *leaf)
{
    struct holder **by_user = ZEROED(chooser, struct holder *, leaf->holder_count);
    for (size_t i = 0; i < leaf->holder_count; i++)
        by_user[i] = &leaf->holders[i];
    ARRAY_SORT(by_user, leaf->holder_count, compare_users);
    for (size_t i = 0; i < leaf->holder_count; i++) {
        leaf->user_count += i == 0 || compare_users(&by_user[i - 1], &by_user[i]) != 0;
        by_user[i]->user = leaf->user_count - 1;
    }
}

static void fetch_users(struct chooser *chooser, struct sharing *sharing)
{
    struct branch *leaf = sharing->leaf;
    if (leaf->user_count == 0)
        number_users(chooser, leaf);
    const struct snapshot_app **samples = ZEROED(chooser, const struct snapshot_app *, leaf->user_count);
    for (size_t i = 0; i < leaf->holder_count; i++)
        samples[leaf->holders[i].user] = leaf->holders[i].app;
    sharing->figures.user_count = leaf->user_count;
    sharing->figures.users = ZEROED(chooser, struct user_figures, leaf->user_count);
    for (size_t i = 0; i < leaf->user_count; i++) {
        struct user_usage usage = chooser->snapshot->source->user_usage(samples[i], sharing->figures.partition);
        sharing->figures.users[i] = (struct user_figures){
            .name = samples[i]->user, .used = usage.used, .reserved = usage.reserved, .limit = usage.limit};
    }
}

/* Returns the apps' usage in the order of service, and charges their masters to their users. */
static struct app_usage *fetch_usage(struct chooser *chooser, struct sharing *sharing)
{
    const struct branch *leaf = sharing->leaf;
    struct app_usage *usage = arena_alloc(chooser->arena, leaf->holder_count * sizeof *usage);
    for (size_t i = 0; i < leaf->holder_count; i++) {
        struct user_figures *user = &sharing->figures.users[leaf->holders[i].user];
        usage[i] = chooser->snapshot->source->app_usage(leaf->holders[i].app, sharing->figures.partition);
        if (!leaf->holders[i].app->active)
            continue;
        user->am = resource_add(user->am, usage[i].am);
        user->limit = resource_subtract(user->limit, usage[i].am);
    }
    return usage;
}

static int compare_by_priority(const void *first, const void *second)
{
    const struct member *a = first, *b = second;
    return app_compare_priorities(a->holder->app, b->holder->app);
}

struct user_order {
    const struct chooser *chooser;
    const struct user_figures *users;
};

static int compare_by_user(const void *first, const void *second, void *context)
{
    const struct holder *a = ((const struct member *)first)->holder, *b = ((const struct member *)second)->holder;
    const struct user_order *order = context;
    const struct user_figures *of_a = &order->users[a->user], *of_b = &order->users[b->user];
    int by_use = calculator_compare(&order->chooser->calculator, order->chooser->cluster,
                                    resource_subtract(of_a->used, of_a->am), resource_subtract(of_b->used, of_b->am));
    return by_use != 0 ? by_use : app_compare_ids(a->app, b->app);
}

/* The user that uses least is first, and those that tie take turns by the age of their apps. Each user then fills its
 * turns in the leaf's own order. */
static void rank_fairly(struct chooser *chooser, struct sharing *sharing)
{
    struct branch *leaf = sharing->leaf;
    qsort_r(sharing->members, leaf->holder_count, sizeof *sharing->members, compare_by_user,
            &(struct user_order){chooser, sharing->figures.users});
    size_t *first = ZEROED(chooser, size_t, leaf->user_count), *next = ZEROED(chooser, size_t, leaf->holder_count);
    for (size_t i = leaf->holder_count; i-- > 0;) {
        next[i] = first[leaf->holders[i].user];
        first[leaf->holders[i].user] = i;
    }
    for (size_t i = 0; i < leaf->holder_count; i++) {
        size_t *turn = &first[sharing->members[i].holder->user];
        sharing->members[i].holder = &leaf->holders[*turn];
        *turn = next[*turn];
    }
}

static void rank_apps(struct chooser *chooser, struct sharing *sharing)
{
    const struct branch *leaf = sharing->leaf;
    sharing->members = ZEROED(chooser, struct member, leaf->holder_count);
    for (size_t i = 0; i < leaf->holder_count; i++)
        sharing->members[i].holder = &leaf->holders[i];
    if (leaf->queue->fair && chooser->config->intra_queue.priority_first)
        ARRAY_SORT(sharing->members, leaf->holder_count, compare_by_priority);
    else if (leaf->queue->fair)
        rank_fairly(chooser, sharing);
}

static void list_apps(struct chooser *chooser, struct sharing *sharing, const struct app_usage *usages)
{
    struct leaf_figures *figures = &sharing->figures;
    figures->app_count = sharing->leaf->holder_count;
    figures->apps = arena_alloc(chooser->arena, figures->app_count * sizeof *figures->apps);
    for (size_t i = 0; i < figures->app_count; i++) {
        const struct holder *holder = sharing->members[i].holder;
        figures->apps[i] = app_figures_of(holder->app, &usages[holder - sharing->leaf->holders]);
        figures->apps[i].user = &figures->users[holder->user];
        sharing->members[i].figures = &figures->apps[i];
    }
}

static void count_selected(const struct member *member, int partition)
{
    struct app_figures *app = member->figures;
    for (size_t i = 0; i < member->holder->candidate_count; i++) {
        const struct candidate *candidate = &member->holder->candidates[i];
        if (candidate->picked && candidate->container->asked_partition == partition)
            app->selected = resource_add(app->selected, candidate->container->size);
    }
    app->user->selected = resource_add(app->user->selected, app->selected);
}

static void allot(const struct chooser *chooser, struct app_figures *app, struct resource *pool)
{
    struct user_figures *user = app->user;
    if (!exceeds(chooser, user->limit, user->ideal))
        return;
    struct resource held = resource_subtract(resource_subtract(app->used, app->am), app->selected);
    struct resource allowed = resource_subtract(user->limit, user->ideal);
    app->ideal = lesser(chooser, *pool, lesser(chooser, resource_add(held, app->pending), allowed));
    user->ideal = resource_add(user->ideal, app->ideal);
    if (exceeds(chooser, app->ideal, held))
        app->wanted = app->unmet = resource_subtract(app->ideal, held);
    *pool = reduced(*pool, app->ideal);
}

/* What the leaf will still hold, less its masters, goes to the apps in their order. */
static void allot_ideals(const struct chooser *chooser, struct sharing *sharing)
{
    const struct leaf_figures *figures = &sharing->figures;
    size_t leaf = sharing->leaf->index;
    struct resource pool = resource_subtract(share_of(chooser, leaf, figures->partition)->used,
                                             round_queue(chooser->round, leaf, figures->partition)->actually_preempted);
    for (size_t i = 0; i < figures->user_count; i++)
        pool = resource_subtract(pool, figures->users[i].am);
    for (size_t i = 0; i < figures->app_count && is_positive(chooser, pool); i++) {
        if (chooser->config->intra_queue.conservative_drf && lacks_a_type(chooser, pool))
            break;
        count_selected(&sharing->members[i], figures->partition);
        allot(chooser, &figures->apps[i], &pool);
    }
}

/* The most that may move within the leaf in one round, less what it owes to other queues. */
static struct resource most_to_move(const struct chooser *chooser, size_t leaf, int partition)
{
    struct resource debt = round_queue(chooser->round, leaf, partition)->actually_preempted;
    struct resource most = resource_scale(share_of(chooser, leaf, partition)->guaranteed,
                                          chooser->config->intra_queue.max_allowable_limit);
    return lesser(chooser, exceeds(chooser, most, debt) ? resource_subtract(most, debt) : RESOURCE_NONE,
                  chooser->budget);
}

/* Under user limits an app keeps one small container more, since the scheduler would give it back at once. */
static void find_spare(const struct chooser *chooser, struct sharing *sharing)
{
    struct resource most = most_to_move(chooser, sharing->leaf->index, sharing->figures.partition);
    for (size_t i = sharing->figures.app_count; i-- > 0 && is_positive(chooser, most);) {
        struct app_figures *app = &sharing->figures.apps[i];
        if (!is_positive(chooser, app->used))
            continue;
        struct resource spare = reduced(reduced(resource_subtract(app->used, app->ideal), app->selected), app->am);
        if (!chooser->config->intra_queue.priority_first)
            spare = reduced(spare, chooser->snapshot->calculator.step);
        app->to_be_preempted = lesser(chooser, exceeds(chooser, RESOURCE_NONE, spare) ? RESOURCE_NONE : spare, most);
        most = reduced(most, app->to_be_preempted);
    }
}

struct sharing *sharing_work_out(struct chooser *chooser, struct branch *leaf, int partition)
{
    struct sharing *sharing = ARENA_NEW(chooser->arena, struct sharing, {.leaf = leaf});
    sharing->figures = (struct leaf_figures){.queue = leaf->queue, .partition = partition};
    fetch_users(chooser, sharing);
    const struct app_usage *usages = fetch_usage(chooser, sharing);
    rank_apps(chooser, sharing);
    list_apps(chooser, sharing, usages);
    allot_ideals(chooser, sharing);
    find_spare(chooser, sharing);
    return sharing;
}
