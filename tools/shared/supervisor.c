#include "tools/shared/supervisor.h"

#include "base/text.h"

#include <stdlib.h>
#include <sysexits.h>
#include <systemd/sd-daemon.h>

void supervisor_ready(const char *directory)
{
    sd_notifyf(0, "READY=1\nSTATUS=Serving %s", TEXT_SHOWN(bytes_of_text(directory)));
}

void supervisor_stopping(void)
{
    sd_notify(0, "STOPPING=1\nSTATUS=");
}

/* bobbin.service does not restart after EX_CONFIG. */
static int report_failure(const struct bobbin_error *failure, bool needs_operator)
{
    char plain[2 * sizeof failure->message];
    bool is_supervised = sd_notifyf(0, "STATUS=%s", text_escape(bytes_of_text(failure->message), plain, sizeof plain));
    return is_supervised && needs_operator ? EX_CONFIG : EXIT_FAILURE;
}

/* A store that is missing, damaged or too new, or bad settings. A port or a disk may well come free. */
int supervisor_failed_starting(const struct bobbin_error *failure)
{
    enum bobbin_code code = failure->code;
    return report_failure(failure, code == BOBBIN_NOT_FOUND || code == BOBBIN_DAMAGED || code == BOBBIN_UNSUPPORTED ||
                                       code == BOBBIN_MALFORMED);
}

/* A member that has been removed from its cluster. */
int supervisor_failed_running(const struct bobbin_error *failure)
{
    return report_failure(failure, failure->code == BOBBIN_FENCED);
}
