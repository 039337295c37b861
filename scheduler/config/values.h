/* Values as Hadoop spells them. A setting that is NULL gives the fallback; a bad one is refused, and gives it too. */
#ifndef SCHEDULER_CONFIG_VALUES_H
#define SCHEDULER_CONFIG_VALUES_H

#include "base/text.h"
#include "scheduler/config/settings.h"

#define VALUE_SHOWN(text) TEXT_SHOWN(bytes_of_text(text))
/* Over a century, and far from overflowing when added to a time. */
#define DURATION_MAX_MS (INT64_C(1) << 42)

char *value_trimmed(struct arena *arena, bytes text);
/* Takes the next item off a list, trimmed. It passes over empty ones, and gives NULL at the end. */
char *value_take_item(struct arena *arena, const char **list, const char *separators);
/* Whether it is made of ASCII letters, digits and `others`, and has between 1 and 255 of them. */
bool value_is_name(const char *text, const char *others);
/* As Java's Float.parseFloat, but only finite decimals. */
bool value_parse_float(const char *text, float *out);

static inline const char *setting_text(const struct setting *setting, const char *fallback)
{
    return setting == NULL ? fallback : setting->value;
}

bool setting_flag(const struct setting *setting, bool fallback);
int64_t setting_long(const struct setting *setting, int64_t fallback, int64_t least, int64_t most);
int32_t setting_int(const struct setting *setting, int32_t fallback, int32_t least);
float setting_float(const struct setting *setting, float fallback, float most); /* At least 0. */
double setting_double(const struct setting *setting, double fallback, float most);
bool setting_is_minus_one(const struct setting *setting);
/* Milliseconds, unless it ends in s, m, h or d. */
int64_t setting_duration_ms(const struct setting *setting, int64_t fallback, int64_t least);

#endif
