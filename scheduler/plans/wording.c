#include "scheduler/plans/wording.h"

#include "scheduler/plans/curve.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

__attribute__((format(printf, 2, 3))) static void append(char out[WORDING_MAX], const char *format, ...)
{
    size_t length = strlen(out);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out + length, WORDING_MAX - length, format, arguments);
    va_end(arguments);
}

const char *time_text(int64_t ms, char out[WORDING_MAX])
{
    int64_t whole = time_round_down(time_bounded(ms), 1000), rest = time_bounded(ms) - whole;
    strftime(out, WORDING_MAX, "%Y-%m-%dT%H:%M:%S", gmtime_r(&(time_t){whole / 1000}, &(struct tm){0}));
    if (rest != 0)
        append(out, ".%03" PRId64, rest);
    append(out, "Z");
    return out;
}

const char *duration_text(int64_t ms, char out[WORDING_MAX])
{
    static const struct {
        const char *name;
        int64_t ms;
    } units[] = {{"d", 86400000}, {"h", 3600000}, {"m", 60000}, {"s", 1000}, {"ms", 1}};
    out[0] = '\0';
    if (ms <= 0)
        append(out, "%" PRId64 "ms", ms);
    for (size_t i = 0; i < COUNT_OF(units) && ms > 0; ms %= units[i++].ms)
        if (ms >= units[i].ms)
            append(out, "%" PRId64 "%s", ms / units[i].ms, units[i].name);
    return out;
}

const char *amount_text(const struct config *config, struct resource amount, char out[WORDING_MAX])
{
    int64_t memory = amount.of[RESOURCE_MEMORY], vcores = amount.of[RESOURCE_VCORES];
    const char *unit = "MGT";
    for (; unit[1] != '\0' && memory != 0 && memory % 1024 == 0; unit++)
        memory /= 1024;
    snprintf(out, WORDING_MAX, "%" PRId64 "%c, %" PRId64 " vcore%s", memory, *unit, vcores, vcores == 1 ? "" : "s");
    for (int type = RESOURCE_VCORES + 1; config != NULL && type < config->calculator.types; type++)
        if (amount.of[type] != 0)
            append(out, ", %" PRId64 "%s %s", amount.of[type], config->types[type].units, config->types[type].name);
    return out;
}
