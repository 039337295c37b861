/* The requests that have arrived on a REP socket and await their replies. */
#ifndef RPC_SERVER_INBOX_H
#define RPC_SERVER_INBOX_H

#include "base/bytes.h"
#include "base/error.h"

#include <nng/nng.h>

enum { INBOX_SIZE = 64 }; /* Further requests wait in their connections. */

struct inbox;
struct letter;

/* Borrows the socket until inbox_close. */
enum bobbin_code inbox_open(nng_socket socket, struct inbox **out, struct bobbin_error *error);
void inbox_close(struct inbox *inbox); /* Unanswered letters are dropped. Accepts NULL. */

/* Takes all that have arrived, waiting up to `wait_ms` for the first. False once inbox_interrupt has been called. */
bool inbox_take(struct inbox *inbox, unsigned wait_ms, struct letter *letters[INBOX_SIZE], size_t *count);
void inbox_interrupt(struct inbox *inbox);
void inbox_nudge(struct inbox *inbox); /* Ends the present or next wait. */

bytes letter_body(const struct letter *letter);
int64_t letter_arrival_us(const struct letter *letter);
/* Whether it came over ipc from this process's user or from root. */
bool letter_is_from_owner(const struct letter *letter);
/* Ends the letter's life. The reply may never arrive. */
void letter_answer(struct letter *letter, const ProtobufCMessage *reply);

#endif
