/* Tells the operator what an import or export skipped, and what it moved. */
#ifndef TOOLS_MIGRATE_ACCOUNT_H
#define TOOLS_MIGRATE_ACCOUNT_H

#include "tools/shared/options.h"

enum skip {
    SKIP_HARMLESS, /* An RM would not have recovered it either. */
    SKIP_LOSS,     /* It might have, so going on takes --force. */
};

struct account {
    const struct options *options;
    uint64_t skipped, losses;
    bool doubts_numbers; /* A loss was, or may have been, the epoch or the token sequence. */
};

void account_skip(struct account *account, enum skip skip, bytes name, const char *reason);
void account_skip_record(struct account *account, enum skip skip, const struct record_id *id, const char *reason);
/* Fails if there were losses and --force was not given. */
enum bobbin_code account_check(const struct account *account, struct bobbin_error *error);
/* `deed` is "imported" or "exported". */
void account_close(const struct account *account, const char *deed, const uint64_t records[BOBBIN_KINDS]);

/* Reasons that both directions give. */
#define REASON_NO_APP "its app is not there"
#define REASON_LOST_ATTEMPT "it is live and one of its attempts is lost, which an RM would start a second time"

#endif
