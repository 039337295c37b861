/* A borrowed run of bytes. It is protobuf-c's own type, so fields of messages need no conversion. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <string.h>

typedef ProtobufCBinaryData bytes;

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

static inline bytes bytes_of(const void *data, size_t len)
{
    return (bytes){.len = len, .data = (uint8_t *)data};
}

/* Without the terminator; NULL gives no bytes. */
static inline bytes bytes_of_text(const char *text)
{
    return bytes_of(text, text == NULL ? 0 : strlen(text));
}

static inline bool bytes_start_with(bytes whole, bytes prefix)
{
    return whole.len >= prefix.len && (prefix.len == 0 || memcmp(whole.data, prefix.data, prefix.len) == 0);
}

/* Byte by byte, as LMDB orders keys. */
static inline int bytes_compare(bytes a, bytes b)
{
    size_t shared = a.len < b.len ? a.len : b.len;
    int order = shared == 0 ? 0 : memcmp(a.data, b.data, shared);
    return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

static inline bool bytes_equal(bytes a, bytes b)
{
    return a.len == b.len && bytes_start_with(a, b);
}

#endif
