/* Text from users, on its way into a key, a log line or a terminal. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/bytes.h"

/* Whether it is UTF-8 with no character that controls a terminal or reorders what follows. */
bool text_is_plain(bytes text);

/* Writes `text` with all that is not plain as \xNN, ending in "..." if it does not fit. Returns `out`. */
char *text_escape(bytes text, char *out, size_t size);

/* For quoting in a message; lasts until the end of the enclosing block. */
#define TEXT_SHOWN(text) text_escape(text, (char[128]){0}, 128)

/* Without the spaces and control characters at either end, as Java trims. */
bytes text_trimmed(bytes text);

/* The start of `text`, ending between two characters. */
bytes text_cut(bytes text, size_t most);

/* Some editors start a UTF-8 file with a byte-order mark. */
bytes text_without_bom(bytes text);

/* Writes a size as people read it, such as "1.5 MiB". Returns `out`. */
char *text_size(uint64_t size, char out[16]);
#define SIZE_SHOWN(size) text_size(size, (char[16]){0})

#endif
