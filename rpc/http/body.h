/* The part of an answer that has yet to be sent: JSON as it is generated, or plain text. */
#ifndef RPC_HTTP_BODY_H
#define RPC_HTTP_BODY_H

#include "base/bytes.h"

struct body {
    uint8_t *data;
    size_t length, room;
    bool follows_value; /* So the next needs a comma. */
};

/* A zeroed body is empty, and so is one that has been freed. */
void body_free(struct body *body);
void body_append(struct body *body, bytes more);
__attribute__((format(printf, 2, 3))) void body_printf(struct body *body, const char *format, ...);

/* JSON. `key` is NULL at the top and within a list. It is our own, and needs no escape. */

void put_object(struct body *body, const char *key);
void end_object(struct body *body);
void put_list(struct body *body, const char *key);
void end_list(struct body *body);
/* What is not UTF-8 becomes U+FFFD, as in Java. */
void put_text(struct body *body, const char *key, bytes text);
void put_word(struct body *body, const char *key, const char *text);
void put_integer(struct body *body, const char *key, int64_t number);
void put_integer_as_text(struct body *body, const char *key, int64_t number);
void put_real(struct body *body, const char *key, float number); /* 0 unless it is finite. */
void put_flag(struct body *body, const char *key, bool flag);
void put_key(struct body *body, bytes key);            /* One that is not our own, for the next value. */
void put_own_json(struct body *body, const char *key); /* The caller then appends one value. */
void body_append_integer(struct body *body, int64_t number);
void body_append_string(struct body *body, bytes text); /* Quoted. */

#endif
