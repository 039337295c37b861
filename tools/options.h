/* The command line. One table gives each option's parsing and its help. */
#ifndef TOOLS_OPTIONS_H
#define TOOLS_OPTIONS_H

#include "rpc/server/server.h"

#include <stdio.h>

struct options {
    const char *data, *server, *credentials, *conf;
    const char *plan, *id;
    const char *file, *user, *queue, *label, *priority, *reason;
    uint64_t memory, vcores, attempts, lifetime;
    bool unmanaged, force;
    const char *role, *name, *output, *revoke;
    const char *listen[SERVER_LISTENERS_MAX];
    uint64_t quota, reserve, journal, lease, timeout;
    bool json, csv, raw, secrets, help;
    const char *topology;
    uint64_t nodes, node_memory, node_vcores;
    char **operands;
    size_t operand_count;
};

/* `accepted` names the options that the command takes, each with a space before and after. argv[0] is the command. */
enum bobbin_code options_parse(int argc, char **argv, const char *accepted, struct options *out,
                               struct bobbin_error *error);
void options_print_help(const char *accepted);

#endif
