#include "base/text.h"
#include "store/advice.h"
#include "tools/commands.h"

#include <signal.h>
#include <unistd.h>

static char message[1024];

static void report(int signal_number)
{
    (void)signal_number;
    ssize_t written = write(STDERR_FILENO, message, strlen(message));
    (void)written; /* There is nowhere else to say it. */
    _exit(1);
}

void crash_blame_store(const char *directory)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    snprintf(message, sizeof message,
             "bobbin: crashed while using the store in %s, which is most likely damaged or on a failing "
             "disk. " ADVICE_ON_DAMAGE "\n",
             TEXT_SHOWN(bytes_of_text(directory)));
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        signal(signals[i], report);
}
