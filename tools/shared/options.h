/* The command line. One table gives each option's parsing and its help. */
#ifndef TOOLS_SHARED_OPTIONS_H
#define TOOLS_SHARED_OPTIONS_H

#include "rpc/server/server.h"

#include <stdio.h>

enum { OPTION_STAGES_MAX = 100, OPTION_RESOURCES_MAX = 6 };

struct options {
    const char *data, *server, *credentials, *conf;
    const char *plan, *id;
    const char *file, *user, *queue, *label, *priority, *reason, *state;
    uint64_t memory, vcores, attempts, lifetime;
    bool unmanaged, force;
    const char *reservation, *from, *by, *interpreter, *stage[OPTION_STAGES_MAX], *resource[OPTION_RESOURCES_MAX];
    uint64_t containers, gang, size;
    int64_t duration, every, keep_history; /* In milliseconds. */
    bool once;
    const char *role, *name, *output, *revoke;
    const char *peer, *url;
    const char *listen[SERVER_LISTENERS_MAX];
    const char *http, *http_certificate, *http_key;
    uint64_t quota, reserve, journal, lease, timeout;
    bool json, csv, raw, secrets, help;
    const char *zk_auth;
    uint64_t zk_max_buffer;
    bool zk_open;
    const char *topology, *html;
    uint64_t nodes, node_memory, node_vcores;
    char **operands; /* They end with NULL. */
    size_t operand_count;
};

/* `accepted` names the options that the command takes, each with a space before and after. argv[0] is the command. */
enum bobbin_code options_parse(int argc, char **argv, const char *accepted, struct options *out,
                               struct bobbin_error *error);
/* Sets one that takes a value, named in any letter case. BOBBIN_NOT_FOUND if it is not among the accepted. */
enum bobbin_code options_set(const char *accepted, const char *name, const char *value, struct options *options,
                             struct bobbin_error *error);

struct option_help {
    const char *name, *value, *text; /* The value is empty for a flag. */
};
/* Gives each accepted option in turn, or with NULL each of all. Start with *place at 0. False after the last. */
bool options_next(const char *accepted, size_t *place, struct option_help *out);

int64_t options_megabytes(uint64_t size); /* Rounded up. */
enum bobbin_code options_priority(const char *text, int32_t *out, struct bobbin_error *error);

#endif
