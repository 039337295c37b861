#include "tools/migrate/account.h"

#include "base/text.h"
#include "tools/shared/output.h"

#include <ctype.h>
#include <inttypes.h>

enum { SHOWN_MAX = 1024 };

void account_skip(struct account *account, enum skip skip, bytes name, const char *reason)
{
    account->skipped++;
    account->losses += skip == SKIP_LOSS;
    output_progress("", 0, 0);
    if (account->options->json)
        output_json(json_pack("{so so sb}", "id", output_json_text(name), "reason",
                              output_json_text(bytes_of_text(reason)), "loss", skip == SKIP_LOSS));
    else
        printf("Skipped %s (%s): %s.\n", text_escape(name, (char[SHOWN_MAX]){0}, SHOWN_MAX),
               skip == SKIP_LOSS ? "a loss" : "harmless",
               text_escape(bytes_of_text(reason), (char[SHOWN_MAX]){0}, SHOWN_MAX));
}

void account_skip_record(struct account *account, enum skip skip, const struct record_id *id, const char *reason)
{
    struct arena arena = {0};
    if (id->plan.len > 0)
        reason = arena_printf(&arena, "in plan \"%s\", %s", TEXT_SHOWN(id->plan), reason);
    account_skip(account, skip, bytes_of_text(RECORD_ID_SHOWN(id)), reason);
    arena_free(&arena);
}

enum bobbin_code account_check(const struct account *account, struct bobbin_error *error)
{
    fflush(stdout);
    if (account->losses == 0 || account->options->force)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_DAMAGED,
                     "%" PRIu64 " skipped item(s) may be state that an RM would recover, so nothing was written. To go "
                     "on without them, add --force",
                     account->losses);
}

static void close_as_json(const struct account *account, const char *deed, const uint64_t *records, uint64_t total)
{
    json_t *kinds = json_object();
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++)
        json_object_set_new(kinds, record_kind_plural(kind), json_integer((json_int_t)records[kind]));
    output_json(json_pack("{sI so sI sI}", deed, (json_int_t)total, "records", kinds, "skipped",
                          (json_int_t)account->skipped, "losses", (json_int_t)account->losses));
}

void account_close(const struct account *account, const char *deed, const uint64_t records[BOBBIN_KINDS])
{
    uint64_t total = 0;
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++)
        total += records[kind];
    if (account->options->json) {
        close_as_json(account, deed, records, total);
        return;
    }
    printf("%c%s %" PRIu64 " record(s): ", toupper((unsigned char)deed[0]), deed + 1, total);
    for (enum bobbin_kind kind = BOBBIN_APP; kind <= BOBBIN_TOKEN; kind++) {
        printf("%" PRIu64 " %s(s), ", records[kind], record_kind_name(kind));
        total -= records[kind];
    }
    printf("%" PRIu64 " other(s). Skipped %" PRIu64 ".\n", total, account->skipped);
}
