#include "tools/simulate/reading.h"

#include "base/text.h"

#include <stdio.h>

enum { WARNINGS_MAX = 10 };

bytes trace_keep(struct trace *trace, bytes text)
{
    return bytes_of(arena_text(&trace->arena, text), text.len);
}

void trace_warn(struct trace *trace, const struct reader *reader, const char *oddity)
{
    for (size_t i = 0; i < trace->warning_count; i++) {
        if (strstr(trace->warnings[i], oddity) != NULL)
            return;
    }
    if (trace->warning_count < WARNINGS_MAX)
        ARENA_APPEND(&trace->arena, trace->warnings, trace->warning_count,
                     arena_printf(&trace->arena, "%s, line %d: %s", reader->path, reader->line, oddity));
}

void trace_read_other(struct trace *trace, struct reader *reader, const char *prefix, struct resource *size)
{
    for (int type = 0; size != NULL && type < trace->config->calculator.types; type++) {
        if (reader_at(reader, prefix, trace->config->types[type].name)) {
            size->of[type] = reader_number(reader, 0, type == RESOURCE_VCORES ? INT32_MAX : RESOURCE_MAX);
            return;
        }
    }
    char oddity[200];
    snprintf(oddity, sizeof oddity, "the field \"%s\" is unknown here, and has no effect",
             TEXT_SHOWN(reader_name(reader)));
    trace_warn(trace, reader, oddity);
    reader_skip(reader);
}

void trace_free(struct trace *trace)
{
    HASH_CLEAR(hh, trace->hosts);
    arena_free(&trace->arena);
}
