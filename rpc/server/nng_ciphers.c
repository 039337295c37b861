/* Left to itself, mbedTLS picks the slowest curve and cipher that a client offers, and nng has no option for either.
 * So they are set here, on nng's way to mbedTLS, in the manner of nng_fixes.c. */
#include "base/arena.h"

#include <dlfcn.h>
#include <mbedtls/ssl.h>
#include <stdlib.h>

/* Every client has this one, since the certificates use it. A longer key for the session would add no safety. */
static const mbedtls_ecp_group_id curves[] = {MBEDTLS_ECP_DP_SECP256R1, MBEDTLS_ECP_DP_NONE};

/* Without the processor's help, which mbedTLS has only here, AES is slow and its timing can betray the key. */
#ifdef __x86_64__
#define BEST_SUITE MBEDTLS_TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
#else
#define BEST_SUITE MBEDTLS_TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256
#endif

static int *suites; /* The best, then all of mbedTLS's own, then 0. */
static __typeof__(mbedtls_ssl_config_defaults) *own_defaults;

__attribute__((constructor)) static void prepare(void)
{
    own_defaults = (__typeof__(own_defaults))dlsym(RTLD_NEXT, "mbedtls_ssl_config_defaults");
    const int *own = mbedtls_ssl_list_ciphersuites();
    size_t count = 0;
    while (own[count] != 0)
        count++;
    suites = must(calloc(1 + count + 1, sizeof *suites));
    suites[0] = BEST_SUITE;
    memcpy(suites + 1, own, count * sizeof *own);
}

int mbedtls_ssl_config_defaults(mbedtls_ssl_config *conf, int endpoint, int transport, int preset)
{
    int code = own_defaults(conf, endpoint, transport, preset);
    if (code == 0 && endpoint == MBEDTLS_SSL_IS_SERVER) {
        mbedtls_ssl_conf_curves(conf, curves);
        mbedtls_ssl_conf_ciphersuites(conf, suites);
    }
    return code;
}
