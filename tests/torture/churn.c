/* Runs app lives of six writes each, as an RM does, keeping the latest few.
 * Usage: churn DATA_DIRECTORY FIRST END KEPT */
#include "tests/support/samples.h"

#include <stdio.h>
#include <stdlib.h>

enum { RUNNING = 200 }; /* Apps are launched and finish this far behind the newest. */

static struct bobbin *client;
static struct arena arena;

static void check(void *context, const struct bobbin_error *result)
{
    (void)context;
    if (result->code != BOBBIN_OK) {
        fprintf(stderr, "%s\n", result->message);
        exit(1);
    }
}

/* An empty value removes. */
static void send_change(struct record_id id, bytes value)
{
    struct bobbin_error error = {0};
    struct bobbin_change change = {
        value.len > 0 ? BOBBIN_PUT : BOBBIN_REMOVE, RECORD_ID_SHOWN(&id), NULL, value.data, value.len, false};
    if (id.number >= 0)
        bobbin_write_async(client, &change, 1, check, NULL, &error);
    check(NULL, &error);
}

/* Sizes vary from 2 to 50 kB, mostly small, so that free pages are scattered. */
static void put_app(long number, bool live)
{
    struct record_id id = {BOBBIN_APP, 1, number, 0, {0}};
    size_t padding = live ? 2000 + (size_t)random() % (random() % 16 == 0 ? 48000 : 3000) : 0;
    send_change(id, sample_app(&arena, &id, live, padding));
}

static void put_attempt(long number)
{
    struct record_id id = {BOBBIN_ATTEMPT, 1, number, 1, {0}};
    send_change(id, sample_record(&arena, &id));
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    struct bobbin_error error = {0};
    if (bobbin_connect(&(struct bobbin_options){.data = argv[1]}, &client, &error) == BOBBIN_OK)
        bobbin_claim(client, "churn", 0, &error);
    check(NULL, &error);
    long first = atol(argv[2]), end = atol(argv[3]), kept = atol(argv[4]);
    srandom((unsigned)first);
    for (long number = first; number < end; number++) {
        put_app(number, true);
        put_attempt(number - RUNNING / 2);
        put_app(number - RUNNING / 2, true);
        put_attempt(number - RUNNING);
        put_app(number - RUNNING, false);
        send_change((struct record_id){BOBBIN_APP, 1, number - kept, 0, {0}}, (bytes){0});
        arena_reset(&arena);
    }
    bobbin_close(client);
    arena_free(&arena);
    return 0;
}
