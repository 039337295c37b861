/* The seeded crash simulation; see world.h. SEEDS="FIRST LAST" picks other seeds, as tests/torture does. */
#include "tests/scheduler/world.h"

#include <stdio.h>

Test(crash, no_crash_overcommits_a_node_loses_an_app_or_reservation_or_repeats_an_id, .timeout = 60)
{
    const char *chosen = getenv("SEEDS");
    char *rest;
    uint64_t first = strtoull(chosen != NULL ? chosen : "1 8", &rest, 10), last = strtoull(rest, NULL, 10);
    struct world_tally tally = {0};
    for (uint64_t seed = first; seed <= last; seed++)
        world_run(seed, &tally);
    if (chosen != NULL)
        printf(
            "%ld steps, %ld crashes, %ld lost changes, %ld lost answers, %ld reloads, %ld lost nodes, %ld containers, "
            "%ld recovered containers, %ld retries, %ld finished apps, %ld killed apps, %ld failed apps, %ld preempted "
            "containers, %ld reservations\n",
            tally.steps, tally.crashes, tally.lost_changes, tally.lost_answers, tally.reloads, tally.lost_nodes,
            tally.containers, tally.recovered_containers, tally.retries, tally.finished, tally.killed, tally.failed,
            tally.preempted, tally.reservations);
    cr_expect(tally.lost_changes > 0 && tally.lost_answers > 0 && tally.reloads > 0 && tally.lost_nodes > 0);
    cr_expect(tally.recovered_containers > 0 && tally.retries > 0);
    cr_expect((tally.preempted > 0 && tally.reserved_containers > 0) || chosen != NULL);
    cr_expect_gt(tally.finished, tally.killed + tally.failed);
}
