#include "scheduler/name.h"

#include "base/arena.h"
#include "base/text.h"

#include <stdlib.h>

struct name name_copy(bytes exact)
{
    bool plain = text_is_plain(exact);
    size_t escaped_size = plain ? 0 : exact.len * strlen("\\xNN") + sizeof "\\xNN...";
    char *copy = must(calloc(1, exact.len + 1 + escaped_size));
    if (exact.len > 0)
        memcpy(copy, exact.data, exact.len);
    return (struct name){bytes_of(copy, exact.len),
                         plain ? copy : text_escape(exact, copy + exact.len + 1, escaped_size)};
}

void name_free(struct name *name)
{
    free(name->exact.data);
}

bool name_ends_path(bytes name, bytes path)
{
    size_t start = path.len - name.len;
    return name.len > 0 && name.len <= path.len && (start == 0 || path.data[start - 1] == '.') &&
           bytes_equal(bytes_of(path.data + start, name.len), name);
}

bool name_is_within(bytes queue, bytes wanted)
{
    if (name_ends_path(queue, wanted))
        return true;
    for (size_t end = 1; end <= queue.len; end++)
        if ((end == queue.len || queue.data[end] == '.') && name_ends_path(wanted, bytes_of(queue.data, end)))
            return true;
    return false;
}
