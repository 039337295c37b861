#include "scheduler/admission/refusal.h"

#include <stdarg.h>
#include <stdio.h>

bool refuse(struct refusal *refusal, enum refusal_reason reason, const char *format, ...)
{
    *refusal = (struct refusal){.reason = reason};
    refusal->error.code = reason == REFUSED_OUT_OF_BOUNDS ? BOBBIN_TOO_LARGE : BOBBIN_MALFORMED;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal->error.message, sizeof refusal->error.message, format, arguments);
    va_end(arguments);
    return false;
}

bool refuse_for_effort(struct refusal *refusal)
{
    return refuse(refusal, REFUSED_OUT_OF_BOUNDS,
                  "it takes too much work to plan; narrow its window, or ask for fewer and longer containers");
}

bool refusal_at(struct refusal *refusal, enum plan_limit limit, int64_t at_ms)
{
    refusal->error.code = BOBBIN_FULL;
    refusal->limit = limit;
    refusal->at_ms = at_ms;
    return false;
}
