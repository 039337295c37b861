#include "tools/shared/show.h"

#include "base/log.h"
#include "records/app.h"
#include "records/codec.h"
#include "records/json.h"
#include "tools/shared/columns.h"

#include <inttypes.h>

#define CONTEXT "application_submission_context"

/* None of these fields is a secret. */
static const struct column columns[BOBBIN_KINDS][TABLE_COLUMNS_MAX - 2] = {
    [BOBBIN_APP] = {{"STATE", STATE, {"application_state"}},
                    {"USER", PLAIN, {"user"}},
                    {"QUEUE", PLAIN, {CONTEXT, "queue"}},
                    {"SUBMITTED", TIME, {"submit_time"}},
                    {"NAME", PLAIN, {CONTEXT, "application_name"}}},
    [BOBBIN_ATTEMPT] = {{"STATE", STATE, {"app_attempt_state"}},
                        {"STARTED", TIME, {"start_time"}},
                        {"FINISHED", TIME, {"finish_time"}},
                        {"EXIT", PLAIN, {"am_container_exit_status"}},
                        {"HOST", PLAIN, {"master_container", "nodeId", "host"}}},
    [BOBBIN_RESERVATION] = {{"USER", PLAIN, {"user"}},
                            {"START", TIME, {"start_time"}},
                            {"END", TIME, {"end_time"}},
                            {"NAME", PLAIN, {"reservation_definition", "reservation_name"}}},
    [BOBBIN_TOKEN] = {{"OWNER", PLAIN, {"token_identifier", "owner"}},
                      {"RENEWER", PLAIN, {"token_identifier", "renewer"}},
                      {"ISSUED", TIME, {"token_identifier", "issueDate"}},
                      {"RENEW BY", TIME, {"renewDate"}}},
    [BOBBIN_TOKEN_KEY] = {{"EXPIRES", TIME, {"expiry_date"}}},
    [BOBBIN_TOKEN_SEQUENCE] = {{"NUMBER", PLAIN, {"sequence_number"}}},
    [BOBBIN_EPOCH] = {{"NEXT", PLAIN, {"epoch"}}},
    [BOBBIN_STATE_VERSION] = {{"MAJOR", PLAIN, {"major_version"}}, {"MINOR", PLAIN, {"minor_version"}}},
};

enum bobbin_code show_check_allowed(const struct options *options, const struct bobbin_record *record,
                                    struct bobbin_error *error)
{
    if (!record->redacted || !(options->raw || options->secrets))
        return BOBBIN_OK;
    return error_set(error, BOBBIN_DENIED, "%s shows secrets, so it needs the role writer or admin",
                     options->raw ? "--raw" : "--secrets");
}

enum bobbin_code show_as_json(const struct options *options, const struct bobbin_record *record, json_t **out,
                              struct bobbin_error *error)
{
    struct record_id id;
    enum bobbin_code code = show_check_allowed(options, record, error);
    if (code == BOBBIN_OK)
        code = record_id_parse(bytes_of_text(record->id), bytes_of_text(record->plan), &id, error);
    if (code == BOBBIN_OK)
        code = record_to_json(&id, bytes_of(record->value, record->size), options->secrets, out, error);
    /* Without the mark, `put` would take this for the whole record. */
    if (code == BOBBIN_OK && record->redacted)
        json_object_set_new(*out, "redacted", json_true());
    return code;
}

/* Without a message, the titles. */
static void add_row(struct table *table, const struct bobbin_record *record, const ProtobufCMessage *message,
                    struct arena *arena)
{
    bytes cells[TABLE_COLUMNS_MAX] = {bytes_of_text(record->id), bytes_of_text(record->plan)};
    size_t count = record->kind == BOBBIN_RESERVATION ? 2 : 1;
    for (const struct column *column = columns[record->kind]; column->title != NULL; column++)
        cells[count++] = message == NULL ? bytes_of_text(column->title) : column_cell(column, message, arena);
    table_add(table, cells, count);
}

void show_titles(struct table *table, enum bobbin_kind kind)
{
    add_row(table, &(struct bobbin_record){.kind = kind, .id = "ID", .plan = "PLAN"}, NULL, NULL);
}

void show_row(struct table *table, const struct bobbin_record *record, struct record_reader *reader)
{
    add_row(table, record, reader->message, &reader->arena);
}

void show_set_aside(uint64_t count)
{
    if (count > 0)
        log_line(LOG_WARNING, "%" PRIu64 " record(s) are set aside. `bobbin quarantine list` names them", count);
}

enum bobbin_code record_reader_take(struct record_reader *reader, const struct bobbin_record *record,
                                    struct bobbin_error *error)
{
    bool is_app = record->kind == BOBBIN_APP;
    bytes value = bytes_of(record->value, record->size);
    arena_reset(&reader->arena);
    reader->message = is_app ? (ProtobufCMessage *)app_unpack_outline(&reader->arena, value) : NULL;
    if (reader->message == NULL &&
        record_unpack(record->kind, value, &reader->arena, &reader->message, error) != BOBBIN_OK)
        return error_prefix(error, "show %s", record->id);
    reader->facets = facets_of_record(record, reader->message, &reader->app, &reader->arena);
    if (is_app) {
        arena_reset(&reader->app_arena);
        reader->app.user = arena_bytes(&reader->app_arena, reader->facets.user);
        reader->app.queue = arena_bytes(&reader->app_arena, reader->facets.queue);
    }
    return BOBBIN_OK;
}

void record_reader_free(struct record_reader *reader)
{
    arena_free(&reader->arena);
    arena_free(&reader->app_arena);
}
