/* Standard base64, with padding. Results live in `arena`. */
#ifndef RECORDS_BASE64_H
#define RECORDS_BASE64_H

#include "base/arena.h"

char *base64_encode(struct arena *arena, bytes data);
bool base64_decode(struct arena *arena, bytes text, bytes *out);

#endif
