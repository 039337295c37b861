/* Putting restored files in the place of a store's, which may be damaged or missing. No rename moves two files at
 * once, so a marker decides: before it is there nothing has changed, and once it is, whoever comes next finishes. */
#include "store/draft.h"

#include "base/file.h"
#include "store/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MARKER "restoring" /* It holds the number for the files that are kept. */

static const struct {
    const char *name, *restored;
} files[] = {{TABLES_FILE, RESTORED_TABLES}, {JOURNAL_FILE, RESTORED_JOURNAL}};

#define KEPT_NAME(name, number) kept_name(name, number, (char[NAME_MAX]){0})
static char *kept_name(const char *name, unsigned number, char out[NAME_MAX])
{
    snprintf(out, NAME_MAX, "%s" KEPT_SUFFIX "%u", name, number);
    return out;
}

static enum bobbin_code keep(const char *directory, const char *name, unsigned number, struct bobbin_error *error)
{
    return file_exists(directory, name) ? file_rename(directory, name, KEPT_NAME(name, number), error) : BOBBIN_OK;
}

/* Only the credentials show that what is called "log" is a member's, so they go last. */
static enum bobbin_code keep_members_files(const char *directory, unsigned number, struct bobbin_error *error)
{
    if (file_exists(directory, STORE_MEMBER_FILE) && keep(directory, STORE_LOG_DIRECTORY, number, error) != BOBBIN_OK)
        return error_code(error);
    return keep(directory, STORE_MEMBER_FILE, number, error);
}

static enum bobbin_code swap_file(const char *directory, const char *name, const char *restored, unsigned number,
                                  struct bobbin_error *error)
{
    if (!file_exists(directory, restored))
        return BOBBIN_OK;
    if (keep(directory, name, number, error) != BOBBIN_OK)
        return error_code(error);
    return file_rename(directory, restored, name, error);
}

bool swap_has_begun(const char *directory)
{
    return file_exists(directory, MARKER);
}

enum bobbin_code swap_finish(const char *directory, struct bobbin_error *error)
{
    if (!swap_has_begun(directory))
        return BOBBIN_OK;
    struct arena arena = {0};
    bytes text;
    enum bobbin_code code = file_read(PATH_IN(directory, MARKER), NAME_MAX, &arena, &text, error);
    unsigned number = code == BOBBIN_OK ? (unsigned)strtoul((char *)text.data, NULL, 10) : 0;
    arena_free(&arena);
    if (code == BOBBIN_OK) /* A process that was killed may have left steps that are not durable yet. */
        code = file_sync_directory(directory, error);
    for (size_t i = 0; i < COUNT_OF(files) && code == BOBBIN_OK; i++)
        code = swap_file(directory, files[i].name, files[i].restored, number, error);
    if (code == BOBBIN_OK)
        code = keep_members_files(directory, number, error);
    if (code == BOBBIN_OK && unlink(PATH_IN(directory, MARKER)) != 0)
        code = error_from_errno(error, "remove %s/" MARKER, directory);
    return code == BOBBIN_OK ? code : error_prefix(error, "the next command will finish the restore");
}

enum bobbin_code swap_begin(const char *directory, unsigned *number, struct bobbin_error *error)
{
    *number = 1;
    while (file_exists(directory, KEPT_NAME(TABLES_FILE, *number)) ||
           file_exists(directory, KEPT_NAME(JOURNAL_FILE, *number)) ||
           file_exists(directory, KEPT_NAME(STORE_LOG_DIRECTORY, *number)))
        ++*number;
    char text[16];
    snprintf(text, sizeof text, "%u\n", *number);
    enum bobbin_code code = file_sync_directory(directory, error);
    if (code == BOBBIN_OK)
        code = file_replace(directory, MARKER, bytes_of_text(text), error);
    return swap_has_begun(directory) ? swap_finish(directory, error) : code;
}

void swap_abandon(const char *directory)
{
    if (swap_has_begun(directory))
        return;
    unlink(PATH_IN(directory, MARKER ".new"));
    unlink(PATH_IN(directory, RESTORED_JOURNAL));
    unlink(PATH_IN(directory, RESTORED_TABLES));
}
