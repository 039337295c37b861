#include "tests/cases/preemption.h"
#include "tests/support/conf.h"

enum { CONTAINERS_MAX = 1000000 };

/* An absent amount stays as it is. */
static bool read_amount(struct preemption_case *it, json_t *amount, struct resource *out)
{
    struct calculator *calculator = &it->tableau.snapshot.calculator;
    size_t types = json_is_array(amount) ? json_array_size(amount) : amount != NULL;
    for (size_t i = 0; i < types; i++) {
        json_t *part = json_is_array(amount) ? json_array_get(amount, i) : amount;
        json_int_t number = json_integer_value(part);
        if (i == RESOURCE_TYPES_MAX || !json_is_integer(part) || number < 0 || number > RESOURCE_MAX)
            return CANNOT(it, "an amount is not a whole number in range, or a short list of them");
        out->of[i] = number;
    }
    calculator->types = (int)types > calculator->types ? (int)types : calculator->types;
    return true;
}

static bool read_choice(struct preemption_case *it, const char *given, const char *no, const char *yes, bool *out)
{
    *out = given != NULL && strcmp(given, yes) == 0;
    return *out || given == NULL || strcmp(given, no) == 0 || CANNOT(it, "%s is neither %s nor %s", given, no, yes);
}

/* The selector for reserved containers is left out, since the schema reserves no node. */
static const char *settings_text(struct arena *arena, json_t *settings)
{
    const char *text = "yarn.resourcemanager.scheduler.monitor.enable=true\nroot.queues=a\nroot.a.capacity=100\n", *key;
    json_t *value;
    json_object_foreach (settings, key, value) {
        if (strcmp(key, "calculator") == 0 || strcmp(key, "minimum_allocation") == 0 ||
            strcmp(key, "select_based_on_reserved_containers") == 0)
            continue;
        char dumped[64] = "";
        json_dumpb(value, dumped, sizeof dumped - 1, JSON_ENCODE_ANY);
        text = arena_printf(arena, "%syarn.resourcemanager.monitor.capacity.preemption.%s=%s\n", text, key,
                            json_is_string(value) ? json_string_value(value) : dumped);
    }
    return text;
}

static bool read_config(struct preemption_case *it, json_t *settings)
{
    struct snapshot *snapshot = &it->tableau.snapshot;
    const char *calculator = NULL;
    json_t *minimum = json_object_get(settings, "minimum_allocation");
    struct config *config;
    snapshot->calculator = (struct calculator){.types = 2, .step = {{1024, minimum == NULL}}};
    if ((settings != NULL && !UNPACK(it, settings, "{s?s}", "calculator", &calculator)) ||
        !read_choice(it, calculator, "default", "dominant", &snapshot->calculator.dominant) ||
        !read_amount(it, minimum, &snapshot->calculator.step) ||
        conf_load(settings_text(it->tableau.arena, settings), NULL, &config, it->error) != BOBBIN_OK)
        return false;
    snapshot->config = config->preemption;
    bool is_whole = config->unimplemented_count == 0 || CANNOT(it, "%s", config->unimplemented[0]);
    config_free(config);
    return is_whole;
}

static bool find_partition(struct preemption_case *it, const char *name, int *out)
{
    for (*out = 0; *out < it->tableau.snapshot.partition_count; ++*out)
        if (strcmp(it->partition_names[*out], name) == 0)
            return true;
    return CANNOT(it, "there is no partition \"%s\"", name);
}

static bool read_partition(struct preemption_case *it, json_t *description)
{
    struct snapshot *snapshot = &it->tableau.snapshot;
    const char *name;
    json_t *total;
    int exclusive = true;
    if (!UNPACK(it, description, "{s:s, s:o, s?b}", "name", &name, "total", &total, "exclusive", &exclusive))
        return false;
    if (snapshot->partition_count == CONFIG_PARTITIONS_MAX)
        return CANNOT(it, "it has too many partitions");
    int partition = name[0] == '\0' ? PARTITION_DEFAULT : snapshot->partition_count++;
    it->partition_names[partition] = name;
    snapshot->partitions[partition].exclusive = exclusive;
    return read_amount(it, total, &snapshot->partitions[partition].total);
}

static bool find_queue(struct preemption_case *it, const char *path, size_t length, size_t *out)
{
    for (*out = 0; *out < it->tableau.snapshot.queue_count; ++*out)
        if (bytes_equal(bytes_of_text(it->tableau.snapshot.queues[*out].path), bytes_of(path, length)))
            return true;
    return CANNOT(it, "the queue %.*s is not listed before it is needed", (int)length, path);
}

static json_t *queue_description(const struct preemption_case *it, size_t queue)
{
    return json_array_get(json_object_get(it->description, "queues"), queue);
}

static bool read_share(struct preemption_case *it, json_t *description, int partition, struct snapshot_share *share)
{
    const struct calculator *calculator = &it->tableau.snapshot.calculator;
    struct resource total = it->tableau.snapshot.partitions[partition].total, reserved = RESOURCE_NONE;
    json_t *guaranteed, *maximum, *used;
    if (!UNPACK(it, description, "{s:o, s:o, s:o}", "guaranteed", &guaranteed, "max", &maximum, "used", &used) ||
        !read_amount(it, guaranteed, &share->guaranteed) || !read_amount(it, maximum, &share->maximum) ||
        !read_amount(it, used, &share->used) ||
        !read_amount(it, json_object_get(description, "pending"), &share->pending) ||
        !read_amount(it, json_object_get(description, "reserved"), &reserved))
        return false;
    if (resource_is_none(share->maximum) && !it->tableau.snapshot.partitions[partition].exclusive)
        share->maximum = total;
    share->pending_unreserved = resource_most(resource_subtract(share->pending, reserved), RESOURCE_NONE);
    json_t *capacity = json_object_get(description, "absolute_capacity");
    share->absolute_capacity = capacity != NULL ? (float)json_number_value(capacity)
                                                : calculator_divide(calculator, total, share->guaranteed, total);
    share->used_capacity = calculator_divide(
        calculator, total, share->used, calculator_greater(calculator, total, share->guaranteed, calculator->step));
    return true;
}

/* A parent that names no order has that of its own parent. */
static bool orders_by_priority(struct preemption_case *it, size_t queue, bool *out)
{
    const char *order;
    while ((order = json_string_value(json_object_get(queue_description(it, queue), "child_ordering"))) == NULL &&
           queue != 0)
        queue = it->tableau.snapshot.queues[queue].parent;
    return read_choice(it, order, "utilization", "priority-utilization", out);
}

static bool read_queue_settings(struct preemption_case *it, json_t *description, struct snapshot_queue *queue)
{
    const char *ordering = NULL;
    int disabled = false, intra_queue_disabled = false, priority = 0;
    double am_fraction = 0.1;
    bool by_priority;
    if (!UNPACK(it, description, "{s?b, s?b, s?i, s?s, s?F}", "preemption_disabled", &disabled, "intra_queue_disabled",
                &intra_queue_disabled, "priority", &priority, "ordering", &ordering, "max_am_percent", &am_fraction) ||
        !orders_by_priority(it, queue->parent, &by_priority))
        return false;
    queue->preemption_disabled = disabled;
    queue->intra_queue_disabled = intra_queue_disabled;
    queue->priority = by_priority ? priority : 0;
    queue->am_fraction = (float)am_fraction;
    return read_choice(it, ordering, "fifo", "fair", &queue->fair);
}

static bool read_queue(struct preemption_case *it, json_t *description)
{
    const char *path, *name;
    json_t *shares, *share;
    size_t parent = 0;
    if (!UNPACK(it, description, "{s:s, s:o}", "path", &path, "partitions", &shares))
        return false;
    const char *dot = strrchr(path, '.');
    if ((dot == NULL) != (it->tableau.snapshot.queue_count == 0))
        return CANNOT(it, "root must be the first queue, and the only one without a parent");
    if (dot != NULL && !find_queue(it, path, (size_t)(dot - path), &parent))
        return false;
    size_t index = tableau_add_queue(&it->tableau, path, parent);
    struct snapshot_queue *queue = &it->tableau.snapshot.queues[index];
    json_object_foreach (shares, name, share) {
        int partition;
        if (!find_partition(it, name, &partition) || !read_share(it, share, partition, &queue->shares[partition]))
            return false;
    }
    return read_queue_settings(it, description, queue);
}

static bool find_node(struct preemption_case *it, const char *wanted, int *partition)
{
    for (size_t i = 0; i < json_array_size(it->nodes); i++) {
        const char *name, *label = "";
        if (!UNPACK(it, json_array_get(it->nodes, i), "{s:s, s?s}", "name", &name, "partition", &label))
            return false;
        if (strcmp(name, wanted) == 0)
            return find_partition(it, label, partition);
    }
    return CANNOT(it, "there is no node %s", wanted);
}

static bool read_containers(struct preemption_case *it, json_t *description, struct tableau_app *app)
{
    struct snapshot_container container = {0};
    const char *node, *label = "";
    json_t *size;
    int count = 1, master = false, reserved = false, request_id = 0;
    if (!UNPACK(it, description, "{s?i, s:o, s:s, s?s, s?i, s?b, s?b, s?i}", "count", &count, "size", &size, "node",
                &node, "label", &label, "priority", &container.priority, "am", &master, "reserved", &reserved,
                "request_id", &request_id) ||
        !read_amount(it, size, &container.size) || !find_node(it, node, &container.partition) ||
        !find_partition(it, label, &container.asked_partition))
        return false;
    if (count < 0 || app->container_count + (size_t)count > CONTAINERS_MAX)
        return CANNOT(it, "an app must have from 0 to %d containers", CONTAINERS_MAX);
    container.master = master;
    container.reserved = reserved;
    container.request_id = request_id;
    while (count-- > 0)
        tableau_add_container(&it->tableau, app, container);
    return true;
}

/* Where the leaf states no limit, a user may have its guarantee. */
static bool find_user(struct preemption_case *it, size_t leaf, const char *name, struct tableau_user **out)
{
    const struct snapshot_queue *queue = &it->tableau.snapshot.queues[leaf];
    const struct tableau_queue *contents = queue->owner;
    for (size_t i = 0; i < contents->app_count; i++)
        if (strcmp((*out = contents->apps[i]->user)->name, name) == 0)
            return true;
    *out = tableau_add_user(&it->tableau, name);
    json_t *shares = json_object_get(queue_description(it, leaf), "partitions");
    for (int i = 0; i < it->tableau.snapshot.partition_count; i++) {
        json_t *share = json_object_get(shares, it->partition_names[i]), *limit = json_object_get(share, "user_limit");
        if (!read_amount(it, limit != NULL ? limit : json_object_get(share, "guaranteed"), &(*out)->usage[i].limit))
            return false;
    }
    return true;
}

static bool read_holdings(struct preemption_case *it, json_t *description, struct tableau_app *app)
{
    const char *name;
    json_t *each;
    size_t index;
    json_object_foreach (json_object_get(description, "pending"), name, each) {
        int partition;
        if (!find_partition(it, name, &partition) || !read_amount(it, each, &app->usage[partition].pending))
            return false;
    }
    json_array_foreach (json_object_get(description, "containers"), index, each)
        if (!read_containers(it, each, app))
            return false;
    return !app->app.awaits_master ||
           read_amount(it, json_object_get(description, "master"), &app->usage[PARTITION_DEFAULT].am);
}

static bool read_app(struct preemption_case *it, json_t *description)
{
    const char *path, *name = "user";
    int id, priority = 0, active = true;
    size_t leaf;
    struct tableau_user *user;
    if (!UNPACK(it, description, "{s:i, s:s, s?s, s?i, s?b}", "id", &id, "queue", &path, "user", &name, "priority",
                &priority, "active", &active) ||
        !find_queue(it, path, strlen(path), &leaf) || !find_user(it, leaf, name, &user))
        return false;
    for (size_t i = 1; i < it->tableau.snapshot.queue_count; i++)
        if (it->tableau.snapshot.queues[i].parent == leaf)
            return CANNOT(it, "%s is not a leaf", path);
    struct tableau_app *app = tableau_add_app(&it->tableau, leaf, user, priority);
    app->app.number = id;
    app->app.active = active;
    return read_holdings(it, description, app);
}

static bool read_each(struct preemption_case *it, json_t *list, bool (*read)(struct preemption_case *, json_t *))
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read(it, json_array_get(list, i)))
            return false;
    return json_is_array(list) || CANNOT(it, "partitions, queues and apps must be lists");
}

bool preemption_case_read(struct preemption_case *it)
{
    json_t *settings = NULL, *partitions, *queues, *apps;
    it->partition_names[PARTITION_DEFAULT] = "";
    it->tableau.snapshot.partition_count = 1;
    return UNPACK(it, it->description, "{s?o, s:{s:o, s:o}, s:o, s:o}", "config", &settings, "cluster", "partitions",
                  &partitions, "nodes", &it->nodes, "queues", &queues, "apps", &apps) &&
           read_config(it, settings) && read_each(it, partitions, read_partition) &&
           read_each(it, queues, read_queue) && read_each(it, apps, read_app) &&
           (it->tableau.snapshot.queue_count > 0 || CANNOT(it, "it has no queues"));
}
