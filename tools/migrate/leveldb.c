/* The store of LeveldbRMStateStore. Its leveldbjni 1.8 has today's file formats, but knows tables only as .sst. */
#include "tools/migrate/folder.h"
#include "tools/migrate/format.h"

#include <errno.h>
#include <fcntl.h>
#include <leveldb/c.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOT "yarn-rm-state"
#define COPY "import.tmp" /* In our data directory, which is private. */

enum {
    OPEN_FILES = 20, /* Each is mapped, so this bounds the memory. */
    COPIED_MAX = 1 << 30,
    ENDING = sizeof ".sst" - 1,
};

/* Frees `complaint`, which is NULL if all went well. */
static enum bobbin_code outcome(char *complaint, struct bobbin_error *error)
{
    if (complaint == NULL)
        return BOBBIN_OK;
    bool is_damage = bytes_start_with(bytes_of_text(complaint), bytes_of_text("Corruption"));
    enum bobbin_code code = error_set(error, is_damage ? BOBBIN_DAMAGED : BOBBIN_FAILED, "LevelDB: %s", complaint);
    leveldb_free(complaint);
    return code;
}

enum opening { STRICT, LENIENT, NEW };

static enum bobbin_code open_database(const char *path, enum opening opening, leveldb_t **out,
                                      struct bobbin_error *error)
{
    char *complaint = NULL;
    leveldb_options_t *options = leveldb_options_create();
    leveldb_options_set_create_if_missing(options, opening == NEW);
    leveldb_options_set_paranoid_checks(options, opening != LENIENT);
    leveldb_options_set_max_open_files(options, OPEN_FILES);
    *out = leveldb_open(options, path, &complaint);
    leveldb_options_destroy(options);
    return outcome(complaint, error);
}

static const char *as_old_table(const char *name, char out[NAME_MAX + 1])
{
    snprintf(out, NAME_MAX + 1, "%.*s.sst", (int)(strlen(name) - ENDING), name);
    return out;
}
#define AS_OLD_TABLE(name) as_old_table(name, (char[NAME_MAX + 1]){0})

/* Reading. Opening a database rewrites it, so what is opened is a copy. */

struct copy {
    const char *original, *path;
    bool has_log;
};

/* A link will do for a table, since the library reads the old name but never writes to it. */
static enum bobbin_code copy_entry(void *context, const char *name, struct bobbin_error *error)
{
    struct copy *copy = context;
    const char *from = PATH_IN(copy->original, name);
    if (name_ends_with(name, ".sst") || name_ends_with(name, ".ldb"))
        return symlink(from, PATH_IN(copy->path, AS_OLD_TABLE(name))) == 0 ? BOBBIN_OK
                                                                           : error_from_errno(error, "link %s", from);
    bool is_log = name_ends_with(name, ".log");
    copy->has_log |= is_log;
    if (!is_log && strcmp(name, "CURRENT") != 0 && !bytes_start_with(bytes_of_text(name), bytes_of_text("MANIFEST-")))
        return BOBBIN_OK;
    struct arena arena = {0};
    bytes contents;
    enum bobbin_code code = file_read(from, COPIED_MAX, &arena, &contents, error);
    if (code == BOBBIN_OK)
        code = file_replace(copy->path, name, contents, error);
    arena_free(&arena);
    return code;
}

static enum bobbin_code open_copy(struct copy *copy, enum opening opening, leveldb_t **out, struct bobbin_error *error)
{
    folder_remove(copy->path);
    if (mkdir(copy->path, 0700) != 0)
        return error_from_errno(error, "create %s", copy->path);
    if (file_list(copy->original, copy_entry, copy, error) != BOBBIN_OK)
        return error_code(error);
    return open_database(copy->path, opening, out, error);
}

static uint64_t bytes_before(leveldb_t *database, bytes key)
{
    uint64_t size;
    leveldb_approximate_sizes(database, 1, &(const char *){""}, &(size_t){0}, &(const char *){(char *)key.data},
                              &key.len, &size);
    return size;
}

static enum bobbin_code read_rows(leveldb_t *database, leveldb_iterator_t *rows, struct intake *intake,
                                  struct bobbin_error *error)
{
    enum { ROWS_PER_STEP = 1024 };
    uint64_t total = bytes_before(database, bytes_of_text("\xff")), count = 0;
    for (leveldb_iter_seek_to_first(rows); leveldb_iter_valid(rows); leveldb_iter_next(rows)) {
        bytes key, value;
        key.data = (uint8_t *)leveldb_iter_key(rows, &key.len);
        value.data = (uint8_t *)leveldb_iter_value(rows, &value.len);
        if (intake_named(intake, LAYOUT_LEVELDB, key, value, error) != BOBBIN_OK)
            return error_code(error);
        if (count++ % ROWS_PER_STEP == 0)
            intake_progress(intake, bytes_before(database, key), total);
    }
    char *complaint = NULL;
    leveldb_iter_get_error(rows, &complaint);
    enum bobbin_code code = outcome(complaint, error);
    if (code == BOBBIN_DAMAGED) /* The library has passed over the bad blocks. */
        intake_skip(intake, SKIP_LOSS, bytes_of_text("part of a table"), error->message);
    return code == BOBBIN_DAMAGED ? BOBBIN_OK : code;
}

static enum bobbin_code read_database(leveldb_t *database, struct intake *intake, struct bobbin_error *error)
{
    leveldb_readoptions_t *options = leveldb_readoptions_create();
    leveldb_readoptions_set_verify_checksums(options, true);
    leveldb_readoptions_set_fill_cache(options, false);
    leveldb_iterator_t *rows = leveldb_create_iterator(database, options);
    enum bobbin_code code = read_rows(database, rows, intake, error);
    leveldb_iter_destroy(rows);
    leveldb_readoptions_destroy(options);
    return code;
}

/* An RM passes over damage in the log without a word. */
static enum bobbin_code read_copy(struct copy *copy, struct intake *intake, struct bobbin_error *error)
{
    leveldb_t *database;
    enum bobbin_code code = open_copy(copy, STRICT, &database, error);
    if (code == BOBBIN_DAMAGED) {
        struct bobbin_error damage = *error;
        code = open_copy(copy, LENIENT, &database, error);
        if (code == BOBBIN_OK)
            intake_skip(intake, SKIP_LOSS, bytes_of_text("part of the log"), damage.message);
    }
    if (code != BOBBIN_OK)
        return error_prefix(error, "open a copy of %s", copy->original);
    if (!copy->has_log)
        intake_skip(intake, SKIP_LOSS, bytes_of_text("the log"), "no .log file is there, which has the latest writes");
    code = read_database(database, intake, error);
    leveldb_close(database);
    return code;
}

/* It lasts until *fd is closed, and keeps an RM out. A copy of a store may lack the file, and then *fd is -1. */
static enum bobbin_code lock_original(const char *path, int *fd, struct bobbin_error *error)
{
    *fd = open(PATH_IN(path, "LOCK"), O_RDONLY | O_CLOEXEC);
    if (*fd < 0)
        return errno == ENOENT ? BOBBIN_OK : error_from_errno(error, "open %s/LOCK", path);
    if (fcntl(*fd, F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0)
        return BOBBIN_OK;
    return errno == EAGAIN || errno == EACCES
               ? error_set(error, BOBBIN_HELD, "%s is locked. Stop the ResourceManager that uses it", path)
               : error_from_errno(error, "lock %s", path);
}

static enum bobbin_code level_read(const struct place *source, struct intake *intake, struct bobbin_error *error)
{
    char original[PATH_MAX];
    if (folder_find(source->address, ROOT, "CURRENT", original, error) != BOBBIN_OK)
        return error_code(error);
    struct copy copy = {.original = original, .path = PATH_IN(source->options->data, COPY)};
    int lock;
    enum bobbin_code code = lock_original(original, &lock, error);
    if (code == BOBBIN_OK)
        code = read_copy(&copy, intake, error);
    folder_remove(copy.path);
    if (lock >= 0) {
        intake_vouch(intake);
        close(lock);
    }
    return code;
}

/* Writing */

struct target {
    struct new_root root;
    leveldb_t *database;
    leveldb_writeoptions_t *options;
};

static void level_close(void *context)
{
    struct target *target = context;
    if (target->database != NULL)
        leveldb_close(target->database);
    leveldb_writeoptions_destroy(target->options);
    new_root_close(&target->root);
    free(target);
}

static enum bobbin_code level_open(const struct place *place, void **out, struct bobbin_error *error)
{
    struct new_root root;
    if (new_root_open(&root, place->address, ROOT, error) != BOBBIN_OK)
        return error_code(error);
    struct target *target = must(malloc(sizeof *target));
    *target = (struct target){.root = root, .options = leveldb_writeoptions_create()};
    enum bobbin_code code = open_database(root.draft, NEW, &target->database, error);
    if (code == BOBBIN_OK)
        *out = target;
    else
        level_close(target);
    return code;
}

static enum bobbin_code level_can_hold(void *target, const struct record_id *id, bytes value,
                                       struct bobbin_error *error)
{
    (void)target, (void)value;
    return name_check_plan(id, error);
}

static enum bobbin_code level_write(void *context, const struct record_id *id, bytes value, struct bobbin_error *error)
{
    struct target *target = context;
    const char *key = NAME_OF(LAYOUT_LEVELDB, id);
    char *complaint = NULL;
    leveldb_put(target->database, target->options, key, strlen(key), (const char *)value.data, value.len, &complaint);
    return outcome(complaint, error);
}

static enum bobbin_code rename_table(void *folder, const char *name, struct bobbin_error *error)
{
    if (name_ends_with(name, ".ldb") && rename(PATH_IN(folder, name), PATH_IN(folder, AS_OLD_TABLE(name))) != 0)
        return error_from_errno(error, "rename %s", PATH_IN(folder, name));
    return BOBBIN_OK;
}

static enum bobbin_code level_finish(void *context, struct bobbin_error *error)
{
    struct target *target = context;
    leveldb_close(target->database);
    target->database = NULL;
    if (file_list(target->root.draft, rename_table, target->root.draft, error) != BOBBIN_OK)
        return error_code(error);
    return new_root_install(&target->root, error);
}

const struct format format_leveldb = {
    .scheme = "leveldb:",
    .major = 1,
    .minor = 1,
    .read = level_read,
    .open = level_open,
    .can_hold = level_can_hold,
    .write = level_write,
    .finish = level_finish,
    .close = level_close,
};
