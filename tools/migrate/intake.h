/* Where a format's reader hands over what it finds. Use it from the thread that called the reader. */
#ifndef TOOLS_MIGRATE_INTAKE_H
#define TOOLS_MIGRATE_INTAKE_H

#include "store/draft.h"
#include "tools/migrate/account.h"
#include "tools/migrate/names.h"

struct intake;
struct place;

/* Borrows the record. One that is not valid, repeats an id, or is an attempt without its app is skipped and told of
 * here; of two with one id the first stays. After a failure the reader must give up. */
enum bobbin_code intake_record(struct intake *intake, const struct record_id *id, bytes value,
                               struct bobbin_error *error);
/* The same for what lies at `path` below the root of one of Hadoop's stores, which is skipped if it names no record. */
enum bobbin_code intake_named(struct intake *intake, enum layout layout, bytes path, bytes value,
                              struct bobbin_error *error);
/* `name` may be any bytes. `reason` is a clause, such as "it is an unfinished write". */
void intake_skip(struct intake *intake, enum skip skip, bytes name, const char *reason);
/* The same for a record that is known by its id but cannot be read, which is a loss. */
void intake_lose(struct intake *intake, const struct record_id *id, const char *reason);
/* False, after skipping it, if `path` names no record. */
bool intake_name(struct intake *intake, enum layout layout, bytes path, struct record_id *id);

void intake_progress(struct intake *intake, uint64_t done, uint64_t total); /* In any unit. */
/* The reader has made sure that the source did not change while it was read, which spares a second reading. */
void intake_vouch(struct intake *intake);

/* Fills a draft from a source, and compares the two. */
enum bobbin_code intake_run(const struct place *source, struct draft *draft, struct account *account,
                            struct bobbin_error *error);

#endif
