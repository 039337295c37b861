#include "rpc/server/joiner.h"

#include <endian.h>
#include <sys/param.h>

enum { GREETING_BYTES = 8, LENGTH_BYTES = 8 };

struct joiner joiner_start(void)
{
    return (struct joiner){.left = GREETING_BYTES};
}

/* An nng that does not send the length by itself needs no help, and gets none from then on. */
static uint64_t message_size(bytes first_part)
{
    uint64_t length;
    if (first_part.len != LENGTH_BYTES)
        return UINT64_MAX;
    memcpy(&length, first_part.data, sizeof length);
    return LENGTH_BYTES + be64toh(length);
}

static bytes after_head(const struct joiner *joiner, bytes part, uint8_t record[JOINER_RECORD_BYTES])
{
    if (joiner->held == 0)
        return part;
    memcpy(mempcpy(record, joiner->head, joiner->held), part.data, part.len);
    return bytes_of(record, joiner->held + part.len);
}

size_t joiner_take(struct joiner *joiner, bytes part, bool (*send)(void *context, bytes record), void *context)
{
    bool is_head = joiner->held > 0 || (joiner->left == 0 && part.len == LENGTH_BYTES);
    if (joiner->left == 0)
        joiner->left = message_size(part);
    part.len = MIN(part.len, JOINER_RECORD_BYTES - joiner->held);
    if (is_head && part.len < joiner->left && joiner->held + part.len <= JOINER_HEAD_BYTES) {
        memcpy(joiner->head + joiner->held, part.data, part.len);
        joiner->held += part.len;
    } else {
        uint8_t record[JOINER_RECORD_BYTES];
        if (!send(context, after_head(joiner, part, record)))
            return 0;
        joiner->held = 0;
    }
    joiner->left -= part.len;
    return part.len;
}
