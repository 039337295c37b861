#include "records/base64.h"

#include <limits.h>
#include <openssl/evp.h>

char *base64_encode(struct arena *arena, bytes data)
{
    uint8_t *text = arena_alloc(arena, (data.len + 2) / 3 * 4 + 1);
    EVP_EncodeBlock(text, data.data, (int)data.len);
    return (char *)text;
}

bool base64_decode(struct arena *arena, bytes text, bytes *out)
{
    if (text.len % 4 != 0 || text.len > INT_MAX)
        return false;
    uint8_t *data = arena_alloc(arena, text.len / 4 * 3);
    int length = text.len == 0 ? 0 : EVP_DecodeBlock(data, text.data, (int)text.len);
    for (size_t at = text.len; at > 0 && at + 2 > text.len && text.data[at - 1] == '='; at--)
        length--;
    *out = bytes_of(data, length);
    /* OpenSSL reads padding anywhere as zeros and skips stray characters at either end. */
    return length >= 0 && bytes_equal(text, bytes_of_text(base64_encode(arena, *out)));
}
