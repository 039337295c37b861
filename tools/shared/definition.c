#include "tools/shared/definition.h"

#include "base/text.h"
#include "records/decimal.h"
#include "tools/shared/times.h"

#include <strings.h>
#include <sys/param.h>

#define STAGE_OPTIONS " containers gang size vcores for "

enum { GRACE_MS = 60 * 1000 }; /* Time enough to paste an offer back. */

static const struct bobbin_stage default_stage = {.size = {.memory_mb = 1024, .vcores = 1}, .containers = 1};

/* "NAME=VALUE", without the spaces around either. False if it has no equals sign. */
static bool split_pair(bytes pair, struct arena *arena, char **name, char **value)
{
    const uint8_t *equals = memchr(pair.data, '=', pair.len);
    if (equals == NULL)
        return false;
    size_t length = (size_t)(equals - pair.data);
    *name = arena_text(arena, text_trimmed(bytes_of(pair.data, length)));
    *value = arena_text(arena, text_trimmed(bytes_of(equals + 1, pair.len - length - 1)));
    return **name != '\0';
}

/* The scheduler checks the type and its unit. */
static enum bobbin_code set_custom(struct bobbin_resource *size, bytes pair, struct arena *arena,
                                   struct bobbin_error *error)
{
    char *name, *value = "";
    struct bobbin_amount amount, *custom = NULL;
    bool is_pair = split_pair(pair, arena, &name, &value);
    bytes unit = bytes_of_text(value);
    if (!is_pair || !decimal_take(&unit, INT64_MAX, &amount.value) || amount.value < 0)
        return error_set(error, BOBBIN_MALFORMED, "\"%s\" is not a resource type and an amount, like yarn.io/gpu=2",
                         TEXT_SHOWN(pair));
    if (strcasecmp(name, "memory") == 0 || strcasecmp(name, "memory-mb") == 0 || strcasecmp(name, "vcores") == 0)
        return error_set(error, BOBBIN_MALFORMED, "%s is not a custom resource type; give size and vcores", name);
    amount.name = name;
    amount.units = text_trimmed(unit).len == 0 ? NULL : arena_text(arena, text_trimmed(unit));
    size_t count = 0;
    for (size_t i = 0; i < size->custom_count; i++)
        if (strcmp(size->custom[i].name, name) != 0)
            ARENA_APPEND(arena, custom, count, size->custom[i]);
    ARENA_APPEND(arena, custom, count, amount);
    size->custom = custom;
    size->custom_count = count;
    return BOBBIN_OK;
}

static enum bobbin_code amend_stage(struct bobbin_stage *stage, const struct options *options, struct arena *arena,
                                    struct bobbin_error *error)
{
    stage->containers = options->containers == 0 ? stage->containers : (int32_t)options->containers;
    stage->gang = options->gang == 0 ? stage->gang : (int32_t)options->gang;
    stage->duration_ms = options->duration == 0 ? stage->duration_ms : options->duration;
    stage->size.memory_mb = options->size == 0 ? stage->size.memory_mb : options_megabytes(options->size);
    stage->size.vcores = options->vcores == 0 ? stage->size.vcores : (int32_t)options->vcores;
    for (size_t i = 0; i < COUNT_OF(options->resource) && options->resource[i] != NULL; i++)
        if (set_custom(&stage->size, bytes_of_text(options->resource[i]), arena, error) != BOBBIN_OK)
            return error_code(error);
    return BOBBIN_OK;
}

/* Each part is an option of a stage, or else a custom resource type. */
static enum bobbin_code read_stage(const char *text, struct bobbin_stage *stage, struct arena *arena,
                                   struct bobbin_error *error)
{
    struct options own = {0};
    char *parts = arena_text(arena, bytes_of_text(text)), *name, *value;
    enum bobbin_code code = BOBBIN_OK;
    for (const char *part; code == BOBBIN_OK && (part = strsep(&parts, ",")) != NULL;) {
        if (text_trimmed(bytes_of_text(part)).len == 0)
            continue;
        if (!split_pair(bytes_of_text(part), arena, &name, &value))
            return error_set(error, BOBBIN_MALFORMED, "a stage looks like containers=10,size=8G,for=30m");
        code = options_set(STAGE_OPTIONS, name, value, &own, error);
        if (code == BOBBIN_NOT_FOUND)
            code = set_custom(&stage->size, bytes_of_text(part), arena, error);
    }
    return code == BOBBIN_OK ? amend_stage(stage, &own, arena, error) : code;
}

/* The plain options apply to every stage, and a --stage overrides them. Who asks for ten containers means ten at once,
 * so they form one gang unless another size is given. */
static enum bobbin_code amend_stages(struct bobbin_definition *definition, const struct options *options,
                                     struct arena *arena, struct bobbin_error *error)
{
    size_t given = 0, kept = options->stage[0] == NULL ? definition->stage_count : 0;
    while (given < COUNT_OF(options->stage) && options->stage[given] != NULL)
        given++;
    size_t count = MAX(given + kept, 1);
    struct bobbin_stage *stages = arena_alloc(arena, count * sizeof *stages);
    for (size_t i = 0; i < count; i++) {
        stages[i] = i < kept ? definition->stages[i] : default_stage;
        stages[i].gang = stages[i].gang == stages[i].containers ? 0 : stages[i].gang;
        if (amend_stage(&stages[i], options, arena, error) != BOBBIN_OK)
            return error_code(error);
        if (i < given && read_stage(options->stage[i], &stages[i], arena, error) != BOBBIN_OK)
            return error_prefix(error, "stage %zu", i + 1);
        stages[i].gang = stages[i].gang == 0 ? stages[i].containers : stages[i].gang;
        if (stages[i].duration_ms <= 0)
            return given == 0 ? error_set(error, BOBBIN_MALFORMED, "say how long it is needed, such as --for 30m")
                              : error_set(error, BOBBIN_MALFORMED, "stage %zu needs a length, such as for=30m", i + 1);
    }
    definition->stages = stages;
    definition->stage_count = count;
    return BOBBIN_OK;
}

static const struct {
    const char *own, *hadoops;
} interpreter_names[] = {
    [BOBBIN_ALL_STAGES] = {"all", "R_ALL"},
    [BOBBIN_ANY_STAGE] = {"any", "R_ANY"},
    [BOBBIN_STAGES_IN_ORDER] = {"order", "R_ORDER"},
    [BOBBIN_STAGES_WITHOUT_GAP] = {"order-no-gap", "R_ORDER_NO_GAP"},
};

const char *definition_interpreter_name(enum bobbin_interpreter interpreter)
{
    return interpreter_names[interpreter].own;
}

static enum bobbin_code read_interpreter(const char *text, enum bobbin_interpreter *out, struct bobbin_error *error)
{
    for (*out = 0; *out < COUNT_OF(interpreter_names); ++*out)
        if (strcasecmp(text, interpreter_names[*out].own) == 0 ||
            strcasecmp(text, interpreter_names[*out].hadoops) == 0)
            return BOBBIN_OK;
    return error_set(error, BOBBIN_MALFORMED, "--interpreter takes all, any, order or order-no-gap, not \"%s\"", text);
}

enum bobbin_code definition_read_window(const struct options *options, int64_t now_ms, int64_t *from, int64_t *by,
                                        struct bobbin_error *error)
{
    if (options->from != NULL && time_parse(options->from, now_ms, now_ms, from, error) != BOBBIN_OK)
        return error_prefix(error, "--from \"%s\"", TEXT_SHOWN(bytes_of_text(options->from)));
    int64_t after_ms = options->from != NULL ? *from : MAX(*from, now_ms);
    if (options->by != NULL && time_parse(options->by, now_ms, after_ms, by, error) != BOBBIN_OK)
        return error_prefix(error, "--by \"%s\"", TEXT_SHOWN(bytes_of_text(options->by)));
    return BOBBIN_OK;
}

static int64_t shortest_window(const struct bobbin_definition *definition)
{
    bool in_turn = definition->interpreter >= BOBBIN_STAGES_IN_ORDER;
    int64_t length = 0;
    for (size_t i = 0; i < definition->stage_count; i++) {
        int64_t own = MIN(definition->stages[i].duration_ms, DURATION_MAX_MS);
        length = in_turn ? length + own : MAX(length, own);
    }
    return length;
}

/* The scheduler, like Hadoop's, would place a reservation in time that has passed. Nobody who types one means that. */
static enum bobbin_code amend_window(struct bobbin_definition *definition, const struct options *options,
                                     int64_t now_ms, struct bobbin_error *error)
{
    bool is_new = definition->deadline == 0;
    definition->arrival = is_new ? now_ms : definition->arrival;
    if (definition_read_window(options, now_ms, &definition->arrival, &definition->deadline, error) != BOBBIN_OK)
        return error_code(error);
    if (options->from != NULL && definition->period_ms == 0 && definition->arrival < now_ms - GRACE_MS)
        return error_set(error, BOBBIN_MALFORMED, "--from \"%s\" has passed; to start at once, give --from now",
                         options->from);
    if (is_new && options->by == NULL)
        definition->deadline = definition->arrival + shortest_window(definition);
    return BOBBIN_OK;
}

enum bobbin_code definition_amend(struct bobbin_definition *definition, const struct options *options, int64_t now_ms,
                                  struct arena *arena, struct bobbin_error *error)
{
    definition->name = options->name == NULL ? definition->name : options->name;
    if (options->every != 0 && options->once)
        return error_set(error, BOBBIN_MALFORMED, "choose either --every or --once");
    if (options->every != 0 || options->once)
        definition->period_ms = options->every;
    if ((options->priority != NULL && options_priority(options->priority, &definition->priority, error) != BOBBIN_OK) ||
        (options->interpreter != NULL &&
         read_interpreter(options->interpreter, &definition->interpreter, error) != BOBBIN_OK) ||
        amend_stages(definition, options, arena, error) != BOBBIN_OK)
        return error_code(error);
    return amend_window(definition, options, now_ms, error);
}
