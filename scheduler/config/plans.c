/* The reservation system, and the rules of each reservable queue's plan. */
#include "scheduler/config/loader.h"

#include <math.h>

#define SYSTEM_PREFIX MANAGER_PREFIX "reservation-system."
#define PACKAGE "org.apache.hadoop.yarn.server.resourcemanager.reservation."

enum { SECOND_MS = 1000, HOUR_MS = 3600 * SECOND_MS, DAY_MS = 24 * HOUR_MS };

/* As in Hadoop, a negative step and a period that is not positive stand for the defaults. */
void load_reservation_system(struct loader *loader)
{
    const struct setting *step = FIND(loader, SYSTEM_PREFIX "planfollower.time-step");
    int64_t step_ms = setting_duration_ms(step, -1, INT32_MIN);
    int64_t period_ms = setting_duration_ms(FIND(loader, SYSTEM_PREFIX "max-periodicity"), 0, INT32_MIN);
    if (step_ms == 0)
        setting_refuse(step, "a plan's step cannot be 0");
    loader->config->reservations_enabled = setting_flag(FIND(loader, SYSTEM_PREFIX "enable"), false);
    loader->config->plan = (struct plan_config){
        .step_ms = step_ms > 0 ? step_ms : SECOND_MS,
        .max_period_ms = period_ms > 0 ? period_ms : DAY_MS,
        .early = setting_flag(FIND(loader, SYSTEM_PREFIX "favor-early-allocation"), true),
        .smoothness = setting_int(FIND(loader, SYSTEM_PREFIX "smoothness-factor"), 10, 1),
        .limits_users = true,
        .instantaneous_percent = 100,
        .average_percent = 100,
        .window_ms = DAY_MS,
        .enforcement_ms = HOUR_MS,
        .moves_on_expiry = true,
    };
}

/* Whether it names the class `other`, which may be NULL, and not the `usual` one. Both are in Hadoop's package. */
static bool names_other_class(struct loader *loader, const struct setting *setting, const char *usual,
                              const char *other)
{
    const char *name = setting_text(setting, "");
    bool is_hadoops = strncmp(name, PACKAGE, strlen(PACKAGE)) == 0;
    if (name[0] == '\0' || (is_hadoops && strcmp(name + strlen(PACKAGE), usual) == 0))
        return false;
    if (is_hadoops && other != NULL && strcmp(name + strlen(PACKAGE), other) == 0)
        return true;
    if (is_hadoops || strchr(name, '.') == NULL)
        setting_refuse(setting, "it must be " PACKAGE "%s%s%s", usual, other == NULL ? "" : " or .",
                       other == NULL ? "" : other);
    else
        name_unimplemented(loader, setting, arena_printf(&loader->settings.arena, "bobbin acts as %s does", usual));
    return false;
}

static void load_plan(struct loader *loader, const struct draft *draft)
{
    struct plan_config *plan = &draft->queue->plan;
    *plan = loader->config->plan;
    plan->greedy = names_other_class(loader, FIND_FOR(loader, draft, "reservation-agent"),
                                     "planning.AlignedPlannerWithGreedy", "planning.GreedyReservationAgent");
    plan->limits_users = !names_other_class(loader, FIND_FOR(loader, draft, "reservation-policy"),
                                            "CapacityOverTimePolicy", "NoOverCommitPolicy");
    names_other_class(loader, FIND_FOR(loader, draft, "reservation-planner"), "planning.SimpleCapacityReplanner", NULL);
    plan->instantaneous_percent =
        setting_float(FIND_FOR(loader, draft, "instantaneous-max-capacity"), plan->instantaneous_percent, INFINITY);
    plan->average_percent = setting_float(FIND_FOR(loader, draft, "average-capacity"), plan->average_percent, INFINITY);
    plan->window_ms = setting_duration_ms(FIND_FOR(loader, draft, "reservation-window"), plan->window_ms, 1);
    plan->enforcement_ms =
        setting_duration_ms(FIND_FOR(loader, draft, "reservation-enforcement-window"), plan->enforcement_ms, 0);
    plan->moves_on_expiry = setting_flag(FIND_FOR(loader, draft, "reservation-move-on-expiry"), plan->moves_on_expiry);
    draft->queue->has_plan = loader->config->reservations_enabled;
}

void load_plans(struct loader *loader)
{
    for (size_t i = 0; i < loader->config->queue_count; i++)
        if (loader->config->queues[i]->reservable)
            load_plan(loader, loader->drafts[i]);
}
