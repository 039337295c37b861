#include "base/text.h"

#include <stdio.h>
#include <unictype.h>
#include <unistr.h>

/* The length of the first character, or 0 if it is not plain. */
static size_t plain_length(const uint8_t *text, size_t size)
{
    if (text[0] >= ' ' && text[0] <= '~')
        return 1;
    ucs4_t character;
    int length = u8_mbtoucr(&character, text, size);
    if (length < 0 || uc_is_cntrl(character) || uc_is_property_bidi_control(character))
        return 0;
    return (size_t)length;
}

bool text_is_plain(bytes text)
{
    for (size_t at = 0, length; at < text.len; at += length) {
        length = plain_length(text.data + at, text.len - at);
        if (length == 0)
            return false;
    }
    return true;
}

char *text_escape(bytes text, char *out, size_t size)
{
    size_t at = 0, used = 0;
    while (at < text.len && used + sizeof "\\xNN..." <= size) {
        size_t length = plain_length(text.data + at, text.len - at);
        if (length == 0) {
            used += (size_t)sprintf(out + used, "\\x%02x", text.data[at++]);
        } else {
            memcpy(out + used, text.data + at, length);
            used += length;
            at += length;
        }
    }
    snprintf(out + used, size - used, "%s", at < text.len ? "..." : "");
    return out;
}

bytes text_trimmed(bytes text)
{
    while (text.len > 0 && text.data[0] <= ' ')
        text = bytes_of(text.data + 1, text.len - 1);
    while (text.len > 0 && text.data[text.len - 1] <= ' ')
        text.len--;
    return text;
}

bytes text_cut(bytes text, size_t most)
{
    if (text.len <= most)
        return text;
    while (most > 0 && (text.data[most] & 0xc0) == 0x80)
        most--;
    return bytes_of(text.data, most);
}

bytes text_without_bom(bytes text)
{
    bytes mark = bytes_of_text("\xef\xbb\xbf");
    return bytes_start_with(text, mark) ? bytes_of(text.data + mark.len, text.len - mark.len) : text;
}

char *text_size(uint64_t size, char out[16])
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    unsigned unit = 0;
    while (size >> (10 * unit) >= 1024)
        unit++;
    snprintf(out, 16, "%.*f %s", unit > 0, (double)size / (double)(1ULL << (10 * unit)), units[unit]);
    return out;
}
