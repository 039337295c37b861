/* Records as `get` and `list` show them. */
#ifndef TOOLS_SHOW_H
#define TOOLS_SHOW_H

#include "tools/commands.h"
#include "tools/output.h"

/* BOBBIN_DENIED if the options ask for secrets that the server has held back. */
enum bobbin_code show_check_allowed(const struct options *options, const struct bobbin_record *record,
                                    struct bobbin_error *error);
/* The caller owns *out. */
enum bobbin_code show_as_json(const struct options *options, const struct bobbin_record *record, json_t **out,
                              struct bobbin_error *error);

/* A few telling fields of each kind, as a table's rows. */
void show_titles(struct table *table, enum bobbin_kind kind);
enum bobbin_code show_row(struct table *table, const struct bobbin_record *record, struct arena *arena,
                          struct bobbin_error *error);

#endif
