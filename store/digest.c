#include "store/digest.h"

#include "store/internal.h"
#include "store/snapshot.h"

#include <openssl/evp.h>
#include <stdlib.h>

struct digest {
    struct store_snapshot *snapshot;
    EVP_MD_CTX *hash;
    struct sealer sealer;
    struct arena pages[2]; /* One page's cursor must outlive the reading of the next. */
    size_t page_count;
    bytes cursor;
};

static void add(struct digest *digest, bytes part)
{
    uint64_t size = part.len;
    EVP_DigestUpdate(digest->hash, &size, sizeof size);
    EVP_DigestUpdate(digest->hash, part.data, part.len);
}

struct digest *digest_begin(struct store *store)
{
    struct digest *digest = must(calloc(1, sizeof *digest));
    digest->snapshot =
        store_snapshot_open(store, SNAPSHOT_WITH_HISTORY, SNAPSHOT_KEPT_MAX, &(struct snapshot_facts){0});
    digest->hash = must(EVP_MD_CTX_new());
    must(EVP_DigestInit_ex(digest->hash, EVP_sha256(), NULL) ? digest : NULL);
    Store__State shared = *store->state;
    shared.store_id = shared.position = shared.reserve_bytes = shared.tallies_digest = 0;
    shared.membership = NULL;
    add(digest, arena_pack(&digest->pages[0], &shared.base));
    return digest;
}

/* Values count as they were written, since members may compress them differently. */
static void add_row(struct digest *digest, const struct snapshot_row *row)
{
    bytes sealed = row->sealed;
    uint8_t cause = row->damaged ? aside_cause(row->key, row->sealed, &sealed) : 0;
    add(digest, row->key);
    add(digest, bytes_of(&cause, sizeof cause));
    add(digest, unseal_remains(&digest->sealer, sealed));
}

enum bobbin_code digest_step(struct digest *digest, bool *has_ended, uint8_t out[DIGEST_SIZE],
                             struct bobbin_error *error)
{
    struct arena *arena = &digest->pages[digest->page_count++ % 2];
    struct snapshot_page page;
    arena_reset(arena);
    if (store_snapshot_read(digest->snapshot, &digest->cursor, arena, &page, error) != BOBBIN_OK)
        return error_code(error);
    for (size_t i = 0; i < page.count; i++)
        add_row(digest, &page.rows[i]);
    *has_ended = digest->cursor.len == 0;
    if (*has_ended)
        EVP_DigestFinal_ex(digest->hash, out, NULL);
    return BOBBIN_OK;
}

void digest_close(struct digest *digest)
{
    if (digest == NULL)
        return;
    store_snapshot_close(digest->snapshot);
    EVP_MD_CTX_free(digest->hash);
    sealer_free(&digest->sealer);
    arena_free(&digest->pages[0]);
    arena_free(&digest->pages[1]);
    free(digest);
}
