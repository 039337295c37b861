/* A stage on which root.a has a plan, and half of the cluster. */
#ifndef TESTS_SCHEDULER_PLANNED_H
#define TESTS_SCHEDULER_PLANNED_H

#include "tests/scheduler/cast.h"

#define RESERVATION(number) "reservation_1_000" #number
#define LEAF(number) "root.a." RESERVATION(number)
#define DEFAULT_LEAF "root.a.a-default"
#define IN(number) "'queue':'a','reservation_id':'" RESERVATION(number) "'"

#define SYSTEM_ON MANAGER "reservation-system.enable=true\n"
#define HALVES "root.queues=a,b\nroot.a.capacity=50\nroot.b.capacity=50\n"
#define PLANNED HALVES SYSTEM_ON "root.a.reservable=true\n"

enum { NODE_EXPIRY_S = 600, DAY_S = 86400 };

/* Times are in seconds; the stage starts at 1. It holds one vcore for each GiB. */
struct booking {
    int number, from, until, memory;
    int arrival, period; /* By default it arrives when it starts. */
    bool gangs;
    const char *plan;
};

/* Stores it, for the next start. The higher its number, the later it was accepted. */
#define BOOK(...) book((struct booking){__VA_ARGS__})
static inline void book(struct booking booking)
{
    long long start = 1000LL * (booking.arrival > 0 ? booking.arrival : booking.from), end = 1000LL * booking.until;
    stage_put(BOBBIN_RESERVATION,
              "'id':'reservation_1_%d','plan':'%s','user':'ann','acceptance_time':%d,'start_time':%lld,'end_time':%lld,"
              "'reservation_definition':{'arrival':%lld,'deadline':%lld,'recurrence_expression':'%lld',"
              "'reservation_requests':{'reservation_resources':[{'concurrency':%d}]}},'allocation_requests':["
              "{'start_time':%lld,'end_time':%lld,'resource':{'memory':%d,'virtual_cores':%d}}]",
              booking.number, booking.plan != NULL ? booking.plan : "root.a", booking.number, start, end, start, end,
              1000LL * booking.period, booking.gangs ? 2 : 1, 1000LL * booking.from, end, booking.memory,
              booking.memory / 1024);
}

/* The plan then has 8 GiB. */
static inline void start_with_nodes(const char *conf)
{
    EXPECT_TEXT(stage_start(conf), "");
    add_node("n1", "");
    add_node("n2", "");
    written();
}

static inline void wait_until(int64_t second)
{
    stage_wait(second * 1000 - stage.now_ms);
}

/* The same, while the nodes from n1 on keep in touch. */
static inline void beat_until(int64_t second, int nodes)
{
    while (stage.now_ms < second * 1000) {
        wait_until(stage.now_ms / 1000 + 100 < second ? stage.now_ms / 1000 + 100 : second);
        for (int i = 1; i <= nodes; i++)
            beat(arena_printf(&arena, "n%d", i), "");
    }
}

/* Of root.a and the leaves below it, as long as root.b is the only other leaf. */
static inline const char *planned_memory(const char *figure)
{
    const char *all = listed("queues", arena_printf(&arena, "*.partitions.0.%s.memory", figure));
    const char *first = strchr(all, ' ') + 1;
    return arena_printf(&arena, "%.*s", (int)(strrchr(all, ' ') - first), first);
}

#define EXPECT_GUARANTEES(expected) EXPECT_TEXT(planned_memory("guaranteed"), expected)
#define EXPECT_USE(expected) EXPECT_TEXT(planned_memory("used"), expected)
#define EXPECT_APP_COUNTS(expected) EXPECT_TEXT(listed("queues", "*.apps"), expected)

/* Starts the master of an app that waits for one, and has it ask for more than the two nodes have. */
static inline void take_all(const char *attempt)
{
    beat("n1", "");
    add_master(attempt);
    allocate(attempt, "'asks':[" ASK(1024, 20) "]");
    for (int i = 0; i < 20; i++) {
        beat("n1", "");
        beat("n2", "");
    }
}

#endif
