/* Writes large records through libbobbin from several threads, and closes its clients.
 * Usage: large_writer URL CREDENTIALS_FILE WRITES_PER_THREAD */
#include <bobbin.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 8, RECORD_BYTES = 2 << 20 };

static struct bobbin_options options;
static long writes;

static void *write_all(void *value)
{
    struct bobbin_change change = {.action = BOBBIN_PUT, .id = "epoch", .value = value, .size = RECORD_BYTES};
    struct bobbin *client = NULL;
    struct bobbin_error error;
    enum bobbin_code code = bobbin_connect(&options, &client, &error);
    for (long i = 0; i < writes && code == BOBBIN_OK; i++)
        code = bobbin_write(client, &change, 1, &error);
    fprintf(stderr, "%s\n", code == BOBBIN_OK ? "written" : error.message);
    bobbin_close(client);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    static char value[RECORD_BYTES] = "\x08\x2a\x7a\xfa\xff\x7f"; /* 42, and an unknown field that fills it. */
    /* Only one try in eight gets through, and on a busy machine each is slow. */
    options = (struct bobbin_options){.url = argv[1], .credentials = argv[2], .deadline_ms = 200 * 1000};
    writes = strtol(argv[3], NULL, 10);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        if (pthread_create(&threads[i], NULL, write_all, value) != 0)
            return 1;
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
