/* The numbers are those of the fields in apps.proto, attempts.proto and what those import. */
#include "scheduler/recovery/gist.h"

#include "records/app.h"
#include "records/attempt.h"
#include "records/ids.h"
#include "records/wire.h"

/* From then on each field has its declared type. */
static bool is_valid(const ProtobufCMessageDescriptor *type, bytes packed, struct arena *arena)
{
    struct bobbin_error ignored;
    return wire_check(type, packed, arena, &ignored) == BOBBIN_OK;
}

static void read_queue(bytes context, bytes *queue)
{
    enum { QUEUE = 3 };
    for (struct wire_field field; wire_next(&context, &field);)
        if (field.number == QUEUE)
            *queue = field.content;
}

bool app_is_valid(bytes packed, struct arena *arena)
{
    return is_valid(&yarn__application_state_data__descriptor, packed, arena);
}

bool app_read_gist(bytes packed, struct arena *arena, struct app_gist *out)
{
    enum { CONTEXT = 2, USER = 3, STATE = 5, FINISH_TIME = 7 };
    static const Yarn__ApplicationSubmissionContext defaults = YARN__APPLICATION_SUBMISSION_CONTEXT__INIT;
    bytes outline;
    if (!app_cut_outline(arena, packed, &outline) || !app_is_valid(outline, arena))
        return false;
    bool has_context = false;
    *out = (struct app_gist){.queue = defaults.queue};
    for (struct wire_field field; wire_next(&outline, &field);) {
        has_context |= field.number == CONTEXT;
        if (field.number == CONTEXT)
            read_queue(field.content, &out->queue);
        else if (field.number == USER)
            out->user = field.content;
        else if (field.number == STATE)
            out->state = (Yarn__RMAppState)field.varint;
        else if (field.number == FINISH_TIME)
            out->finish_ms = (int64_t)field.varint;
    }
    return has_context;
}

static void read_master_epoch(bytes container, int64_t *epoch)
{
    enum { ID = 1, ID_NUMBER = 3 };
    for (struct wire_field id; wire_next(&container, &id);)
        for (struct wire_field part; id.number == ID && wire_next(&id.content, &part);)
            if (part.number == ID_NUMBER)
                *epoch = container_id_epoch(&(Yarn__ContainerId){.id = (int64_t)part.varint});
}

bool attempt_read_gist(bytes packed, struct arena *arena, struct attempt_gist *out)
{
    enum { MASTER = 2, STATE = 4, EXIT_STATUS = 9, FINISH_TIME = 12 };
    if (!is_valid(&yarn__application_attempt_state_data__descriptor, packed, arena))
        return false;
    *out = (struct attempt_gist){.exit_status = EXIT_STATUS_INVALID};
    for (struct wire_field field; wire_next(&packed, &field);) {
        if (field.number == MASTER)
            read_master_epoch(field.content, &out->master_epoch);
        else if (field.number == STATE)
            out->state = (Yarn__RMAppAttemptState)field.varint;
        else if (field.number == EXIT_STATUS)
            out->exit_status = (int32_t)field.varint;
        else if (field.number == FINISH_TIME)
            out->finish_ms = (int64_t)field.varint;
    }
    if (protobuf_c_enum_descriptor_get_value(&yarn__rmapp_attempt_state__descriptor, (int)out->state) == NULL)
        out->state = 0;
    return true;
}
