/* How this one server stands. Any member answers. */
#include "rpc/dashboard/dashboard.h"

#include "records/record.h"

static void put_lines(struct body *body, const char *key, char *const *lines, size_t count)
{
    put_list(body, key);
    for (size_t i = 0; i < count; i++)
        put_word(body, NULL, lines[i]);
    end_list(body);
}

static void put_holder(struct body *body, const Rpc__Status *status)
{
    put_object(body, "holder");
    put_word(body, "name", status->holder);
    put_flag(body, "live", status->holder_live);
    put_integer(body, "leaseLeft", status->lease_left_ms);
    put_integer(body, "claims", (int64_t)(status->generation >> 32));
    end_object(body);
}

static void put_store(struct body *body, const Rpc__Status *status, uint64_t set_aside)
{
    put_object(body, "store");
    put_integer(body, "recordBytes", (int64_t)status->record_bytes);
    put_integer(body, "quotaBytes", (int64_t)status->quota_bytes);
    put_integer(body, "fileBytes", (int64_t)status->file_bytes);
    put_integer(body, "freeBytes", (int64_t)status->free_bytes);
    put_integer(body, "liveApps", (int64_t)status->live_apps);
    put_integer(body, "setAside", (int64_t)set_aside);
    put_integer(body, "historyKept", (int64_t)status->history_ms);
    put_integer(body, "historyApps", (int64_t)status->history_apps);
    put_integer(body, "historyBytes", (int64_t)status->history_bytes);
    put_integer(body, "apps", (int64_t)status->records[BOBBIN_APP]);
    put_integer(body, "attempts", (int64_t)status->records[BOBBIN_ATTEMPT]);
    put_integer(body, "reservations", (int64_t)status->records[BOBBIN_RESERVATION]);
    put_integer(body, "tokens", (int64_t)status->records[BOBBIN_TOKEN]);
    end_object(body);
}

static void put_member(struct body *body, const Rpc__Members *members, const Rpc__Member *member)
{
    const ProtobufCEnumValue *condition =
        protobuf_c_enum_descriptor_get_value(&rpc__member__condition__descriptor, member->condition);
    put_object(body, NULL);
    put_word(body, "name", member->name);
    put_word(body, "url", member->url);
    put_word(body, "condition", condition == NULL ? "" : condition->name);
    put_flag(body, "votes", member->voter);
    put_flag(body, "leads", member->id == members->leader);
    put_flag(body, "answers", member->id == members->answering);
    put_integer(body, "lag",
                members->committed > member->applied ? (int64_t)(members->committed - member->applied) : 0);
    end_object(body);
}

enum bobbin_code dashboard_health(struct visit *visit, struct bobbin_error *error)
{
    (void)error;
    const Rpc__Reply *server = visit->server;
    const Rpc__Status *status = server->status;
    struct body *body = &visit->body;
    put_object(body, NULL);
    put_word(body, "version", BOBBIN_VERSION);
    put_integer(body, "now", visit->now_ms);
    put_integer(body, "started", server->figures->start_time);
    put_flag(body, "leads", server->figures->leads);
    put_flag(body, "heldByClient", server->figures->claimed_by_client);
    put_flag(body, "scheduling", status->scheduling);
    put_word(body, "configuration", status->configuration);
    put_lines(body, "alarms", status->alarms, status->n_alarms);
    put_lines(body, "unimplemented", status->unimplemented, status->n_unimplemented);
    put_lines(body, "listeners", status->listeners, status->n_listeners);
    put_holder(body, status);
    put_store(body, status, server->set_aside);
    put_list(body, "members");
    for (size_t i = 0; server->members != NULL && i < server->members->n_members; i++)
        put_member(body, server->members, server->members->members[i]);
    end_list(body);
    end_object(body);
    return BOBBIN_OK;
}
