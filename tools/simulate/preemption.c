/* Full nodes and content masters make no calls, so they would not hear of a kill. They learn of it from the report of
 * each round instead. Masters take no notice of warnings. */
#include "tools/simulate/actors.h"

#include "records/message.h"
#include "scheduler/cluster/keys.h"

#include <sys/param.h>

enum { PREEMPTIONS_MAX = 1000 }; /* Of one task or master. Some configurations take the same room back for ever. */

void sim_monitor_add(struct simulation *sim)
{
    const struct preemption_config *config = &sim->trace->config->preemption;
    sim->agenda.rounds.interval_ms = config->enabled ? config->interval_ms : 1;
    sim->monitor = (struct actor){INT64_MAX - 1, .rota = &sim->agenda.rounds};
    agenda_set_on_rota(&sim->monitor, config->enabled && !config->observe_only);
}

int64_t sim_monitor_delay_ms(const struct simulation *sim)
{
    const struct preemption_config *config = &sim->trace->config->preemption;
    if (sim->monitor.turn.ranking == NULL)
        return 0;
    return 2 * config->interval_ms + MAX(config->wait_ms, config->balances ? config->balance_wait_ms : 0);
}

/* NULL if its master has not heard of it. The newest are the likeliest. */
static struct sim_container *find_container(const struct sim_job *job, struct rank_key key)
{
    for (struct sim_container *each = job->containers; each != NULL;) {
        each = each->prev;
        if (rank_key_compare(each->key, key) == 0)
            return each->lost ? NULL : each;
        if (each == job->containers)
            break;
    }
    return NULL;
}

static void take_kill(struct simulation *sim, struct rank_key key)
{
    struct sim_job *job = sim_job_numbered(sim, key.part[KEY_APP]);
    struct sim_container *container = job == NULL ? NULL : find_container(job, key);
    if (container == NULL)
        return;
    job->result->preempted++;
    sim->changed_ms = sim->agenda.now_ms;
    bool is_master = container == job->master;
    if (is_master)
        sim_master_lose(sim, job);
    else
        sim_master_lose_task(sim, container);
    if ((is_master ? job->attempt : container->task.runs) > PREEMPTIONS_MAX)
        sim_job_fail(sim, job,
                     arena_printf(&sim->scratch, "%s was preempted over %d times", is_master ? "its master" : "a task",
                                  PREEMPTIONS_MAX));
}

void sim_monitor_follow(struct simulation *sim)
{
    if (sim->monitor.turn.ranking == NULL || sim->agenda.now_ms < sim->next_round_ms)
        return;
    int64_t interval_ms = sim->agenda.rounds.interval_ms;
    sim->next_round_ms = (sim->agenda.now_ms / interval_ms + 1) * interval_ms;
    Cluster__List list = CLUSTER__LIST__INIT;
    MESSAGE_SET(&list, only_victims, true);
    for (bool more = true; more;) {
        Cluster__Answer *page =
            must(sim_call(sim, CALL_OF(LIST_PREEMPTION, list_preemption, &list), &(struct bobbin_error){0}));
        for (size_t i = 0; i < page->n_preemption; i++)
            if (page->preemption[i]->fate == CLUSTER__FATE__FATE_KILLED)
                take_kill(sim, container_key(page->preemption[i]->container));
        more = page->has_cursor;
        MESSAGE_SET(&list, cursor, page->cursor);
    }
}
