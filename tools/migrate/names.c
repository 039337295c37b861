#include "tools/migrate/names.h"

#include "records/decimal.h"

#include <stdio.h>

#define EVERYWHERE(path)                                                                                               \
    {                                                                                                                  \
        path, path, path                                                                                               \
    }

/* The whole path, for a kind with one record. */
static const char *const paths[BOBBIN_KINDS][LAYOUTS] = {
    [BOBBIN_TOKEN_SEQUENCE] = {NAME_SECRETS "/RMDTSequentialNumber", NAME_SECRETS "/RMDTSequentialNumber",
                               NAME_SEQUENCE_FILE},
    [BOBBIN_AMRM_KEYS] = {NAME_AMRM, NAME_AMRM, NAME_AMRM "/AMRMTokenSecretManagerNode"},
    [BOBBIN_PROXY_CERTIFICATE] = EVERYWHERE(NAME_PROXY "/caCert"),
    [BOBBIN_PROXY_KEY] = EVERYWHERE(NAME_PROXY "/caPrivateKey"),
    [BOBBIN_EPOCH] = EVERYWHERE("EpochNode"),
    [BOBBIN_STATE_VERSION] = EVERYWHERE(NAME_VERSION),
};

/* For the other kinds, what comes before the id. Returns its length. */
static size_t print_folder(enum layout layout, const struct record_id *id, char out[NAME_PATH_MAX])
{
    struct record_id app = record_id_app(id);
    if (id->kind == BOBBIN_RESERVATION)
        return snprintf(out, NAME_PATH_MAX, NAME_RESERVATIONS "/%.*s/", (int)id->plan.len, id->plan.data);
    if (id->kind == BOBBIN_ATTEMPT || (id->kind == BOBBIN_APP && layout == LAYOUT_FILES))
        return snprintf(out, NAME_PATH_MAX, NAME_APPS "/%s/", RECORD_ID_SHOWN(&app));
    const char *folder = id->kind == BOBBIN_APP       ? NAME_APPS
                         : layout != LAYOUT_ZOOKEEPER ? NAME_SECRETS
                         : id->kind == BOBBIN_TOKEN   ? NAME_ZOOKEEPER_TOKENS
                                                      : NAME_ZOOKEEPER_KEYS;
    return snprintf(out, NAME_PATH_MAX, "%s/", folder);
}

const char *name_print(enum layout layout, const struct record_id *id, char out[NAME_PATH_MAX])
{
    if (paths[id->kind][layout] != NULL)
        snprintf(out, NAME_PATH_MAX, "%s", paths[id->kind][layout]);
    else
        record_id_print(id, out + print_folder(layout, id, out));
    return out;
}

/* Leaves the folder, with its slash, in *path. */
static bytes take_last_step(bytes *path)
{
    size_t whole = path->len;
    while (path->len > 0 && path->data[path->len - 1] != '/')
        path->len--;
    return bytes_of(path->data + path->len, whole - path->len);
}

static bytes plan_in(bytes folder)
{
    if (!prefix_take(&folder, NAME_RESERVATIONS "/") || folder.len == 0)
        return (bytes){0};
    folder.len--;
    return take_last_step(&folder);
}

/* Hadoop's loaders go by how a name starts. */
static bool may_be_loaded(bytes path)
{
    static const char *const starts[][2] = {
        {NAME_APPS "/", "application"},
        {NAME_APPS "/", "appattempt"},
        {NAME_SECRETS "/", "RMDelegationToken_"},
        {NAME_SECRETS "/", "DelegationKey_"},
        {NAME_SECRETS "/", "RMDTSequenceNumber_"},
        {NAME_RESERVATIONS "/", ""},
    };
    bytes last = take_last_step(&path);
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (bytes_start_with(path, bytes_of_text(starts[i][0])) && bytes_start_with(last, bytes_of_text(starts[i][1])))
            return true;
    }
    return false;
}

enum bobbin_code name_parse(enum layout layout, bytes path, struct record_id *out, struct bobbin_error *error)
{
    for (enum bobbin_kind kind = BOBBIN_APP; kind < BOBBIN_KINDS; kind++) {
        *out = (struct record_id){.kind = kind};
        if (paths[kind][layout] != NULL && bytes_equal(path, bytes_of_text(paths[kind][layout])))
            return BOBBIN_OK;
    }
    if (!may_be_loaded(path))
        return error_set(error, BOBBIN_NOT_FOUND, "an RM does not read it");
    bytes last = take_last_step(&path);
    if (record_id_parse(last, plan_in(path), out, error) != BOBBIN_OK)
        return error_code(error);
    char folder[NAME_PATH_MAX];
    if (paths[out->kind][layout] != NULL || (out->kind == BOBBIN_RESERVATION && out->plan.len == 0) ||
        !bytes_equal(path, bytes_of(folder, print_folder(layout, out, folder))))
        return error_set(error, BOBBIN_MALFORMED, "Hadoop does not keep %s there", RECORD_ID_SHOWN(out));
    return BOBBIN_OK;
}

enum bobbin_code name_check_plan(const struct record_id *id, struct bobbin_error *error)
{
    bool is_dots = bytes_equal(id->plan, bytes_of_text(".")) || bytes_equal(id->plan, bytes_of_text(".."));
    if (is_dots || (id->plan.len > 0 && memchr(id->plan.data, '/', id->plan.len) != NULL))
        return error_set(error, BOBBIN_MALFORMED, "the name of its plan cannot be a step of a path");
    return BOBBIN_OK;
}
