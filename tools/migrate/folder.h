/* A store of Hadoop's on a local disk: a root with a fixed name, inside the directory that the RM's setting gives. An
 * address may name either. */
#ifndef TOOLS_MIGRATE_FOLDER_H
#define TOOLS_MIGRATE_FOLDER_H

#include "base/file.h"

/* Finds the root. One that was copied under another name is known by `landmark`, which every root holds. */
enum bobbin_code folder_find(const char *address, const char *root, const char *landmark, char out[PATH_MAX],
                             struct bobbin_error *error);

void folder_remove(const char *path); /* With all that it holds, as far as it can. It follows no link. */

/* A root that is built under another name. */
struct new_root {
    const char *name;
    char parent[PATH_MAX], draft[PATH_MAX + NAME_MAX];
    int lock; /* On the parent. */
    bool made_parent;
};

/* Fails unless what the address names is empty or absent. After success the caller must close it. */
enum bobbin_code new_root_open(struct new_root *root, const char *address, const char *name,
                               struct bobbin_error *error);
enum bobbin_code new_root_install(struct new_root *root, struct bobbin_error *error);
void new_root_close(struct new_root *root); /* Removes it unless it was installed. */

/* What a target is called until it is whole. */
#define PARTIAL ".partial"

bool name_ends_with(const char *name, const char *suffix);

#endif
