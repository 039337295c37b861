#include "store/tables.h"

#include "base/file.h"
#include "base/text.h"
#include "store/lmdb_pages.h"
#include "store/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Address space only, far above the largest quota. */
#define MAP_SIZE (256ULL << 30)

enum { SMALLEST_PAGE = 4096, CACHE_LINE = 64, LONG_STRETCH = 1 << 20 };

enum { FREE_LIST = 0, CATALOGUE = 1 }; /* LMDB's own two tables. */

static const char *const table_names[TABLE_COUNT] = {"meta", "records", "runs", "live", "aside"};

const char *tables_name(enum table table)
{
    return table_names[table];
}

static MDB_val val_of(bytes data)
{
    return (MDB_val){.mv_size = data.len, .mv_data = data.data};
}

static bytes bytes_of_val(MDB_val val)
{
    return bytes_of(val.mv_data, val.mv_size);
}

/* LMDB's own codes are negative, and with our use of it all but one mean a damaged file. So does EUCLEAN,
 * from lmdb_fixes.c or a file system. */
static bool succeeded(struct tables *tables, int rc, const char *action)
{
    if (rc == MDB_SUCCESS || tables->fault.code != BOBBIN_OK)
        return rc == MDB_SUCCESS;
    tables->met_limit = rc == MDB_MAP_FULL;
    if ((rc > 0 && rc != EUCLEAN) || tables->met_limit)
        error_format(&tables->fault, BOBBIN_FAILED, "%s %s: %s", action, tables->path, mdb_strerror(rc));
    else
        error_format(&tables->fault, BOBBIN_DAMAGED, "%s is damaged (%s). " ADVICE_ON_DAMAGE, tables->path,
                     mdb_strerror(rc));
    return false;
}

static bool found(struct tables *tables, int rc)
{
    return rc != MDB_NOTFOUND && succeeded(tables, rc, "read");
}

static bool ready(struct tables *tables)
{
    if (tables->fault.code != BOBBIN_OK)
        return false;
    return tables->txn != NULL || succeeded(tables, mdb_txn_begin(tables->env, NULL, 0, &tables->txn), "use");
}

enum bobbin_code tables_fault(const struct tables *tables, struct bobbin_error *error)
{
    if (tables->fault.code != BOBBIN_OK)
        *error = tables->fault;
    return tables->fault.code;
}

/* LMDB would take a missing or empty file for a new store, which must not look like a cluster with no jobs. */
static enum bobbin_code check_present(const char *path, uint64_t *size, struct bobbin_error *error)
{
    struct stat file;
    bool is_there = stat(path, &file) == 0;
    if (!is_there && errno == ENOENT)
        return error_set(error, BOBBIN_NOT_FOUND, "there is no store: %s is missing. " ADVICE_ON_ABSENCE, path);
    if (!is_there)
        return error_from_errno(error, "open %s", path);
    if (file.st_size == 0)
        return error_set(error, BOBBIN_DAMAGED, "%s is empty. " ADVICE_ON_DAMAGE, path);
    *size = (uint64_t)file.st_size;
    return BOBBIN_OK;
}

static void measure_end(struct tables *tables, struct tables_shape *shape)
{
    MDB_envinfo info;
    MDB_stat stat;
    mdb_env_info(tables->env, &info);
    mdb_env_stat(tables->env, &stat);
    shape->page_bytes = stat.ms_psize;
    shape->end_bytes = (info.me_last_pgno + 1) * stat.ms_psize;
}

/* Reading past the end of a cut file would raise SIGBUS. */
static enum bobbin_code check_whole(struct tables *tables, uint64_t size, struct bobbin_error *error)
{
    struct tables_shape shape;
    measure_end(tables, &shape);
    if (size >= shape.end_bytes)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_DAMAGED, "%s is cut short: it has %s of %s. " ADVICE_ON_DAMAGE, tables->path,
                     SIZE_SHOWN(size), SIZE_SHOWN(shape.end_bytes));
}

/* LMDB maps as many pages as the file's header claims. */
static bool map_file(struct tables *tables, unsigned flags)
{
    int rc = mdb_env_open(tables->env, tables->path, MDB_NOSUBDIR | MDB_NOTLS | flags, 0600);
    if (rc == ENOMEM || rc == EINVAL)
        error_format(
            &tables->fault, BOBBIN_DAMAGED,
            "%s cannot be mapped. Unless address space is limited to under %s, as by `ulimit -v`, its header is "
            "damaged. " ADVICE_ON_DAMAGE,
            tables->path, SIZE_SHOWN(MAP_SIZE));
    return succeeded(tables, rc, "open");
}

static bool open_env(struct tables *tables, unsigned flags)
{
    return succeeded(tables, mdb_env_create(&tables->env), "open") &&
           succeeded(tables, mdb_env_set_maxdbs(tables->env, TABLE_COUNT), "open") &&
           succeeded(tables, mdb_env_set_mapsize(tables->env, MAP_SIZE), "open") && map_file(tables, flags) &&
           succeeded(tables, mdb_env_get_fd(tables->env, &tables->fd), "open") &&
           succeeded(tables, fcntl(tables->fd, F_SETFD, FD_CLOEXEC) == 0 ? 0 : errno, "open");
}

static enum bobbin_code create_empty(const char *directory, const char *name, struct bobbin_error *error)
{
    int fd;
    enum bobbin_code code = file_create(directory, name, &fd, error);
    if (code == BOBBIN_OK)
        close(fd);
    return code;
}

enum bobbin_code tables_open(struct tables *tables, const char *directory, const char *name, enum tables_mode mode,
                             struct bobbin_error *error)
{
    bool draft = mode == TABLES_DRAFT;
    uint64_t size = 0;
    *tables = (struct tables){.path = must(strdup(PATH_IN(directory, name)))};
    enum bobbin_code code = draft ? create_empty(directory, name, error) : check_present(tables->path, &size, error);
    if (code != BOBBIN_OK)
        return code;
    /* The lock on the directory keeps out other processes, and there is one transaction, so LMDB needs no locks. */
    if (!open_env(tables, MDB_NOLOCK | (draft ? MDB_NOSYNC : 0)))
        return tables_fault(tables, error);
    if (!draft && (code = check_whole(tables, size, error)) != BOBBIN_OK)
        return code;
    for (enum table table = 0; table < TABLE_COUNT && ready(tables); table++) {
        int rc = mdb_dbi_open(tables->txn, table_names[table], draft ? MDB_CREATE : 0, &tables->handles[table]);
        succeeded(tables, rc, "open");
    }
    return tables_commit(tables, error);
}

void tables_close(struct tables *tables)
{
    mdb_txn_abort(tables->txn);
    mdb_env_close(tables->env);
    free(tables->path);
}

void tables_adopt(struct tables *tables, const char *path)
{
    free(tables->path);
    tables->path = must(strdup(path));
    succeeded(tables, mdb_env_set_flags(tables->env, MDB_NOSYNC, 0), "open");
}

bool tables_get(struct tables *tables, enum table table, bytes key, bytes *value)
{
    MDB_val key_val = val_of(key), value_val;
    if (!ready(tables) || !found(tables, mdb_get(tables->txn, tables->handles[table], &key_val, &value_val)))
        return false;
    if (value != NULL)
        *value = bytes_of_val(value_val);
    return true;
}

static void put(struct tables *tables, enum table table, MDB_val key, MDB_val value, unsigned flags)
{
    if (ready(tables))
        succeeded(tables, mdb_put(tables->txn, tables->handles[table], &key, &value, flags), "write");
}

void tables_put(struct tables *tables, enum table table, bytes key, bytes value)
{
    put(tables, table, val_of(key), val_of(value), 0);
}

void tables_append(struct tables *tables, enum table table, bytes key, bytes value)
{
    put(tables, table, val_of(key), val_of(value), MDB_APPEND);
}

void tables_delete(struct tables *tables, enum table table, bytes key)
{
    MDB_val key_val = val_of(key);
    if (ready(tables))
        succeeded(tables, mdb_del(tables->txn, tables->handles[table], &key_val, NULL), "write");
}

void tables_clear(struct tables *tables, enum table table)
{
    if (ready(tables))
        succeeded(tables, mdb_drop(tables->txn, tables->handles[table], 0), "write");
}

enum bobbin_code tables_commit(struct tables *tables, struct bobbin_error *error)
{
    if (tables->fault.code == BOBBIN_OK && tables->txn != NULL) {
        succeeded(tables, mdb_txn_commit(tables->txn), "commit to");
        tables->txn = NULL;
    }
    return tables_fault(tables, error);
}

enum bobbin_code tables_sync(struct tables *tables, struct bobbin_error *error)
{
    if (tables->fault.code == BOBBIN_OK)
        succeeded(tables, mdb_env_sync(tables->env, true), "sync");
    return tables_fault(tables, error);
}

void tables_limit(struct tables *tables, uint64_t end_bytes)
{
    mdb_txn_abort(tables->txn);
    tables->txn = NULL;
    if (tables->met_limit)
        tables->fault.code = BOBBIN_OK;
    tables->met_limit = false;
    if (tables->fault.code == BOBBIN_OK)
        succeeded(tables, mdb_env_set_mapsize(tables->env, end_bytes == 0 ? MAP_SIZE : end_bytes), "map");
}

static struct scan scan_in(struct tables *tables, MDB_txn *txn, MDB_dbi handle, bytes prefix, bytes from)
{
    struct scan scan = {tables, .step = from.len == 0 ? MDB_FIRST : MDB_SET_RANGE, .prefix = prefix, .key = from};
    if (tables->fault.code == BOBBIN_OK)
        succeeded(tables, mdb_cursor_open(txn, handle, &scan.cursor), "read");
    return scan;
}

struct scan scan_begin(struct tables *tables, enum table table, bytes prefix, bytes from)
{
    ready(tables);
    return scan_in(tables, tables->txn, tables->handles[table], prefix, from);
}

struct scan scan_after(struct tables *tables, enum table table, bytes prefix, bytes key)
{
    struct scan scan = scan_begin(tables, table, prefix, key.len > 0 ? key : prefix);
    scan.skips_start = key.len > 0;
    return scan;
}

static bool on_same_page(const void *a, const void *b)
{
    return (uintptr_t)a / SMALLEST_PAGE == (uintptr_t)b / SMALLEST_PAGE;
}

/* The processor cannot guess the way through a page's rows, and would wait for memory at each. The next page
 * comes too, since rows that were written in order lie in order. */
static void prefetch_pages(const uint8_t *within)
{
    const uint8_t *page = within - (uintptr_t)within % SMALLEST_PAGE;
    for (size_t offset = 0; offset < 2 * (size_t)SMALLEST_PAGE; offset += CACHE_LINE)
        __builtin_prefetch(page + offset);
}

bool scan_next(struct scan *scan)
{
    MDB_val key = val_of(scan->key), value;
    if (scan->tables->fault.code != BOBBIN_OK ||
        !found(scan->tables, mdb_cursor_get(scan->cursor, &key, &value, scan->step)))
        return false;
    if (scan->step == MDB_NEXT && !on_same_page(key.mv_data, scan->key.data))
        prefetch_pages(key.mv_data);
    bool skips = scan->skips_start && bytes_equal(bytes_of_val(key), scan->key);
    scan->skips_start = false;
    scan->step = MDB_NEXT;
    scan->key = bytes_of_val(key);
    scan->value = bytes_of_val(value);
    return skips ? scan_next(scan) : bytes_start_with(scan->key, scan->prefix);
}

bytes tables_key_from(struct tables *tables, enum table table, bytes prefix, bytes from, bool after, struct key *out)
{
    struct scan scan = (after ? scan_after : scan_begin)(tables, table, prefix, from);
    bytes key = key_copy(scan_next(&scan) ? scan.key : (bytes){0}, out);
    scan_end(&scan);
    return key;
}

bytes tables_key_below(struct tables *tables, enum table table, bytes prefix, bytes limit)
{
    uint8_t highest[KEY_MAX];
    if (limit.len == 0) {
        memset(mempcpy(highest, prefix.data, prefix.len), UINT8_MAX, sizeof highest - prefix.len);
        limit = bytes_of(highest, sizeof highest);
    }
    struct scan scan = scan_begin(tables, table, (bytes){0}, limit);
    scan.step = scan_next(&scan) ? MDB_PREV : MDB_LAST;
    bool is_there = scan_next(&scan) && bytes_start_with(scan.key, prefix) && bytes_compare(scan.key, limit) < 0;
    scan_end(&scan);
    return is_there ? scan.key : (bytes){0};
}

static bool can_find(struct scan *scan, bytes key)
{
    MDB_val key_val = val_of(key), value;
    return key.len > 0 && mdb_get(mdb_cursor_txn(scan->cursor), mdb_cursor_dbi(scan->cursor), &key_val, &value) == 0;
}

bool scan_next_checked(struct scan *scan)
{
    bytes before = scan->key;
    bool first = scan->step != MDB_NEXT, more = scan_next(scan);
    if (first || scan->key.data == before.data)
        return more;
    bool same_page = on_same_page(before.data, scan->key.data);
    scan->misordered |=
        bytes_compare(before, scan->key) >= 0 || !(same_page || (can_find(scan, before) && can_find(scan, scan->key)));
    return more;
}

void scan_end(struct scan *scan)
{
    mdb_cursor_close(scan->cursor);
}

void tables_fetch(struct tables *tables, enum table table)
{
    MDB_val name = val_of(bytes_of_text(table_names[table])), row;
    struct tree tree;
    if (!ready(tables) || !found(tables, mdb_get(tables->txn, CATALOGUE, &name, &row)) || row.mv_size != sizeof tree)
        return;
    memcpy(&tree, row.mv_data, sizeof tree);
    struct tables_shape shape;
    measure_end(tables, &shape);
    pages_fetch(&(struct pages){tables->fd, shape.page_bytes, shape.end_bytes / shape.page_bytes}, tree);
}

/* LMDB does not say where it has mapped the file, but each page starts with its number. */
void tables_read_ahead(struct tables *tables, bool reads_ahead)
{
    struct scan scan = scan_begin(tables, TABLE_META, (bytes){0}, (bytes){0});
    if (scan_next(&scan)) {
        struct tables_shape shape;
        measure_end(tables, &shape);
        uint8_t *page = scan.key.data - (uintptr_t)scan.key.data % shape.page_bytes;
        size_t number;
        memcpy(&number, page, sizeof number);
        if (number < shape.end_bytes / shape.page_bytes)
            madvise(page - number * shape.page_bytes, shape.end_bytes, reads_ahead ? MADV_NORMAL : MADV_RANDOM);
    }
    scan_end(&scan);
}

static void measure_table(struct tables *tables, MDB_txn *txn, MDB_dbi handle, struct tables_shape *shape)
{
    MDB_stat stat;
    if (!succeeded(tables, mdb_stat(txn, handle, &stat), "read"))
        return;
    shape->leaf_pages += stat.ms_leaf_pages;
    shape->branch_pages += stat.ms_branch_pages;
    shape->free_bytes -= (stat.ms_branch_pages + stat.ms_leaf_pages + stat.ms_overflow_pages) * shape->page_bytes;
    shape->checksum = checksum(shape->checksum, bytes_of(&stat, sizeof stat));
}

static void checksum_rows(struct tables *tables, MDB_txn *txn, MDB_dbi handle, struct tables_shape *shape)
{
    struct scan scan = scan_in(tables, txn, handle, (bytes){0}, (bytes){0});
    while (scan_next(&scan) && succeeded(tables, scan.value.len < shape->end_bytes ? 0 : MDB_CORRUPTED, "read"))
        shape->checksum = checksum(checksum(shape->checksum, scan.key), scan.value);
    scan_end(&scan);
}

enum bobbin_code tables_measure(struct tables *tables, struct tables_shape *out, struct bobbin_error *error)
{
    MDB_txn *txn;
    if (!succeeded(tables, mdb_txn_begin(tables->env, NULL, MDB_RDONLY, &txn), "read"))
        return tables_fault(tables, error);
    *out = (struct tables_shape){0};
    measure_end(tables, out);
    out->free_bytes = out->end_bytes - 2 * out->page_bytes; /* The first two pages are LMDB's headers. */
    out->checksum = checksum(0, bytes_of(&out->end_bytes, sizeof out->end_bytes));
    for (MDB_dbi handle = FREE_LIST; handle <= CATALOGUE; handle++) {
        measure_table(tables, txn, handle, out);
        checksum_rows(tables, txn, handle, out);
    }
    for (enum table table = 0; table < TABLE_COUNT; table++)
        measure_table(tables, txn, tables->handles[table], out);
    mdb_txn_abort(txn);
    return tables_fault(tables, error);
}

struct free_pages {
    bool *is_free;
    size_t count;
};

static void mark_free_page(void *context, uint64_t number)
{
    const struct free_pages *pages = context;
    if (number < pages->count)
        pages->is_free[number] = true;
}

enum bobbin_code tables_measure_stretches(struct tables *tables, const struct tables_shape *shape, uint64_t *free_bytes,
                                          struct bobbin_error *error)
{
    MDB_txn *txn;
    if (!succeeded(tables, mdb_txn_begin(tables->env, NULL, MDB_RDONLY, &txn), "read"))
        return tables_fault(tables, error);
    size_t pages = shape->end_bytes / shape->page_bytes;
    bool *is_free = must(calloc(pages + 1, sizeof *is_free));
    struct scan scan = scan_in(tables, txn, FREE_LIST, (bytes){0}, (bytes){0});
    while (scan_next(&scan))
        pages_visit_free(scan.value, mark_free_page, &(struct free_pages){is_free, pages});
    scan_end(&scan);
    mdb_txn_abort(txn);
    *free_bytes = 0;
    for (uint64_t page = 0, stretch = 0; page <= pages; page++) {
        *free_bytes += !is_free[page] && stretch >= LONG_STRETCH ? stretch : 0;
        stretch = is_free[page] ? stretch + shape->page_bytes : 0;
    }
    free(is_free);
    return tables_fault(tables, error);
}
