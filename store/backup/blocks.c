#include "store/backup/blocks.h"

#include "store/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    FORMAT_WITHOUT_HISTORY = 1,
    FORMAT = 2,
    BLOCK_MAX = BOBBIN_RECORD_MAX + (4 << 20), /* Before compression or after. */
    COMPRESSION_LEVEL = 1,
};

static const struct signature {
    char magic[12];
    uint32_t format;
} signature = {"bobbinbackup", FORMAT};

struct block_header {
    uint32_t size, checksum;
};

void blocks_free(struct blocks *blocks)
{
    ZSTD_freeCCtx(blocks->compressor);
    arena_free(&blocks->arena);
}

static uint32_t chain(struct blocks *blocks, bytes body)
{
    uint32_t size = (uint32_t)body.len;
    return blocks->checksum = checksum(checksum(blocks->checksum, bytes_of(&size, sizeof size)), body);
}

/* Writing */

static bool put(struct blocks *blocks, bytes data)
{
    for (size_t done = 0; done < data.len;) {
        ssize_t written = writev(fileno(blocks->file), &(struct iovec){data.data + done, data.len - done}, 1);
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    blocks->offset += data.len;
    return true;
}

static bytes compress(struct blocks *blocks, bytes packed)
{
    if (blocks->compressor == NULL)
        blocks->compressor = must(ZSTD_createCCtx());
    size_t room = ZSTD_compressBound(packed.len);
    uint8_t *out = arena_alloc(&blocks->arena, room);
    size_t size = ZSTD_compressCCtx(blocks->compressor, out, room, packed.data, packed.len, COMPRESSION_LEVEL);
    return bytes_of(must(ZSTD_isError(size) ? NULL : out), size); /* With that room it can only lack memory. */
}

enum bobbin_code blocks_write(struct blocks *blocks, const ProtobufCMessage *message, struct bobbin_error *error)
{
    arena_reset(&blocks->arena);
    struct signature own = signature;
    own.format = blocks->has_history ? FORMAT : FORMAT_WITHOUT_HISTORY;
    bytes start = bytes_of(&own, blocks->offset == 0 ? sizeof own : 0);
    bytes body = message == NULL ? bytes_of_text("") : compress(blocks, arena_pack(&blocks->arena, message));
    blocks->checksum = checksum(blocks->checksum, start);
    struct block_header header = {(uint32_t)body.len, chain(blocks, body)};
    if (!put(blocks, start) || !put(blocks, bytes_of(&header, sizeof header)) || !put(blocks, body))
        return error_from_errno(error, "write %s", blocks->name);
    /* One large sync at the end would hold up a server that shares the disk. */
    sync_file_range(fileno(blocks->file), 0, 0, SYNC_FILE_RANGE_WRITE);
    return BOBBIN_OK;
}

/* Reading */

enum bobbin_code blocks_explain(const struct blocks *blocks, const char *fault, struct bobbin_error *error)
{
    return error_set(error, BOBBIN_DAMAGED, "%s is damaged: %s, by byte %" PRIu64 ". Use another copy or backup",
                     blocks->name, fault, blocks->offset);
}

static enum bobbin_code take(struct blocks *blocks, bytes into, struct bobbin_error *error)
{
    size_t size = fread(into.data, 1, into.len, blocks->file);
    blocks->offset += size;
    if (ferror(blocks->file))
        return error_from_errno(error, "read %s", blocks->name);
    return size == into.len ? BOBBIN_OK : blocks_explain(blocks, "it is cut short", error);
}

static enum bobbin_code read_signature(struct blocks *blocks, struct bobbin_error *error)
{
    struct signature found = {0};
    enum bobbin_code code = take(blocks, bytes_of(&found, sizeof found), error);
    if (!ferror(blocks->file) && memcmp(found.magic, signature.magic, sizeof found.magic) != 0)
        return error_set(error, BOBBIN_MALFORMED, "%s is %s. Give a file that `bobbin backup` wrote", blocks->name,
                         blocks->offset == 0 ? "empty" : "not a backup");
    if (code == BOBBIN_OK && found.format > FORMAT)
        return error_set(error, BOBBIN_UNSUPPORTED, "%s has format %u, and this bobbin reads up to %d. Use a newer one",
                         blocks->name, found.format, FORMAT);
    blocks->checksum = checksum(0, bytes_of(&found, sizeof found));
    return code;
}

bool blocks_are_in(int fd)
{
    char magic[sizeof signature.magic];
    return pread(fd, magic, sizeof magic, 0) == sizeof magic && memcmp(magic, signature.magic, sizeof magic) == 0;
}

static enum bobbin_code read_body(struct blocks *blocks, bytes *body, struct bobbin_error *error)
{
    struct block_header header;
    if ((blocks->offset == 0 && read_signature(blocks, error) != BOBBIN_OK) ||
        take(blocks, bytes_of(&header, sizeof header), error) != BOBBIN_OK)
        return error_code(error);
    if (header.size > BLOCK_MAX)
        return blocks_explain(blocks, "a block has an impossible size", error);
    arena_reset(&blocks->arena);
    *body = bytes_of(arena_alloc(&blocks->arena, header.size), header.size);
    if (take(blocks, *body, error) != BOBBIN_OK)
        return error_code(error);
    if (chain(blocks, *body) != header.checksum)
        return blocks_explain(blocks, "a block fails its checksum", error);
    if (body->len == 0 && getc(blocks->file) != EOF)
        return blocks_explain(blocks, "something follows its end", error);
    return BOBBIN_OK;
}

enum bobbin_code blocks_read(struct blocks *blocks, const ProtobufCMessageDescriptor *type, void **out,
                             struct bobbin_error *error)
{
    bytes body = {0};
    *out = NULL;
    enum bobbin_code code = read_body(blocks, &body, error);
    if (code != BOBBIN_OK || body.len == 0)
        return code;
    unsigned long long size = ZSTD_getFrameContentSize(body.data, body.len);
    if (size <= BLOCK_MAX) {
        uint8_t *packed = arena_alloc(&blocks->arena, size);
        if (ZSTD_decompress(packed, size, body.data, body.len) == size)
            *out = arena_unpack(&blocks->arena, type, bytes_of(packed, size));
    }
    return *out != NULL ? BOBBIN_OK : blocks_explain(blocks, "a block cannot be decoded", error);
}

enum bobbin_code blocks_verify(FILE *file, const char *name, void (*progress)(const char *, uint64_t, uint64_t),
                               struct bobbin_error *error)
{
    struct stat facts;
    off_t start = ftello(file);
    if (fstat(fileno(file), &facts) != 0 || !S_ISREG(facts.st_mode))
        return BOBBIN_OK;
    struct blocks blocks = {.file = file, .name = name};
    bytes body = {0};
    enum bobbin_code code;
    while ((code = read_body(&blocks, &body, error)) == BOBBIN_OK && body.len > 0)
        progress("verifying", blocks.offset, (uint64_t)facts.st_size);
    blocks_free(&blocks);
    return code != BOBBIN_OK || fseeko(file, start, SEEK_SET) == 0 ? code : error_from_errno(error, "rewind %s", name);
}
