/* Comparisons that yield -1, 0 or 1. */
#ifndef RECORDS_ORDER_H
#define RECORDS_ORDER_H

#include "base/bytes.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Java orders text by UTF-16 units, which puts U+E000 to U+FFFF after the characters beyond them. */
static inline int java_rank(uint8_t byte)
{
    return byte == 0xee || byte == 0xef ? byte + 0x100 : byte;
}

/* Orders UTF-8 as Java orders the same text. */
static inline int text_order(bytes a, bytes b)
{
    for (size_t i = 0; i < a.len && i < b.len; i++)
        if (a.data[i] != b.data[i])
            return ORDER(java_rank(a.data[i]), java_rank(b.data[i]));
    return ORDER(a.len, b.len);
}

#endif
