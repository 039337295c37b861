#include "base/log.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

static bool as_server;

void log_as_server(void)
{
    as_server = true;
}

void log_line(enum log_level level, const char *format, ...)
{
    static const char *const level_names[] = {"info", "warning", "error", "note"};
    char line[1024], plain[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    text_escape(bytes_of_text(line), plain, sizeof plain);

    if (as_server) {
        struct timespec now;
        char date[32];
        clock_gettime(CLOCK_REALTIME, &now);
        strftime(date, sizeof date, "%FT%T", gmtime_r(&now.tv_sec, &(struct tm){0}));
        fprintf(stderr, "%s.%03ldZ %s: %s\n", date, now.tv_nsec / 1000000, level_names[level], plain);
    } else if (level != LOG_INFO) {
        fprintf(stderr, "bobbin: %s%s\n",
                level == LOG_WARNING ? "warning: "
                : level == LOG_NOTE  ? "note: "
                                     : "",
                plain);
    }
}
