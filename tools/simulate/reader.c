#include "tools/simulate/reader.h"

#include "base/text.h"
#include "records/decimal.h"
#include "records/message_json.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

struct reader reader_open(const char *path, bytes text)
{
    struct reader reader = {.path = path, .rest = text_without_bom(text), .line = 1};
    if (text.len > 0 && memchr(text.data, '\0', text.len) != NULL)
        reader_fail(&reader, 1, "this is not text in UTF-8. It may be UTF-16, or compressed");
    return reader;
}

enum bobbin_code reader_close(struct reader *reader, struct bobbin_error *error)
{
    json_decref(reader->name);
    json_decref(reader->value);
    return reader->mistake.code == BOBBIN_OK ? BOBBIN_OK : (*error = reader->mistake).code;
}

void reader_fail(struct reader *reader, int line, const char *format, ...)
{
    if (reader->mistake.code != BOBBIN_OK)
        return;
    char cause[sizeof reader->mistake.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_format(&reader->mistake, BOBBIN_MALFORMED, "%s, line %d: %s", reader->path, line, cause);
    reader->rest.len = 0;
}

static void advance(struct reader *reader, size_t count)
{
    for (size_t i = 0; i < count; i++)
        reader->line += reader->rest.data[i] == '\n';
    reader->rest = bytes_of(reader->rest.data + count, reader->rest.len - count);
}

/* The next character that counts, or 0. The examples in SLS's manual have comments. */
static char peek(struct reader *reader)
{
    for (bool in_comment = false; reader->rest.len > 0; advance(reader, 1)) {
        char next = (char)reader->rest.data[0];
        in_comment = in_comment ? next != '\n' : next == '/' && bytes_start_with(reader->rest, bytes_of_text("//"));
        if (!in_comment && next != ' ' && next != '\t' && next != '\r' && next != '\n')
            return next;
    }
    return '\0';
}

static bool take(struct reader *reader, char mark)
{
    if (peek(reader) != mark)
        return false;
    advance(reader, 1);
    reader->last = mark;
    return true;
}

bytes reader_name(const struct reader *reader)
{
    return reader->name == NULL ? bytes_of_text("") : json_string_bytes(reader->name);
}

static bool expect(struct reader *reader, char mark)
{
    if (take(reader, mark))
        return true;
    const char *found = reader->rest.len == 0 ? "the file ends" : "it is not there";
    if (reader->name == NULL)
        reader_fail(reader, reader->line, "expected %c, but %s", mark, found);
    else
        reader_fail(reader, reader->line, "expected %c after \"%s\", but %s", mark, TEXT_SHOWN(reader_name(reader)),
                    found);
    return false;
}

/* Replaces *slot. */
static bool decode(struct reader *reader, json_t **slot)
{
    json_error_t outcome;
    peek(reader);
    json_t *decoded = json_loadb((const char *)reader->rest.data, reader->rest.len,
                                 JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &outcome);
    if (decoded == NULL) {
        reader_fail(reader, reader->line, "what follows \"%s\" is not JSON in UTF-8: %s",
                    reader->name == NULL ? "{" : TEXT_SHOWN(reader_name(reader)), outcome.text);
        return false;
    }
    advance(reader, (size_t)outcome.position);
    reader->last = '\0';
    json_decref(*slot);
    *slot = decoded;
    return true;
}

/* Whether the object or list that is open has more in it. */
static bool goes_on(struct reader *reader, char opening, char closing)
{
    if (reader->mistake.code != BOBBIN_OK || take(reader, closing))
        return false;
    return (reader->last == opening || expect(reader, ',')) && !take(reader, closing);
}

bool reader_next_object(struct reader *reader)
{
    if (reader->name == NULL && !reader->enclosed)
        reader->enclosed = take(reader, '[');
    take(reader, ',');
    if (reader->enclosed && peek(reader) != '{')
        reader->enclosed = !expect(reader, ']');
    return peek(reader) != '\0' && expect(reader, '{');
}

bool reader_next_field(struct reader *reader)
{
    while (goes_on(reader, '{', '}')) {
        if (peek(reader) != '"')
            return expect(reader, '"');
        if (!decode(reader, &reader->name) || !expect(reader, ':'))
            return false;
        if (peek(reader) != 'n')
            return true;
        reader_skip(reader);
    }
    return false;
}

bool reader_at(const struct reader *reader, const char *prefix, const char *name)
{
    const char *given = json_string_value(reader->name);
    return strncasecmp(given, prefix, strlen(prefix)) == 0 && strcasecmp(given + strlen(prefix), name) == 0;
}

static bool whole_number(const json_t *value, int64_t *out)
{
    if (json_is_string(value))
        return decimal_parse(text_trimmed(json_string_bytes(value)), INT64_MAX, out);
    double real = json_real_value(value);
    if (!json_is_number(value) || fabs(real) > 0x1p53 || real != trunc(real))
        return false;
    *out = json_is_integer(value) ? json_integer_value(value) : (int64_t)real;
    return true;
}

int64_t reader_number(struct reader *reader, int64_t least, int64_t most)
{
    int64_t number;
    if (decode(reader, &reader->value) && whole_number(reader->value, &number) && number >= least && number <= most)
        return number;
    reader_fail(reader, reader->line, "\"%s\" takes a whole number from %" PRId64 " to %" PRId64,
                TEXT_SHOWN(reader_name(reader)), least, most);
    return least;
}

bytes reader_text(struct reader *reader)
{
    if (decode(reader, &reader->value) && json_is_integer(reader->value)) {
        json_t *number = reader->value;
        reader->value = json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(number));
        json_decref(number);
    }
    if (json_is_string(reader->value))
        return text_trimmed(json_string_bytes(reader->value));
    reader_fail(reader, reader->line, "\"%s\" takes text", TEXT_SHOWN(reader_name(reader)));
    return bytes_of_text("");
}

void reader_skip(struct reader *reader)
{
    decode(reader, &reader->value);
}

void reader_list(struct reader *reader)
{
    expect(reader, '[');
}

bool reader_next_item(struct reader *reader)
{
    return goes_on(reader, '[', ']') && expect(reader, '{');
}
