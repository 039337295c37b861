#include "tests/support/samples.h"

#include "records/apps.pb-c.h"
#include "records/attempts.pb-c.h"
#include "records/cluster.pb-c.h"
#include "records/codec.h"
#include "records/message.h"
#include "records/own_id.h"
#include "records/reservations.pb-c.h"

#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/x509.h>
#include <stdlib.h>

#define SAMPLE_TIME INT64_C(1700000000000)

static bytes padded_secret(struct arena *arena, const struct record_id *id, size_t padding)
{
    size_t length = strlen(SAMPLE_SECRET);
    uint8_t *secret = memcpy(arena_alloc(arena, length + 1 + padding), SAMPLE_SECRET, length + 1);
    unsigned short seed[3] = {id->number, id->number >> 16, id->cluster_timestamp};
    for (size_t i = 0; i < padding; i++)
        secret[length + i] = (uint8_t)(nrand48(seed) >> 23);
    return bytes_of(secret, length + padding);
}

bytes sample_app(struct arena *arena, const struct record_id *id, bool live, size_t padding)
{
    Yarn__ApplicationStateData app = YARN__APPLICATION_STATE_DATA__INIT;
    own_id_supply(id, &app, arena);
    MESSAGE_SET(&app, user, bytes_of_text("ann"));
    MESSAGE_SET(&app, submit_time, SAMPLE_TIME);
    if (!live)
        MESSAGE_SET(&app, application_state, YARN__RMAPP_STATE__RMAPP_FINISHED);

    Yarn__ApplicationSubmissionContext *context = app.application_submission_context;
    MESSAGE_SET(context, queue, bytes_of_text("default"));
    context->am_container_spec = message_new(arena, &yarn__container_launch_context__descriptor);
    MESSAGE_SET(context->am_container_spec, tokens, padded_secret(arena, id, padding));
    return arena_pack(arena, &app.base);
}

static void fill_attempt(Yarn__ApplicationAttemptStateData *attempt)
{
    MESSAGE_SET(attempt, start_time, SAMPLE_TIME);
    MESSAGE_SET(attempt, app_attempt_tokens, bytes_of_text(SAMPLE_SECRET));
}

static void fill_reservation(Yarn__ReservationAllocationState *reservation, struct arena *arena)
{
    Yarn__ResourceAllocationRequest *interval = message_new(arena, &yarn__resource_allocation_request__descriptor);
    MESSAGE_SET(interval, start_time, 1000);
    MESSAGE_SET(interval, end_time, 2000);
    interval->resource = message_new(arena, &yarn__resource__descriptor);
    MESSAGE_SET(interval->resource, memory, 2048);
    MESSAGE_SET(interval->resource, virtual_cores, 2);
    ARENA_APPEND(arena, reservation->allocation_requests, reservation->n_allocation_requests, interval);
    MESSAGE_SET(reservation, start_time, 1000);
    MESSAGE_SET(reservation, end_time, 2000);
    MESSAGE_SET(reservation, user, bytes_of_text("ann"));
}

static void fill_token(Yarn__RMDelegationTokenIdentifierData *token)
{
    MESSAGE_SET(token->token_identifier, owner, bytes_of_text("ann"));
    MESSAGE_SET(token, renewdate, SAMPLE_TIME);
}

static void fill_amrm_keys(Yarn__AMRMTokenSecretManagerState *keys, struct arena *arena)
{
    keys->current_master_key = message_new(arena, &yarn__master_key__descriptor);
    MESSAGE_SET(keys->current_master_key, key_id, 1);
    MESSAGE_SET(keys->current_master_key, bytes, bytes_of_text(SAMPLE_SECRET));
}

static BIGNUM *mersenne_prime(BN_CTX *numbers, int exponent)
{
    BIGNUM *prime = must(BN_CTX_get(numbers));
    BN_set_bit(prime, exponent);
    BN_sub_word(prime, 1);
    return prime;
}

/* Built on two famous primes, so that it is the same in every process and no key has to be kept in the source. */
static OSSL_PARAM *rsa_parameters(BN_CTX *numbers)
{
    BIGNUM *p = mersenne_prime(numbers, 607), *q = mersenne_prime(numbers, 521), *e = mersenne_prime(numbers, 17);
    BIGNUM *n = BN_CTX_get(numbers), *totient = BN_CTX_get(numbers), *below = must(BN_CTX_get(numbers));
    BN_mul(n, p, q, numbers);
    BN_sub(totient, n, p);
    BN_sub(totient, totient, q);
    BN_add_word(totient, 1);

    OSSL_PARAM_BLD *list = must(OSSL_PARAM_BLD_new());
    OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_N, n);
    OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_E, e);
    OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_D, BN_mod_inverse(BN_CTX_get(numbers), e, totient, numbers));
    OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_FACTOR1, p);
    OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_FACTOR2, q);
    BN_sub(below, p, BN_value_one());
    OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_EXPONENT1, BN_mod_inverse(BN_CTX_get(numbers), e, below, numbers));
    BN_sub(below, q, BN_value_one());
    OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_EXPONENT2, BN_mod_inverse(BN_CTX_get(numbers), e, below, numbers));
    OSSL_PARAM_BLD_push_BN(list, OSSL_PKEY_PARAM_RSA_COEFFICIENT1, BN_mod_inverse(BN_CTX_get(numbers), q, p, numbers));
    OSSL_PARAM *parameters = must(OSSL_PARAM_BLD_to_param(list));
    OSSL_PARAM_BLD_free(list);
    return parameters;
}

static EVP_PKEY *rsa_key(void)
{
    BN_CTX *numbers = must(BN_CTX_new());
    BN_CTX_start(numbers);
    OSSL_PARAM *parameters = rsa_parameters(numbers);
    EVP_PKEY_CTX *maker = must(EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL));
    EVP_PKEY *key = NULL;
    EVP_PKEY_fromdata_init(maker);
    EVP_PKEY_fromdata(maker, &key, EVP_PKEY_KEYPAIR, parameters);
    EVP_PKEY_CTX_free(maker);
    OSSL_PARAM_free(parameters);
    BN_CTX_free(numbers);
    return must(key);
}

static int encode_key(EVP_PKEY *key, uint8_t **der)
{
    PKCS8_PRIV_KEY_INFO *info = must(EVP_PKEY2PKCS8(key));
    int length = i2d_PKCS8_PRIV_KEY_INFO(info, der);
    PKCS8_PRIV_KEY_INFO_free(info);
    return length;
}

static int encode_certificate(EVP_PKEY *key, uint8_t **der)
{
    X509 *certificate = must(X509_new());
    X509_NAME *name = X509_get_subject_name(certificate);
    X509_NAME_add_entry_by_txt(name, "OU", MBSTRING_ASC, (const uint8_t *)"YARN", -1, -1, 0);
    X509_set_issuer_name(certificate, name);
    ASN1_TIME_set(X509_getm_notBefore(certificate), 0);
    ASN1_TIME_set(X509_getm_notAfter(certificate), INT32_MAX);
    X509_set_pubkey(certificate, key);
    X509_sign(certificate, key, EVP_sha256());
    int length = i2d_X509(certificate, der);
    X509_free(certificate);
    return length;
}

static bytes sample_der(struct arena *arena, int (*encode)(EVP_PKEY *key, uint8_t **der))
{
    EVP_PKEY *key = rsa_key();
    uint8_t *der = NULL;
    int length = encode(key, &der);
    bytes copy = bytes_of(arena_copy(arena, must(der), length), length);
    OPENSSL_free(der);
    EVP_PKEY_free(key);
    return copy;
}

bytes sample_record(struct arena *arena, const struct record_id *id)
{
    void *record = message_new(arena, record_type(id->kind));
    own_id_supply(id, record, arena);
    switch (id->kind) {
    case BOBBIN_APP:
        return sample_app(arena, id, true, 0);
    case BOBBIN_PROXY_CERTIFICATE:
        return sample_der(arena, encode_certificate);
    case BOBBIN_PROXY_KEY:
        return sample_der(arena, encode_key);
    case BOBBIN_ATTEMPT:
        fill_attempt(record);
        break;
    case BOBBIN_RESERVATION:
        fill_reservation(record, arena);
        break;
    case BOBBIN_TOKEN:
        fill_token(record);
        break;
    case BOBBIN_TOKEN_KEY:
        MESSAGE_SET((Yarn__DelegationKey *)record, key, bytes_of_text(SAMPLE_SECRET));
        break;
    case BOBBIN_TOKEN_SEQUENCE:
        ((Yarn__TokenSequence *)record)->sequence_number = 7;
        break;
    case BOBBIN_AMRM_KEYS:
        fill_amrm_keys(record, arena);
        break;
    case BOBBIN_EPOCH:
        MESSAGE_SET((Yarn__Epoch *)record, epoch, 3);
        break;
    default:
        MESSAGE_SET((Yarn__Version *)record, major_version, 1);
    }
    return record_pack(id->kind, record, arena);
}
