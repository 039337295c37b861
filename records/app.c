#include "records/app.h"

#include "records/wire.h"

enum { CONTEXT_FIELD = 2, STATE_FIELD = 5, CONTEXT_LAUNCH_FIELD = 5 };

static bool is_unknown_state(const struct wire_field *field)
{
    return field->number == STATE_FIELD && field->type == PROTOBUF_C_WIRE_TYPE_VARINT &&
           protobuf_c_enum_descriptor_get_value(&yarn__rmapp_state__descriptor, (int32_t)field->varint) == NULL;
}

/* Returns the end of the copy, or NULL if the context is malformed. */
static uint8_t *copy_without_launch(uint8_t *out, const struct wire_field *context)
{
    bytes rest = context->content;
    uint8_t *content = mempcpy(out, context->whole.data, context->whole.len - rest.len), *end = content;
    for (struct wire_field field; wire_next(&rest, &field);)
        if (field.number != CONTEXT_LAUNCH_FIELD)
            end = mempcpy(end, field.whole.data, field.whole.len);

    /* The new length is padded to the width of the old one, which follows the tag. */
    while (*out++ >= 0x80)
        continue;
    for (size_t length = end - content; out < content; out++, length >>= 7)
        *out = (*out & 0x80) | (length & 0x7f);
    return rest.len == 0 ? end : NULL;
}

bool app_cut_outline(struct arena *arena, bytes packed, bytes *out)
{
    uint8_t *outline = arena_alloc(arena, packed.len), *end = outline;
    for (struct wire_field field; end != NULL && wire_next(&packed, &field);) {
        if (field.number == CONTEXT_FIELD && field.type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
            end = copy_without_launch(end, &field);
        else if (!is_unknown_state(&field))
            end = mempcpy(end, field.whole.data, field.whole.len);
    }
    if (end == NULL || packed.len > 0)
        return false;
    *out = bytes_of(outline, end - outline);
    return true;
}

Yarn__ApplicationStateData *app_unpack_outline(struct arena *arena, bytes packed)
{
    bytes outline;
    if (!app_cut_outline(arena, packed, &outline))
        return NULL;
    return arena_unpack(arena, &yarn__application_state_data__descriptor, outline);
}

Yarn__RMAppState app_final_state(Yarn__RMAppState stored)
{
    if (stored == YARN__RMAPP_STATE__RMAPP_FINISHED || stored == YARN__RMAPP_STATE__RMAPP_FINISHING)
        return YARN__RMAPP_STATE__RMAPP_FINISHED;
    return stored == YARN__RMAPP_STATE__RMAPP_KILLED ? stored : YARN__RMAPP_STATE__RMAPP_FAILED;
}

Yarn__YarnApplicationState app_public_state(Yarn__RMAppState state)
{
    static const Yarn__YarnApplicationState shown[] = {
        [YARN__RMAPP_STATE__RMAPP_SUBMITTED] = YARN__YARN_APPLICATION_STATE__SUBMITTED,
        [YARN__RMAPP_STATE__RMAPP_ACCEPTED] = YARN__YARN_APPLICATION_STATE__ACCEPTED,
        [YARN__RMAPP_STATE__RMAPP_RUNNING] = YARN__YARN_APPLICATION_STATE__RUNNING,
        [YARN__RMAPP_STATE__RMAPP_FINISHED] = YARN__YARN_APPLICATION_STATE__FINISHED,
        [YARN__RMAPP_STATE__RMAPP_FAILED] = YARN__YARN_APPLICATION_STATE__FAILED,
        [YARN__RMAPP_STATE__RMAPP_KILLED] = YARN__YARN_APPLICATION_STATE__KILLED,
    };
    return shown[state];
}
