#include "base/text.h"
#include "scheduler/plans/wording.h"
#include "tools/commands.h"
#include "tools/shared/output.h"

#include <inttypes.h>

static json_t *json_of_lines(char **lines, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, output_json_text(bytes_of_text(lines[i])));
    return array;
}

static json_t *json_of_recovery(const Rpc__Recovery *recovery)
{
    json_t *plans = json_array();
    for (size_t i = 0; i < recovery->n_plans; i++) {
        const Rpc__Plan *plan = recovery->plans[i];
        json_array_append_new(plans, json_pack("{so sI sI sI}", "name", output_json_text(bytes_of_text(plan->name)),
                                               "reservations", (json_int_t)plan->reservations, "peak_memory_mb",
                                               (json_int_t)plan->peak_memory_mb, "peak_vcores",
                                               (json_int_t)plan->peak_vcores));
    }
    return json_pack("{sI sI sI so}", "apps", (json_int_t)recovery->apps, "attempts", (json_int_t)recovery->attempts,
                     "reservations", (json_int_t)recovery->reservations, "plans", plans);
}

static json_t *json_of_status(const Rpc__Status *status, struct arena *arena)
{
    json_t *records = json_object(), *object = json_object();
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++)
        json_object_set_new(records, record_kind_plural(kind), json_integer((json_int_t)status->records[kind]));
    json_object_set_new(object, "serving", json_boolean(status->n_listeners > 0));
    json_object_set_new(object, "listeners", json_of_lines(status->listeners, status->n_listeners));
    if (status->member != NULL) {
        json_t *member = output_json_text(bytes_of_text(status->member));
        json_object_set_new(object, "member", member);
        json_object_set(object, "leader", status->n_listeners > 0 ? member : json_null());
    }
    json_object_set_new(object, "holder",
                        status->holder == NULL
                            ? json_null()
                            : json_pack("{so sb}", "name", output_json_text(bytes_of_text(status->holder)), "live",
                                        status->holder_live));
    json_object_set_new(object, "generation", json_string(arena_printf(arena, "%" PRIu64, status->generation)));
    json_object_set_new(object, "alarms", json_of_lines(status->alarms, status->n_alarms));
    json_object_set_new(object, "scheduling", json_boolean(status->scheduling));
    json_object_set_new(object, "configuration", json_pack("s?", status->configuration));
    json_object_set_new(object, "unimplemented", json_of_lines(status->unimplemented, status->n_unimplemented));
    json_object_set_new(object, "record_bytes", json_integer((json_int_t)status->record_bytes));
    json_object_set_new(object, "quota_bytes", json_integer((json_int_t)status->quota_bytes));
    json_object_set_new(object, "file_bytes", json_integer((json_int_t)status->file_bytes));
    json_object_set_new(object, "free_bytes", json_integer((json_int_t)status->free_bytes));
    json_object_set_new(object, "live_apps", json_integer((json_int_t)status->live_apps));
    json_object_set_new(object, "records", records);
    json_object_set_new(object, "history",
                        json_pack("{sI sI sI}", "keep_ms", (json_int_t)status->history_ms, "apps",
                                  (json_int_t)status->history_apps, "bytes", (json_int_t)status->history_bytes));
    json_object_set_new(object, "recovered", json_of_recovery(status->recovered));
    return object;
}

static void add_lines(struct table *table, const char *name, char **lines, size_t count, const char *if_none)
{
    for (size_t i = 0; i < count; i++)
        table_add_pair(table, name, lines[i]);
    if (count == 0)
        table_add_pair(table, name, if_none);
}

static const char *describe_history(const Rpc__Status *status, struct arena *arena)
{
    if (status->history_ms == 0 && status->history_apps == 0)
        return "off";
    return arena_printf(arena, "apps %" PRIu64 " in %s, %s", status->history_apps, SIZE_SHOWN(status->history_bytes),
                        status->history_ms == 0
                            ? "being erased"
                            : arena_printf(arena, "each kept for %s", DURATION_SHOWN((int64_t)status->history_ms)));
}

static void print_status(const Rpc__Status *status, struct arena *arena)
{
    struct table table = {0};
    const uint64_t *records = status->records;
    const Rpc__Recovery *recovery = status->recovered;
    add_lines(&table, "Serving", status->listeners, status->n_listeners, "no");
    if (status->member != NULL)
        table_add_pair(&table, "Member",
                       arena_printf(arena, "%s, which %s", status->member,
                                    status->n_listeners > 0 ? "is the leader" : "is stopped and may be behind"));
    table_add_pair(&table, "Holder",
                   status->holder == NULL
                       ? "none"
                       : arena_printf(arena, "%s (%s)", status->holder, status->holder_live ? "live" : "lapsed"));
    table_add_pair(&table, "Scheduler",
                   arena_printf(arena, "%s, configured by %s", status->scheduling ? "scheduling" : "standing by",
                                status->configuration == NULL ? "defaults" : status->configuration));
    for (size_t i = 0; i < status->n_unimplemented; i++)
        table_add_pair(&table, "Ignored", status->unimplemented[i]);
    add_lines(&table, "Alarm", status->alarms, status->n_alarms, "none");
    table_add_pair(&table, "Size",
                   arena_printf(arena, "records %s, quota %s; files %s, of which free %s",
                                SIZE_SHOWN(status->record_bytes), SIZE_SHOWN(status->quota_bytes),
                                SIZE_SHOWN(status->file_bytes), SIZE_SHOWN(status->free_bytes)));
    table_add_pair(&table, "Stored",
                   arena_printf(arena,
                                "apps %" PRIu64 " (live %" PRIu64 "), attempts %" PRIu64 ", reservations %" PRIu64
                                ", tokens %" PRIu64,
                                records[BOBBIN_APP], status->live_apps, records[BOBBIN_ATTEMPT],
                                records[BOBBIN_RESERVATION], records[BOBBIN_TOKEN]));
    table_add_pair(&table, "History", describe_history(status, arena));
    table_add_pair(&table, "Recovered",
                   arena_printf(arena, "apps %" PRIu64 ", attempts %" PRIu64 ", reservations %" PRIu64, recovery->apps,
                                recovery->attempts, recovery->reservations));
    for (size_t i = 0; i < recovery->n_plans; i++) {
        const Rpc__Plan *plan = recovery->plans[i];
        table_add_pair(&table, "Plan",
                       arena_printf(arena, "%s: reservations %" PRIu64 ", peak %" PRId64 " MB and %" PRId64 " vcores",
                                    plan->name, plan->reservations, plan->peak_memory_mb, plan->peak_vcores));
    }
    table_finish(&table);
}

enum bobbin_code command_status(struct job *job, struct bobbin_error *error)
{
    Rpc__Status *status;
    enum bobbin_code code = job_connect(job, WITH_RECOVERY, error);
    if (code == BOBBIN_OK)
        code = client_status(job->client, &job->arena, &status, error);
    if (code == BOBBIN_OK && job->options.json)
        output_json(json_of_status(status, &job->arena));
    else if (code == BOBBIN_OK)
        print_status(status, &job->arena);
    return code;
}
