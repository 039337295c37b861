/* Contents that are built at leisure and become a store's in one step. Until then a crash or a full disk leaves things
 * as they were. Memory does not grow with the contents. */
#ifndef STORE_DRAFT_H
#define STORE_DRAFT_H

#include "store/store.h"

struct draft;

/* These set *out only on success. The caller must close it. */

/* For a new store. The directory must be empty or absent. */
enum bobbin_code draft_open_new(const char *directory, uint64_t journal_bytes, struct draft **out,
                                struct bobbin_error *error);
/* For a new store in place of one that is stopped, damaged or absent. draft_install_instead installs it. */
enum bobbin_code draft_open_instead(const char *directory, uint64_t journal_bytes, struct draft **out,
                                    struct bobbin_error *error);
/* To replace the records of an open store, whose claim, clients and settings carry on. One at a time. */
enum bobbin_code draft_open_beside(struct store *store, struct draft **out, struct bobbin_error *error);
void draft_close(struct draft *draft); /* Deletes it unless it was installed. Accepts NULL. */

/* In any order, though that of the ids is fastest. It checks what a write would, except the quota. BOBBIN_MALFORMED and
 * BOBBIN_TOO_LARGE refuse just this record; any other failure spoils the draft. */
enum bobbin_code draft_put(struct draft *draft, const struct record_id *id, bytes value, struct bobbin_error *error);
/* Whether it holds this record. `value`, which may be NULL, lasts until the next call. */
bool draft_get(struct draft *draft, const struct record_id *id, bytes *value);
/* An app takes its attempts along. */
enum bobbin_code draft_remove(struct draft *draft, const struct record_id *id, struct bobbin_error *error);
/* What it holds so far, for store_get, store_load and store_status. */
struct store *draft_contents(struct draft *draft);
/* Writes one of the server's files beside a new store. If that is never installed, the next to be made there deletes
 * it. */
enum bobbin_code draft_add_file(struct draft *draft, const char *name, bytes contents, struct bobbin_error *error);

/* For records that another holder wrote. Installing them fences the store's, and the scheduler awaits a takeover. */
void draft_end_claim(struct draft *draft);
/* Makes it durable and puts it in place. An open store then carries on with it. */
enum bobbin_code draft_install(struct draft *draft, struct bobbin_error *error);
/* The files that it replaces stay, with KEPT_SUFFIX and a number added to their names. */
enum bobbin_code draft_install_instead(struct draft *draft, unsigned *kept_number, struct bobbin_error *error);
#define KEPT_SUFFIX ".replaced-"

#endif
