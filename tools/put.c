/* Every file is read and checked before anything is stored. */
#include "base/file.h"
#include "base/text.h"
#include "records/json.h"
#include "records/message_json.h"
#include "tools/commands.h"
#include "tools/shared/output.h"

enum {
    JSON_FILE_MAX = 512 << 20,
    BATCH_BYTES = BOBBIN_RECORD_MAX,
    CHANGE_OVERHEAD = RECORD_ID_TEXT_MAX + RECORD_PLAN_MAX + 32,
};

struct input {
    struct job *job;
    struct record_id given; /* The kind, and what --id and --plan say. */
    bool has_id;
    struct arena scratch;
    struct bobbin_change *changes;
    size_t count;
};

static enum bobbin_code add_record(struct input *input, const struct record_id *id, bytes value,
                                   struct bobbin_error *error)
{
    struct arena *arena = &input->job->arena;
    Store__Change *checked;
    enum bobbin_code code = store_prepare_put(id, value, false, &input->scratch, &checked, error);
    if (code != BOBBIN_OK)
        return code;
    char text[RECORD_ID_TEXT_MAX];
    struct bobbin_change change = {
        .action = BOBBIN_PUT,
        .id = arena_text(arena, bytes_of(text, record_id_print(id, text))),
        .plan = arena_text(arena, id->plan),
        .value = arena_copy(arena, value.data, value.len),
        .size = value.len,
    };
    ARENA_APPEND(arena, input->changes, input->count, change);
    arena_reset(&input->scratch);
    return BOBBIN_OK;
}

static enum bobbin_code add_raw(struct input *input, bytes value, struct bobbin_error *error)
{
    struct record_facts facts = {.has_id = true, .id = input->given};
    if (!input->has_id && record_inspect(input->given.kind, value, &input->scratch, &facts, error) != BOBBIN_OK)
        return error_code(error);
    if (!facts.has_id)
        return error_set(error, BOBBIN_MALFORMED, "the record holds no id. Give one with --id");
    facts.id.plan = input->given.plan;
    return add_record(input, &facts.id, value, error);
}

static enum bobbin_code add_object(struct input *input, json_t *object, struct bobbin_error *error)
{
    struct record_id id = input->given;
    bytes value;
    enum bobbin_code code = record_from_json(object, &id, input->has_id, &input->scratch, &value, error);
    return code == BOBBIN_OK ? add_record(input, &id, value, error) : code;
}

static enum bobbin_code add_objects(struct input *input, json_t *parsed, struct bobbin_error *error)
{
    size_t index;
    json_t *object;
    json_array_foreach (parsed, index, object) {
        if (add_object(input, object, error) != BOBBIN_OK)
            return error_prefix(error, "item %zu", index + 1);
    }
    return json_is_array(parsed) ? BOBBIN_OK : add_object(input, parsed, error);
}

static int line_at(bytes text, size_t offset)
{
    int line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text.data[i] == '\n';
    return line;
}

/* Objects one after another, as `list --json` writes them, or an array of them. `text` has a terminator. */
static enum bobbin_code add_json(struct input *input, bytes text, struct bobbin_error *error)
{
    static const size_t flags = JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL;
    size_t before = input->count;
    for (size_t at = 0; (at += strspn((const char *)text.data + at, " \t\r\n")) < text.len;) {
        json_error_t outcome;
        json_t *parsed = json_loadb((const char *)text.data + at, text.len - at, flags, &outcome);
        if (parsed == NULL)
            return json_syntax_error(&outcome, line_at(text, at), ". For Hadoop's own bytes use --raw", error);
        enum bobbin_code code = add_objects(input, parsed, error);
        json_decref(parsed);
        if (code != BOBBIN_OK)
            return error_prefix(error, "line %d", line_at(text, at));
        at += (size_t)outcome.position;
    }
    return input->count > before ? BOBBIN_OK : error_set(error, BOBBIN_MALFORMED, "it holds no record");
}

static enum bobbin_code add_file(struct input *input, const char *path, struct bobbin_error *error)
{
    bool raw = input->job->options.raw;
    struct arena arena = {0};
    bytes text;
    enum bobbin_code code = file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path,
                                      raw ? BOBBIN_RECORD_MAX : JSON_FILE_MAX, &arena, &text, error);
    if (code == BOBBIN_OK &&
        (raw ? add_raw(input, text, error) : add_json(input, text_without_bom(text), error)) != BOBBIN_OK)
        code = error_prefix(error, "put %s", path);
    arena_free(&arena);
    return code;
}

static enum bobbin_code read_given_id(struct input *input, struct bobbin_error *error)
{
    const struct options *options = &input->job->options;
    enum bobbin_kind kind = record_kind_named(options->operands[0]);
    if (kind == BOBBIN_ANY_KIND)
        return usage_error(input->job, error, "\"%s\" is not a kind of record, such as app, attempt or reservation",
                           options->operands[0]);
    if (options->plan != NULL && kind != BOBBIN_RESERVATION)
        return usage_error(input->job, error, "only a reservation takes --plan");
    input->given = (struct record_id){.kind = kind, .plan = bytes_of_text(options->plan)};
    input->has_id = options->id != NULL;
    if (input->has_id &&
        record_id_parse(bytes_of_text(options->id), input->given.plan, &input->given, error) != BOBBIN_OK)
        return error_code(error);
    if (input->given.kind != kind)
        return error_set(error, BOBBIN_MALFORMED, "%s is not the id of a record of kind %s", options->id,
                         record_kind_name(kind));
    return BOBBIN_OK;
}

/* In one atomic batch, unless they are too many for that. */
static enum bobbin_code store_changes(const struct input *input, struct bobbin_error *error)
{
    for (size_t stored = 0, count; stored < input->count; stored += count) {
        const struct bobbin_change *changes = input->changes + stored;
        size_t size = changes[0].size;
        for (count = 1; stored + count < input->count && count < BOBBIN_CHANGES_MAX; count++) {
            size += changes[count].size + CHANGE_OVERHEAD;
            if (size > BATCH_BYTES)
                break;
        }
        if (bobbin_write(input->job->client, changes, count, error) != BOBBIN_OK)
            return stored == 0 ? error_code(error) : error_prefix(error, "stored the first %zu records only", stored);
    }
    return BOBBIN_OK;
}

static void report(const struct input *input)
{
    if (input->job->options.json) {
        for (size_t i = 0; i < input->count; i++)
            output_json(json_pack("{ss}", "id", input->changes[i].id));
    } else if (input->count == 1) {
        printf("Stored %s.\n", input->changes[0].id);
    } else {
        printf("Stored %zu %s.\n", input->count, record_kind_plural(input->given.kind));
    }
}

enum bobbin_code command_put(struct job *job, struct bobbin_error *error)
{
    struct input input = {.job = job};
    enum bobbin_code code = read_given_id(&input, error);
    for (size_t i = 1; i < job->options.operand_count && code == BOBBIN_OK; i++)
        code = add_file(&input, job->options.operands[i], error);
    arena_free(&input.scratch);
    if (code == BOBBIN_OK && input.has_id && input.count > 1)
        code = usage_error(job, error, "--id names one record, and the input holds %zu", input.count);
    if (code == BOBBIN_OK)
        code = job_connect(job, WITHOUT_RECOVERY, error);
    if (code == BOBBIN_OK)
        code = store_changes(&input, error);
    if (code == BOBBIN_OK)
        report(&input);
    return code;
}
