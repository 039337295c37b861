/* Records as JSON objects: "id", "plan" for a reservation, then the record's own fields under Hadoop's names. */
#ifndef RECORDS_JSON_H
#define RECORDS_JSON_H

#include "records/record.h"

#include <jansson.h>

/* Without `show_secrets`, each secret and each set of unknown fields reads "<redacted>". The caller owns *out. */
enum bobbin_code record_to_json(const struct record_id *id, bytes value, bool show_secrets, json_t **out,
                                struct bobbin_error *error);

/* Reads what record_to_json writes, or what a person would, and refuses a redacted record. `id` comes in with its kind
 * and any plan, and with `has_id` if the caller knows the numbers too; the object must agree, and fills in the rest.
 * The results live in `arena`. */
enum bobbin_code record_from_json(json_t *object, struct record_id *id, bool has_id, struct arena *arena, bytes *value,
                                  struct bobbin_error *error);

#endif
