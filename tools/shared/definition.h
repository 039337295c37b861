/* What a reservation asks for, from the command line. */
#ifndef TOOLS_SHARED_DEFINITION_H
#define TOOLS_SHARED_DEFINITION_H

#include "tools/shared/options.h"

/* Changes what the options give, and keeps the rest. For a new reservation, start from zero. The result borrows from
 * the options and lies in `arena`. */
enum bobbin_code definition_amend(struct bobbin_definition *definition, const struct options *options, int64_t now_ms,
                                  struct arena *arena, struct bobbin_error *error);

/* Sets *from and *by from the options of those names, where they are given. */
enum bobbin_code definition_read_window(const struct options *options, int64_t now_ms, int64_t *from, int64_t *by,
                                        struct bobbin_error *error);

const char *definition_interpreter_name(enum bobbin_interpreter interpreter); /* As --interpreter takes it. */

#endif
