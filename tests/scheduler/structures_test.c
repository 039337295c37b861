/* The directory, roster, pool and timers, each against a plain model. */
#include "scheduler/cluster/model.h"

#include <criterion/criterion.h>

enum { MEMBERS = 300, STEPS = 20000 };

static unsigned seed = 1;

TestSuite(structures, .timeout = 60);

static int pick(int bound)
{
    return rand_r(&seed) % bound;
}

static bool is_same(const void *member, const void *wanted)
{
    return member == wanted;
}

Test(structures, a_directory_finds_just_its_members_when_hashes_collide_and_wrap_around)
{
    struct directory directory = {0};
    bool listed[MEMBERS] = {0};
    for (int step = 0; step < STEPS; step++) {
        int i = pick(MEMBERS);
        uint64_t hash = (uint64_t)(i % 50 * 3 - 40);
        cr_assert_eq(directory_find(&directory, hash, is_same, &listed[i]), listed[i] ? &listed[i] : NULL);
        if (listed[i])
            directory_remove(&directory, hash, &listed[i]);
        else
            directory_add(&directory, hash, &listed[i]);
        listed[i] = !listed[i];
    }
    directory_free(&directory);
}

Test(structures, a_roster_keeps_the_order_of_joining_in_bounded_room)
{
    struct roster roster = {0};
    struct member {
        int joined;
        struct seat seat;
    } members[MEMBERS] = {0};
    int count = 0;
    for (int step = 1; step < STEPS; step++) {
        struct member *member = &members[pick(MEMBERS)];
        count += member->joined == 0 ? 1 : -1;
        member->joined = member->joined == 0 ? step : 0;
        if (member->joined == 0)
            seat_leave(&member->seat);
        else
            roster_add(&roster, &member->seat);
    }
    int last = 0;
    ROSTER_EACH (struct member, member, &roster, seat) {
        cr_assert_gt(member->joined, last);
        last = member->joined;
        seat_leave(&member->seat);
        count--;
    }
    cr_expect_eq(count, 0);
    cr_expect_leq(roster.room, 2 * MEMBERS + 4);
    roster_free(&roster);
}

Test(structures, a_pool_keeps_blocks_apart_and_reuses_them)
{
    enum { BLOCKS = 5000 };
    static bytes blocks[BLOCKS];
    struct pool pool = {0};
    for (int step = 0; step < 10 * BLOCKS; step++) {
        int i = pick(BLOCKS);
        bytes *block = &blocks[i];
        if (block->len > 0 && (block->data[0] != (uint8_t)i || block->data[block->len - 1] != (uint8_t)i))
            cr_assert_fail("block %d was overwritten", i);
        pool_give_back(&pool, block->data, block->len);
        block->len = 8 + (size_t)pick(2500);
        block->data = memset(pool_take(&pool, block->len), i, block->len);
    }
    cr_expect_lt(pool.chunk_count, 36); /* 32 small ones, and 2 MiB each after those. */
    for (int i = 0; i < BLOCKS; i++)
        pool_give_back(&pool, blocks[i].data, blocks[i].len);
    pool_free(&pool);
}

static struct timer timers[MEMBERS];
static int64_t due_ms[MEMBERS], last_rung_ms; /* 0 for a timer that is not set. */

static void ring(struct cluster *cluster, struct timer *timer)
{
    int64_t *due = &due_ms[timer - timers];
    cr_assert(*due > 0 && *due < cluster->now_ms && *due >= last_rung_ms);
    last_rung_ms = *due;
    *due = 0;
}

Test(structures, timers_ring_once_and_in_order_however_they_are_moved_and_cancelled)
{
    static struct cluster cluster = {.now_ms = 1};
    for (int step = 0; step < STEPS; step++) {
        int i = pick(MEMBERS);
        due_ms[i] = pick(3) == 0 ? 0 : cluster.now_ms + pick(500);
        if (due_ms[i] == 0)
            timer_cancel(&timers[i]);
        else
            timer_set(&cluster, &timers[i], due_ms[i], ring);
        cluster.now_ms += step == STEPS - 1 ? 1000 : pick(2);
        while (timers_run_next(&cluster))
            continue;
    }
    for (int i = 0; i < MEMBERS; i++)
        cr_assert(due_ms[i] == 0 && !timer_is_set(&timers[i]), "timer %d never rang", i);
    timers_free(&cluster.timers);
}
