#include "rpc/http/body.h"

#include "base/arena.h"
#include "records/decimal.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistr.h>
#include <yajl/yajl_gen.h>

enum { NUMBER_MAX = 32 };

void body_free(struct body *body)
{
    if (body->json != NULL)
        yajl_gen_free(body->json);
    free(body->data);
    *body = (struct body){0};
}

void body_append(struct body *body, bytes more)
{
    if (body->length + more.len >= body->room) {
        body->room = 2 * (body->length + more.len) + BUFSIZ;
        body->data = must(realloc(body->data, body->room));
    }
    if (more.len == 1) /* As most of what yajl prints is. */
        body->data[body->length] = *more.data;
    else if (more.len > 0)
        memcpy(body->data + body->length, more.data, more.len);
    body->length += more.len;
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

static yajl_gen after_key(struct body *body, const char *key)
{
    if (body->json == NULL) {
        body->json = must(yajl_gen_alloc(NULL));
        yajl_gen_config(body->json, yajl_gen_print_callback, print, body);
    }
    if (key != NULL)
        yajl_gen_string(body->json, (const unsigned char *)key, strlen(key));
    return body->json;
}

void put_object(struct body *body, const char *key)
{
    yajl_gen_map_open(after_key(body, key));
}

void end_object(struct body *body)
{
    yajl_gen_map_close(body->json);
}

void put_list(struct body *body, const char *key)
{
    yajl_gen_array_open(after_key(body, key));
}

void end_list(struct body *body)
{
    yajl_gen_array_close(body->json);
}

static void put_mended(struct body *body, const char *key, bytes text)
{
    enum { GROWTH = 3 }; /* A byte can become U+FFFD. */
    uint8_t *mended = must(malloc(GROWTH * text.len));
    size_t length = 0;
    for (size_t at = 0; at < text.len;) {
        ucs4_t character;
        at += u8_mbtouc(&character, text.data + at, text.len - at);
        length += u8_uctomb(mended + length, character, (int)(GROWTH * text.len - length));
    }
    yajl_gen_string(after_key(body, key), mended, length);
    free(mended);
}

void put_text(struct body *body, const char *key, bytes text)
{
    if (text.len == 0)
        yajl_gen_string(after_key(body, key), (const unsigned char *)"", 0);
    else if (u8_check(text.data, text.len) == NULL)
        yajl_gen_string(after_key(body, key), text.data, text.len);
    else
        put_mended(body, key, text);
}

void put_word(struct body *body, const char *key, const char *text)
{
    put_text(body, key, bytes_of_text(text));
}

void put_integer(struct body *body, const char *key, int64_t number)
{
    char text[NUMBER_MAX];
    yajl_gen_number(after_key(body, key), text, decimal_put(text, "", number, 1) - text);
}

void put_integer_as_text(struct body *body, const char *key, int64_t number)
{
    char text[NUMBER_MAX];
    put_text(body, key, bytes_of(text, decimal_put(text, "", number, 1) - text));
}

void real_text(float number, char text[REAL_TEXT_MAX])
{
    number = isfinite(number) ? number : 0;
    if (fabsf(number) < (float)INT32_MAX && number == truncf(number)) {
        memcpy(decimal_put(text, "", (int64_t)number, 1), ".0", sizeof ".0");
    } else {
        for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
            snprintf(text, REAL_TEXT_MAX, "%.*g", digits, number);
            if (strtof(text, NULL) == number)
                break;
        }
    }
}

void put_real(struct body *body, const char *key, float number)
{
    char text[REAL_TEXT_MAX];
    real_text(number, text);
    yajl_gen_number(after_key(body, key), text, strlen(text));
}

void put_own_json(struct body *body, const char *key)
{
    yajl_gen_number(after_key(body, key), "", 0);
}

void put_flag(struct body *body, const char *key, bool flag)
{
    yajl_gen_bool(after_key(body, key), flag);
}
