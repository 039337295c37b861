#include "base/log.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Each starts with syslog's priority, which only the journal is sent. */
enum { PRIORITY_LENGTH = sizeof "<0>" - 1 };
static const struct {
    const char *server, *command;
} prefixes[] = {
    [LOG_INFO] = {"<6>info: ", "<6>bobbin: "},
    [LOG_WARNING] = {"<4>warning: ", "<4>bobbin: warning: "},
    [LOG_ERROR] = {"<3>error: ", "<3>bobbin: "},
    [LOG_NOTE] = {"<5>note: ", "<5>bobbin: note: "},
};

static bool as_server;

void log_as_server(void)
{
    as_server = true;
}

/* The variable alone does not tell, since a process whose stderr goes elsewhere inherits it too. */
static bool goes_to_journal(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat file;
    if (journal == NULL || fstat(STDERR_FILENO, &file) != 0)
        return false;
    char own[48];
    snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    return strcmp(own, journal) == 0;
}

const char *log_prefix(enum log_level level)
{
    return (as_server ? prefixes[level].server : prefixes[level].command) + (goes_to_journal() ? 0 : PRIORITY_LENGTH);
}

static void write_time(char *out, size_t size)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(out, size, "%FT%T", gmtime_r(&now.tv_sec, &(struct tm){0}));
    snprintf(out + length, size - length, ".%03ldZ ", now.tv_nsec / 1000000);
}

void log_line(enum log_level level, const char *format, ...)
{
    if (level == LOG_INFO && !as_server)
        return;
    char line[1024], plain[2048], stamp[48] = "";
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    if (as_server && !goes_to_journal())
        write_time(stamp, sizeof stamp);
    fprintf(stderr, "%s%s%s\n", stamp, log_prefix(level), text_escape(bytes_of_text(line), plain, sizeof plain));
}
