/* An app from options, a file, or both; an option overrides the file. */
#include "base/file.h"
#include "base/text.h"
#include "records/message_json.h"
#include "rpc/client/plain.h"
#include "scheduler/name.h"
#include "tools/shared/reports.h"
#include "tools/shared/reservations.h"

#include <pwd.h>
#include <unistd.h>

enum { DEFAULT_MEMORY_MB = 1024, CONTEXT_FILE_MAX = 2 * BOBBIN_RECORD_MAX };

static enum bobbin_code parse_context(bytes text, struct arena *arena, Yarn__ApplicationSubmissionContext **out,
                                      struct bobbin_error *error)
{
    json_error_t mistake;
    json_t *object = json_loadb((const char *)text.data, text.len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &mistake);
    if (object == NULL) {
        json_syntax_error(&mistake, 1, "", error);
        return BOBBIN_MALFORMED;
    }
    ProtobufCMessage *context = NULL;
    enum bobbin_code code =
        message_from_json(&yarn__application_submission_context__descriptor, object, arena, &context, error);
    json_decref(object);
    *out = (Yarn__ApplicationSubmissionContext *)context;
    return code;
}

static enum bobbin_code read_context(struct job *job, Yarn__ApplicationSubmissionContext **out,
                                     struct bobbin_error *error)
{
    const char *path = job->options.file;
    bytes text = bytes_of_text("{}");
    if (path != NULL && file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path, CONTEXT_FILE_MAX, &job->arena, &text,
                                  error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = parse_context(text_without_bom(text), &job->arena, out, error);
    return code == BOBBIN_OK ? code : error_prefix(error, "submit %s", path);
}

static const char *quoted(const char *word, struct arena *arena)
{
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:@_";
    if (*word != '\0' && word[strspn(word, harmless)] == '\0')
        return word;
    char *text = arena_alloc(arena, 4 * strlen(word) + 3), *end = stpcpy(text, "'");
    for (; *word != '\0'; word++)
        end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
    stpcpy(end, "'");
    return text;
}

/* A node gives the words to a shell. One operand is a line for that shell, and several reach the program as typed. */
static const char *const *command_of(const struct options *options, struct arena *arena)
{
    size_t count = options->operand_count;
    const char **words = arena_alloc(arena, (count + 1) * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = count == 1 ? options->operands[i] : quoted(options->operands[i], arena);
    words[count] = NULL;
    return count == 0 ? NULL : words;
}

/* All zero leaves the file's size as it is. */
static struct bobbin_resource size_of(const struct options *options, const Yarn__ApplicationSubmissionContext *context,
                                      struct arena *arena)
{
    const Yarn__Resource *filed = context->n_am_container_resource_request > 0
                                      ? context->am_container_resource_request[0]->capability
                                      : context->resource;
    bool needs_default = filed == NULL && !options->unmanaged && !context->unmanaged_am;
    if (options->memory == 0 && options->vcores == 0 && !needs_default)
        return (struct bobbin_resource){0};
    struct bobbin_resource size = filed == NULL ? (struct bobbin_resource){.memory_mb = DEFAULT_MEMORY_MB, .vcores = 1}
                                                : plain_resource(arena, filed);
    size.memory_mb = options->memory == 0 ? size.memory_mb : options_megabytes(options->memory);
    size.vcores = options->vcores == 0 ? size.vcores : (int32_t)options->vcores;
    return size;
}

enum bobbin_code job_find_user(struct job *job, const char **out, struct bobbin_error *error)
{
    const struct passwd *account = job->options.user == NULL ? getpwuid(geteuid()) : NULL;
    *out = account == NULL ? job->options.user : arena_text(&job->arena, bytes_of_text(account->pw_name));
    return *out != NULL ? BOBBIN_OK : usage_error(job, error, "this account has no name, so give one with --user");
}

static enum bobbin_code describe(struct job *job, const Yarn__ApplicationSubmissionContext *context,
                                 struct bobbin_submission *out, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    bytes packed = arena_pack(&job->arena, &context->base);
    *out = (struct bobbin_submission){
        .id = options->id,
        .queue = options->queue,
        .name = options->name,
        .label = options->label,
        .has_priority = options->priority != NULL,
        .master = size_of(options, context, &job->arena),
        .command = command_of(options, &job->arena),
        .unmanaged = options->unmanaged,
        .max_attempts = (int32_t)options->attempts,
        .lifetime_s = (int64_t)options->lifetime,
        .context = packed.data,
        .context_size = packed.len,
    };
    if (out->has_priority && job_parse_priority(job, options->priority, &out->priority, error) != BOBBIN_OK)
        return error_code(error);
    return job_find_user(job, &out->user, error);
}

/* As in Hadoop, a queue without a plan would run the app and ignore its reservation. */
static enum bobbin_code check_reservation(struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    struct reservation_call call;
    if (reservations_fetch(job, options->reservation, &call, error) != BOBBIN_OK)
        return error_code(error);
    if (options->queue != NULL && !name_ends_path(bytes_of_text(options->queue), call.report->queue))
        return error_set(error, BOBBIN_MALFORMED, "%s belongs to the queue %s, not to %s", options->reservation,
                         TEXT_SHOWN(call.report->queue), options->queue);
    return BOBBIN_OK;
}

enum bobbin_code command_submit(struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    if (options->operand_count == 0 && options->file == NULL && !options->unmanaged)
        return usage_error(job, error, "submit needs a command after --, or --file or --unmanaged");
    Yarn__ApplicationSubmissionContext *context = NULL;
    struct bobbin_submission submission;
    char id[BOBBIN_ID_MAX];
    if (read_context(job, &context, error) != BOBBIN_OK || describe(job, context, &submission, error) != BOBBIN_OK)
        return error_code(error);
    enum bobbin_code code = job_connect(job, WITHOUT_RECOVERY, error);
    if (code == BOBBIN_OK && options->reservation != NULL)
        code = check_reservation(job, error);
    if (code == BOBBIN_OK && submission.id == NULL && context->application_id == NULL) {
        code = bobbin_new_app(job->client, id, error);
        submission.id = id;
    }
    if (code != BOBBIN_OK)
        return code;
    struct app_call call = {.client = job->client, .arena = &job->arena};
    code = client_submit(&call, &submission, options->reservation, error);
    if (code == BOBBIN_OK)
        report_app(job, "Submitted", call.report);
    else if (call.report != NULL && options->reservation == NULL) /* Its queue refused it. */
        error_format_advice(error, "`bobbin list queues` shows the queues");
    else if (submission.id == id && (code == BOBBIN_UNAVAILABLE || code == BOBBIN_OUTCOME_UNKNOWN))
        error_format_prefix(error, "the app may be submitted. To be sure of one copy, try again with --id %s", id);
    return code;
}
