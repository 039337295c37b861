/* Writes each file in a folder, one at a time, and prints the seconds that each took: either through libbobbin, or by
 * the least that any durable server on nng must do, one echo and one flush. Both go over ipc. Given a command, it
 * writes them round and round while that runs, and prints the longest that each took. */
#include "tests/bench/floor.h"

#include <bobbin.h>
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct record {
    char *id;
    void *value;
    size_t size;
    double seconds;
};

struct records {
    struct record *all;
    int count;
};

struct floor {
    nng_socket echo;
    struct log log;
};

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static struct record read_record(char *name)
{
    static char contents[RECORD_MAX];
    int fd = open(name, O_RDONLY);
    ssize_t size = fd < 0 ? -1 : read(fd, contents, sizeof contents);
    if (size <= 0 || size == sizeof contents)
        errx(1, "%s must be a readable file of 1 to %zu bytes", name, sizeof contents - 1);
    close(fd);
    void *value = malloc(size);
    if (value == NULL)
        err(1, "read %s", name);
    return (struct record){.id = name, .value = memcpy(value, contents, size), .size = size};
}

/* A file's name is its record's id. The records last until the process ends. */
static struct records read_records(const char *folder)
{
    struct dirent **entries;
    int count = chdir(folder) != 0 ? -1 : scandir(".", &entries, is_visible, versionsort);
    struct record *all = count <= 0 ? NULL : calloc(count, sizeof *all);
    if (all == NULL)
        errx(1, "found no records in %s", folder);
    for (int i = 0; i < count; i++)
        all[i] = read_record(entries[i]->d_name);
    return (struct records){all, count};
}

static void time_each(struct records records, void (*write_one)(void *, const struct record *), void *context)
{
    for (int i = 0; i < records.count; i++) {
        double start = now();
        write_one(context, &records.all[i]);
        double seconds = now() - start;
        if (seconds > records.all[i].seconds)
            records.all[i].seconds = seconds;
    }
}

static void write_to_bobbin(void *client, const struct record *record)
{
    struct bobbin_change put = {.action = BOBBIN_PUT, .id = record->id, .value = record->value, .size = record->size};
    struct bobbin_error error;
    if (bobbin_write(client, &put, 1, &error) != BOBBIN_OK)
        errx(1, "%s", error.message);
}

static void time_during(char **command, struct records records, struct bobbin *client)
{
    pid_t child;
    int status = 0;
    if (posix_spawn(&child, command[0], NULL, NULL, command, environ) != 0)
        errx(1, "cannot run %s", command[0]);
    while (waitpid(child, &status, WNOHANG) == 0)
        time_each(records, write_to_bobbin, client);
    if (status != 0)
        errx(1, "%s failed", command[0]);
}

static void time_bobbin(struct records records, char **command)
{
    struct bobbin *client;
    struct bobbin_error error;
    if (bobbin_connect(&(struct bobbin_options){.data = "."}, &client, &error) != BOBBIN_OK ||
        bobbin_claim(client, "write_floor", 0, &error) != BOBBIN_OK)
        errx(1, "%s", error.message);
    if (command[0] == NULL)
        time_each(records, write_to_bobbin, client);
    else
        time_during(command, records, client);
    bobbin_close(client);
}

static void echo_and_flush(void *context, const struct record *record)
{
    struct floor *floor = context;
    echo(floor->echo, record->value, record->size);
    log_flush(&floor->log, record->value, record->size);
}

static void time_floor(struct records records)
{
    start_echo_server();
    struct floor floor = {.echo = dial_echo(), .log = log_preallocate()};
    time_each(records, echo_and_flush, &floor);
}

int main(int argc, char **argv)
{
    if (argc < 4 || (strcmp(argv[1], "bobbin") != 0 && strcmp(argv[1], "floor") != 0))
        errx(2, "usage: write_floor bobbin DATA RECORDS [COMMAND...], or write_floor floor SCRATCH RECORDS; "
                "paths are absolute");
    static struct records records;
    records = read_records(argv[3]);
    if (chdir(argv[2]) != 0)
        err(1, "enter %s", argv[2]);
    if (strcmp(argv[1], "bobbin") == 0)
        time_bobbin(records, argv + 4);
    else
        time_floor(records);
    for (int i = 0; i < records.count; i++)
        printf("%.9f\n", records.all[i].seconds);
    return 0;
}
