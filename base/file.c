#include "base/file.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

char *file_join(const char *directory, const char *name, char out[PATH_MAX + 1])
{
    snprintf(out, PATH_MAX + 1, "%s/%s", directory, name);
    return out;
}

bool file_exists(const char *directory, const char *name)
{
    return access(PATH_IN(directory, name), F_OK) == 0;
}

enum bobbin_code file_list(const char *directory, file_visitor *visit, void *context, struct bobbin_error *error)
{
    DIR *listing = opendir(directory);
    if (listing == NULL)
        return error_from_errno(error, "list %s", directory);
    enum bobbin_code code = BOBBIN_OK;
    for (const struct dirent *entry; code == BOBBIN_OK && (errno = 0, entry = readdir(listing)) != NULL;) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            code = visit(context, entry->d_name, error);
    }
    if (code == BOBBIN_OK && errno != 0)
        code = error_from_errno(error, "list %s", directory);
    closedir(listing);
    return code;
}

struct emptiness {
    const char *directory;
    file_test *is_leftover;
};

static enum bobbin_code refuse_entry(void *context, const char *name, struct bobbin_error *error)
{
    const struct emptiness *wanted = context;
    if (strcmp(name, "lost+found") == 0 || wanted->is_leftover(wanted->directory, name))
        return BOBBIN_OK;
    return error_set(error, BOBBIN_MALFORMED, "%s is not empty: it holds %s. Choose a new or empty directory",
                     wanted->directory, TEXT_SHOWN(bytes_of_text(name)));
}

enum bobbin_code file_check_empty(const char *directory, file_test *is_leftover, struct bobbin_error *error)
{
    return file_list(directory, refuse_entry, &(struct emptiness){directory, is_leftover}, error);
}

enum bobbin_code file_read(const char *path, size_t limit, struct arena *arena, bytes *out, struct bobbin_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (file == NULL && (errno == ENOENT || errno == ENOTDIR))
        return error_set(error, BOBBIN_NOT_FOUND, "read %s: there is no such file", path);
    if (file == NULL)
        return error_from_errno(error, "read %s", path);
    enum bobbin_code code = BOBBIN_OK;
    uint8_t *contents = NULL;
    size_t size = 0;
    for (size_t capacity = 0; size == capacity && size <= limit;) {
        capacity = MIN(4 * capacity + BUFSIZ, limit + 1);
        contents = must(realloc(contents, capacity));
        size += fread(contents + size, 1, capacity - size, file);
    }
    if (ferror(file))
        code = error_from_errno(error, "read %s", path);
    else if (size > limit)
        code = error_set(error, BOBBIN_TOO_LARGE, "read %s: it is over the limit of %s", path, SIZE_SHOWN(limit));
    else
        *out = bytes_of(arena_text(arena, bytes_of(contents, size)), size);
    free(contents);
    fclose(file);
    return code;
}

bool file_write_at(int fd, bytes data, off_t offset)
{
    for (size_t done = 0; done < data.len;) {
        ssize_t written = pwrite(fd, data.data + done, data.len - done, offset + (off_t)done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

enum bobbin_code file_fill_holes(int fd, const char *path, struct bobbin_error *error)
{
    struct stat file;
    if (fstat(fd, &file) != 0)
        return error_from_errno(error, "measure %s", path);
    if (file.st_blocks * S_BLKSIZE < file.st_size && (errno = posix_fallocate(fd, 0, file.st_size)) != 0)
        return error_from_errno(error, "fill the holes of the sparse file %s", path);
    return BOBBIN_OK;
}

enum bobbin_code file_create(const char *directory, const char *name, int *fd, struct bobbin_error *error)
{
    struct stat owner;
    *fd = open(PATH_IN(directory, name), O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (*fd >= 0 && (geteuid() != 0 || (stat(directory, &owner) == 0 && fchown(*fd, owner.st_uid, owner.st_gid) == 0)))
        return BOBBIN_OK;
    enum bobbin_code code = error_from_errno(error, "create %s/%s", directory, name);
    if (*fd >= 0)
        close(*fd);
    return code;
}

enum bobbin_code file_sync_directory(const char *directory, struct bobbin_error *error)
{
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(error, "open %s", directory);
    enum bobbin_code code = fsync(fd) == 0 ? BOBBIN_OK : error_from_errno(error, "sync %s", directory);
    close(fd);
    return code;
}

enum bobbin_code file_rename(const char *directory, const char *from, const char *to, struct bobbin_error *error)
{
    if (rename(PATH_IN(directory, from), PATH_IN(directory, to)) != 0)
        return error_from_errno(error, "rename %s/%s to %s", directory, from, to);
    return file_sync_directory(directory, error);
}

enum bobbin_code file_replace(const char *directory, const char *name, bytes contents, struct bobbin_error *error)
{
    char draft[NAME_MAX];
    snprintf(draft, sizeof draft, "%s.new", name);
    int fd;
    enum bobbin_code code = file_create(directory, draft, &fd, error);
    if (code != BOBBIN_OK)
        return code;
    if (!file_write_at(fd, contents, 0) || fsync(fd) != 0)
        code = error_from_errno(error, "write %s/%s", directory, draft);
    close(fd);
    return code == BOBBIN_OK ? file_rename(directory, draft, name, error) : code;
}
