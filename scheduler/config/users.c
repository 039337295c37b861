/* Settings that name a user: weights in queues, and how many apps may run at once. */
#include "records/decimal.h"
#include "records/order.h"
#include "scheduler/array.h"
#include "scheduler/config/loader.h"

#include <math.h>

struct user_weight {
    const struct setting *setting;
    bytes user;
    float weight;
};

static const float *weight_in(const struct config *config, const struct queue_config *queue, bytes user)
{
    const float *weight = NULL;
    for (; queue != NULL && weight == NULL; queue = queue->parent)
        weight = table_get(config->tables->weights[queue->index], user);
    return weight;
}

float config_user_weight(const struct config *config, const struct queue_config *leaf, bytes user)
{
    const float *weight = weight_in(config, leaf, user);
    return weight == NULL ? 1 : *weight;
}

int32_t config_user_max_parallel_apps(const struct config *config, bytes user)
{
    const int32_t *most = table_get(config->tables->parallel_apps, user);
    return most == NULL ? config->tables->default_parallel_apps : *most;
}

/* The user in "USER.suffix", kept in the configuration. No bytes if `rest` is not that. */
static bytes user_before(struct config *config, bytes rest, const char *suffix)
{
    size_t length = strlen(suffix);
    if (rest.len <= length || memcmp(rest.data + rest.len - length, suffix, length) != 0)
        return (bytes){0};
    return bytes_of(arena_copy(&config->arena, rest.data, rest.len - length), rest.len - length);
}

static void load_weight(struct loader *loader, struct setting *setting)
{
    struct config *config = loader->config;
    struct draft *draft;
    const char *rest;
    if (!split_queue_key(loader, setting->key, ".user-settings.", &draft, &rest) || draft == NULL)
        return;
    bytes user = user_before(config, bytes_of_text(rest), ".weight");
    if (user.len == 0)
        return;
    struct user_weight entry = {setting, user, setting_float(setting_read(setting), 1, INFINITY)};
    ARENA_APPEND(&loader->settings.arena, draft->users, draft->user_count, entry);
    table_put(&config->tables->weights[draft->queue->index], &config->arena, user,
              ARENA_NEW(&config->arena, float, {entry.weight}));
}

static void load_parallel_apps(struct config *config, struct setting *setting)
{
    bytes rest = bytes_of_text(setting->key);
    if (!prefix_take(&rest, CAPACITY_PREFIX "user."))
        return;
    bytes user = user_before(config, rest, ".max-parallel-apps");
    if (user.len > 0)
        table_put(&config->tables->parallel_apps, &config->arena, user,
                  ARENA_NEW(&config->arena, int32_t, {setting_int(setting_read(setting), INT32_MAX, 0)}));
}

static int heaviest_first(const void *a, const void *b)
{
    return ORDER(((const struct user_weight *)b)->weight, ((const struct user_weight *)a)->weight);
}

/* One user's weight may not stand for more users than the leaf serves at once, unless a lower queue overrides it. */
static void check_weights(const struct loader *loader, const struct draft *leaf)
{
    float most = 100 / fminf(100, leaf->queue->minimum_user_percent);
    for (const struct draft *draft = leaf; draft != NULL; draft = draft->parent)
        for (size_t i = 0; i < draft->user_count && draft->users[i].weight > most; i++)
            if (config_user_weight(loader->config, leaf->queue, draft->users[i].user) == draft->users[i].weight) {
                setting_refuse(draft->users[i].setting,
                               "a weight in %s may be at most %g, which is 100 over its minimum-user-limit-percent",
                               VALUE_SHOWN(leaf->queue->path), most);
                return;
            }
}

void load_users(struct loader *loader)
{
    struct config *config = loader->config;
    size_t size = config->queue_count * sizeof *config->tables->weights;
    config->tables->weights = memset(arena_alloc(&config->arena, size), 0, size);
    config->tables->default_parallel_apps =
        setting_int(FIND(loader, CAPACITY_PREFIX "user.max-parallel-apps"), INT32_MAX, 0);
    for (size_t i = 0; i < loader->settings.count; i++)
        if (loader->settings.all[i]->written != NULL) {
            load_weight(loader, loader->settings.all[i]);
            load_parallel_apps(config, loader->settings.all[i]);
        }
    for (size_t i = 0; i < config->queue_count; i++) {
        struct draft *draft = loader->drafts[i];
        ARRAY_SORT(draft->users, draft->user_count, heaviest_first);
        if (draft->children == NULL)
            check_weights(loader, draft);
    }
}
