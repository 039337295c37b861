#include "rpc/http/body.h"

#include "base/arena.h"
#include "records/decimal.h"
#include "rpc/http/real.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistr.h>
#include <yajl/yajl_gen.h>

enum { NUMBER_MAX = 32 };

void body_free(struct body *body)
{
    free(body->data);
    *body = (struct body){0};
}

__attribute__((noinline)) static void grow(struct body *body, size_t size)
{
    body->room = 2 * (body->length + size) + BUFSIZ;
    body->data = must(realloc(body->data, body->room));
}

/* Where up to `size` more bytes can go. */
static char *room_for(struct body *body, size_t size)
{
    if (body->length + size >= body->room)
        grow(body, size);
    return (char *)body->data + body->length;
}

void body_append(struct body *body, bytes more)
{
    if (more.len > 0)
        memcpy(room_for(body, more.len), more.data, more.len);
    body->length += more.len;
}

static void append_mark(struct body *body, char mark)
{
    *room_for(body, 1) = mark;
    body->length++;
}

void body_append_integer(struct body *body, int64_t number)
{
    char *start = room_for(body, NUMBER_MAX);
    body->length += decimal_put(start, "", number, 1) - start;
}

void body_printf(struct body *body, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    body_append(body, bytes_of(must(length < 0 ? NULL : text), length));
    free(text);
}

static void print(void *body, const char *text, size_t length)
{
    body_append(body, bytes_of(text, length));
}

__attribute__((noinline)) static void append_escaped(struct body *body, bytes text)
{
    enum { GROWTH = 3 }; /* A byte can become U+FFFD. */
    uint8_t *mended = must(malloc(GROWTH * text.len));
    size_t length = 0;
    for (size_t at = 0; at < text.len;) {
        ucs4_t character = text.data[at];
        at += character < 0x80 ? 1 : u8_mbtouc(&character, text.data + at, text.len - at);
        length += u8_uctomb(mended + length, character, (int)(GROWTH * text.len - length));
    }
    yajl_gen json = must(yajl_gen_alloc(NULL));
    yajl_gen_config(json, yajl_gen_print_callback, print, body);
    yajl_gen_string(json, mended, length);
    yajl_gen_free(json);
    free(mended);
}

static void append_plain(struct body *body, bytes text)
{
    append_mark(body, '"');
    body_append(body, text);
    append_mark(body, '"');
}

/* Most text needs no escape, and passing it all through yajl would add a sixth to the cost of a list. */
void body_append_string(struct body *body, bytes text)
{
    uint8_t is_odd = 0;
    for (size_t i = 0; i < text.len; i++)
        is_odd |= (text.data[i] < ' ') | (text.data[i] > '~') | (text.data[i] == '"') | (text.data[i] == '\\');
    (is_odd ? append_escaped : append_plain)(body, text);
}

void put_own_json(struct body *body, const char *key)
{
    size_t length = key == NULL ? 0 : strlen(key);
    char *start = room_for(body, length + strlen(",\"\":")), *end = start + body->follows_value;
    *start = ',';
    if (key != NULL)
        end = mempcpy(mempcpy(mempcpy(end, "\"", 1), key, length), "\":", 2);
    body->length += end - start;
    body->follows_value = true;
}

void put_key(struct body *body, bytes key)
{
    put_text(body, NULL, key);
    append_mark(body, ':');
    body->follows_value = false;
}

static void open_with(struct body *body, const char *key, char mark)
{
    put_own_json(body, key);
    append_mark(body, mark);
    body->follows_value = false;
}

static void close_with(struct body *body, char mark)
{
    append_mark(body, mark);
    body->follows_value = true;
}

void put_object(struct body *body, const char *key)
{
    open_with(body, key, '{');
}

void end_object(struct body *body)
{
    close_with(body, '}');
}

void put_list(struct body *body, const char *key)
{
    open_with(body, key, '[');
}

void end_list(struct body *body)
{
    close_with(body, ']');
}

void put_text(struct body *body, const char *key, bytes text)
{
    put_own_json(body, key);
    body_append_string(body, text);
}

void put_word(struct body *body, const char *key, const char *text)
{
    put_text(body, key, bytes_of_text(text));
}

void put_integer(struct body *body, const char *key, int64_t number)
{
    put_own_json(body, key);
    body_append_integer(body, number);
}

void put_integer_as_text(struct body *body, const char *key, int64_t number)
{
    char text[NUMBER_MAX];
    decimal_put(text, "", number, 1);
    put_word(body, key, text);
}

void put_real(struct body *body, const char *key, float number)
{
    char text[REAL_TEXT_MAX];
    float_text(number, text);
    put_own_json(body, key);
    body_append(body, bytes_of_text(text));
}

void put_flag(struct body *body, const char *key, bool flag)
{
    put_own_json(body, key);
    body_append(body, bytes_of_text(flag ? "true" : "false"));
}
