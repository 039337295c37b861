/* A hash of all that the members of a cluster must agree on, at one instant. It is worked out a page at a time from the
 * records themselves, while writes go on. */
#ifndef STORE_DIGEST_H
#define STORE_DIGEST_H

#include "store/store.h"

enum { DIGEST_SIZE = 32 };

struct digest;

struct digest *digest_begin(struct store *store); /* Close it before the store. */
/* It fills `out` on setting *has_ended. */
enum bobbin_code digest_step(struct digest *digest, bool *has_ended, uint8_t out[DIGEST_SIZE],
                             struct bobbin_error *error);
void digest_close(struct digest *digest); /* Accepts NULL. */

#endif
