#include "tools/shared/reservations.h"

#include "base/text.h"
#include "records/message_json.h"
#include "rpc/client/plain_reservation.h"
#include "scheduler/plans/wording.h"
#include "tools/shared/definition.h"
#include "tools/shared/output.h"
#include "tools/shared/times.h"

#include <inttypes.h>
#include <sys/param.h>
#include <time.h>

enum bobbin_code reservations_fetch(struct job *job, const char *id, struct reservation_call *out,
                                    struct bobbin_error *error)
{
    if (job->client == NULL && job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK)
        return error_code(error);
    *out = (struct reservation_call){job->client, &job->arena, .id = id};
    return client_get_reservation(out, error);
}

static enum bobbin_code print_json(void *context, const ProtobufCMessage *message, struct arena *scratch,
                                   struct bobbin_error *error)
{
    const Cluster__ReservationReport *report = (const Cluster__ReservationReport *)message;
    const Yarn__ReservationAllocationState *record =
        PLAIN_PART(scratch, report->record, yarn__reservation_allocation_state);
    (void)context, (void)error;
    json_t *object =
        json_pack("{ss so}", "id", plain_id(scratch, record->reservation_id), "queue", output_json_text(report->queue));
    json_object_update_missing_new(object, message_to_json(&record->base, false, scratch));
    json_object_del(object, "reservation_id");
    output_json(object);
    return BOBBIN_OK;
}

/* In the words of --stage. */
static void print_stage(const struct bobbin_stage *stage)
{
    const struct bobbin_resource *size = &stage->size;
    bool in_gigabytes = size->memory_mb % 1024 == 0;
    printf("  containers=%d,gang=%d,for=%s,size=%" PRId64 "%s,vcores=%d", stage->containers, stage->gang,
           DURATION_SHOWN(stage->duration_ms), size->memory_mb / (in_gigabytes ? 1024 : 1), in_gigabytes ? "G" : "M",
           size->vcores);
    for (size_t i = 0; i < size->custom_count; i++)
        printf(",%s=%" PRId64 "%s", TEXT_SHOWN(bytes_of_text(size->custom[i].name)), size->custom[i].value,
               TEXT_SHOWN(bytes_of_text(size->custom[i].units)));
    putchar('\n');
}

static void print_lines(const struct bobbin_reservation *reservation)
{
    const struct bobbin_definition *asked = &reservation->definition;
    printf("%sasked for", reservation->text);
    if (asked->stage_count > 1)
        printf(" %zu stages (%s)", asked->stage_count, definition_interpreter_name(asked->interpreter));
    if (asked->name[0] != '\0')
        printf(" as \"%s\"", TEXT_SHOWN(bytes_of_text(asked->name)));
    putchar('\n');
    for (size_t i = 0; i < asked->stage_count; i++)
        print_stage(&asked->stages[i]);
}

void reservations_show(struct job *job, const Cluster__ReservationReport *report)
{
    struct bobbin_reservation plain = plain_reservation(&job->arena, report);
    if (job->options.json)
        print_json(NULL, &report->base, &job->arena, NULL);
    else
        print_lines(&plain);
}

enum bobbin_code command_reserve_show(struct job *job, struct bobbin_error *error)
{
    struct reservation_call call;
    enum bobbin_code code = reservations_fetch(job, job->options.operands[0], &call, error);
    if (code == BOBBIN_OK)
        reservations_show(job, call.report);
    return code;
}

static enum bobbin_code add_row(void *table, const ProtobufCMessage *report, struct arena *scratch,
                                struct bobbin_error *error)
{
    struct bobbin_reservation plain = plain_reservation(scratch, (const Cluster__ReservationReport *)report);
    const struct bobbin_definition *asked = &plain.definition;
    struct bobbin_resource peak = {0};
    (void)error;
    for (size_t i = 0; i < plain.interval_count; i++) {
        peak.memory_mb = MAX(peak.memory_mb, plain.intervals[i].amount.memory_mb);
        peak.vcores = MAX(peak.vcores, plain.intervals[i].amount.vcores);
    }
    const char *period = asked->period_ms > 0 ? DURATION_SHOWN(asked->period_ms) : "-";
    TABLE_ADD_TEXTS(table, plain.id, plain.queue, plain.user, TIME_SHOWN(asked->arrival), TIME_SHOWN(asked->deadline),
                    period, arena_printf(scratch, "%" PRId64, peak.memory_mb), arena_printf(scratch, "%d", peak.vcores),
                    asked->name[0] == '\0' ? "-" : asked->name);
    return BOBBIN_OK;
}

enum bobbin_code command_reserve_list(struct job *job, struct bobbin_error *error)
{
    const struct options *options = &job->options;
    struct bobbin_reservation_filter filter = {options->operands[0], options->queue, options->user, 0, 0};
    job->wrong_usage = definition_read_window(options, time_now_ms(), &filter.from, &filter.until, error) != BOBBIN_OK;
    if (job->wrong_usage || job_connect(job, WITHOUT_RECOVERY, error) != BOBBIN_OK)
        return error_code(error);
    struct table table = {0};
    if (!options->json)
        TABLE_ADD_TEXTS(&table, "ID", "QUEUE", "USER", "FROM", "BY", "EVERY", "PEAK MB", "VCORES", "NAME");
    enum bobbin_code code =
        client_list_reservations(job->client, &filter, options->json ? print_json : add_row, &table, error);
    if (code == BOBBIN_OK)
        table_finish(&table);
    arena_free(&table.arena);
    return code;
}
