#include "records/proxy.h"

#include <openssl/err.h>
#include <openssl/x509.h>

enum { JAVA_RSA_BITS_MIN = 512, JAVA_RSA_BITS_MAX = 16384 };

bool proxy_is_certificate(bytes der)
{
    const uint8_t *end = der.data;
    X509 *certificate = d2i_X509(NULL, &end, (long)der.len);
    /* Unlike OpenSSL, Java insists on an issuer. */
    bool valid = certificate != NULL && end == der.data + der.len &&
                 X509_NAME_entry_count(X509_get_issuer_name(certificate)) > 0;
    X509_free(certificate);
    ERR_clear_error();
    return valid;
}

bool proxy_is_key(bytes der)
{
    const uint8_t *end = der.data;
    PKCS8_PRIV_KEY_INFO *info = d2i_PKCS8_PRIV_KEY_INFO(NULL, &end, (long)der.len);
    EVP_PKEY *key = info == NULL ? NULL : EVP_PKCS82PKEY(info);
    bool valid = key != NULL && end == der.data + der.len && EVP_PKEY_is_a(key, "RSA") &&
                 EVP_PKEY_get_bits(key) >= JAVA_RSA_BITS_MIN && EVP_PKEY_get_bits(key) <= JAVA_RSA_BITS_MAX;
    EVP_PKEY_free(key);
    PKCS8_PRIV_KEY_INFO_free(info);
    ERR_clear_error();
    return valid;
}
