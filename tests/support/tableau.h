/* Snapshots for the preemption policy, put together by hand. The queues' figures are the caller's to fill in; those of
 * apps and users follow from the containers. */
#ifndef TESTS_SUPPORT_TABLEAU_H
#define TESTS_SUPPORT_TABLEAU_H

#include "scheduler/preemption/snapshot.h"

struct tableau_user {
    const char *name;
    struct user_usage *usage; /* By partition. */
};

struct tableau_app {
    struct snapshot_app app;
    struct tableau_user *user;
    struct app_usage *usage; /* By partition. */
    struct snapshot_container *containers;
    size_t container_count;
    int fetches; /* Of its containers. */
};

/* The owner of each snapshot_queue. */
struct tableau_queue {
    struct tableau_app **apps;
    size_t app_count;
    int fetches; /* Of its apps. */
};

/* Zero it, and set the arena and the partitions before adding a queue. */
struct tableau {
    struct snapshot snapshot;
    struct arena *arena;
    int64_t app_count;
};

/* Returns its index. Root comes first. These borrow the names. */
size_t tableau_add_queue(struct tableau *tableau, const char *path, size_t parent);
struct tableau_user *tableau_add_user(struct tableau *tableau, const char *name); /* For one leaf. */
/* It is active, awaits its master, and is numbered upward from 1. */
struct tableau_app *tableau_add_app(struct tableau *tableau, size_t leaf, struct tableau_user *user, int32_t priority);
/* Numbers it upward from 1 within the app. */
void tableau_add_container(struct tableau *tableau, struct tableau_app *app, struct snapshot_container container);

#endif
