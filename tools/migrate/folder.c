#include "tools/migrate/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 8, ADDRESS_MAX = PATH_MAX / 2 };

bool name_ends_with(const char *name, const char *suffix)
{
    return strlen(name) >= strlen(suffix) && strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

/* Gives an absolute path with no slash at its end. The file store's setting is a URI, and people paste it. */
static enum bobbin_code read_address(const char *address, char out[PATH_MAX], struct bobbin_error *error)
{
    if (strncmp(address, "file:/", strlen("file:/")) == 0)
        address += strlen("file:");
    if (strstr(address, "://") != NULL)
        return error_set(error, BOBBIN_MALFORMED,
                         "%s is not a local directory. Copy the store with `hdfs dfs -get` or `-put`", address);
    char here[PATH_MAX] = "";
    if (address[0] != '/' && getcwd(here, sizeof here) == NULL)
        return error_from_errno(error, "find the current directory");
    if (snprintf(out, PATH_MAX, "%s/%s", here, address + strspn(address, "/")) >= ADDRESS_MAX)
        return error_set(error, BOBBIN_TOO_LARGE, "the directory's path is over the limit of %d bytes", ADDRESS_MAX);
    for (size_t end = strlen(out); end > 1 && out[end - 1] == '/'; end--)
        out[end - 1] = '\0';
    return BOBBIN_OK;
}

static bool is_named(const char *path, const char *name)
{
    return strcmp(strrchr(path, '/') + 1, name) == 0;
}

enum bobbin_code folder_find(const char *address, const char *root, const char *landmark, char out[PATH_MAX],
                             struct bobbin_error *error)
{
    if (read_address(address, out, error) != BOBBIN_OK)
        return error_code(error);
    if (name_ends_with(out, PARTIAL))
        return error_set(error, BOBBIN_MALFORMED, "%s is an export that did not finish", out);
    if (access(out, R_OK | X_OK) != 0)
        return error_from_errno(error, "open %s", out);
    if (access(PATH_IN(out, root), F_OK) == 0)
        snprintf(out + strlen(out), NAME_MAX, "/%s", root);
    if (is_named(out, root) || access(PATH_IN(out, landmark), F_OK) == 0)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_NOT_FOUND, "%s is not a store of this kind: it holds neither %s nor %s", out, root,
                     landmark);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* A new root */

static bool is_partial(const char *directory, const char *name)
{
    (void)directory;
    return name_ends_with(name, PARTIAL);
}

static enum bobbin_code start_draft(struct new_root *root, const char *given, struct bobbin_error *error)
{
    if (flock(root->lock, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? error_set(error, BOBBIN_HELD, "another command is using %s", root->parent)
                                    : error_from_errno(error, "lock %s", root->parent);
    if (access(given, F_OK) == 0 && file_check_empty(given, is_partial, error) != BOBBIN_OK)
        return error_code(error);
    snprintf(root->draft, sizeof root->draft, "%s/%s" PARTIAL, root->parent, root->name);
    folder_remove(root->draft);
    return mkdir(root->draft, 0700) == 0 ? BOBBIN_OK : error_from_errno(error, "create %s", root->draft);
}

enum bobbin_code new_root_open(struct new_root *root, const char *address, const char *name, struct bobbin_error *error)
{
    char given[PATH_MAX];
    if (read_address(address, given, error) != BOBBIN_OK)
        return error_code(error);
    *root = (struct new_root){.name = name};
    memcpy(root->parent, given, PATH_MAX);
    if (is_named(given, name))
        dirname(root->parent);
    root->made_parent = mkdir(root->parent, 0700) == 0;
    if (!root->made_parent && errno != EEXIST)
        return error_from_errno(error, "create %s", root->parent);
    root->lock = open(root->parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root->lock < 0)
        return error_from_errno(error, "open %s", root->parent);
    enum bobbin_code code = start_draft(root, given, error);
    if (code != BOBBIN_OK)
        new_root_close(root);
    return code;
}

/* One sync of the file system, since one for each of 200,000 files would take minutes. */
enum bobbin_code new_root_install(struct new_root *root, struct bobbin_error *error)
{
    if (syncfs(root->lock) != 0)
        return error_from_errno(error, "sync %s", root->draft);
    return file_rename(root->parent, strrchr(root->draft, '/') + 1, root->name, error);
}

void new_root_close(struct new_root *root)
{
    if (root->draft[0] != '\0')
        folder_remove(root->draft);
    if (root->made_parent)
        rmdir(root->parent); /* Only if it is empty. */
    close(root->lock);
}
