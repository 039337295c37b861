/* Where Hadoop's stores keep each record. A path is relative to the store's root, with no slash at either end. */
#ifndef TOOLS_MIGRATE_NAMES_H
#define TOOLS_MIGRATE_NAMES_H

#include "records/record.h"

#define NAME_APPS "RMAppRoot"
#define NAME_SECRETS "RMDTSecretManagerRoot"
#define NAME_ZOOKEEPER_TOKENS NAME_SECRETS "/RMDelegationTokensRoot"
#define NAME_ZOOKEEPER_KEYS NAME_SECRETS "/RMDTMasterKeysRoot"
#define NAME_AMRM "AMRMTokenSecretManagerRoot"
#define NAME_RESERVATIONS "ReservationSystemRoot"
#define NAME_PROXY "ProxyCARoot"
#define NAME_VERSION "RMVersionNode"
/* The file store keeps the token sequence after this, in the name of an empty file. */
#define NAME_SEQUENCE_FILE NAME_SECRETS "/RMDTSequenceNumber_"

/* ZooKeeper's is the one with a split index of 0. */
enum layout { LAYOUT_ZOOKEEPER, LAYOUT_LEVELDB, LAYOUT_FILES, LAYOUTS };

enum { NAME_PATH_MAX = RECORD_PLAN_MAX + 3 * RECORD_ID_TEXT_MAX };

const char *name_print(enum layout layout, const struct record_id *id, char out[NAME_PATH_MAX]); /* Returns `out`. */
/* Lasts until the end of the enclosing block. */
#define NAME_OF(layout, id) name_print(layout, id, (char[NAME_PATH_MAX]){0})

/* A plan borrows from `path`. BOBBIN_NOT_FOUND is for a name that an RM passes over, and BOBBIN_MALFORMED for one that
 * it may take for a record. */
enum bobbin_code name_parse(enum layout layout, bytes path, struct record_id *out, struct bobbin_error *error);

/* Fails if the record's plan cannot be one step of a path. */
enum bobbin_code name_check_plan(const struct record_id *id, struct bobbin_error *error);

#endif
