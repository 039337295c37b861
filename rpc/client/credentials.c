#include "rpc/client/credentials.h"

#include "base/file.h"
#include "base/text.h"

#include <strings.h>

#define SPACES " \t"
#define SECRET_LABEL "\nsecret:"

/* The lines that are not blank, trimmed, with a newline on both sides of each. */
static char *tidy(bytes text, struct arena *arena)
{
    char *lines = arena_text(arena, text), *rest;
    char *tidied = arena_alloc(arena, text.len + 3), *end = stpcpy(tidied, "\n");
    for (char *line = strtok_r(lines, "\r\n", &rest); line != NULL; line = strtok_r(NULL, "\r\n", &rest)) {
        line += strspn(line, SPACES);
        size_t length = strlen(line);
        while (length > 0 && strchr(SPACES, line[length - 1]) != NULL)
            length--;
        if (length > 0)
            end = stpcpy(mempcpy(end, line, length), "\n");
    }
    return tidied;
}

/* The PEM block with this label that comes after `skip` others. */
static const char *find_block(const char *text, const char *label, unsigned skip, struct arena *arena)
{
    const char *footer = arena_printf(arena, "-----END %s-----\n", label);
    const char *begin = strstr(text, arena_printf(arena, "-----BEGIN %s-----\n", label));
    const char *end = begin == NULL ? NULL : strstr(begin, footer);
    if (end == NULL)
        return NULL;
    end += strlen(footer);
    return skip > 0 ? find_block(end, label, skip - 1, arena) : arena_text(arena, bytes_of(begin, end - begin));
}

enum bobbin_code credentials_parse(bytes text, struct arena *arena, struct credentials *out, struct bobbin_error *error)
{
    const char *tidied = tidy(text_without_bom(text), arena);
    const char *secret = strcasestr(tidied, SECRET_LABEL);
    if (secret == NULL)
        return error_set(error, BOBBIN_MALFORMED,
                         "it has no \"secret:\" line. Use a file from `bobbin credentials`, saved as UTF-8");
    secret += strlen(SECRET_LABEL);
    if (strcasestr(secret, SECRET_LABEL) != NULL)
        return error_set(error, BOBBIN_MALFORMED, "it has two \"secret:\" lines");
    secret += strspn(secret, SPACES);
    out->secret = bytes_of(secret, strcspn(secret, "\n"));
    out->identity.certificate = find_block(tidied, "CERTIFICATE", 0, arena);
    out->identity.authority = find_block(tidied, "CERTIFICATE", 1, arena);
    out->identity.key = find_block(tidied, "PRIVATE KEY", 0, arena);
    return out->secret.len > 0 ? BOBBIN_OK : error_set(error, BOBBIN_MALFORMED, "its secret is empty");
}

enum bobbin_code credentials_read(const char *path, struct arena *arena, struct credentials *out,
                                  struct bobbin_error *error)
{
    bytes text;
    enum bobbin_code code = file_read(path, CREDENTIALS_MAX, arena, &text, error);
    if (code == BOBBIN_OK && credentials_parse(text, arena, out, error) != BOBBIN_OK)
        return error_prefix(error, "read credentials from %s", path);
    return code;
}
