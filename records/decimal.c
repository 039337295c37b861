#include "records/decimal.h"

bool prefix_take(bytes *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->len == 0 || !bytes_start_with(*text, bytes_of(prefix, length)))
        return false;
    *text = bytes_of(text->data + length, text->len - length);
    return true;
}

bool decimal_take(bytes *text, int64_t max, int64_t *out)
{
    bool negative = prefix_take(text, "-");
    if (!negative)
        prefix_take(text, "+");
    uint64_t limit = (uint64_t)max + negative, magnitude = 0;
    size_t digits = 0;
    for (; digits < text->len && text->data[digits] >= '0' && text->data[digits] <= '9'; digits++) {
        if (magnitude > limit / 10)
            return false;
        magnitude = magnitude * 10 + (text->data[digits] - '0');
    }
    if (digits == 0 || magnitude > limit)
        return false;
    *text = bytes_of(text->data + digits, text->len - digits);
    *out = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

bool decimal_parse(bytes text, int64_t max, int64_t *out)
{
    return decimal_take(&text, max, out) && text.len == 0;
}

char *decimal_put(char *out, const char *prefix, int64_t number, int width)
{
    out = stpcpy(out, prefix);
    if (number < 0)
        *out++ = '-';
    char reversed[20];
    int count = 0;
    for (uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number; rest > 0 || count < width; rest /= 10)
        reversed[count++] = (char)('0' + rest % 10);
    while (count > 0)
        *out++ = reversed[--count];
    *out = '\0';
    return out;
}
