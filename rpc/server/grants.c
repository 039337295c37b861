#include "rpc/server/grants.h"

#include "base/file.h"
#include "base/log.h"
#include "store/store.h"

#include <openssl/sha.h>

#define GRANTS_FILE STORE_GRANTS_FILE

enum { GRANTS_FILE_MAX = 1 << 20 };

/* Lasts until the end of the enclosing block. */
#define DIGEST_OF(text)                                                                                                \
    bytes_of(SHA256((text).data, (text).len, (uint8_t[SHA256_DIGEST_LENGTH]){0}), SHA256_DIGEST_LENGTH)

void grants_open_shared(struct grants *grants, const char *directory, struct grants_keeper keeper)
{
    *grants = (struct grants){.directory = directory, .keeper = keeper};
    grants->all = ARENA_NEW(&grants->arena, Access__Grants, ACCESS__GRANTS__INIT);
}

enum bobbin_code grants_load(struct grants *grants, const char *directory, struct bobbin_error *error)
{
    grants_open_shared(grants, directory, (struct grants_keeper){0});
    bytes file;
    enum bobbin_code code = file_read(PATH_IN(directory, GRANTS_FILE), GRANTS_FILE_MAX, &grants->arena, &file, error);
    if (code != BOBBIN_OK)
        return code == BOBBIN_NOT_FOUND ? BOBBIN_OK : code;
    size_t skipped = file.len < SHA256_DIGEST_LENGTH ? file.len : SHA256_DIGEST_LENGTH;
    bytes packed = bytes_of(file.data + skipped, file.len - skipped);
    Access__Grants *all = arena_unpack(&grants->arena, &access__grants__descriptor, packed);
    if (all == NULL || !bytes_start_with(file, DIGEST_OF(packed)))
        return error_set(
            error, BOBBIN_DAMAGED,
            "%s/" GRANTS_FILE " is damaged. Restore it, or delete it and give every client new credentials", directory);
    grants->all = all;
    return BOBBIN_OK;
}

void grants_free(struct grants *grants)
{
    arena_free(&grants->arena);
}

/* How long a comparison of digests takes tells a caller nothing about any secret. */
const Access__Grant *grants_find(const struct grants *grants, bytes secret)
{
    bytes digest = DIGEST_OF(secret);
    for (size_t i = 0; i < grants->all->n_grants; i++) {
        if (bytes_equal(grants->all->grants[i]->digest, digest))
            return grants->all->grants[i];
    }
    return NULL;
}

const char *grants_role_name(Rpc__Role role)
{
    if (role == RPC__ROLE__MEMBER)
        return "member";
    return role == RPC__ROLE__ADMIN ? "admin" : role == RPC__ROLE__WRITER ? "writer" : "reader";
}

static enum bobbin_code write_file(const struct grants *grants, bytes packed, struct bobbin_error *error)
{
    struct arena arena = {0};
    bytes file = bytes_of(arena_alloc(&arena, SHA256_DIGEST_LENGTH + packed.len), SHA256_DIGEST_LENGTH + packed.len);
    memcpy(SHA256(packed.data, packed.len, file.data) + SHA256_DIGEST_LENGTH, packed.data, packed.len);
    enum bobbin_code code = file_replace(grants->directory, GRANTS_FILE, file, error);
    arena_free(&arena);
    return code;
}

static void use(struct grants *grants, bytes packed)
{
    arena_reset(&grants->arena);
    grants->packed = arena_bytes(&grants->arena, packed);
    grants->all = must(arena_unpack(&grants->arena, &access__grants__descriptor, packed));
}

void grants_adopt(struct grants *grants, bytes packed)
{
    struct bobbin_error error;
    if (packed.len == 0 || bytes_equal(packed, grants->packed))
        return;
    use(grants, packed);
    if (write_file(grants, packed, &error) != BOBBIN_OK)
        log_line(LOG_WARNING, "%s", error.message);
}

enum bobbin_code grants_replace(struct grants *grants, bytes packed, struct bobbin_error *error)
{
    if (write_file(grants, packed, error) != BOBBIN_OK)
        return error_code(error);
    use(grants, packed);
    return BOBBIN_OK;
}

/* Saves the grants without `dropped` and with `added`, and only then starts to use them. */
static enum bobbin_code save(struct grants *grants, bytes dropped, Access__Grant *added, struct bobbin_error *error)
{
    struct arena arena = {0};
    Access__Grants next = ACCESS__GRANTS__INIT;
    for (size_t i = 0; i < grants->all->n_grants; i++) {
        if (!bytes_equal(bytes_of_text(grants->all->grants[i]->name), dropped))
            ARENA_APPEND(&arena, next.grants, next.n_grants, grants->all->grants[i]);
    }
    if (added != NULL)
        ARENA_APPEND(&arena, next.grants, next.n_grants, added);
    bytes packed = arena_pack(&arena, &next.base);
    struct grants_keeper keeper = grants->keeper;
    enum bobbin_code code =
        keeper.keep != NULL ? keeper.keep(keeper.context, packed, error) : grants_replace(grants, packed, error);
    if (code == BOBBIN_OK)
        grants_adopt(grants, packed);
    arena_free(&arena);
    return code;
}

enum bobbin_code grants_add(struct grants *grants, const char *name, Rpc__Role role, bytes secret,
                            struct bobbin_error *error)
{
    Access__Grant grant = ACCESS__GRANT__INIT;
    grant.name = (char *)name;
    grant.role = role;
    grant.digest = DIGEST_OF(secret);
    for (size_t i = 0; i < grants->all->n_grants; i++) {
        const Access__Grant *other = grants->all->grants[i];
        bool same_name = strcmp(other->name, name) == 0, same_secret = bytes_equal(other->digest, grant.digest);
        if (same_name && same_secret && other->role == role) /* The request was repeated. */
            return BOBBIN_OK;
        if (same_name || same_secret)
            return error_set(error, BOBBIN_MALFORMED,
                             "there are credentials named %s already. Choose another name, or revoke those first",
                             other->name);
    }
    if (grants->all->n_grants >= GRANTS_MAX)
        return error_set(error, BOBBIN_TOO_LARGE, "there are %d credentials, which is the limit. Revoke some",
                         GRANTS_MAX);
    return save(grants, (bytes){0}, &grant, error);
}

enum bobbin_code grants_revoke(struct grants *grants, bytes name, struct bobbin_error *error)
{
    return save(grants, name, NULL, error);
}
