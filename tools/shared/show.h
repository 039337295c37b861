/* Records as `get` and `list` show them. */
#ifndef TOOLS_SHARED_SHOW_H
#define TOOLS_SHARED_SHOW_H

#include "tools/shared/facets.h"
#include "tools/shared/output.h"

/* BOBBIN_DENIED if the options ask for secrets that the server has held back. */
enum bobbin_code show_check_allowed(const struct options *options, const struct bobbin_record *record,
                                    struct bobbin_error *error);
/* The caller owns *out. */
enum bobbin_code show_as_json(const struct options *options, const struct bobbin_record *record, json_t **out,
                              struct bobbin_error *error);

void show_set_aside(uint64_t count); /* Warns that a load has left some out, if it has. */

/* Unpacks the records of a load in turn, an app only in outline. Start from zero. */
struct record_reader {
    ProtobufCMessage *message; /* This and the facets last until the next record. */
    struct facets facets;
    struct facets app; /* Of the latest, for its attempts. */
    struct arena arena, app_arena;
};

enum bobbin_code record_reader_take(struct record_reader *reader, const struct bobbin_record *record,
                                    struct bobbin_error *error);
void record_reader_free(struct record_reader *reader);

/* A few telling fields of each kind, as a table's rows. */
void show_titles(struct table *table, enum bobbin_kind kind);
void show_row(struct table *table, const struct bobbin_record *record, struct record_reader *reader);

#endif
