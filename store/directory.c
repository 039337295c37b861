/* The data directory: finding it empty, and keeping other processes out. */
#include "store/internal.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static enum bobbin_code explain_errno(const char *deed, const char *directory, struct bobbin_error *error)
{
    const char *advice = errno == EACCES    ? "Run this as the store's owner, or with sudo"
                         : errno == ENOTDIR ? "A store is a directory, so name that and not a file"
                         : errno == ENOENT  ? "Make the directory above it first"
                                            : NULL;
    error_format_errno(error, "%s %s", deed, directory);
    return error_advise(error, advice);
}

enum bobbin_code directory_lock(const char *directory, int *fd, struct bobbin_error *error)
{
    *fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0 && errno == ENOENT)
        return error_set(error, BOBBIN_NOT_FOUND, "there is no store: %s is missing. " ADVICE_ON_ABSENCE, directory);
    if (*fd < 0)
        return explain_errno("open", directory, error);
    if (flock(*fd, LOCK_EX | LOCK_NB) == 0)
        return BOBBIN_OK;
    enum bobbin_code code =
        errno == EWOULDBLOCK
            ? error_set(error, BOBBIN_HELD, "the store in %s is in use by a server or another command. End that first",
                        directory)
            : error_from_errno(error, "lock %s", directory);
    close(*fd);
    return code;
}

static bool is_listed(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

bool store_owns_file(const char *path)
{
    static const char *const names[] = {TABLES_FILE, JOURNAL_FILE, STORE_GRANTS_FILE, STORE_AUTHORITY_FILE,
                                        STORE_MEMBER_FILE};
    const char *name = basename(path);
    char folder[PATH_MAX], real[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    if (realpath(folder, real) != NULL && strcmp(basename(real), STORE_LOG_DIRECTORY) == 0 &&
        file_exists(real, "../" STORE_MEMBER_FILE))
        return true;
    return is_listed(name, names, COUNT_OF(names)) && file_exists(folder, TABLES_FILE);
}

/* An interrupted init, repair or join leaves its draft, and perhaps these beside it. */
static bool is_leftover(const char *directory, const char *name)
{
    static const char *const names[] = {INIT_DRAFT,           JOURNAL_FILE,      STORE_GRANTS_FILE,
                                        STORE_AUTHORITY_FILE, STORE_MEMBER_FILE, STORE_LOG_DIRECTORY};
    return is_listed(name, names, COUNT_OF(names)) && file_exists(directory, INIT_DRAFT);
}

static enum bobbin_code check_empty(const char *directory, struct bobbin_error *error)
{
    if (file_exists(directory, TABLES_FILE))
        return error_set(error, BOBBIN_MALFORMED, "%s already holds a store. Use that, or choose another directory",
                         directory);
    enum bobbin_code code = file_check_empty(directory, is_leftover, error);
    if (code == BOBBIN_OK &&
        file_exists(directory, INIT_DRAFT)) { /* Leftovers must not open the next store that is made here. */
        unlink(PATH_IN(directory, STORE_GRANTS_FILE));
        unlink(PATH_IN(directory, STORE_AUTHORITY_FILE));
        unlink(PATH_IN(directory, STORE_MEMBER_FILE));
    }
    return code;
}

static enum bobbin_code claim(const char *directory, bool must_be_empty, int *fd, struct bobbin_error *error)
{
    if (mkdir(directory, 0700) != 0 && errno != EEXIST)
        return explain_errno("create", directory, error);
    enum bobbin_code code = directory_lock(directory, fd, error);
    if (code != BOBBIN_OK)
        return code;
    code = must_be_empty ? check_empty(directory, error) : BOBBIN_OK;
    if (code == BOBBIN_OK && fchmod(*fd, 0700) != 0)
        code = error_from_errno(error, "make %s private", directory);
    if (code != BOBBIN_OK)
        close(*fd);
    return code;
}

enum bobbin_code directory_claim_empty(const char *directory, int *fd, struct bobbin_error *error)
{
    return claim(directory, true, fd, error);
}

enum bobbin_code directory_claim(const char *directory, int *fd, struct bobbin_error *error)
{
    static const char *const signs[] = {
        TABLES_FILE,       JOURNAL_FILE,         RESTORED_TABLES, RESTORED_JOURNAL,
        STORE_GRANTS_FILE, STORE_AUTHORITY_FILE, "bobbin.sock",   "restoring.new",
    };
    bool is_of_store = false;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        is_of_store |= file_exists(directory, signs[i]);
    return claim(directory, !is_of_store, fd, error);
}
