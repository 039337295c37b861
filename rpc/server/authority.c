#include "rpc/server/authority.h"

#include "base/file.h"
#include "base/system.h"
#include "rpc/server/grants.h"
#include "store/store.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#define AUTHORITY_FILE STORE_AUTHORITY_FILE

enum { AUTHORITY_FILE_MAX = 64 << 10 };

struct profile {
    const char *name;
    struct {
        int nid;
        const char *value;
    } extensions[4];
};

static const struct profile authority_profile = {
    "bobbin authority",
    {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"}, {NID_key_usage, "critical,keyCertSign"}},
};
static const struct profile server_profile = {
    ENDPOINT_SERVER_NAME,
    {{NID_key_usage, "critical,digitalSignature"},
     {NID_ext_key_usage, "serverAuth"},
     {NID_subject_alt_name, "DNS:" ENDPOINT_SERVER_NAME}},
};
static const struct profile client_profile = {
    "bobbin client",
    {{NID_key_usage, "critical,digitalSignature"}, {NID_ext_key_usage, "clientAuth"}},
};
static const struct profile member_profile = {
    IDENTITY_MEMBER_NAME,
    {{NID_key_usage, "critical,digitalSignature"}, {NID_ext_key_usage, "serverAuth,clientAuth"}},
};
static const struct profile *const profiles[] = {
    [BEARER_CLIENT] = &client_profile,
    [BEARER_SERVER] = &server_profile,
    [BEARER_MEMBER] = &member_profile,
};

struct party {
    X509 *certificate;
    EVP_PKEY *key;
};

static void party_free(struct party party)
{
    X509_free(party.certificate);
    EVP_PKEY_free(party.key);
}

static bool add_extensions(X509 *certificate, const struct profile *profile)
{
    bool added = true;
    for (size_t i = 0; added && profile->extensions[i].value != NULL; i++) {
        X509_EXTENSION *extension =
            X509V3_EXT_conf_nid(NULL, NULL, profile->extensions[i].nid, profile->extensions[i].value);
        added = extension != NULL && X509_add_ext(certificate, extension, -1);
        X509_EXTENSION_free(extension);
    }
    return added;
}

/* Certificates never expire, so none can stop a cluster on some forgotten date. Access ends by revoking a secret. */
static bool make_party(const struct profile *profile, const struct party *signer, struct party *out)
{
    *out = (struct party){must(X509_new()), EVP_EC_gen("P-256")};
    X509 *certificate = out->certificate;
    return out->key != NULL && X509_set_version(certificate, X509_VERSION_3) &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), system_random()) &&
           ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), "20000101000000Z") &&
           ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "99991231235959Z") &&
           X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName, MBSTRING_ASC,
                                      (const unsigned char *)profile->name, -1, -1, 0) &&
           X509_set_issuer_name(certificate, X509_get_subject_name(signer->certificate)) &&
           X509_set_pubkey(certificate, out->key) && add_extensions(certificate, profile) &&
           X509_sign(certificate, signer->key, EVP_sha256()) > 0;
}

/* Either part may be NULL. */
static char *to_pem(struct party party, struct arena *arena)
{
    BIO *memory = must(BIO_new(BIO_s_mem()));
    bool written = (party.certificate == NULL || PEM_write_bio_X509(memory, party.certificate)) &&
                   (party.key == NULL || PEM_write_bio_PrivateKey(memory, party.key, NULL, NULL, 0, NULL, NULL));
    BUF_MEM *text;
    BIO_get_mem_ptr(must(written ? memory : NULL), &text);
    char *copy = arena_text(arena, bytes_of(text->data, text->length));
    BIO_free(memory);
    return copy;
}

static enum bobbin_code refusal(struct bobbin_error *error)
{
    return error_set(error, BOBBIN_FAILED, "make a certificate: %s", ERR_error_string(ERR_get_error(), (char[256]){0}));
}

enum bobbin_code authority_read(const char *directory, struct arena *arena, bytes *out, struct bobbin_error *error)
{
    return file_read(PATH_IN(directory, AUTHORITY_FILE), AUTHORITY_FILE_MAX, arena, out, error);
}

static enum bobbin_code load_authority(const char *directory, struct arena *arena, struct party *out,
                                       struct bobbin_error *error)
{
    bytes text;
    enum bobbin_code code = authority_read(directory, arena, &text, error);
    if (code == BOBBIN_NOT_FOUND) {
        if (!make_party(&authority_profile, out, out))
            return refusal(error);
        return file_replace(directory, AUTHORITY_FILE, bytes_of_text(to_pem(*out, arena)), error);
    }
    if (code != BOBBIN_OK)
        return code;
    BIO *memory = must(BIO_new_mem_buf(text.data, (int)text.len));
    out->certificate = PEM_read_bio_X509(memory, NULL, NULL, NULL);
    out->key = PEM_read_bio_PrivateKey(memory, NULL, NULL, "");
    BIO_free(memory);
    if (out->certificate != NULL && out->key != NULL && X509_verify(out->certificate, out->key) == 1)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_DAMAGED,
                     "%s/" AUTHORITY_FILE
                     " is damaged. Restore it, or delete it and give every TLS client new credentials",
                     directory);
}

static enum bobbin_code issue(const char *directory, const struct profile *profile, struct arena *arena,
                              struct identity *out, struct bobbin_error *error)
{
    struct party authority = {0}, subject = {0};
    enum bobbin_code code = load_authority(directory, arena, &authority, error);
    if (code == BOBBIN_OK && !make_party(profile, &authority, &subject))
        code = refusal(error);
    if (code == BOBBIN_OK) {
        out->authority = to_pem((struct party){.certificate = authority.certificate}, arena);
        out->certificate = to_pem((struct party){.certificate = subject.certificate}, arena);
        out->key = to_pem((struct party){.key = subject.key}, arena);
    }
    party_free(authority);
    party_free(subject);
    return code;
}

enum bobbin_code authority_issue(const char *directory, enum bearer bearer, struct arena *arena, struct identity *out,
                                 struct bobbin_error *error)
{
    return issue(directory, profiles[bearer], arena, out, error);
}

enum bobbin_code authority_issue_for_web(const char *directory, const char *names, struct arena *arena,
                                         struct identity *out, struct bobbin_error *error)
{
    struct profile profile = {
        "bobbin web",
        {{NID_key_usage, "critical,digitalSignature"},
         {NID_ext_key_usage, "serverAuth"},
         {NID_subject_alt_name, names}},
    };
    return issue(directory, &profile, arena, out, error);
}

enum bobbin_code authority_issue_file(const char *directory, Rpc__Role role, bytes secret, struct arena *arena,
                                      char **out, struct bobbin_error *error)
{
    struct identity identity;
    enum bearer bearer = role == RPC__ROLE__MEMBER ? BEARER_MEMBER : BEARER_CLIENT;
    if (authority_issue(directory, bearer, arena, &identity, error) != BOBBIN_OK)
        return error_code(error);
    *out = arena_printf(arena, "bobbin credentials: keep this file private.\nrole: %s\nsecret: %s\n%s%s%s",
                        grants_role_name(role), arena_text(arena, secret), identity.certificate, identity.authority,
                        identity.key);
    return BOBBIN_OK;
}
