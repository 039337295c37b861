#include "rpc/client/contacts.h"

#include "base/system.h"
#include "base/text.h"

#include <unistd.h>

enum { HEAD_START_MS = 250, GLANCE_MS = 5 };

#define SEPARATORS ", \t\r\n"
#define TLS_SCHEME "tls+tcp://"

static struct contact *find(struct contacts *contacts, const char *url)
{
    for (size_t i = 0; i < contacts->count; i++) {
        if (strcmp(link_url(contacts->all[i].link), url) == 0)
            return &contacts->all[i];
    }
    return NULL;
}

static enum bobbin_code add(struct contacts *contacts, const char *url, struct bobbin_error *error)
{
    if (find(contacts, url) != NULL)
        return BOBBIN_OK;
    if (contacts->count == CONTACTS_MAX)
        return error_set(error, BOBBIN_MALFORMED, "there are more than %d addresses", CONTACTS_MAX);
    enum bobbin_code code = link_open(url, contacts->credentials, &contacts->all[contacts->count].link, error);
    contacts->count += code == BOBBIN_OK;
    return code;
}

static bool starts_with_url(const char *text)
{
    text += strspn(text, SEPARATORS);
    return strncmp(text + strspn(text, "abcdefghijklmnopqrstuvwxyz+"), "://", 3) == 0;
}

/* A socket's path may hold commas and spaces, so only another URL ends it. */
static bytes first_url(const char *list)
{
    bool is_path = strncmp(list, "ipc://", strlen("ipc://")) == 0;
    const char *end = list + strcspn(list, SEPARATORS);
    while (is_path && *end != '\0' && !starts_with_url(end))
        end += 1 + strcspn(end + 1, SEPARATORS);
    return bytes_of(list, end - list);
}

static enum bobbin_code add_list(struct contacts *contacts, const char *list, struct bobbin_error *error)
{
    while (*(list += strspn(list, SEPARATORS)) != '\0') {
        bytes url = first_url(list);
        if (add(contacts, arena_text(&contacts->arena, url), error) != BOBBIN_OK)
            return error_code(error);
        list += url.len;
    }
    return contacts->count > 0 ? BOBBIN_OK : error_set(error, BOBBIN_MALFORMED, "there is no address");
}

/* Looks at the first `count` dials, and returns whether any is still under way. A refusal is the most telling error. */
static bool review_dials(struct contacts *contacts, size_t count, struct bobbin_error *error)
{
    bool under_way = false;
    error->code = BOBBIN_OK;
    for (size_t i = 0; i < count && contacts->home == NULL; i++) {
        struct bobbin_error outcome;
        under_way |= !link_await_dial(contacts->all[i].link, system_now_ms() + GLANCE_MS, &outcome);
        if (outcome.code == BOBBIN_OK)
            contacts->home = &contacts->all[i];
        else if (error->code != BOBBIN_DENIED)
            *error = outcome;
    }
    return under_way;
}

/* In the order given, each with a head start, so that a silent server holds nobody up. */
static enum bobbin_code dial(struct contacts *contacts, int64_t deadline_ms, struct bobbin_error *error)
{
    int64_t share_ms = (deadline_ms - system_now_ms()) / (int64_t)contacts->count;
    struct bobbin_error failure;
    for (size_t count = 1; count <= contacts->count && contacts->home == NULL; count++) {
        int64_t next_ms = system_now_ms() + (share_ms < HEAD_START_MS ? share_ms : HEAD_START_MS);
        link_dial(contacts->all[count - 1].link);
        while (review_dials(contacts, count, &failure) && contacts->home == NULL &&
               system_now_ms() < (count < contacts->count ? next_ms : deadline_ms))
            continue;
    }
    return contacts->home != NULL ? BOBBIN_OK : (*error = failure).code;
}

enum bobbin_code contacts_open(struct contacts *contacts, const struct bobbin_options *options, int64_t deadline_ms,
                               struct bobbin_error *error)
{
    *contacts = (struct contacts){.directory = -1};
    text_escape(bytes_of_text(options->url != NULL ? options->url : options->data), contacts->name,
                sizeof contacts->name);
    contacts->data = options->data == NULL ? NULL : arena_printf(&contacts->arena, "%s", options->data);
    char local_url[ENDPOINT_URL_MAX];
    enum bobbin_code code = BOBBIN_OK;
    if (options->credentials != NULL)
        code = credentials_read(options->credentials, &contacts->arena, &contacts->credentials, error);
    if (code == BOBBIN_OK && options->data != NULL)
        code = endpoint_in_directory(options->data, &contacts->directory, local_url, error);
    if (code != BOBBIN_OK)
        return code;
    code = add_list(contacts, options->url != NULL ? options->url : local_url, error);
    contacts->given = contacts->count;
    if (code == BOBBIN_OK)
        code = dial(contacts, deadline_ms, error);
    return code == BOBBIN_OK ? code : error_prefix(error, "connect to %s", contacts->name);
}

void contacts_close(struct contacts *contacts)
{
    for (size_t i = 0; i < contacts->count; i++)
        link_close(contacts->all[i].link);
    if (contacts->directory >= 0)
        close(contacts->directory);
    arena_free(&contacts->arena);
}

/* The owner of a member's directory came without credentials, and goes on to the others as that member. */
static enum bobbin_code borrow_credentials(struct contacts *contacts, struct bobbin_error *error)
{
    if (contacts->data == NULL || contacts->credentials.secret.len > 0)
        return BOBBIN_OK;
    const char *path = arena_printf(&contacts->arena, "%s/" IDENTITY_MEMBER_FILE, contacts->data);
    return credentials_read(path, &contacts->arena, &contacts->credentials, error);
}

static bool names(const Rpc__Redirect *redirect, const char *url)
{
    for (size_t i = 0; i < redirect->n_urls; i++) {
        if (strcmp(redirect->urls[i], url) == 0)
            return true;
    }
    return redirect->leader != NULL && strcmp(redirect->leader, url) == 0;
}

static struct contact *find_former_member(struct contacts *contacts, const Rpc__Redirect *redirect,
                                          const struct contact *busy)
{
    for (size_t i = contacts->given; i < contacts->count; i++) {
        if (&contacts->all[i] != busy && !names(redirect, link_url(contacts->all[i].link)))
            return &contacts->all[i];
    }
    return NULL;
}

/* Only TLS proves that an address from the network belongs to this store, and so may see our secret. */
static enum bobbin_code learn(struct contacts *contacts, const char *url, const Rpc__Redirect *redirect,
                              const struct contact *busy, struct bobbin_error *error)
{
    if (find(contacts, url) != NULL)
        return BOBBIN_OK;
    if (strncmp(url, TLS_SCHEME, strlen(TLS_SCHEME)) != 0 || !text_is_plain(bytes_of_text(url)))
        return error_set(error, BOBBIN_MALFORMED, "it is not " TLS_SCHEME "HOST:PORT");
    if (borrow_credentials(contacts, error) != BOBBIN_OK)
        return error_code(error);
    struct contact *former = contacts->count < CONTACTS_MAX ? NULL : find_former_member(contacts, redirect, busy);
    if (former == NULL)
        return add(contacts, url, error);
    struct link *link;
    if (link_open(url, contacts->credentials, &link, error) != BOBBIN_OK)
        return error_code(error);
    link_close(former->link);
    *former = (struct contact){.link = link};
    return BOBBIN_OK;
}

struct contact *contacts_learn(struct contacts *contacts, const Rpc__Redirect *redirect, const struct contact *busy,
                               struct bobbin_error *error)
{
    if (redirect->leader != NULL && learn(contacts, redirect->leader, redirect, busy, error) != BOBBIN_OK)
        error_format_prefix(error, "reach the leader at %s", TEXT_SHOWN(bytes_of_text(redirect->leader)));
    for (size_t i = 0; i < redirect->n_urls && i < CONTACTS_MAX; i++)
        learn(contacts, redirect->urls[i], redirect, busy, &(struct bobbin_error){0});
    return redirect->leader == NULL ? NULL : find(contacts, redirect->leader);
}
