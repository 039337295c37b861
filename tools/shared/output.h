/* Results on stdout, and progress on stderr. Text from records stays text. */
#ifndef TOOLS_SHARED_OUTPUT_H
#define TOOLS_SHARED_OUTPUT_H

#include "base/arena.h"

#include <jansson.h>

enum { TABLE_COLUMNS_MAX = 14 };

/* Columns are as wide as the first rows need, so that a list of any length takes little memory. Start from zero. */
struct table {
    struct arena arena;
    char **cells;
    size_t cell_count;
    size_t columns, widths[TABLE_COLUMNS_MAX];
};

/* Every row has the same number of cells. */
void table_add(struct table *table, const bytes *cells, size_t count);
void table_add_pair(struct table *table, const char *name, const char *value);
void table_add_texts(struct table *table, const char *const *texts, size_t count);
#define TABLE_ADD_TEXTS(table, ...)                                                                                    \
    table_add_texts(table, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))
void table_finish(struct table *table);

/* Prints a line. A cell that a spreadsheet would take for a formula gets a ' in front. */
void output_csv(const bytes *cells, size_t count);

/* Prints it on a line, and frees it. */
void output_json(json_t *object);
json_t *output_json_text(bytes text);

/* Draws a bar, if stderr is a terminal. `done == total` removes it. */
void output_progress(const char *step, uint64_t done, uint64_t total);

#endif
