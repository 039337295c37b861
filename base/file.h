/* Files, with errors that name them. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/arena.h"
#include "base/error.h"

#include <limits.h>
#include <sys/types.h>

/* "directory/name", until the end of the enclosing block. One that is too long is left for the system to refuse. */
#define PATH_IN(directory, name) file_join(directory, name, (char[PATH_MAX + 1]){0})
char *file_join(const char *directory, const char *name, char out[PATH_MAX + 1]);

bool file_exists(const char *directory, const char *name);

/* Calls `visit` with each name in a directory, until one fails. */
typedef enum bobbin_code file_visitor(void *context, const char *name, struct bobbin_error *error);
enum bobbin_code file_list(const char *directory, file_visitor *visit, void *context, struct bobbin_error *error);
/* Fails if it holds anything but lost+found and what the caller's own interrupted work has left. */
typedef bool file_test(const char *directory, const char *name);
enum bobbin_code file_check_empty(const char *directory, file_test *is_leftover, struct bobbin_error *error);

/* Reads a file or pipe to its end, and puts a terminator after it. More than `limit` is BOBBIN_TOO_LARGE, and a
 * missing file BOBBIN_NOT_FOUND. */
enum bobbin_code file_read(const char *path, size_t limit, struct arena *arena, bytes *out, struct bobbin_error *error);

/* Carries on after short writes. False leaves the cause in errno. */
bool file_write_at(int fd, bytes data, off_t offset);

/* Gives the holes in a file real space, so that writing within it cannot meet a full disk. */
enum bobbin_code file_fill_holes(int fd, const char *path, struct bobbin_error *error);

/* Starts an empty private file, which root gives to the directory's owner so that the server can still read it. */
enum bobbin_code file_create(const char *directory, const char *name, int *fd, struct bobbin_error *error);
enum bobbin_code file_sync_directory(const char *directory, struct bobbin_error *error);
/* Renames a file that is already synced, durably. */
enum bobbin_code file_rename(const char *directory, const char *from, const char *to, struct bobbin_error *error);
/* Gives a private file new contents, atomically and durably. */
enum bobbin_code file_replace(const char *directory, const char *name, bytes contents, struct bobbin_error *error);

#endif
