#include "scheduler/cluster/bounds.h"

#include "base/text.h"

enum bobbin_code bound_text(const char *what, bytes text, size_t most, struct bobbin_error *error)
{
    if (text.len > most)
        return error_set(error, BOBBIN_TOO_LARGE, "%s has %zu bytes, and the limit is %zu", what, text.len, most);
    return BOBBIN_OK;
}

enum bobbin_code bound_list(const char *what, size_t count, size_t most, struct bobbin_error *error)
{
    if (count > most)
        return error_set(error, BOBBIN_TOO_LARGE, "it has %zu %s, and the limit is %zu", count, what, most);
    return BOBBIN_OK;
}

enum bobbin_code bound_names(const char *what, const bytes *names, size_t count, size_t most,
                             struct bobbin_error *error)
{
    if (bound_list(what, count, most, error) != BOBBIN_OK)
        return error_code(error);
    for (size_t i = 0; i < count; i++)
        if (bound_text("one", names[i], NAME_BYTES_MAX, error) != BOBBIN_OK)
            return error_prefix(error, "its %s", what);
    return BOBBIN_OK;
}

enum bobbin_code bound_user(bytes user, struct bobbin_error *error)
{
    if (bound_text("its user", user, NAME_BYTES_MAX, error) != BOBBIN_OK)
        return error_code(error);
    if (user.len == 0 || !text_is_plain(user))
        return error_set(error, BOBBIN_MALFORMED, "it needs a user, in plain text");
    return BOBBIN_OK;
}
