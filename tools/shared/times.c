#include "tools/shared/times.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#define DIGITS "0123456789"
#define refuse(error, ...) error_set(error, BOBBIN_MALFORMED, __VA_ARGS__)

enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR, WEEK = 7 * DAY };

static const struct unit {
    const char *names[5];
    int ms;
} units[] = {
    {{"ms"}, 1},
    {{"s", "sec", "secs", "second", "seconds"}, SECOND},
    {{"m", "min", "mins", "minute", "minutes"}, MINUTE},
    {{"h", "hr", "hrs", "hour", "hours"}, HOUR},
    {{"d", "day", "days"}, DAY},
    {{"w", "week", "weeks"}, WEEK},
};

/* Each take moves *at past what it finds, and past the spaces after that. */

static void take_spaces(const char **at)
{
    while (isspace((unsigned char)**at))
        ++*at;
}

static bool take_word(const char **at, const char *word)
{
    size_t length = strlen(word);
    if (strncasecmp(*at, word, length) != 0 || (isalpha((unsigned char)*word) && isalpha((unsigned char)(*at)[length])))
        return false;
    *at += length;
    take_spaces(at);
    return true;
}

static bool take_digits(const char **at, int least, int most, int *out)
{
    int count = 0;
    for (*out = 0; count < most && isdigit((unsigned char)**at); count++)
        *out = *out * 10 + *(*at)++ - '0';
    bool runs_on = most > least && isdigit((unsigned char)**at);
    take_spaces(at);
    return count >= least && !runs_on;
}

/* Digits and a point, without the signs, exponents and hexadecimal that strtod would take. */
static bool take_decimal(const char **at, double *out)
{
    char digits[32] = {0}, *end;
    size_t length = strspn(*at, DIGITS ".");
    if (length == 0 || length >= sizeof digits)
        return false;
    *out = strtod(memcpy(digits, *at, length), &end);
    *at += length;
    take_spaces(at);
    return *end == '\0';
}

static const struct unit *take_unit(const char **at)
{
    for (const struct unit *unit = units; unit < units + COUNT_OF(units); unit++)
        for (size_t i = 0; i < COUNT_OF(unit->names) && unit->names[i] != NULL; i++)
            if (take_word(at, unit->names[i]))
                return unit;
    return NULL;
}

enum bobbin_code duration_parse(const char *text, int64_t *out, struct bobbin_error *error)
{
    double total = 0, count;
    take_spaces(&text);
    do {
        if (!take_decimal(&text, &count))
            return refuse(error, "a duration looks like 90s, 30m, 1h30m or 2d");
        const struct unit *unit = take_unit(&text);
        if (unit == NULL)
            return refuse(error, "each number needs one of the units ms, s, m, h, d and w");
        total += count * unit->ms;
    } while (*text != '\0');
    if (total > (double)DURATION_MAX_MS)
        return refuse(error, "it is over a hundred years");
    *out = llround(total);
    return BOBBIN_OK;
}

/* What a clock on the wall shows. */
struct reading {
    int year, month, day, hour, minute, second, ms;
    bool has_date, has_zone;
    int zone_s; /* Ahead of UTC. */
};

static bool take_date(const char **at, struct reading *reading)
{
    return take_digits(at, 4, 4, &reading->year) && take_word(at, "-") && take_digits(at, 1, 2, &reading->month) &&
           take_word(at, "-") && take_digits(at, 1, 2, &reading->day);
}

static bool take_clock(const char **at, struct reading *reading)
{
    double fraction = 0;
    if (!take_digits(at, 1, 2, &reading->hour) || !take_word(at, ":") || !take_digits(at, 2, 2, &reading->minute))
        return false;
    if (take_word(at, ":") &&
        (!take_digits(at, 2, 2, &reading->second) || (**at == '.' && !take_decimal(at, &fraction))))
        return false;
    reading->ms = (int)lround(fraction * SECOND);
    return true;
}

/* It may be absent. */
static bool take_zone(const char **at, struct reading *reading)
{
    reading->has_zone = take_word(at, "Z") || take_word(at, "UTC") || take_word(at, "GMT");
    int sign = take_word(at, "+") ? 1 : take_word(at, "-") ? -1 : 0, hours, minutes = 0;
    if (sign == 0)
        return true;
    if (!take_digits(at, strspn(*at, DIGITS) == 1 ? 1 : 2, 2, &hours) ||
        ((take_word(at, ":") || **at != '\0') && !take_digits(at, 2, 2, &minutes)))
        return false;
    reading->has_zone = true;
    reading->zone_s = sign * (hours * 60 + minutes) * 60;
    return hours <= 18 && minutes < 60;
}

static enum bobbin_code read_clock(const char *text, struct reading *reading, struct bobbin_error *error)
{
    *reading = (struct reading){.has_date = text[strspn(text, DIGITS)] == '-'};
    bool valid = !reading->has_date || take_date(&text, reading);
    if (valid && (!reading->has_date || take_word(&text, "T") || isdigit((unsigned char)*text)))
        valid = take_clock(&text, reading);
    if (!valid)
        return refuse(error, "a time looks like 2027-01-03T06:00, 06:00, +2h or now");
    const char *zone = text;
    if (!take_zone(&text, reading) || *text != '\0')
        return refuse(error, "\"%s\" is not a zone like Z or +01:00", TEXT_SHOWN(bytes_of_text(zone)));
    if (reading->hour > 23 || reading->minute > 59 || reading->second > 59)
        return refuse(error, "a day runs from 00:00:00 to 23:59:59");
    return BOBBIN_OK;
}

static long local_zone_s(time_t moment)
{
    struct tm parts;
    return localtime_r(&moment, &parts) == NULL ? 0 : parts.tm_gmtoff;
}

/* `shown` is the reading, taken for UTC. Where the zone changes, it may fit the old one, the new, both or neither. */
static enum bobbin_code find_local_zone(time_t shown, long *out, struct bobbin_error *error)
{
    long before = local_zone_s(shown - DAY / SECOND), after = local_zone_s(shown + DAY / SECOND);
    bool fits_before = local_zone_s(shown - before) == before, fits_after = local_zone_s(shown - after) == after;
    if (!fits_before && !fits_after)
        return refuse(error, "that local time does not exist, as the clocks go forward then");
    if (fits_before && fits_after && before != after)
        return refuse(error, "that local time comes twice, as the clocks go back then; add a zone like Z or +01:00");
    *out = fits_before ? before : after;
    return BOBBIN_OK;
}

static enum bobbin_code find_date(const struct reading *reading, time_t *midnight, struct bobbin_error *error)
{
    struct tm parts = {.tm_year = reading->year - 1900, .tm_mon = reading->month - 1, .tm_mday = reading->day};
    *midnight = timegm(&parts);
    if (reading->month < 1 || reading->month > 12)
        return refuse(error, "there is no month %d; a date is year-month-day", reading->month);
    if (parts.tm_mday != reading->day)
        return refuse(error, "month %d of %d has no day %d", reading->month, reading->year, reading->day);
    return reading->year < 1970 ? refuse(error, "it is before 1970") : BOBBIN_OK;
}

static enum bobbin_code resolve(const struct reading *reading, int64_t after_ms, int64_t *out,
                                struct bobbin_error *error)
{
    time_t midnight, of_day = (reading->hour * 60 + reading->minute) * 60 + reading->second;
    long zone_s = reading->has_zone ? reading->zone_s : local_zone_s(after_ms / SECOND);
    if (!reading->has_date)
        midnight = (after_ms + (zone_s - of_day) * SECOND - reading->ms + DAY) / DAY * (DAY / SECOND);
    else if (find_date(reading, &midnight, error) != BOBBIN_OK)
        return error_code(error);
    if (!reading->has_zone && find_local_zone(midnight + of_day, &zone_s, error) != BOBBIN_OK)
        return error_code(error);
    *out = (midnight + of_day - zone_s) * SECOND + reading->ms;
    return BOBBIN_OK;
}

static enum bobbin_code parse_relative(const char *text, int64_t now_ms, int64_t *out, struct bobbin_error *error)
{
    int64_t span_ms = 0;
    bool is_now = take_word(&text, "now") && *text == '\0', is_past = !take_word(&text, "+") && take_word(&text, "-");
    if (!is_now && duration_parse(text, &span_ms, error) != BOBBIN_OK)
        return error_code(error);
    *out = is_past ? now_ms - span_ms : now_ms + span_ms;
    return BOBBIN_OK;
}

enum bobbin_code time_parse(const char *text, int64_t now_ms, int64_t after_ms, int64_t *out,
                            struct bobbin_error *error)
{
    take_spaces(&text);
    const char *rest = text;
    bool has_number = take_decimal(&rest, &(double){0});
    if (has_number && *rest == '\0')
        return refuse(error,
                      "a bare number could mean anything; give a date like 2027-01-03T06:00, or a unit like +2h");
    if (has_number ? take_unit(&rest) != NULL : *text == '+' || *text == '-' || take_word(&rest, "now"))
        return parse_relative(text, now_ms, out, error);
    struct reading reading;
    tzset();
    return read_clock(text, &reading, error) == BOBBIN_OK ? resolve(&reading, after_ms, out, error) : error_code(error);
}

int64_t time_now_ms(void)
{
    return (int64_t)time(NULL) * 1000;
}
