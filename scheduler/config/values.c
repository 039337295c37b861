#include "scheduler/config/values.h"

#include "records/decimal.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

char *value_trimmed(struct arena *arena, bytes text)
{
    return arena_text(arena, text_trimmed(text));
}

char *value_take_item(struct arena *arena, const char **list, const char *separators)
{
    while (**list != '\0' && ((unsigned char)**list <= ' ' || strchr(separators, **list) != NULL))
        ++*list;
    bytes item = bytes_of(*list, strcspn(*list, separators));
    *list += item.len;
    return item.len == 0 ? NULL : value_trimmed(arena, item);
}

bool value_is_name(const char *text, const char *others)
{
    size_t length = 0;
    while (text[length] != '\0' && (isalnum((unsigned char)text[length]) || strchr(others, text[length]) != NULL))
        length++;
    return text[length] == '\0' && length > 0 && length <= 255;
}

bool value_parse_float(const char *text, float *out)
{
    char *end;
    *out = strtof(text, &end);
    if (end == text || (size_t)(end - text) > strspn(text, "+-.0123456789eE") || !isfinite(*out))
        return false;
    return end[0] == '\0' || (strchr("fFdD", end[0]) != NULL && end[1] == '\0');
}

bool setting_flag(const struct setting *setting, bool fallback)
{
    const char *text = setting_text(setting, "");
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        return tolower(text[0]) == 't';
    if (text[0] != '\0')
        setting_refuse(setting, "\"%s\" is neither true nor false", VALUE_SHOWN(text));
    return fallback;
}

int64_t setting_long(const struct setting *setting, int64_t fallback, int64_t least, int64_t most)
{
    if (setting == NULL)
        return fallback;
    char *end;
    errno = 0;
    int64_t number = strtoll(setting->value, &end, strpbrk(setting->value, "xX") == NULL ? 10 : 16);
    if (end > setting->value && *end == '\0' && errno == 0 && number >= least && number <= most)
        return number;
    setting_refuse(setting, "\"%s\" is not a whole number from %" PRId64 " to %" PRId64, VALUE_SHOWN(setting->value),
                   least, most);
    return fallback;
}

int32_t setting_int(const struct setting *setting, int32_t fallback, int32_t least)
{
    return (int32_t)setting_long(setting, fallback, least, INT32_MAX);
}

float setting_float(const struct setting *setting, float fallback, float most)
{
    if (setting == NULL)
        return fallback;
    float number;
    if (value_parse_float(setting->value, &number) && number >= 0 && number <= most)
        return number;
    if (isinf(most))
        setting_refuse(setting, "\"%s\" is not a number of 0 or more", VALUE_SHOWN(setting->value));
    else
        setting_refuse(setting, "\"%s\" is not a number from 0 to %g", VALUE_SHOWN(setting->value), most);
    return fallback;
}

double setting_double(const struct setting *setting, double fallback, float most)
{
    return setting_float(setting, -1, most) < 0 ? fallback : strtod(setting->value, NULL);
}

bool setting_is_minus_one(const struct setting *setting)
{
    float number;
    return value_parse_float(setting_text(setting, ""), &number) && number == -1;
}

int64_t setting_duration_ms(const struct setting *setting, int64_t fallback, int64_t least)
{
    static const struct {
        const char *suffix;
        int64_t ms;
    } units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000}};
    bytes rest = bytes_of_text(setting_text(setting, ""));
    int64_t number;
    if (decimal_take(&rest, INT32_MAX, &number))
        for (size_t i = 0; i < COUNT_OF(units); i++) {
            int64_t ms = number * units[i].ms;
            if (strcasecmp((const char *)rest.data, units[i].suffix) == 0 && ms >= least && ms <= DURATION_MAX_MS)
                return ms;
        }
    return setting_long(setting, fallback, least, DURATION_MAX_MS);
}
