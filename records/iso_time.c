#include "records/iso_time.h"

#include <stdlib.h>
#include <time.h>

bytes iso_time(struct arena *arena, int64_t time_ms)
{
    time_t seconds = time_ms / 1000;
    struct tm parts;
    char text[64];
    if (gmtime_r(&seconds, &parts) == NULL || strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts) == 0)
        return bytes_of_text("N/A");
    return bytes_of_text(arena_printf(arena, "%s.%03d+0000", text, abs((int)(time_ms % 1000))));
}
