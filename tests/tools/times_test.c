#include "tools/shared/times.h"

#include "base/bytes.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define MINUTE INT64_C(60000)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define MIDNIGHT INT64_C(1798934400000) /* 2027-01-03T00:00Z */
#define NOW (MIDNIGHT + 12 * HOUR)

struct meaning {
    const char *text;
    int64_t ms;
};

static void live_in_berlin(void)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
}

TestSuite(times, .init = live_in_berlin, .timeout = 60);

Test(times, a_duration_is_read_however_it_is_spelled)
{
    static const struct meaning meanings[] = {
        {"90s", 90000},
        {"1h30m", 90 * MINUTE},
        {" 1 H 30 Min\r\n", 90 * MINUTE},
        {"1.5 hours", 90 * MINUTE},
        {"1.1h", 66 * MINUTE},
        {"250ms", 250},
        {"1w2d", 9 * DAY},
        {".5s", 500},
        {"0m", 0},
    };
    for (const struct meaning *each = meanings; each < meanings + COUNT_OF(meanings); each++) {
        int64_t ms;
        struct bobbin_error error;
        cr_assert_eq(duration_parse(each->text, &ms, &error), BOBBIN_OK, "%s: %s", each->text, error.message);
        cr_expect_eq(ms, each->ms, "%s", each->text);
    }
}

Test(times, a_time_is_read_however_it_is_spelled)
{
    static const struct meaning meanings[] = {
        {" NOW ", NOW},
        {"+2h", NOW + 2 * HOUR},
        {"1h30m", NOW + 90 * MINUTE},
        {"now + 1 day", NOW + DAY},
        {"-1d", NOW - DAY},
        {"2027-01-03Z", MIDNIGHT},
        {"2027-01-03", MIDNIGHT - HOUR},
        {"2027-01-03T06:00", MIDNIGHT + 5 * HOUR},
        {"2027-1-3  6:00:07 ", MIDNIGHT + 5 * HOUR + 7000},
        {"2027-01-03t06:00:00.25z", MIDNIGHT + 6 * HOUR + 250},
        {"2027-01-03 06:00 UTC", MIDNIGHT + 6 * HOUR},
        {"2027-01-03T06:00+05:30", MIDNIGHT + 30 * MINUTE},
        {"2027-01-03T06:00:00 -0800", MIDNIGHT + 14 * HOUR},
        {"2027-01-03T06:00+02", MIDNIGHT + 4 * HOUR},
        {"2027-01-03 06:00 GMT+2", MIDNIGHT + 4 * HOUR},
        {"2027-07-03T06:00", MIDNIGHT + 181 * DAY + 4 * HOUR},
        {"2027-03-28T03:00", MIDNIGHT + 84 * DAY + HOUR},
        {"2027-10-31T02:30+01:00", MIDNIGHT + 301 * DAY + 90 * MINUTE},
        {"2028-02-29Z", MIDNIGHT + 422 * DAY},
        {"22:00", MIDNIGHT + 21 * HOUR},
        {"6:00", MIDNIGHT + DAY + 5 * HOUR},
        {"12:00Z", NOW + DAY},
    };
    for (const struct meaning *each = meanings; each < meanings + COUNT_OF(meanings); each++) {
        int64_t ms;
        struct bobbin_error error;
        cr_assert_eq(time_parse(each->text, NOW, NOW, &ms, &error), BOBBIN_OK, "%s: %s", each->text, error.message);
        cr_expect_eq(ms, each->ms, "%s", each->text);
    }
}

Test(times, a_time_that_is_ambiguous_or_impossible_is_refused_with_the_cause)
{
    static const char *const causes[][2] = {
        {"2027-02-30", "month 2 of 2027 has no day 30"},
        {"2027-02-29T06:00Z", "has no day 29"},
        {"2027-13-01", "no month 13"},
        {"2027-01-03T24:00", "23:59:59"},
        {"2027-03-28T02:30", "does not exist"},
        {"2027-10-31T02:30", "comes twice"},
        {"1798934400", "bare number"},
        {"+30", "units"},
        {"1h30", "units"},
        {"+3 months", "units"},
        {"+1e3s", "units"},
        {"+101000d", "hundred years"},
        {"2027-01-03 06:00 EST", "\"EST\" is not a zone"},
        {"2027-01-03T06:00+25:00", "not a zone"},
        {"6:00 pm", "\"pm\" is not a zone"},
        {"1969-12-31", "before 1970"},
        {"03/01/2027", "looks like"},
        {"03-01-2027", "looks like"},
        {"2027-01-0306:00", "looks like"},
        {"tomorrow", "looks like"},
        {"", "looks like"},
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        struct bobbin_error error;
        cr_assert_eq(time_parse(causes[i][0], NOW, NOW, &(int64_t){0}, &error), BOBBIN_MALFORMED, "%s", causes[i][0]);
        cr_expect_not_null(strstr(error.message, causes[i][1]), "%s: %s", causes[i][0], error.message);
    }
}
