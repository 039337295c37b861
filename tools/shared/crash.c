#include "base/log.h"
#include "base/text.h"
#include "store/advice.h"
#include "tools/commands.h"

#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

static const char *prefix;
static char explanation[1024];

static void report(int number, siginfo_t *origin, void *context)
{
    (void)context;
    if (origin->si_code <= 0 && origin->si_pid != getpid()) { /* Someone wants a core dump. */
        raise(number);
        return;
    }
    const char *words[] = {prefix, "crashed with SIG", sigabbrev_np(number), explanation};
    struct iovec parts[COUNT_OF(words)];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        parts[i] = (struct iovec){(void *)words[i], strlen(words[i])};
    ssize_t written = writev(STDERR_FILENO, parts, COUNT_OF(parts));
    (void)written; /* There is nowhere else to say it. */
    _exit(1);
}

void crash_explain(const char *directory)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    prefix = log_prefix(LOG_ERROR);
    snprintf(explanation, sizeof explanation,
             " while using the store in %s, which may be damaged. " ADVICE_ON_DAMAGE "\n",
             TEXT_SHOWN(bytes_of_text(directory)));
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_sigaction = report, .sa_flags = SA_SIGINFO | SA_RESETHAND}, NULL);
}
