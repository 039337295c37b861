#include "rpc/server/inbox.h"

#include "base/arena.h"
#include "base/log.h"
#include "base/system.h"
#include "base/vigil.h"

#include <stdlib.h>
#include <unistd.h>

/* A reply waits only behind an unread one. Without a limit, a client that stops reading would hold every context. */
enum { REPLY_TIMEOUT_MS = 500 };

struct letter {
    struct inbox *inbox;
    nng_ctx context;
    nng_aio *aio;
    nng_msg *request; /* From arrival until the answer. */
    nng_pipe sender;
    int64_t arrival_us;
    bool answering;
};

struct inbox {
    pthread_mutex_t mutex;
    pthread_cond_t arrival;
    struct vigil vigil;
    struct letter *arrived[INBOX_SIZE];
    size_t arrived_count;
    bool interrupted, nudged;
    uid_t owner;
    _Atomic uint32_t closed_last; /* So that one connection gets one line in the log. */
    struct letter letters[INBOX_SIZE];
};

static void await_request(struct letter *letter)
{
    letter->answering = false;
    nng_aio_set_timeout(letter->aio, NNG_DURATION_INFINITE);
    nng_ctx_recv(letter->context, letter->aio);
}

static void deliver(struct letter *letter)
{
    struct inbox *inbox = letter->inbox;
    letter->request = nng_aio_get_msg(letter->aio);
    letter->arrival_us = system_now_us();
    letter->sender = nng_msg_get_pipe(letter->request);
    pthread_mutex_lock(&inbox->mutex);
    inbox->arrived[inbox->arrived_count++] = letter;
    pthread_mutex_unlock(&inbox->mutex);
    pthread_cond_signal(&inbox->arrival);
}

/* Runs in nng's small pool, which also does the I/O, so it must never wait. */
static void on_completion(void *context)
{
    struct letter *letter = context;
    int rc = nng_aio_result(letter->aio);
    if (letter->answering && rc != 0) {
        nng_msg_free(nng_aio_get_msg(letter->aio));
        if (nng_pipe_close(letter->sender) == 0 && rc == NNG_ETIMEDOUT &&
            letter->inbox->closed_last != letter->sender.id)
            log_line(LOG_WARNING, "closed a connection whose client has stopped reading");
        letter->inbox->closed_last = letter->sender.id;
    }
    if (!letter->answering && rc == 0)
        deliver(letter);
    else if (rc != NNG_ECANCELED && rc != NNG_ECLOSED)
        await_request(letter);
}

enum bobbin_code inbox_open(nng_socket socket, struct inbox **out, struct bobbin_error *error)
{
    struct inbox *inbox = must(malloc(sizeof *inbox));
    *inbox =
        (struct inbox){.mutex = PTHREAD_MUTEX_INITIALIZER, .arrival = PTHREAD_COND_INITIALIZER, .owner = geteuid()};
    for (struct letter *letter = inbox->letters; letter < inbox->letters + INBOX_SIZE; letter++) {
        letter->inbox = inbox;
        int rc = nng_ctx_open(&letter->context, socket);
        if (rc == 0)
            rc = nng_aio_alloc(&letter->aio, on_completion, letter);
        if (rc != 0) {
            inbox_close(inbox);
            return error_set(error, BOBBIN_FAILED, "prepare for requests: %s", nng_strerror(rc));
        }
        await_request(letter);
    }
    *out = inbox;
    return BOBBIN_OK;
}

void inbox_close(struct inbox *inbox)
{
    if (inbox == NULL)
        return;
    for (struct letter *letter = inbox->letters; letter < inbox->letters + INBOX_SIZE; letter++) {
        nng_aio_stop(letter->aio);
        nng_ctx_close(letter->context);
        nng_aio_free(letter->aio);
        nng_msg_free(letter->request);
    }
    free(inbox);
}

bool inbox_take(struct inbox *inbox, unsigned wait_ms, struct letter *letters[INBOX_SIZE], size_t *count)
{
    int64_t deadline_ms = system_now_ms() + wait_ms;
    vigil_begin(&inbox->vigil);
    pthread_mutex_lock(&inbox->mutex);
    while (inbox->arrived_count == 0 && !inbox->interrupted && !inbox->nudged &&
           vigil_wait_until(&inbox->vigil, &inbox->arrival, &inbox->mutex, deadline_ms))
        continue;
    *count = inbox->arrived_count;
    memcpy(letters, inbox->arrived, *count * sizeof *letters);
    inbox->arrived_count = 0;
    inbox->nudged = false;
    bool interrupted = inbox->interrupted;
    pthread_mutex_unlock(&inbox->mutex);
    return !interrupted;
}

void inbox_interrupt(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->mutex);
    inbox->interrupted = true;
    pthread_cond_signal(&inbox->arrival);
    pthread_mutex_unlock(&inbox->mutex);
}

void inbox_nudge(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->mutex);
    inbox->nudged = true;
    pthread_mutex_unlock(&inbox->mutex);
    pthread_cond_signal(&inbox->arrival);
}

bytes letter_body(const struct letter *letter)
{
    return bytes_of(nng_msg_body(letter->request), nng_msg_len(letter->request));
}

int64_t letter_arrival_us(const struct letter *letter)
{
    return letter->arrival_us;
}

bool letter_is_from_owner(const struct letter *letter)
{
    uint64_t user;
    return nng_pipe_get_uint64(letter->sender, NNG_OPT_IPC_PEER_UID, &user) == 0 &&
           (user == letter->inbox->owner || user == 0);
}

void letter_answer(struct letter *letter, const ProtobufCMessage *reply)
{
    nng_msg *message = NULL;
    nng_msg_alloc(&message, protobuf_c_message_get_packed_size(reply));
    protobuf_c_message_pack(reply, nng_msg_body(must(message)));
    nng_msg_free(letter->request);
    letter->request = NULL;
    letter->answering = true;
    nng_aio_set_msg(letter->aio, message);
    nng_aio_set_timeout(letter->aio, REPLY_TIMEOUT_MS);
    nng_ctx_send(letter->context, letter->aio);
}
