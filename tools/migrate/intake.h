/* Where a format's reader hands over what it finds. Use it from the thread that called the reader. */
#ifndef TOOLS_MIGRATE_INTAKE_H
#define TOOLS_MIGRATE_INTAKE_H

#include "tools/migrate/names.h"

struct intake;

enum skip {
    SKIP_HARMLESS, /* An RM would not have recovered it either. */
    SKIP_LOSS,     /* It might have, so going on takes --force. */
};

/* Borrows the record. One that is not valid, repeats an id, or is an attempt without its app is skipped and told of
 * here; of two with one id the first stays. After a failure the reader must give up. */
enum bobbin_code intake_record(struct intake *intake, const struct record_id *id, bytes value,
                               struct bobbin_error *error);
/* The same for what lies at `path` below the root of one of Hadoop's stores, which is skipped if it names no record. */
enum bobbin_code intake_named(struct intake *intake, enum layout layout, bytes path, bytes value,
                              struct bobbin_error *error);
/* `name` may be any bytes. `reason` is a clause, such as "it is an unfinished write". */
void intake_skip(struct intake *intake, enum skip skip, bytes name, const char *reason);

void intake_progress(struct intake *intake, uint64_t done, uint64_t total); /* In any unit. */
/* The reader has made sure that the source did not change while it was read, which spares a second reading. */
void intake_vouch(struct intake *intake);

#endif
