/* The subcommands, one to a file. */
#ifndef TOOLS_COMMANDS_H
#define TOOLS_COMMANDS_H

#include "rpc/client/client.h"
#include "tools/options.h"

struct job {
    struct options options;
    struct arena arena;
    bool wrong_usage; /* The exit status is then 2 rather than 1. */
    struct bobbin *client;
    struct server *own_server; /* If the command had to open the store itself. */
};

typedef enum bobbin_code command(struct job *job, struct bobbin_error *error);

command command_init, command_serve, command_status, command_list, command_get, command_put, command_remove,
    command_credentials, command_verify, command_compact;

#define usage_error(job, error, ...) ((job)->wrong_usage = true, error_set(error, BOBBIN_MALFORMED, __VA_ARGS__))

/* connect.c */
enum recovery { WITHOUT_RECOVERY, WITH_RECOVERY };
/* Sets job->client. With --data and no server running, it starts one within this process. */
enum bobbin_code job_connect(struct job *job, enum recovery recovery, struct bobbin_error *error);
/* Starts a server, waiting for another command to finish with the store. If a server is already running it returns
 * BOBBIN_HELD, with job->client connected to that one. */
enum bobbin_code job_start_server(struct job *job, const struct server_options *options, struct bobbin_error *error);
enum bobbin_code job_finish(struct job *job, struct bobbin_error *error);

/* crash.c: LMDB trusts its pages, so a damaged one can raise a signal. This turns that into a message and status 1. */
void crash_explain(const char *directory);

#endif
