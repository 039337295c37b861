/* Puts a scheduler behind two pipes, for the tests that compare it with Hadoop's. A request and its reply are each a
 * byte, a 32-bit big-endian length and that many bytes. Each request moves the clock on by a millisecond.
 *
 *   'S', a directory      starts afresh with that configuration
 *   'R', a directory      reloads
 *   'C', a cluster.Call   is answered with a cluster.Answer
 *
 * A reply's first byte is an enum bobbin_code. Unless that is BOBBIN_OK, the rest is a message. */
#include "base/file.h"
#include "scheduler/scheduler.h"

#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { START_MS = 1000000 }; /* Also the cluster timestamp in every id. */

struct driver {
    struct config *config;
    struct scheduler *scheduler;
    int64_t now_ms;
    struct arena arena;
};

static enum bobbin_code load(const char *directory, const struct config *previous, struct config **out,
                             struct bobbin_error *error)
{
    struct config_source source = {.directory = directory, .read_file = file_read, .environment = getenv};
    return config_load(&source, previous, out, error);
}

static void stop(struct driver *driver)
{
    scheduler_destroy(driver->scheduler);
    config_free(driver->config);
}

static enum bobbin_code start(struct driver *driver, const char *directory, struct bobbin_error *error)
{
    struct config *config;
    if (load(directory, NULL, &config, error) != BOBBIN_OK)
        return error_code(error);
    stop(driver);
    driver->config = config;
    driver->scheduler = scheduler_create(&(struct scheduler_options){.config = config});
    driver->now_ms = START_MS;
    struct scheduler_loss *losses;
    scheduler_start(driver->scheduler, driver->now_ms, &driver->arena, &losses);
    return BOBBIN_OK;
}

static enum bobbin_code reload(struct driver *driver, const char *directory, struct bobbin_error *error)
{
    struct config *config;
    if (load(directory, driver->config, &config, error) != BOBBIN_OK)
        return error_code(error);
    if (scheduler_configure(driver->scheduler, config, driver->now_ms, error) != BOBBIN_OK) {
        config_free(config);
        return error_code(error);
    }
    config_free(driver->config);
    driver->config = config;
    return BOBBIN_OK;
}

static enum bobbin_code call(struct driver *driver, bytes packed, bytes *reply, struct bobbin_error *error)
{
    const Cluster__Call *unpacked = arena_unpack(&driver->arena, &cluster__call__descriptor, packed);
    if (unpacked == NULL)
        errx(1, "a call is not a cluster.Call");
    scheduler_tick(driver->scheduler, driver->now_ms);
    Cluster__Answer answer = CLUSTER__ANSWER__INIT;
    if (scheduler_call(driver->scheduler, unpacked, driver->now_ms, &driver->arena, &answer, error) != BOBBIN_OK)
        return error_code(error);
    const struct scheduler_change *changes;
    scheduler_take_changes(driver->scheduler, &changes);
    *reply = arena_pack(&driver->arena, &answer.base);
    return BOBBIN_OK;
}

static enum bobbin_code serve(struct driver *driver, int kind, bytes request, bytes *reply, struct bobbin_error *error)
{
    driver->now_ms++;
    if (kind == 'S')
        return start(driver, arena_text(&driver->arena, request), error);
    if (driver->scheduler == NULL)
        errx(1, "the scheduler has not been started");
    if (kind == 'R')
        return reload(driver, arena_text(&driver->arena, request), error);
    return call(driver, request, reply, error);
}

static bytes read_body(struct arena *arena)
{
    uint32_t length;
    if (fread(&length, sizeof length, 1, stdin) != 1)
        errx(1, "a request has no length");
    bytes body = bytes_of(arena_alloc(arena, ntohl(length)), ntohl(length));
    if (fread(body.data, 1, body.len, stdin) != body.len)
        errx(1, "a request is cut short");
    return body;
}

static void write_reply(enum bobbin_code code, bytes body)
{
    uint32_t length = htonl(body.len);
    putchar(code);
    fwrite(&length, sizeof length, 1, stdout);
    fwrite(body.data, 1, body.len, stdout);
    if (fflush(stdout) != 0)
        err(1, "reply");
}

int main(void)
{
    struct driver driver = {0};
    for (int kind; (kind = getchar()) != EOF; arena_reset(&driver.arena)) {
        struct bobbin_error error;
        bytes reply = bytes_of_text("");
        enum bobbin_code code = serve(&driver, kind, read_body(&driver.arena), &reply, &error);
        write_reply(code, code == BOBBIN_OK ? reply : bytes_of_text(error.message));
    }
    stop(&driver);
    arena_free(&driver.arena);
    return 0;
}
