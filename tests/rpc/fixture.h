/* A real server in this process, listening on ipc, TCP and TLS on loopback. */
#ifndef TESTS_RPC_FIXTURE_H
#define TESTS_RPC_FIXTURE_H

#include "rpc/client/client.h"
#include "rpc/server/server.h"
#include "tests/support/samples.h"
#include "tests/support/scratch.h"

#define RPC_SUITE(name) TestSuite(name, .init = server_set_up, .fini = server_tear_down, .timeout = 60)

enum { TCP, TLS };

extern struct server_options server_options; /* After the first start, with the ports that were chosen. */
extern struct bobbin *owner;                 /* Connected through the data directory. */

void server_set_up(void);
void server_set_up_under(const char *conf);
void server_set_up_with(const char *settings); /* As for conf_new. */
void server_tear_down(void);
void start_server(void);
void stop_server(void);

/* Returns the path of the new file. */
const char *issue_credentials(Rpc__Role role);
/* Tear-down closes these clients. */
struct bobbin *connect_with(struct bobbin_options options);
struct bobbin *connect_as(Rpc__Role role, int transport);

struct bobbin_change sample_change(const char *id);
enum bobbin_code write_sample(struct bobbin *client, const char *id);
enum bobbin_code read_record(struct bobbin *client, const char *id, struct bobbin_record *out);
struct bobbin_status status_now(void);

#endif
