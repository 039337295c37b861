#include "store/internal.h"
#include "store/lmdb_pages.h"
#include "tests/store/fixture.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

STORE_SUITE(store_lmdb_pages);

static size_t fetches;

/* The page cache itself would show nothing where the scratch directory is in memory. */
int posix_fadvise(int fd, off_t offset, off_t len, int advise)
{
    fetches += advise == POSIX_FADV_WILLNEED;
    return (int)-syscall(SYS_fadvise64, fd, offset, len, advise);
}

Test(store_lmdb_pages, opening_asks_for_every_leaf_of_the_tallies)
{
    Store__Change *changes[1000];
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        changes[i] = put_app(arena_printf(&scratch_arena, "application_1_%04zu", i + 1), true, 0);
    ASSERT_OK(submit(batch_entry(0, changes, COUNT_OF(changes))));
    close_store();
    fetches = 0;
    ASSERT_OK(open_store());
    MDB_stat live;
    tables_get(&store->tables, TABLE_LIVE, changes[0]->key, NULL); /* Begins a transaction. */
    cr_assert_eq(mdb_stat(store->tables.txn, store->tables.handles[TABLE_LIVE], &live), 0);
    cr_assert_gt(live.ms_leaf_pages, 1);
    cr_assert_eq(fetches, live.ms_leaf_pages);
}

Test(store_lmdb_pages, fetching_ends_on_a_branch_that_leads_to_itself)
{
    struct {
        uint64_t number;
        uint16_t unused, flags, lower, upper, slots[4];
        uint32_t child;
        uint16_t child_high, key_size;
    } branch = {0, 0, 1, 24, 24, {24, 24, 24, 24}, 0, 0, 0};
    scratch_write(scratch_path("circle"), bytes_of(&branch, sizeof branch));
    struct pages pages = {open(scratch_path("circle"), O_RDONLY), 4096, 100};
    fetches = 0;
    pages_fetch(&pages, (struct tree){.depth = 30, .root = 0});
    cr_assert(fetches > 0 && fetches <= pages.count);
    close(pages.fd);
}
