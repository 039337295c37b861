/* The outside of a backup file: a signature, compressed blocks of one message each, and an empty block at the end. Each
 * block's checksum continues the one before, so none can be lost, repeated or moved unnoticed. */
#ifndef STORE_BACKUP_BLOCKS_H
#define STORE_BACKUP_BLOCKS_H

#include "base/arena.h"
#include "base/error.h"

#include <stdio.h>
#include <zstd.h>

/* Set the first two, or to write the first three, and leave the rest zero. */
struct blocks {
    FILE *file;
    const char *name;
    bool has_history; /* Which takes a format of its own. */
    uint64_t offset;
    uint32_t checksum; /* Of everything so far. */
    ZSTD_CCtx *compressor;
    struct arena arena;
};

void blocks_free(struct blocks *blocks); /* Leaves the file open. */

/* Unbuffered. NULL ends the file. */
enum bobbin_code blocks_write(struct blocks *blocks, const ProtobufCMessage *message, struct bobbin_error *error);

/* *out lasts until the next call. It is NULL at the file's proper end. */
enum bobbin_code blocks_read(struct blocks *blocks, const ProtobufCMessageDescriptor *type, void **out,
                             struct bobbin_error *error);
/* Checks the whole file and goes back to its start. It leaves a pipe alone, which reading then checks as it goes. */
enum bobbin_code blocks_verify(FILE *file, const char *name, void (*progress)(const char *, uint64_t, uint64_t),
                               struct bobbin_error *error);
bool blocks_are_in(int fd); /* Whether the file starts as a backup does. */
/* Says that the latest block is wrong, and what to do. */
enum bobbin_code blocks_explain(const struct blocks *blocks, const char *fault, struct bobbin_error *error);

#endif
