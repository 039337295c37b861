/* The text that leads to a store in ZooKeeper: its address, the identities to show, and the names of its nodes. */
#ifndef TOOLS_MIGRATE_ZOOKEEPER_NAMES_H
#define TOOLS_MIGRATE_ZOOKEEPER_NAMES_H

#include "tools/migrate/names.h"

#define ZK_ROOT "ZKRMStateRoot"

enum { ZK_SPLIT_MAX = 4, ZK_PARENT_MAX = 1024 };

struct zk_server {
    const char *host, *port;
};

struct zk_address {
    struct zk_server *servers;
    size_t server_count;
    const char *root; /* Absolute, and ends in ZK_ROOT. */
};

/* From "HOST:PORT,HOST:PORT/PATH". */
enum bobbin_code zk_address_parse(bytes text, struct arena *arena, struct zk_address *out, struct bobbin_error *error);

struct zk_identities {
    bytes *secrets; /* Each is "USER:PASSWORD". */
    size_t count;
};

/* From a value of hadoop.zk.auth, which it borrows and never quotes. */
enum bobbin_code zk_identities_parse(bytes text, struct arena *arena, struct zk_identities *out,
                                     struct bobbin_error *error);

struct zk_node {
    bool is_folder; /* It only leads to records, and has no id. */
    struct record_id id;
    int split; /* How many characters of an app's or token's id have a step of their own. */
};

/* As name_parse, for all five layouts. */
enum bobbin_code zk_node_parse(bytes path, struct zk_node *out, struct bobbin_error *error);
/* Returns `out`. Only apps, attempts and tokens depend on `split`. */
const char *zk_node_print(const struct record_id *id, int split, char out[NAME_PATH_MAX]);
/* Lasts until the end of the enclosing block. */
#define ZK_NODE_OF(id, split) zk_node_print(id, split, (char[NAME_PATH_MAX]){0})

#endif
