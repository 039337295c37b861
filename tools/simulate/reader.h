/* JSON, a field at a time. Jansson decodes the names and values; walking the brackets here gives each field its line,
 * and keeps a job of a million tasks from becoming one tree. After a mistake every call does nothing. */
#ifndef TOOLS_SIMULATE_READER_H
#define TOOLS_SIMULATE_READER_H

#include "base/arena.h"
#include "base/error.h"

#include <jansson.h>

struct reader {
    const char *path;
    bytes rest;
    int line;
    char last;            /* The latest bracket or comma, or 0 after anything else. */
    bool enclosed;        /* The objects stand in one array. */
    json_t *name, *value; /* Of the field at hand. */
    struct bobbin_error mistake;
};

/* Borrows both. */
struct reader reader_open(const char *path, bytes text);
enum bobbin_code reader_close(struct reader *reader, struct bobbin_error *error);

/* Enters the next of the objects that make up the file. */
bool reader_next_object(struct reader *reader);
/* Goes to the next field that is not null, or leaves the object. The caller must then take its value. */
bool reader_next_field(struct reader *reader);
bytes reader_name(const struct reader *reader);
/* Whether the field's name is `prefix` followed by `name`, in any letter case. */
bool reader_at(const struct reader *reader, const char *prefix, const char *name);

/* Like SLS, these take a number in quotes, and a number for text. Text lasts until the next value. */
int64_t reader_number(struct reader *reader, int64_t least, int64_t most);
bytes reader_text(struct reader *reader);
void reader_skip(struct reader *reader);
/* For a list of objects: for (reader_list(reader); reader_next_item(reader);) */
void reader_list(struct reader *reader);
bool reader_next_item(struct reader *reader);

__attribute__((format(printf, 3, 4))) void reader_fail(struct reader *reader, int line, const char *format, ...);

#endif
