#include "tools/shared/history.h"
#include "tools/shared/show.h"

#include <stdlib.h>
#include <unistd.h>

/* Only scalars and empty containers get a row of their own. */
static void add_leaf(struct table *table, const char *path, json_t *value)
{
    char *dumped = json_is_string(value) ? NULL : must(json_dumps(value, JSON_ENCODE_ANY));
    bytes text = dumped != NULL ? bytes_of_text(dumped) : bytes_of(json_string_value(value), json_string_length(value));
    table_add(table, (bytes[]){bytes_of_text(path), text}, 2);
    free(dumped);
}

static void add_fields(struct table *table, const char *path, json_t *value, struct arena *arena)
{
    const char *key;
    size_t index;
    json_t *child;
    if (json_object_size(value) == 0 && json_array_size(value) == 0)
        add_leaf(table, path, value);
    json_object_foreach (value, key, child)
        add_fields(table, arena_printf(arena, "%s%s%s", path, *path == '\0' ? "" : ".", key), child, arena);
    json_array_foreach (value, index, child)
        add_fields(table, arena_printf(arena, "%s[%zu]", path, index), child, arena);
}

/* Frees it. */
static void print_object(struct job *job, json_t *object)
{
    if (job->options.json) {
        output_json(object);
        return;
    }
    struct table table = {0};
    add_fields(&table, "", object, &job->arena);
    table_finish(&table);
    json_decref(object);
}

static enum bobbin_code print_record(void *context, const struct bobbin_record *record, struct bobbin_error *error)
{
    struct job *job = context;
    if (job->options.raw) {
        enum bobbin_code code = show_check_allowed(&job->options, record, error);
        if (code == BOBBIN_OK && record->size > 0)
            fwrite(record->value, 1, record->size, stdout);
        return code;
    }
    json_t *object;
    enum bobbin_code code = show_as_json(&job->options, record, &object, error);
    if (code == BOBBIN_OK)
        print_object(job, object);
    return code;
}

enum bobbin_code command_get(struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    if (options->raw && options->json)
        return usage_error(job, error, "choose either --raw or --json");
    if (options->raw && isatty(STDOUT_FILENO))
        return usage_error(job, error, "--raw writes bytes that would garble a terminal, so send them to a file");
    if (job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = bobbin_get(job->client, options->operands[0], options->plan, print_record, job, error);
    json_t *summary = code == BOBBIN_NOT_FOUND && !options->raw ? history_find(job, options->operands[0]) : NULL;
    if (summary == NULL)
        return code;
    print_object(job, summary);
    return BOBBIN_OK;
}
