/* Prints the seconds that it takes to recover pending apps in one queue, up to a first node's registration. */
#include "records/ids.h"
#include "records/resources.h"
#include "tests/bench/rig.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { USERS = 100, MASTER_MB = 1024, NODE_MB = 65536, NODE_VCORES = 32 };

struct records {
    struct scheduler_change *all;
    size_t count;
    struct arena arena;
};

static void keep_changes(struct records *records, const struct rig *rig)
{
    for (size_t i = 0; i < rig->change_count; i++) {
        struct scheduler_change change = rig->changes[i];
        change.value.data = arena_copy(&records->arena, change.value.data, change.value.len);
        ARENA_APPEND(&records->arena, records->all, records->count, change);
    }
}

static struct records submit_apps(const struct config *config, size_t count)
{
    struct records records = {0};
    struct rig rig = rig_create(config);
    rig_start(&rig);
    for (size_t i = 0; i < count; i++) {
        arena_reset(&rig.arena);
        const char *user = arena_printf(&rig.arena, "user%zu", i % USERS);
        rig_submit(&rig, user, "default", resource_new(&rig.arena, MASTER_MB * (int64_t)(1 + i % 3), 1));
        keep_changes(&records, &rig);
    }
    rig_destroy(&rig);
    return records;
}

static void recover(struct rig *rig, const struct records *records)
{
    struct bobbin_error error;
    for (size_t i = 0; i < records->count; i++)
        rig_check(scheduler_recover(rig->scheduler, &records->all[i].id, records->all[i].value, &error), &error);
    rig_start(rig);
    rig_register_node(rig, node_id_new(&rig->arena, bytes_of_text("node"), 1), "/rack",
                      resource_new(&rig->arena, NODE_MB, NODE_VCORES));
}

static void check_root(struct rig *rig, size_t apps)
{
    Cluster__List list = CLUSTER__LIST__INIT;
    int64_t found = RIG_CALL(rig, LIST_QUEUES, list_queues, &list).queues[0]->apps;
    if (found != (int64_t)apps)
        errx(1, "recovered %lld of %zu apps", (long long)found, apps);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: recover CONFIGURATION_DIRECTORY APPS");
    struct config *config = rig_load_config(argv[1]);
    size_t apps = strtoul(argv[2], NULL, 10);
    struct records records = submit_apps(config, apps);

    double start = rig_seconds();
    struct rig rig = rig_create(config);
    recover(&rig, &records);
    printf("%.9f\n", rig_seconds() - start);
    check_root(&rig, apps);
    return 0;
}
