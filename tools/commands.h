/* The subcommands. Each has a file here or in a folder of its own, and what they share is in shared/. */
#ifndef TOOLS_COMMANDS_H
#define TOOLS_COMMANDS_H

#include "rpc/client/client.h"
#include "scheduler/config/config.h"
#include "store/counters.h"
#include "tools/shared/options.h"

#include <jansson.h>

struct job {
    struct options options;
    char **command_line; /* As it was given, and ending with NULL. */
    struct arena arena;
    bool wrong_usage;   /* The exit status is then 2 rather than 1. */
    int failure_status; /* Unless 0, the exit status in place of 1. */
    struct bobbin *client;
    struct server *own_server; /* If the command had to open the store itself. */
};

typedef enum bobbin_code command(struct job *job, struct bobbin_error *error);

struct command_row {
    const char *name, *operands;
    size_t least, most; /* Operands. */
    const char *options, *help;
    command *run;
};

/* commands.c */
extern const struct command_row commands[];
extern const size_t command_count;
/* `words` end with NULL. Sets *count to how many of them name the command. NULL if they start with none. */
const struct command_row *command_find(char **words, int *count);
const char *command_second_word(const struct command_row *row, const char *first); /* NULL unless it follows `first`. */

command command_init, command_serve, command_status, command_list, command_get, command_put, command_remove,
    command_credentials, command_usage, command_verify, command_compact, command_submit, command_kill, command_move,
    command_reprioritise, command_takeover, command_rehearse, command_simulate, command_preemption, command_reserve,
    command_reserve_update, command_reserve_delete, command_reserve_list, command_reserve_show, command_import,
    command_export, command_backup, command_restore;
/* In cluster/. The one that adds a member also replaces one. */
command command_cluster, command_cluster_init, command_cluster_add, command_cluster_remove, command_cluster_lead,
    command_cluster_compare, command_cluster_recover, command_cluster_dissolve;

#define usage_error(job, error, ...) ((job)->wrong_usage = true, error_set(error, BOBBIN_MALFORMED, __VA_ARGS__))

/* shared/connect.c */
enum recovery { WITHOUT_RECOVERY, WITH_RECOVERY };
/* bobbin_connect, with the server's quicker TLS. */
enum bobbin_code connect_client(const struct bobbin_options *options, struct bobbin **out, struct bobbin_error *error);
/* Sets job->client. With --data and no server running, it starts one within this process. */
enum bobbin_code job_connect(struct job *job, enum recovery recovery, struct bobbin_error *error);
/* Starts a server, waiting for another command to finish with the store. If a server is already running it returns
 * BOBBIN_HELD, with job->client connected to that one. */
enum bobbin_code job_start_server(struct job *job, const struct server_options *options, struct bobbin_error *error);
int64_t job_deadline_ms(const struct job *job, int64_t default_s); /* When --timeout will have passed. */
enum bobbin_code job_finish(struct job *job, struct bobbin_error *error);

/* credentials.c */
bytes job_new_secret(struct job *job);

/* remove.c: these take the plan from --plan. */
enum bobbin_code job_check_present(struct job *job, const char *id, struct bobbin_error *error); /* Or set aside. */
void job_report_ids(const struct job *job, const char *verb); /* The operands, once the server has accepted them. */

/* quarantine.c */
command command_quarantine, command_quarantine_list, command_quarantine_restore, command_quarantine_get;
struct table;
void quarantine_show(const Rpc__SetAside *record, bool json, struct table *table);

/* shared/history.c */
command command_forget;

/* repair.c */
command command_repair;

/* submit.c: the one in --user, or else this account. */
enum bobbin_code job_find_user(struct job *job, const char **out, struct bobbin_error *error);

/* reprioritise.c */
enum bobbin_code job_parse_priority(struct job *job, const char *text, int32_t *out, struct bobbin_error *error);

/* shared/conf.c */
struct config_source job_config_source(const struct job *job);
enum bobbin_code job_epoch_terms(const struct job *job, struct counter_terms *out, struct bobbin_error *error);
/* Warns of each setting that is not implemented. The caller must free *out. */
enum bobbin_code job_load_config(const struct job *job, struct config **out, struct bobbin_error *error);

/* shared/help.c */
void help_print_overview(FILE *out);
void help_print_command(const struct command_row *row);
void help_print_manual(void); /* The part of bobbin(1) that lists the commands and options. */

/* shared/completion.c: for the shell, what may stand in place of the last of `words`. */
void completion_print(char **words, int count);

/* shared/crash.c: LMDB trusts its pages, so a damaged one can raise a signal. This turns that into a message and
 * status 1. */
void crash_explain(const char *directory);

#endif
