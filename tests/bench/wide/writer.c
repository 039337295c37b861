/* Writes beside what is being timed. For each byte on stdin it prints the longest write since the one before. */
#include "tests/bench/wide/wide.h"

#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

enum { PAUSE_MS = 2 };

static void keep_writing(struct bobbin *client, const char *app, void (*write_one)(struct bobbin *, const char *))
{
    for (int64_t longest_us = 0;;) {
        int64_t started_us = system_now_us();
        write_one(client, app);
        int64_t taken_us = system_now_us() - started_us;
        longest_us = MAX(longest_us, taken_us);
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, PAUSE_MS) == 0)
            continue;
        if (read(STDIN_FILENO, &(char){0}, 1) != 1)
            return;
        printf("longest %.6f\n", (double)longest_us / 1e6);
        fflush(stdout);
        longest_us = 0;
    }
}

static void put_sequence(struct bobbin *client, const char *app)
{
    (void)app;
    static const uint8_t number[] = {0x7f, 0, 0, 0};
    MUST(bobbin_write, client, (&(struct bobbin_change){BOBBIN_PUT, "token-sequence", NULL, number, 4, false}), 1);
}

/* While the scheduler holds the store, a write has to go through it. */
static void reprioritise(struct bobbin *client, const char *app)
{
    static int32_t priority;
    MUST(bobbin_reprioritise, client, app, priority ^= 1);
}

void keep_putting(struct bobbin *client, char **operands)
{
    keep_writing(client, operands[0], put_sequence);
}

void keep_reprioritising(struct bobbin *client, char **operands)
{
    keep_writing(client, operands[0], reprioritise);
}
