#include "records/principal.h"

#include "records/decimal.h"

static bool take_part(bytes *text)
{
    size_t length = 0;
    while (length < text->len && text->data[length] != '/' && text->data[length] != '@')
        length++;
    *text = bytes_of(text->data + length, text->len - length);
    return length > 0;
}

bool principal_is_valid(bytes name)
{
    if (name.len == 0 || memchr(name.data, '@', name.len) == NULL)
        return true;
    if (!take_part(&name) || (prefix_take(&name, "/") && !take_part(&name)))
        return false;
    return prefix_take(&name, "@") && take_part(&name) && name.len == 0;
}
