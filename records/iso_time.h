#ifndef RECORDS_ISO_TIME_H
#define RECORDS_ISO_TIME_H

#include "base/arena.h"

/* Unix milliseconds as Hadoop writes the end of a lifetime, in UTC; "N/A" for a time beyond the calendar. */
bytes iso_time(struct arena *arena, int64_t time_ms);

#endif
