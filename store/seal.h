/* A sealed value is a checksum over key and contents, a byte that names the compression, and the contents.
 * LMDB has no checksums of its own. */
#ifndef STORE_SEAL_H
#define STORE_SEAL_H

#include "base/arena.h"

#include <bobbin.h>
#include <zstd.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored integers are little-endian, and copied as they are");

enum { SEALED_MAX = 5 + BOBBIN_RECORD_MAX, SMALLEST_TO_COMPRESS = 256 };

/* CRC32C of `data`, continuing from `before`; start from 0. */
uint32_t checksum(uint32_t before, bytes data);

/* A zeroed sealer is ready for use. What it returns lasts until its next use. */
struct sealer {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    struct arena output;
    struct sealing {
        bytes key, value, sealed;
    } ahead; /* In `output`. */
};

bytes seal(struct sealer *sealer, bytes key, bytes value);
/* The same in two steps, to last as long as `arena`. `out` is the room for that value. */
uint8_t *seal_room(struct arena *arena, bytes value);
bytes seal_into(struct sealer *sealer, bytes key, bytes value, uint8_t *out);
/* For a caller with time to spare. If the sealer's next use is to seal the same, that costs only a comparison. */
void seal_ahead(struct sealer *sealer, bytes key, bytes value);
/* False if it is damaged. *value may point into `sealed`. */
bool unseal(struct sealer *sealer, bytes key, bytes sealed, bytes *value);
bool unseal_intact(struct sealer *sealer, bytes sealed, bytes *value); /* Once seal_is_intact has said so. */
bool unseal_into(struct sealer *sealer, bytes sealed, struct arena *arena, bytes *value); /* The same, to last. */
/* Checks nothing. What cannot be decompressed comes as it is. */
bytes unseal_remains(struct sealer *sealer, bytes sealed);
void sealer_free(struct sealer *sealer);

bool seal_is_intact(bytes key, bytes sealed);
/* These two read the header alone, and accept a damaged value. */
uint32_t seal_checksum(bytes sealed);
size_t seal_value_size(bytes sealed);

#endif
