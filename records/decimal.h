/* Numbers in ids, read and written as Java does. The C library's calls are too lax, and too slow for a load. */
#ifndef RECORDS_DECIMAL_H
#define RECORDS_DECIMAL_H

#include "base/bytes.h"

/* Takes an optional sign and digits off the front of `text`. False unless they lie within -max - 1 and max. */
bool decimal_take(bytes *text, int64_t max, int64_t *out);
/* As decimal_take, but the number must be all of `text`. */
bool decimal_parse(bytes text, int64_t max, int64_t *out);
/* Takes `prefix` off the front of `text`, if it is there. */
bool prefix_take(bytes *text, const char *prefix);

/* Writes `prefix`, any minus sign, at least `width` digits and a terminator. Returns where the terminator is. */
char *decimal_put(char *out, const char *prefix, int64_t number, int width);

#endif
