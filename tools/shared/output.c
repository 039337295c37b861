#include "tools/shared/output.h"

#include "base/system.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>
#include <uniwidth.h>

enum { CELLS_HELD = 8000, WIDTH_MAX = 100, BAR_WIDTH = 30, REDRAW_MS = 100 };

static char *escaped(bytes text, struct arena *arena)
{
    if (text_is_plain(text))
        return arena_text(arena, text);
    size_t size = 4 * text.len + 8;
    return text_escape(text, arena_alloc(arena, size), size);
}

/* The text has no control characters. Nearly all is ASCII, which needs no look-up. */
static size_t width_of(const char *text)
{
    size_t ascii = 0;
    while (text[ascii] != '\0' && isascii(text[ascii]))
        ascii++;
    return ascii + (text[ascii] == '\0' ? 0 : (size_t)u8_strwidth((const uint8_t *)text + ascii, "UTF-8"));
}

static void print_cells(struct table *table)
{
    for (size_t i = 0; i < table->cell_count; i++) {
        size_t width = width_of(table->cells[i]), *widest = &table->widths[i % table->columns];
        if (width > *widest && width <= WIDTH_MAX)
            *widest = width;
    }
    for (size_t i = 0; i < table->cell_count; i++) {
        size_t column = i % table->columns, width = width_of(table->cells[i]);
        fputs(table->cells[i], stdout);
        if (column + 1 == table->columns)
            putchar('\n');
        else
            printf("%*s", (int)(width < table->widths[column] ? table->widths[column] - width : 0) + 2, "");
    }
    table->cell_count = 0;
    arena_reset(&table->arena);
}

void table_add(struct table *table, const bytes *cells, size_t count)
{
    table->columns = count;
    for (size_t i = 0; i < count; i++)
        ARENA_APPEND(&table->arena, table->cells, table->cell_count, escaped(cells[i], &table->arena));
    if (table->cell_count >= CELLS_HELD)
        print_cells(table);
}

void table_add_texts(struct table *table, const char *const *texts, size_t count)
{
    bytes cells[TABLE_COLUMNS_MAX];
    for (size_t i = 0; i < count; i++)
        cells[i] = bytes_of_text(texts[i]);
    table_add(table, cells, count);
}

void table_add_pair(struct table *table, const char *name, const char *value)
{
    TABLE_ADD_TEXTS(table, name, value);
}

void table_finish(struct table *table)
{
    print_cells(table);
    arena_free(&table->arena);
}

static bool is_formula(const char *text)
{
    text += strspn(text, " ");
    bool is_negative_number = text[0] == '-' && text[1] != '\0' && text[1 + strspn(text + 1, "0123456789")] == '\0';
    return text[0] != '\0' && strchr("=+-@", text[0]) != NULL && !is_negative_number;
}

/* Some spreadsheets split at semicolons, so those are quoted too. */
static void print_csv_cell(const char *text)
{
    const char *quote = is_formula(text) || strpbrk(text, ",;\" ") != NULL ? "\"" : "";
    printf("%s%s", quote, is_formula(text) ? "'" : "");
    for (; *text != '\0'; text++) {
        if (*text == '"')
            putchar('"');
        putchar(*text);
    }
    fputs(quote, stdout);
}

void output_csv(const bytes *cells, size_t count)
{
    struct arena arena = {0};
    for (size_t i = 0; i < count; i++) {
        print_csv_cell(escaped(cells[i], &arena));
        putchar(i + 1 < count ? ',' : '\n');
    }
    arena_free(&arena);
}

/* Jansson hands over every comma by itself, and only one thread prints. */
static int print_piece(const char *piece, size_t size, void *stream)
{
    return fwrite_unlocked(piece, 1, size, stream) == size ? 0 : -1;
}

void output_json(json_t *object)
{
    json_dump_callback(must(object), print_piece, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(object);
}

json_t *output_json_text(bytes text)
{
    struct arena arena = {0};
    json_t *string = json_stringn(arena_text(&arena, text), text.len);
    if (string == NULL) /* Not UTF-8. */
        string = json_string(escaped(text, &arena));
    arena_free(&arena);
    return string;
}

void output_progress(const char *step, uint64_t done, uint64_t total)
{
    static int64_t drawn_ms;
    if ((done < total && system_now_ms() - drawn_ms < REDRAW_MS) || !isatty(STDERR_FILENO))
        return;
    drawn_ms = system_now_ms();
    if (done >= total) {
        fputs("\r\033[K", stderr);
        return;
    }
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '#', BAR_WIDTH * done / total);
    fprintf(stderr, "\r%-9s [%-*s] %3d%%", step, BAR_WIDTH, bar, (int)(100 * done / total));
}
