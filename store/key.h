/* Keys: a byte for the kind, then the id's numbers, so that keys sort as Hadoop sorts ids. Attempts lie under their
 * app's key, and a reservation's plans under its own, so one prefix covers all that a removal takes. */
#ifndef STORE_KEY_H
#define STORE_KEY_H

#include "records/record.h"

enum { KEY_MAX = 511, KEY_NAME_MAX = RECORD_ID_TEXT_MAX + 160 };

/* A summary in history has its app's numbers under a kind that the public header does not count. */
#define KIND_SUMMARY ((enum bobbin_kind)BOBBIN_KINDS)
enum { KEY_KINDS = BOBBIN_KINDS + 1 };

struct key {
    size_t len;
    uint8_t data[KEY_MAX];
};

static inline bytes key_bytes(const struct key *key)
{
    return bytes_of(key->data, key->len);
}

/* These write to `out` and return a view of it. */
bytes key_encode(const struct record_id *id, struct key *out);
bytes key_of_kind(enum bobbin_kind kind, struct key *out); /* The prefix of its keys. */
bytes key_copy(bytes key, struct key *out);
bytes key_as(enum bobbin_kind kind, bytes key, struct key *out); /* Between an app's and its summary's, or empty. */

/* The kind is BOBBIN_ANY_KIND if this is no record's key. A plan points into `key`. */
struct record_id key_decode(bytes key);
enum bobbin_kind key_kind(bytes key);

/* The prefix shared by a run of 256 consecutive ids. */
bytes key_run(bytes key);
/* The key of the app that an app's or attempt's key belongs to. */
bytes key_app(bytes key);

/* The id, for a message. */
char *key_name(bytes key, char out[KEY_NAME_MAX]);
#define KEY_SHOWN(key) key_name(key, (char[KEY_NAME_MAX]){0})

#endif
