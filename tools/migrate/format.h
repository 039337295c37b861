/* A way to keep an RM's records outside bobbin. `import` reads one and `export` writes one. */
#ifndef TOOLS_MIGRATE_FORMAT_H
#define TOOLS_MIGRATE_FORMAT_H

#include "tools/migrate/intake.h"
#include "tools/shared/options.h"

struct place {
    const struct format *format;
    const char *address; /* What follows the scheme. Never empty. */
    const struct options *options;
};

struct format {
    const char *scheme;
    /* The version of Hadoop's store class, which is checked on import and written on export in place of ours. It is
     * zero for a format that no RM reads. */
    int32_t major, minor;

    /* Hands over every record, in any order, and tells of all else that it meets. It changes nothing, and fails if the
     * place is not a store. It is called a second time, to compare, unless it has called intake_vouch. */
    enum bobbin_code (*read)(const struct place *source, struct intake *intake, struct bobbin_error *error);

    /* Fails unless the place is empty or absent, and writes nothing there yet. Sets *target only on success. */
    enum bobbin_code (*open)(const struct place *place, void **target, struct bobbin_error *error);
    /* Says why the target cannot hold this record, as a failure. Asked of all before any is written. May be NULL. */
    enum bobbin_code (*can_hold)(void *target, const struct record_id *id, bytes value, struct bobbin_error *error);
    /* Tells how many records will come. May be NULL. */
    void (*expect)(void *target, uint64_t records);
    /* Borrows the record. They come in the order of their ids, and each attempt follows its app. */
    enum bobbin_code (*write)(void *target, const struct record_id *id, bytes value, struct bobbin_error *error);
    /* Makes the target durable. Until then it must not pass for a store, even after a power cut. */
    enum bobbin_code (*finish)(void *target, struct bobbin_error *error);
    /* Frees the target, and takes away what was written unless it was finished. */
    void (*close)(void *target);
};

extern const struct format format_zookeeper, format_leveldb, format_files, format_jsonl;

/* From "leveldb:/var/rmstore" and the like. Borrows its arguments. */
enum bobbin_code place_parse(const char *text, const struct options *options, struct place *out,
                             struct bobbin_error *error);

#endif
