#include "store/seal.h"

#include <isa-l/crc.h>

enum compression { UNCOMPRESSED, ZSTANDARD };

enum {
    CHECKSUM_SIZE = 4,
    HEADER_SIZE = 5,
    LARGEST_AHEAD = 64 << 10,
    COMPRESSION_LEVEL = -1, /* No entropy coding: on records this small it triples the time and saves 2%. */
};

uint32_t checksum(uint32_t before, bytes data)
{
    return ~crc32_iscsi(data.data, (int)data.len, ~before);
}

static uint32_t checksum_of_sealed(bytes key, bytes sealed)
{
    return checksum(checksum(0, key), bytes_of(sealed.data + CHECKSUM_SIZE, sealed.len - CHECKSUM_SIZE));
}

/* The compressed size, or 0 unless that saves an eighth. */
static size_t compress(struct sealer *sealer, bytes value, uint8_t *out)
{
    if (value.len < SMALLEST_TO_COMPRESS)
        return 0;
    if (sealer->compressor == NULL)
        sealer->compressor = must(ZSTD_createCCtx());
    size_t size = ZSTD_compressCCtx(sealer->compressor, out, value.len, value.data, value.len, COMPRESSION_LEVEL);
    return ZSTD_isError(size) || size > value.len - value.len / 8 ? 0 : size;
}

static void reset_output(struct sealer *sealer)
{
    arena_reset(&sealer->output);
    sealer->ahead = (struct sealing){0};
}

uint8_t *seal_room(struct arena *arena, bytes value)
{
    return arena_alloc(arena, HEADER_SIZE + value.len);
}

bytes seal_into(struct sealer *sealer, bytes key, bytes value, uint8_t *out)
{
    size_t compressed = compress(sealer, value, out + HEADER_SIZE);
    if (compressed == 0 && value.len > 0)
        memcpy(out + HEADER_SIZE, value.data, value.len);
    out[CHECKSUM_SIZE] = compressed == 0 ? UNCOMPRESSED : ZSTANDARD;
    bytes sealed = bytes_of(out, HEADER_SIZE + (compressed == 0 ? value.len : compressed));
    uint32_t sum = checksum_of_sealed(key, sealed);
    memcpy(out, &sum, sizeof sum);
    return sealed;
}

bytes seal(struct sealer *sealer, bytes key, bytes value)
{
    struct sealing ahead = sealer->ahead;
    if (ahead.sealed.len > 0 && bytes_equal(key, ahead.key) && bytes_equal(value, ahead.value))
        return ahead.sealed;
    reset_output(sealer);
    return seal_into(sealer, key, value, seal_room(&sealer->output, value));
}

void seal_ahead(struct sealer *sealer, bytes key, bytes value)
{
    if (value.len < SMALLEST_TO_COMPRESS || value.len > LARGEST_AHEAD)
        return;
    bytes sealed = seal(sealer, key, value);
    sealer->ahead = (struct sealing){arena_bytes(&sealer->output, key), arena_bytes(&sealer->output, value), sealed};
}

static bool has_possible_size(bytes sealed)
{
    return sealed.len >= HEADER_SIZE && sealed.len <= SEALED_MAX;
}

uint32_t seal_checksum(bytes sealed)
{
    uint32_t sum = 0;
    if (has_possible_size(sealed))
        memcpy(&sum, sealed.data, sizeof sum);
    return sum;
}

size_t seal_value_size(bytes sealed)
{
    if (!has_possible_size(sealed))
        return 0;
    if (sealed.data[CHECKSUM_SIZE] == UNCOMPRESSED)
        return sealed.len - HEADER_SIZE;
    unsigned long long size = ZSTD_getFrameContentSize(sealed.data + HEADER_SIZE, sealed.len - HEADER_SIZE);
    return size <= BOBBIN_RECORD_MAX ? size : 0;
}

bool seal_is_intact(bytes key, bytes sealed)
{
    return has_possible_size(sealed) && seal_checksum(sealed) == checksum_of_sealed(key, sealed);
}

bool unseal_into(struct sealer *sealer, bytes sealed, struct arena *arena, bytes *value)
{
    bytes contents = bytes_of(sealed.data + HEADER_SIZE, sealed.len - HEADER_SIZE);
    if (sealed.data[CHECKSUM_SIZE] == UNCOMPRESSED) {
        *value = contents;
        return true;
    }
    if (sealer->decompressor == NULL)
        sealer->decompressor = must(ZSTD_createDCtx());
    size_t size = seal_value_size(sealed);
    *value = bytes_of(arena_alloc(arena, size), size);
    return ZSTD_decompressDCtx(sealer->decompressor, value->data, size, contents.data, contents.len) == size;
}

bool unseal_intact(struct sealer *sealer, bytes sealed, bytes *value)
{
    reset_output(sealer);
    return unseal_into(sealer, sealed, &sealer->output, value);
}

bool unseal(struct sealer *sealer, bytes key, bytes sealed, bytes *value)
{
    return seal_is_intact(key, sealed) && unseal_intact(sealer, sealed, value);
}

bytes unseal_remains(struct sealer *sealer, bytes sealed)
{
    bytes value;
    if (!has_possible_size(sealed))
        return (bytes){0};
    return unseal_intact(sealer, sealed, &value) ? value
                                                 : bytes_of(sealed.data + HEADER_SIZE, sealed.len - HEADER_SIZE);
}

void sealer_free(struct sealer *sealer)
{
    ZSTD_freeCCtx(sealer->compressor);
    ZSTD_freeDCtx(sealer->decompressor);
    arena_free(&sealer->output);
}
