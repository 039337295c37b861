/* A record as a line of JSON that gives back the very same bytes. docs/migration.md has the form. */
#ifndef TOOLS_MIGRATE_LINE_H
#define TOOLS_MIGRATE_LINE_H

#include "records/record.h"

struct line {
    struct record_id id;
    bytes value;
    uint64_t records_in_file; /* 0 if this line does not say. */
};

/* Results live in `arena`. The text ends with a newline. */
bytes line_print(const struct line *line, struct arena *arena);
/* `number` is for messages. On failure out->id is still set if that much could be read, and is otherwise of no kind.
 * BOBBIN_UNSUPPORTED means that the text is not JSON at all. */
enum bobbin_code line_parse(bytes text, int number, struct arena *arena, struct line *out, struct bobbin_error *error);

#endif
