/* What clients are told about the last round of preemption: its queues, users, apps and victims, in that order. */
#include "scheduler/calls/pages.h"

#include "records/message.h"
#include "scheduler/sizes.h"

#define SUBJECT(name) CLUSTER__SUBJECT__SUBJECT_##name

/* The parts of a cursor. A section has groups, and a group has items. */
enum { AT_ROUND, AT_SECTION, AT_GROUP, AT_ITEM };

struct reading {
    const struct cluster *cluster;
    const struct minutes *minutes;
    const struct round *round;
    struct arena *arena;
};

static Yarn__Resource *amount(const struct reading *reading, struct resource size)
{
    return size_message(reading->cluster->config, size, reading->arena);
}

static char *text(const struct reading *reading, const char *original)
{
    return arena_text(reading->arena, bytes_of_text(original));
}

static Yarn__ApplicationId *id_of(const struct reading *reading, const struct snapshot_app *app)
{
    return app_id_of(reading->arena, RANK_KEY(app->cluster_timestamp, app->number));
}

static Cluster__PreemptionReport *report_new(const struct reading *reading, Cluster__Subject subject,
                                             const struct snapshot_queue *queue, int partition)
{
    Cluster__PreemptionReport *report = message_new(reading->arena, &cluster__preemption_report__descriptor);
    MESSAGE_SET(report, subject, subject);
    report->queue = text(reading, queue->path);
    report->partition = text(reading, reading->cluster->config->partitions[partition].name);
    return report;
}

/* A queue is left out of the labelled partitions in which it has no part. */
static Cluster__PreemptionReport *queue_report(const struct reading *reading, size_t index, size_t partition)
{
    const struct snapshot_queue *queue = &reading->round->snapshot->queues[index];
    const struct snapshot_share *share = &queue->shares[partition];
    const struct queue_figures *figures = round_queue(reading->round, index, (int)partition);
    if (partition != PARTITION_DEFAULT && resource_is_none(share->guaranteed) && resource_is_none(share->used) &&
        resource_is_none(figures->pending))
        return NULL;
    Cluster__PreemptionReport *report = report_new(reading, SUBJECT(QUEUE), queue, (int)partition);
    report->guaranteed = amount(reading, share->guaranteed);
    report->maximum = amount(reading, share->maximum);
    report->used = amount(reading, share->used);
    report->pending = amount(reading, figures->pending);
    report->untouchable = amount(reading, figures->untouchable);
    report->ideal = amount(reading, figures->ideal);
    report->to_be_preempted = amount(reading, figures->to_be_preempted);
    report->actually_preempted = amount(reading, figures->actually_preempted);
    report->chosen = amount(reading, figures->chosen);
    return report;
}

static Cluster__PreemptionReport *user_report(const struct reading *reading, size_t group, size_t index)
{
    const struct leaf_figures *leaf = &reading->round->leaves[group];
    const struct user_figures *user = &leaf->users[index];
    Cluster__PreemptionReport *report = report_new(reading, SUBJECT(USER), leaf->queue, leaf->partition);
    MESSAGE_SET(report, user, arena_bytes(reading->arena, user->name));
    report->limit = amount(reading, user->limit);
    report->used = amount(reading, user->used);
    report->am_used = amount(reading, user->am);
    report->reserved = amount(reading, user->reserved);
    report->selected = amount(reading, user->selected);
    report->ideal = amount(reading, user->ideal);
    return report;
}

static Cluster__PreemptionReport *usage_report(const struct reading *reading, const struct snapshot_queue *queue,
                                               int partition, const struct app_figures *app)
{
    Cluster__PreemptionReport *report = report_new(reading, SUBJECT(APP), queue, partition);
    MESSAGE_SET(report, user, arena_bytes(reading->arena, app->app->user));
    report->app = id_of(reading, app->app);
    report->used = amount(reading, app->used);
    report->am_used = amount(reading, app->am);
    report->reserved = amount(reading, app->reserved);
    report->pending = amount(reading, app->pending);
    report->selected = amount(reading, app->selected);
    return report;
}

static Cluster__PreemptionReport *app_report(const struct reading *reading, size_t group, size_t index)
{
    const struct leaf_figures *leaf = &reading->round->leaves[group];
    const struct app_figures *app = &leaf->apps[index];
    Cluster__PreemptionReport *report = usage_report(reading, leaf->queue, leaf->partition, app);
    report->ideal = amount(reading, app->ideal);
    report->wanted = amount(reading, app->wanted);
    report->to_be_preempted = amount(reading, app->to_be_preempted);
    report->actually_preempted = amount(reading, app->actually_preempted);
    report->chosen = amount(reading, app->chosen);
    return report;
}

static Cluster__PreemptionReport *debtor_report(const struct reading *reading, size_t index)
{
    const struct debtor *debtor = reading->round->debtors[index];
    struct app_figures figures = app_figures_of(debtor->app, &debtor->usage);
    figures.selected = debtor->selected;
    return usage_report(reading, &reading->round->snapshot->queues[debtor->queue], debtor->partition, &figures);
}

static Cluster__PreemptionReport *victim_report(const struct reading *reading, const struct victim *victim,
                                                struct fate fate)
{
    static const Cluster__Cause causes[] = {
        [SELECTOR_GUARANTEE] = CLUSTER__CAUSE__CAUSE_GUARANTEE,
        [SELECTOR_BALANCE] = CLUSTER__CAUSE__CAUSE_BALANCE,
        [SELECTOR_INTRA_QUEUE] = CLUSTER__CAUSE__CAUSE_INTRA_QUEUE,
    };
    const struct snapshot_app *app = victim->app;
    const struct snapshot_container *container = victim->container;
    int64_t number =
        container->reserved ? container_number(reading->cluster->epoch, container->sequence) : container->sequence;
    Cluster__PreemptionReport *report = report_new(reading, SUBJECT(CONTAINER), victim->queue, container->partition);
    MESSAGE_SET(report, user, arena_bytes(reading->arena, app->user));
    report->app = id_of(reading, app);
    report->container =
        container_id_of(reading->arena, RANK_KEY(app->cluster_timestamp, app->number, container->attempt, number));
    *(container->reserved ? &report->reserved : &report->used) = amount(reading, container->size);
    MESSAGE_SET(report, fate, fate.state);
    if (fate.kill_ms != 0)
        MESSAGE_SET(report, kill_time, fate.kill_ms);
    MESSAGE_SET(report, cause, causes[victim->selector]);
    report->for_queue = victim->for_queue == NULL ? NULL : text(reading, victim->for_queue->path);
    report->for_app = victim->for_app == NULL ? NULL : id_of(reading, victim->for_app);
    return report;
}

static Cluster__PreemptionReport *reservation_report(const struct reading *reading, size_t index)
{
    bool observing = reading->round->snapshot->config.observe_only;
    struct fate fate = {observing ? CLUSTER__FATE__FATE_OBSERVED : CLUSTER__FATE__FATE_UNRESERVED, 0};
    return victim_report(reading, &reading->round->reservations[index], fate);
}

enum section { QUEUES, USERS, APPS, DEBTORS, RESERVATIONS, VICTIMS, SECTIONS };

static size_t groups_in(const struct reading *reading, enum section section)
{
    const struct round *round = reading->round;
    return section == QUEUES ? round->snapshot->queue_count : section <= APPS ? round->leaf_count : 1;
}

static size_t items_in(const struct reading *reading, enum section section, size_t group)
{
    const struct round *round = reading->round;
    switch (section) {
    case QUEUES:
        return (size_t)round->snapshot->partition_count;
    case USERS:
        return round->leaves[group].user_count;
    case APPS:
        return round->leaves[group].app_count;
    case DEBTORS:
        return round->debtor_count;
    case RESERVATIONS:
        return round->reservation_count;
    default:
        return round->victim_count;
    }
}

/* NULL for one that is left out. */
static Cluster__PreemptionReport *report_at(const struct reading *reading, enum section section, size_t group,
                                            size_t item)
{
    switch (section) {
    case QUEUES:
        return queue_report(reading, group, item);
    case USERS:
        return user_report(reading, group, item);
    case APPS:
        return app_report(reading, group, item);
    case DEBTORS:
        return debtor_report(reading, item);
    case RESERVATIONS:
        return reservation_report(reading, item);
    default:
        return victim_report(reading, &reading->round->victims[item], reading->minutes->fates[item]);
    }
}

static void fill_page(const struct reading *reading, struct page *page, struct rank_key from)
{
    Cluster__Answer *answer = page->exchange->answer;
    size_t section = (size_t)from.part[AT_SECTION], group = (size_t)from.part[AT_GROUP];
    size_t item = (size_t)from.part[AT_ITEM];
    for (; section < SECTIONS; section++, group = 0)
        for (; group < groups_in(reading, section); group++, item = 0)
            for (; item < items_in(reading, section, group); item++) {
                if (!page_has_room(page,
                                   RANK_KEY(from.part[AT_ROUND], (int64_t)section, (int64_t)group, (int64_t)item)))
                    return;
                Cluster__PreemptionReport *report = report_at(reading, section, group, item);
                if (report == NULL)
                    continue;
                ARENA_APPEND(reading->arena, answer->preemption, answer->n_preemption, report);
                page_count(page, &report->base);
            }
}

static Cluster__PreemptionRound *round_report(const struct reading *reading)
{
    const struct snapshot *snapshot = reading->round->snapshot;
    Cluster__PreemptionRound *report = message_new(reading->arena, &cluster__preemption_round__descriptor);
    MESSAGE_SET(report, time, reading->minutes->time_ms);
    MESSAGE_SET(report, observe_only, snapshot->config.observe_only);
    MESSAGE_SET(report, memory_only, !snapshot->calculator.dominant);
    report->budget = amount(reading, reading->round->budget);
    return report;
}

static enum bobbin_code explain_absence(const struct cluster *cluster, struct bobbin_error *error)
{
    if (cluster->config == NULL || !cluster->config->preemption.enabled)
        return error_set(error, BOBBIN_NOT_FOUND,
                         "preemption is off. To turn it on, set yarn.resourcemanager.scheduler.monitor.enable to true "
                         "in yarn-site.xml");
    const char *why = !cluster->started                          ? "no node or app has called the scheduler"
                      : cluster->now_ms <= cluster->wait_ends_ms ? "nodes may still bring containers back"
                                                                 : "the first is not due";
    return error_set(error, BOBBIN_NOT_FOUND, "no round of preemption has run yet, since %s", why);
}

enum bobbin_code handle_list_preemption(struct cluster *cluster, struct exchange *exchange)
{
    const Cluster__List *list = exchange->call->list_preemption;
    struct monitor *monitor = &cluster->monitor;
    struct page page;
    if (page_open(&page, exchange, list) != BOBBIN_OK)
        return error_code(exchange->error);
    if (monitor->last.round == NULL)
        return explain_absence(cluster, exchange->error);
    bool is_first = list->cursor.len == 0;
    struct rank_key from =
        is_first ? RANK_KEY(monitor->last.time_ms, list->only_victims ? RESERVATIONS : QUEUES) : page.from;
    const struct minutes *minutes = from.part[AT_ROUND] == monitor->last.time_ms ? &monitor->last : &monitor->paged;
    if (minutes->round == NULL || from.part[AT_ROUND] != minutes->time_ms)
        return error_set(exchange->error, BOBBIN_NOT_FOUND, "the round of its cursor is no longer kept. Ask again");
    struct reading reading = {cluster, minutes, minutes->round, exchange->arena};
    if (is_first)
        exchange->answer->round = round_report(&reading);
    fill_page(&reading, &page, from);
    monitor->last_is_paged |= minutes == &monitor->last && exchange->answer->has_cursor;
    return BOBBIN_OK;
}
