/* A scheduler in process, for the programs that time it. Any failure ends the program. */
#ifndef TESTS_BENCH_RIG_H
#define TESTS_BENCH_RIG_H

#include "scheduler/scheduler.h"

struct rig {
    struct scheduler *scheduler;
    int64_t now_ms;
    struct arena arena;                     /* For calls and answers; its user resets it. */
    const struct scheduler_change *changes; /* Those of the last call. */
    size_t change_count;
};

double rig_seconds(void);
void rig_check(enum bobbin_code code, const struct bobbin_error *error);

struct config *rig_load_config(const char *directory);
/* It is ready to recover, and must then be started. */
struct rig rig_create(const struct config *config);
void rig_start(struct rig *rig);
void rig_destroy(struct rig *rig);

/* RIG_CALL(rig, HEARTBEAT, heartbeat, &message) gives the answer. */
#define RIG_CALL(rig, kind, field, message)                                                                            \
    rig_call(rig, (Cluster__Call){.call_case = CLUSTER__CALL__CALL_##kind, .field = (message)})
Cluster__Answer rig_call(struct rig *rig, Cluster__Call call);

void rig_register_node(struct rig *rig, Yarn__NodeId *id, const char *rack, Yarn__Resource *total);
/* Without a `master` the app is unmanaged. The id lies in the rig's arena. */
Yarn__ApplicationId *rig_submit(struct rig *rig, const char *user, const char *queue, Yarn__Resource *master);

#endif
