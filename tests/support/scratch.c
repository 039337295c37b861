#include "tests/support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

struct arena scratch_arena;
struct bobbin_error last_error;

static char *directory;

const char *scratch_path(const char *name)
{
    if (directory == NULL) {
        const char *parent = getenv("TMPDIR");
        directory = mkdtemp(arena_printf(&scratch_arena, "%s/bobbin-XXXXXX", parent == NULL ? P_tmpdir : parent));
        cr_assert_not_null(directory);
    }
    return arena_printf(&scratch_arena, "%s/%s", directory, name);
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file;
    (void)type;
    (void)place;
    return remove(path);
}

void scratch_remove(void)
{
    if (directory != NULL)
        nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    arena_free(&scratch_arena);
}

bytes scratch_read(const char *path)
{
    bytes contents;
    ASSERT_OK(file_read(path, 1 << 30, &scratch_arena, &contents, &last_error));
    return contents;
}

void scratch_write(const char *path, bytes contents)
{
    FILE *file = fopen(path, "wb");
    cr_assert_not_null(file);
    cr_assert(contents.len == 0 || fwrite(contents.data, contents.len, 1, file) == 1);
    cr_assert_eq(fclose(file), 0);
}

struct record_id id_of(const char *text)
{
    const char *plan = strchr(text, '@');
    struct record_id id;
    ASSERT_OK(record_id_parse(bytes_of(text, strcspn(text, "@")), bytes_of_text(plan == NULL ? NULL : plan + 1), &id,
                              &last_error));
    return id;
}
