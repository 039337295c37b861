#include "store/repair/salvage.h"

#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPIED_MAX = 16 << 20 };

bytes salvage_value(struct salvage *salvage, const struct row *row)
{
    arena_reset(&salvage->scratch);
    return pages_read_value(&salvage->pages, row, &salvage->scratch);
}

static enum bobbin_code report(struct salvage *salvage, struct bobbin_error *error)
{
    struct store_repair *job = salvage->job;
    struct key buffer;
    enum bobbin_code code;
    bytes cursor = {0};
    job->progress("", 0, 0);
    do
        code = store_list_aside(salvage->contents, NULL, &cursor, salvage->arena, job->aside, error);
    while (code == BOBBIN_OK && cursor.len > 0);
    if (salvage_may_have_lost_others(salvage))
        SALVAGE_LOSS(salvage, "the index of records is damaged too, so others may be missing that cannot be counted");
    bytes version = key_of_kind(BOBBIN_STATE_VERSION, &buffer);
    if (tables_get(&salvage->contents->tables, TABLE_ASIDE, version, NULL)) /* An RM stores its own if there is none. */
        rows_remove(salvage->contents, version);
    return code;
}

static enum bobbin_code copy_file(struct salvage *salvage, const char *name, struct bobbin_error *error)
{
    bytes contents;
    enum bobbin_code code = file_read(PATH_IN(salvage->job->from, name), COPIED_MAX, salvage->arena, &contents, error);
    if (code != BOBBIN_OK)
        return code == BOBBIN_NOT_FOUND ? BOBBIN_OK : code;
    return draft_add_file(salvage->draft, name, contents, error);
}

static enum bobbin_code fill_draft(struct salvage *salvage, struct bobbin_error *error)
{
    struct store_repair *job = salvage->job;
    enum bobbin_code code = runs_salvage(salvage, error);
    if (code != BOBBIN_OK)
        return code;
    salvage_carry_aside(salvage);
    code = replay_journal(salvage, error);
    if (salvage_may_have_lost_others(salvage))
        losses_hold_back_unproven(salvage);
    if (code == BOBBIN_OK)
        code = report(salvage, error);
    if (code == BOBBIN_OK)
        numbers_advance(salvage);
    if (code == BOBBIN_OK)
        code = copy_file(salvage, STORE_AUTHORITY_FILE, error);
    if (code == BOBBIN_OK && !job->without_grants)
        code = copy_file(salvage, STORE_GRANTS_FILE, error);
    for (size_t kind = 0; kind < BOBBIN_KINDS; kind++)
        job->records += salvage->contents->totals.records[kind];
    return code;
}

static enum bobbin_code examine(struct salvage *salvage, const char *path, struct bobbin_error *error)
{
    struct stat file;
    if (swap_has_begun(salvage->job->from)) /* The tables and the journal may be of different stores. */
        return error_set(error, BOBBIN_MALFORMED, "a restore of %s was interrupted. `bobbin verify` finishes it",
                         salvage->job->from);
    if (salvage->pages.fd < 0 && !file_exists(salvage->job->from, TABLES_FILE))
        return error_set(error, BOBBIN_NOT_FOUND, "%s is missing, so there is nothing to salvage. " ADVICE_ON_ABSENCE,
                         path);
    if (salvage->pages.fd < 0 || fstat(salvage->pages.fd, &file) != 0)
        return error_from_errno(error, "open %s", path);
    salvage->pages = pages_of_file(salvage->pages.fd, (uint64_t)file.st_size);
    scan_file(salvage);
    if (state_check_format(path, salvage->format, error) != BOBBIN_OK)
        return error_code(error);
    if (salvage->newest_state == NULL && salvage->sighting_count == 0)
        return error_set(error, BOBBIN_DAMAGED,
                         "%s is too damaged: nothing of a store is left in it. `bobbin restore` a backup", path);
    replay_open(salvage);
    commit_choose(salvage);
    survey_commit(salvage);
    return BOBBIN_OK;
}

/* The server must be able to open what root has repaired for it. Later files go to the directory's owner anyway. */
static enum bobbin_code keep_owner(const struct salvage *salvage, struct bobbin_error *error)
{
    const struct store *contents = salvage->contents;
    struct stat old, new;
    if (geteuid() != 0 || fstat(contents->lock, &new) != 0 || new.st_uid != 0)
        return BOBBIN_OK;
    if (stat(salvage->job->from, &old) == 0 && fchown(contents->tables.fd, old.st_uid, old.st_gid) == 0 &&
        fchown(contents->lock, old.st_uid, old.st_gid) == 0)
        return BOBBIN_OK;
    return error_from_errno(error, "give %s to the owner of %s", salvage->job->to, salvage->job->from);
}

static enum bobbin_code salvage_store(struct salvage *salvage, struct bobbin_error *error)
{
    const char *path = arena_printf(salvage->arena, "%s", PATH_IN(salvage->job->from, TABLES_FILE));
    salvage->pages.fd = open(path, O_RDONLY | O_CLOEXEC);
    enum bobbin_code code = examine(salvage, path, error);
    uint64_t journal_bytes = salvage->has_journal_header ? salvage->journal.header.size : STORE_JOURNAL_DEFAULT;
    if (code == BOBBIN_OK)
        code = draft_open_new(salvage->job->to, journal_bytes, &salvage->draft, error);
    if (code != BOBBIN_OK)
        return code;
    salvage->contents = draft_contents(salvage->draft);
    if (keep_owner(salvage, error) != BOBBIN_OK || fill_draft(salvage, error) != BOBBIN_OK)
        return error_code(error);
    return draft_install(salvage->draft, error);
}

enum bobbin_code store_repair(struct store_repair *repair, struct arena *arena, struct bobbin_error *error)
{
    int lock;
    if (directory_lock(repair->from, &lock, error) != BOBBIN_OK)
        return error_code(error);
    struct salvage salvage = {.job = repair, .arena = arena};
    enum bobbin_code code = salvage_store(&salvage, error);
    draft_close(salvage.draft);
    journal_close(&salvage.journal);
    state_free(salvage.commit.state);
    state_free(salvage.newest_state);
    sealer_free(&salvage.sealer);
    arena_free(&salvage.scratch);
    if (salvage.pages.fd >= 0)
        close(salvage.pages.fd);
    close(lock);
    return code;
}
