/* A credentials file, as far as the TLS libraries of libbobbin and of the command. */
#include "rpc/client/credentials.h"
#include "rpc/server/authority.h"
#include "store/replica/tls.h"
#include "tests/fuzz/fuzz.h"

void fuzz_seeds(struct arena *arena)
{
    struct identity identity;
    REQUIRE(authority_issue(".", BEARER_CLIENT, arena, &identity, &(struct bobbin_error){0}) == BOBBIN_OK);
    const char *blocks = arena_printf(arena, "%s%s%s", identity.certificate, identity.authority, identity.key);
    fuzz_add_seed(bytes_of_text("role: writer\nsecret: 0123456789abcdef\n"), bytes_of_text(blocks));
    fuzz_add_seed(bytes_of_text("\xef\xbb\xbf Secret:\tabc \r\n"), (bytes){0});
}

void fuzz_one(bytes input, struct arena *arena)
{
    struct credentials parsed;
    struct bobbin_error error;
    nng_tls_config *config;
    if (credentials_parse(input, arena, &parsed, &error) != BOBBIN_OK)
        return;
    REQUIRE(parsed.secret.len > 0 && memmem(input.data, input.len, parsed.secret.data, parsed.secret.len) != NULL);
    struct identity identity = parsed.identity;
    if (identity.authority == NULL || identity.certificate == NULL || identity.key == NULL)
        return;
    if (endpoint_tls(identity, false, &config, &error) == BOBBIN_OK)
        nng_tls_config_free(config);
    SSL_CTX *context;
    if (tls_prepare(identity, &context, &error) == BOBBIN_OK)
        SSL_CTX_free(context);
}
