/* Any text is refused with a message, or gives a sound configuration that can follow itself. The first byte says
 * whether the rest is lines for conf_load, XML, or a list of hosts. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/conf.h"

#include <math.h>

static const char *const lines[] = {
    "root.queues=a,default\nroot.a.capacity=25\nroot.default.capacity=75\nroot.a.queues=x,y\nroot.a.x.capacity=1w\n"
    "root.a.y.capacity=2w\nroot.a.x.ordering-policy=fair\nroot.a.state=STOPPED\nroot.user-settings.u.weight=0.5\n"
    "root.a.maximum-application-lifetime=9\nuser.u.max-parallel-apps=${yarn.n}\nyarn.n=${env.UNSET:-3}\n"
    "queue-mappings=u:v:x,g:a:%primary_group.%secondary_group\nhadoop.user.group.static.mapping.overrides=u=a,y\n",
    "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator\nyarn.resource-types=d\n"
    "yarn.resource-types.d.units=G\nroot.queues=a\nroot.a.capacity=[memory=4Gi,vcores=2,d=1T]\n"
    "root.a.maximum-allocation=memory=1G,vcores=1\nroot.a.accessible-node-labels=l,m\n"
    "root.a.accessible-node-labels.l.capacity=[memory=1]\nroot.a.default-node-label-expression=l\n"
    "bobbin.node-labels=m(exclusive=false)\nyarn.am.liveness-monitor.expiry-interval-ms=5m\nyarn.acl.enable=true\n",
};

void fuzz_seeds(struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        config_free(conf_new(lines[i]));
        fuzz_add_seed(bytes_of_text("l"), bytes_of_text(lines[i]));
        fuzz_add_seed(bytes_of_text("x"), conf_files(arena, lines[i])[1].contents);
    }
    fuzz_add_seed(
        bytes_of_text("x<configuration><xi:include href='file:other'><xi:fallback>"),
        bytes_of_text("<property name='a' value='b' final='true'/></xi:fallback></xi:include></configuration>"));
    fuzz_add_seed(bytes_of_text("h"), bytes_of_text("a b.example # c\r\n127.0.0.1\n"));
    fuzz_add_seed(bytes_of_text("H"),
                  bytes_of_text("<hosts><host><name>a,b</name><timeout>1</timeout></host></hosts>"));
}

static const struct conf_file *files_for(uint8_t kind, bytes contents, struct arena *arena)
{
    if (kind == 'l')
        return conf_files(arena, arena_text(arena, contents));
    const char *name = kind == 'h' ? "hosts" : kind == 'H' ? "hosts.xml" : "capacity-scheduler.xml";
    const char *site = arena_printf(arena, "yarn.resourcemanager.nodes.include-path=%s", name[0] == 'h' ? name : "");
    struct conf_file files[] = {conf_files(arena, site)[0], {arena_printf(arena, "conf/%s", name), contents}, {0}};
    return arena_copy(arena, files, sizeof files);
}

static void check_queue(const struct config *config, const struct queue_config *queue)
{
    const struct queue_config *found;
    struct bobbin_error error;
    REQUIRE(config_find_queue(config, bytes_of_text(queue->path), &found, &error) == BOBBIN_OK && found == queue);
    REQUIRE(resource_within(queue->maximum_allocation, config->maximum_allocation));
    REQUIRE(queue->child_count > 0 || queue->shares[queue->default_partition].accessible);
    REQUIRE(config_user_weight(config, queue, bytes_of_text("u")) >= 0);
    for (int i = 0; i < config->partition_count; i++) {
        const struct share_config *share = &queue->shares[i];
        REQUIRE(share->capacity >= 0 && share->capacity <= 1 && isfinite(share->maximum_capacity));
        REQUIRE(queue->parent == NULL || !share->accessible || queue->parent->shares[i].accessible);
    }
}

static void check_mapping(const struct config *config, struct arena *arena)
{
    const struct queue_config *queue;
    struct bobbin_error error;
    bytes name, user = bytes_of_text("u");
    if (config_map_queue(config, user, user, (bytes){0}, false, NULL, arena, &name, &error) == BOBBIN_OK &&
        name.len > 0)
        REQUIRE(config_find_queue(config, name, &queue, &error) == BOBBIN_OK && queue->child_count == 0);
}

void fuzz_one(bytes input, struct arena *arena)
{
    if (input.len == 0)
        return;
    struct config_source source = conf_source(files_for(input.data[0], bytes_of(input.data + 1, input.len - 1), arena));
    struct config *config, *again;
    struct bobbin_error error;
    if (config_load(&source, NULL, &config, &error) != BOBBIN_OK) {
        REQUIRE(strncmp(error.message, "conf", strlen("conf")) == 0 || strstr(error.message, "the defaults") != NULL);
        REQUIRE(strpbrk(error.message, "\r\n\x1b") == NULL);
        return;
    }
    REQUIRE(config_load(&source, config, &again, &error) == BOBBIN_OK);
    config_free(config);
    for (size_t i = 0; i < again->queue_count; i++)
        check_queue(again, again->queues[i]);
    check_mapping(again, arena);
    config_free(again);
}
