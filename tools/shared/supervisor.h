/* What the server tells systemd. Without NOTIFY_SOCKET it tells nobody, and every failure has status 1. */
#ifndef TOOLS_SHARED_SUPERVISOR_H
#define TOOLS_SHARED_SUPERVISOR_H

#include <bobbin.h>

void supervisor_ready(const char *directory);
void supervisor_stopping(void);

/* These pass the message on, and give the exit status: 78 if a restart could only fail in the same way. */
int supervisor_failed_starting(const struct bobbin_error *failure);
int supervisor_failed_running(const struct bobbin_error *failure);

#endif
