#include "store/backup/remains.h"

#include "store/internal.h"
#include "store/replica/founding.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_S = 120 };

static void note(struct store *store, struct remains *remains)
{
    remains->generation = store->state->generation;
    remains->by_client = store_claim(store).claimant == CLAIMANT_CLIENT;
    remains->counters = counters_read(store);
}

static enum bobbin_code try_out(void *store, const Store__Frame *frame, size_t size, struct bobbin_error *error)
{
    (void)size;
    apply_frame(store, frame, NULL);
    return store_fault(store, error);
}

/* Nothing is committed, so a restore that goes no further leaves the member as it was. */
static void read_log(struct store *store, struct remains *remains)
{
    struct bobbin_error error;
    remains->whole = founding_visit_log(store->directory, store->state, (struct writes_visitor){try_out, store},
                                        &error) == BOBBIN_OK;
    if (store_fault(store, &error) == BOBBIN_OK)
        note(store, remains);
}

/* The last commit alone is better than nothing, if the store then fails to open. */
static void read_in_child(const char *directory, int lock, struct remains *remains)
{
    struct bobbin_error error;
    struct store committed = {0}, *store;
    if (tables_open(&committed.tables, directory, TABLES_FILE, TABLES_EXISTING, &error) == BOBBIN_OK &&
        state_read(&committed.tables, &committed.state, &error) == BOBBIN_OK)
        note(&committed, remains);
    tables_close(&committed.tables);
    if (store_open_locked(directory, lock, &store, &error) != BOBBIN_OK)
        return;
    note(store, remains);
    if (store->state->membership != NULL)
        read_log(store, remains);
    else
        remains->whole = store_close(store, &error) == BOBBIN_OK;
}

enum bobbin_code remains_read(const char *directory, int lock, struct remains *out, struct bobbin_error *error)
{
    struct remains *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return error_from_errno(error, "share memory");
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0); /* A core would hold secrets. */
        alarm(PATIENCE_S);
        read_in_child(directory, lock, shared);
        _exit(0);
    }
    enum bobbin_code code = child < 0 ? error_from_errno(error, "start a process to read %s", directory) : BOBBIN_OK;
    if (child > 0)
        waitpid(child, NULL, 0);
    *out = *shared;
    munmap(shared, sizeof *shared);
    return code;
}
