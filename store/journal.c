#include "store/journal.h"

#include "base/file.h"
#include "base/log.h"
#include "store/advice.h"
#include "store/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECOND_HEADER = JOURNAL_BLOCK / 2 };

/* It has a checksum of its own, so that frames after a bad one can be found without reading them. */
struct frame_header {
    uint32_t checksum;
    uint32_t body_checksum;
    uint64_t number;
    uint64_t body_size;
};

/* Of a header that starts with its checksum. Callers never learn the store's id, so a record that lingers in an old
 * frame cannot pass for a frame itself. */
static uint32_t header_checksum(uint64_t store_id, const void *header, size_t size)
{
    uint32_t salt = checksum(0, bytes_of(&store_id, sizeof store_id));
    return checksum(salt, bytes_of((const uint8_t *)header + sizeof(uint32_t), size - sizeof(uint32_t)));
}

/* Frames share no block, so writing one cannot tear another. */
static uint64_t frame_size(uint64_t body_size)
{
    return (sizeof(struct frame_header) + body_size + JOURNAL_BLOCK - 1) / JOURNAL_BLOCK * JOURNAL_BLOCK;
}

static bytes frame_buffer(struct journal *journal, size_t size)
{
    arena_reset(&journal->frame);
    return bytes_of(arena_alloc(&journal->frame, size), size);
}

static enum bobbin_code write_at(struct journal *journal, bytes data, uint64_t offset, struct bobbin_error *error)
{
    if (!file_write_at(journal->fd, data, (off_t)offset))
        return error_from_errno(error, "write %s", journal->path);
    return BOBBIN_OK;
}

static enum bobbin_code read_at(struct journal *journal, bytes into, uint64_t offset, struct bobbin_error *error)
{
    ssize_t size = pread(journal->fd, into.data, into.len, (off_t)offset);
    if (size < 0)
        return error_from_errno(error, "read %s", journal->path);
    if ((size_t)size < into.len)
        return error_set(error, BOBBIN_DAMAGED, "%s is cut short. " ADVICE_ON_DAMAGE, journal->path);
    return BOBBIN_OK;
}

static enum bobbin_code write_header(struct journal *journal, struct bobbin_error *error)
{
    struct journal_header *header = &journal->header;
    header->checksum = header_checksum(header->store_id, header, sizeof *header);
    enum bobbin_code code = write_at(journal, bytes_of(header, sizeof *header), 0, error);
    return code == BOBBIN_OK ? write_at(journal, bytes_of(header, sizeof *header), SECOND_HEADER, error) : code;
}

static enum bobbin_code read_header(struct journal *journal, uint64_t store_id, struct bobbin_error *error)
{
    struct journal_header *header = &journal->header;
    for (uint64_t offset = 0; offset <= SECOND_HEADER; offset += SECOND_HEADER) {
        enum bobbin_code code = read_at(journal, bytes_of(header, sizeof *header), offset, error);
        if (code != BOBBIN_OK || header->checksum == header_checksum(store_id, header, sizeof *header))
            return code;
    }
    return error_set(error, BOBBIN_DAMAGED, "%s is damaged or belongs to another store. " ADVICE_ON_DAMAGE,
                     journal->path);
}

static enum bobbin_code flush(struct journal *journal, struct bobbin_error *error)
{
    return fdatasync(journal->fd) == 0 ? BOBBIN_OK : error_from_errno(error, "flush %s", journal->path);
}

/* A block at a time: the kernel then caches the file in small pages, and a flush writes only the frame. */
enum bobbin_code journal_wipe(struct journal *journal, uint64_t *offset, uint64_t size, struct bobbin_error *error)
{
    static const uint8_t zeros[JOURNAL_BLOCK];
    enum bobbin_code code = BOBBIN_OK;
    *offset = MAX(*offset, MAX(journal->offset, JOURNAL_BLOCK)); /* New frames have erased what lay before. */
    uint64_t end = MIN(*offset + size, journal->header.size);
    for (; *offset < end && code == BOBBIN_OK; *offset += sizeof zeros) {
        size_t receipt = *offset == journal->offset && *offset > JOURNAL_BLOCK ? sizeof(struct frame_header) : 0;
        code = write_at(journal, bytes_of(zeros, sizeof zeros - receipt), *offset + receipt, error);
    }
    return code == BOBBIN_OK ? flush(journal, error) : code;
}

/* Real zeros rather than reserved space, so that flushing a frame never has to update the file's metadata. */
enum bobbin_code journal_create(const char *directory, const char *name, uint64_t store_id, uint64_t size,
                                struct bobbin_error *error)
{
    struct journal journal = {.path = PATH_IN(directory, name), .header = {.store_id = store_id, .size = size}};
    enum bobbin_code code = file_create(directory, name, &journal.fd, error);
    if (code != BOBBIN_OK)
        return code;
    code = write_header(&journal, error);
    if (code == BOBBIN_OK)
        code = journal_wipe(&journal, &(uint64_t){0}, size, error);
    close(journal.fd);
    return code;
}

enum bobbin_code journal_open(struct journal *journal, const char *directory, const char *name, uint64_t store_id,
                              struct bobbin_error *error)
{
    *journal = (struct journal){.path = must(strdup(PATH_IN(directory, name))), .offset = JOURNAL_BLOCK};
    journal->fd = open(journal->path, O_RDWR | O_CLOEXEC);
    if (journal->fd < 0 && errno == ENOENT)
        return error_set(error, BOBBIN_DAMAGED, "%s is missing, and may hold the latest writes. " ADVICE_ON_DAMAGE,
                         journal->path);
    if (journal->fd < 0)
        return error_from_errno(error, "open %s", journal->path);
    enum bobbin_code code = read_header(journal, store_id, error);
    uint8_t last;
    return code == BOBBIN_OK ? read_at(journal, bytes_of(&last, 1), journal->header.size - 1, error) : code;
}

void journal_close(struct journal *journal)
{
    if (journal->path != NULL && journal->fd >= 0)
        close(journal->fd);
    free(journal->path);
    arena_free(&journal->frame);
}

/* The number is 0 if no frame starts there. */
static enum bobbin_code read_frame_header(struct journal *journal, uint64_t offset, struct frame_header *header,
                                          struct bobbin_error *error)
{
    *header = (struct frame_header){0};
    if (offset >= journal->header.size)
        return BOBBIN_OK;
    enum bobbin_code code = read_at(journal, bytes_of(header, sizeof *header), offset, error);
    if (header->checksum != header_checksum(journal->header.store_id, header, sizeof *header) ||
        header->body_size > journal->header.size - offset - sizeof *header)
        header->number = 0;
    return code;
}

/* A frame is written only after the one before is flushed, so a later one proves that `number` was whole. There can be
 * none unless the journal is in use, since the first flush covers that mark. */
static enum bobbin_code check_end(struct journal *journal, uint64_t number, struct bobbin_error *error)
{
    if (!journal->header.in_use)
        return BOBBIN_NOT_FOUND;
    for (uint64_t offset = journal->offset; offset < journal->header.size; offset += JOURNAL_BLOCK) {
        struct frame_header header;
        enum bobbin_code code = read_frame_header(journal, offset, &header, error);
        if (code != BOBBIN_OK)
            return code;
        if (header.number > number)
            return error_set(error, BOBBIN_DAMAGED,
                             "%s is damaged: frame %" PRIu64 " was flushed and is now unreadable. " ADVICE_ON_DAMAGE,
                             journal->path, number);
    }
    return BOBBIN_NOT_FOUND;
}

enum bobbin_code journal_read(struct journal *journal, uint64_t number, bytes *body, struct bobbin_error *error)
{
    struct frame_header header;
    enum bobbin_code code = read_frame_header(journal, journal->offset, &header, error);
    if (code != BOBBIN_OK)
        return code;
    if (header.number != number || header.body_size == 0)
        return check_end(journal, number, error);
    *body = frame_buffer(journal, header.body_size);
    code = read_at(journal, *body, journal->offset + sizeof header, error);
    if (code != BOBBIN_OK)
        return code;
    if (checksum(0, *body) == header.body_checksum) {
        journal->offset += frame_size(header.body_size);
        return BOBBIN_OK;
    }
    code = check_end(journal, number, error);
    if (code == BOBBIN_NOT_FOUND)
        log_line(LOG_WARNING, "dropped the last frame of %s, number %" PRIu64 ": it is incomplete", journal->path,
                 number);
    return code;
}

static uint64_t size_of_file(const struct journal *journal)
{
    struct stat file;
    return fstat(journal->fd, &file) == 0 ? (uint64_t)file.st_size : 0;
}

bool journal_open_remains(struct journal *journal, const char *directory, uint64_t store_id)
{
    struct bobbin_error ignored;
    *journal = (struct journal){.path = must(strdup(PATH_IN(directory, JOURNAL_FILE))), .offset = JOURNAL_BLOCK};
    journal->fd = open(journal->path, O_RDONLY | O_CLOEXEC);
    struct journal_header *header = &journal->header;
    if (store_id == 0 && read_at(journal, bytes_of(header, sizeof *header), 0, &ignored) == BOBBIN_OK)
        store_id = header->store_id;
    if (read_header(journal, store_id, &ignored) == BOBBIN_OK)
        return true;
    *header = (struct journal_header){.store_id = store_id, .size = size_of_file(journal)};
    return false;
}

bool journal_is_cut(const struct journal *journal)
{
    return size_of_file(journal) < journal->header.size;
}

bool journal_next_remnant(struct journal *journal, uint64_t position, struct journal_remnant *out)
{
    struct bobbin_error ignored;
    struct frame_header header = {0};
    uint64_t start = 0;
    for (; header.number <= position; journal->offset += JOURNAL_BLOCK) {
        start = journal->offset;
        if (start + sizeof header > journal->header.size)
            return false;
        read_frame_header(journal, start, &header, &ignored);
    }
    bytes body = frame_buffer(journal, header.body_size);
    bool intact = read_at(journal, body, start + sizeof header, &ignored) == BOBBIN_OK &&
                  checksum(0, body) == header.body_checksum;
    *out = (struct journal_remnant){header.number, header.body_size == 0, intact ? body : (bytes){0}};
    return true;
}

uint64_t journal_size_for(size_t body_size)
{
    return JOURNAL_BLOCK + frame_size(body_size) + JOURNAL_BLOCK;
}

bool journal_fits(const struct journal *journal, size_t body_size)
{
    return journal->offset + frame_size(body_size) < journal->header.size; /* With a block left for its receipt. */
}

static bytes build_frame(struct journal *journal, uint64_t number, const ProtobufCMessage *body)
{
    struct frame_header header = {.number = number, .body_size = protobuf_c_message_get_packed_size(body)};
    bytes frame = frame_buffer(journal, frame_size(header.body_size));
    uint8_t *packed = frame.data + sizeof header;
    protobuf_c_message_pack(body, packed);
    memset(packed + header.body_size, 0, frame.len - sizeof header - header.body_size);
    header.body_checksum = checksum(0, bytes_of(packed, header.body_size));
    header.checksum = header_checksum(journal->header.store_id, &header, sizeof header);
    memcpy(frame.data, &header, sizeof header);
    return frame;
}

enum bobbin_code journal_append(struct journal *journal, uint64_t number, const ProtobufCMessage *body,
                                struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    if (!journal->header.in_use) {
        journal->header.in_use = true;
        code = write_header(journal, error);
    }
    bytes frame = build_frame(journal, number, body);
    if (code == BOBBIN_OK)
        code = write_at(journal, frame, journal->offset, error);
    journal->offset += frame.len;
    arena_reset(&journal->frame); /* Applying a large frame needs as much memory again. */
    return code;
}

/* The flush waits for these writes and reports their errors. */
void journal_begin_flush(struct journal *journal)
{
    sync_file_range(journal->fd, JOURNAL_BLOCK, 0, SYNC_FILE_RANGE_WRITE);
}

/* The receipt is an empty frame where the next one will go, so it costs no flush of its own. Once it is there, damage
 * to the frame before cannot be taken for a torn write. It fills its block, or the kernel would first read the rest
 * from the disk, unless it had that cached. */
enum bobbin_code journal_flush(struct journal *journal, uint64_t number, struct bobbin_error *error)
{
    struct frame_header receipt = {.number = number + 1};
    receipt.checksum = header_checksum(journal->header.store_id, &receipt, sizeof receipt);
    uint8_t block[JOURNAL_BLOCK] = {0};
    memcpy(block, &receipt, sizeof receipt);
    enum bobbin_code code = flush(journal, error);
    return code == BOBBIN_OK ? write_at(journal, bytes_of(block, sizeof block), journal->offset, error) : code;
}

enum bobbin_code journal_recycle(struct journal *journal, uint64_t committed, uint32_t shape,
                                 struct bobbin_error *error)
{
    journal->offset = JOURNAL_BLOCK;
    journal->header.committed = committed;
    journal->header.shape = shape;
    return write_header(journal, error);
}

enum bobbin_code journal_mark_continued(struct journal *journal, uint64_t next, struct bobbin_error *error)
{
    journal->header.committed = next;
    return write_header(journal, error);
}

enum bobbin_code journal_mark_stopped(struct journal *journal, struct bobbin_error *error)
{
    if (!journal->header.in_use)
        return BOBBIN_OK;
    journal->header.in_use = false;
    enum bobbin_code code = write_header(journal, error);
    return code == BOBBIN_OK ? flush(journal, error) : code;
}
