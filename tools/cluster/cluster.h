/* What the subcommands of `bobbin cluster` share, and what the other commands need to know of a cluster. */
#ifndef TOOLS_CLUSTER_CLUSTER_H
#define TOOLS_CLUSTER_CLUSTER_H

#include "store/member.h"
#include "store/replica/founding.h"
#include "tools/commands.h"

/* running.c: the results live in the job's arena. */
enum bobbin_code members_call(struct job *job, Rpc__Request *request, Rpc__Reply **out, struct bobbin_error *error);
/* Connects if need be. BOBBIN_UNSUPPORTED from a single server. */
enum bobbin_code members_fetch(struct job *job, Rpc__Members **out, struct bobbin_error *error);
/* For a job that is connected. *out is NULL unless that is to a running cluster. */
enum bobbin_code members_if_any(struct job *job, Rpc__Members **out, struct bobbin_error *error);
const Rpc__Member *members_with_id(const Rpc__Members *members, uint64_t id); /* Or NULL. */
enum bobbin_code members_named(const Rpc__Members *members, const char *name, const Rpc__Member **out,
                               struct bobbin_error *error);
const char *members_condition(const Rpc__Member *member);

/* turns.c */
struct turn {
    struct bobbin *client;
    const char *member; /* NULL for a single server or a stopped member. */
    bool without_leader;
};

typedef enum bobbin_code turn_work(struct job *job, const struct turn *turn, struct bobbin_error *error);
/* Connects, and does the work on the one server or on every member, the leader last. One failure stops no other. */
enum bobbin_code members_in_turn(struct job *job, turn_work *work, struct bobbin_error *error);
/* These name the member, if there is one, in a line of the output. */
json_t *turn_json(const struct turn *turn, json_t *object);
void turn_print_label(const struct turn *turn);

/* stopped.c */
typedef enum bobbin_code stopped_work(struct job *job, struct store *store, const void *context,
                                      struct bobbin_error *error);
/* Opens --data for the work. BOBBIN_HELD if it is in use. */
enum bobbin_code job_with_store(struct job *job, stopped_work *work, const void *context, struct bobbin_error *error);
/* The same for a member's. */
enum bobbin_code job_with_member(struct job *job, stopped_work *work, const void *context, struct bobbin_error *error);
/* A member at --peer and --url, with a new id and no name yet. */
enum bobbin_code job_new_member(struct job *job, Store__Member *out, struct bobbin_error *error);

/* grants.c */
/* founding_begin_cluster, with new credentials for the member and the rest of the file of grants. */
enum bobbin_code job_found_cluster(struct job *job, struct store *store, const Store__Member *self,
                                   struct bobbin_error *error);
/* founding_apply_log, after which the file of grants has the cluster's, less those of its members. */
enum bobbin_code job_wind_up_member(struct job *job, struct store *store, struct bobbin_error *error);

/* show.c */
json_t *json_of_member(const char *name, uint64_t id, const char *peer, const char *url);
#define JSON_OF_MEMBER(member) json_of_member((member)->name, (member)->id, (member)->peer, (member)->url)
#define NAME_SHOWN(member) TEXT_SHOWN(bytes_of_text((member)->name))

#endif
