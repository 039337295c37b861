#include "store/replica/links.h"

#include "base/log.h"
#include "base/system.h"
#include "store/replica/tls.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

enum {
    SENDERS_MAX = 32,
    RECEIVERS_MAX = 48,
    QUEUE_MAX = 128,
    LINGER_MS = TLS_IDLE_MS / 2,
    REDIAL_MS = 20,
};

/* A vacant one has no thread; one that is over has a thread to join. */
enum life { VACANT, RUNNING, OVER };

struct parcel {
    Replica__Message *message;
    struct parcel *prev, *next;
};

struct sender {
    struct links *links;
    enum life life;
    pthread_t thread;
    pthread_cond_t arrival;
    char *peer;
    bool in_line;
    struct parcel *queue;
    size_t queued;
    SSL *idle; /* Its connection, for anyone to use while the thread waits. */
    int64_t used_ms;
};

struct receiver {
    struct links *links;
    enum life life;
    pthread_t thread;
    int fd;                    /* -1 once it has ended. */
    int64_t stranger_since_ms; /* 0 once it has shown its certificate. */
};

struct links {
    struct link_handlers handlers;
    SSL_CTX *tls;
    int listener;
    pthread_t acceptor;
    pthread_mutex_t mutex; /* For all that follows. */
    bool running;
    struct arena arena;
    struct sender senders[SENDERS_MAX];
    struct receiver receivers[RECEIVERS_MAX];
};

static void join(enum life *life, pthread_t thread)
{
    if (*life != VACANT)
        pthread_join(thread, NULL);
    *life = VACANT;
}

/* Sending */

static Replica__Entry *entry_of(const Replica__Message *message)
{
    return message->says_case == REPLICA__MESSAGE__SAYS_APPEND ? message->append->entry : NULL;
}

static Replica__Message *take_first(struct sender *sender)
{
    struct parcel *parcel = sender->queue;
    Replica__Message *message = parcel->message;
    DL_DELETE(sender->queue, parcel);
    sender->queued--;
    free(parcel);
    return message;
}

static void drop_all(struct sender *sender)
{
    while (sender->queue != NULL)
        replica__message__free_unpacked(take_first(sender), NULL);
}

/* NULL ends the sender. After a failure, what has piled up is out of date. */
static Replica__Message *await_message(struct sender *sender, SSL *connection, bool has_failed)
{
    struct links *links = sender->links;
    pthread_mutex_lock(&links->mutex);
    if (has_failed || !links->running)
        drop_all(sender);
    sender->idle = connection;
    sender->used_ms = system_now_ms();
    while (sender->queue == NULL && links->running && system_now_ms() < sender->used_ms + LINGER_MS)
        system_wait_until(&sender->arrival, &links->mutex, sender->used_ms + LINGER_MS);
    sender->idle = NULL;
    Replica__Message *message = sender->queue == NULL ? NULL : take_first(sender);
    if (message == NULL && links->running)
        sender->life = OVER;
    pthread_mutex_unlock(&links->mutex);
    return message;
}

static bool is_whole(const Replica__Message *message)
{
    return entry_of(message) == NULL || entry_of(message)->has_data;
}

static void deliver(struct sender *sender, SSL *connection, Replica__Message *message, struct arena *arena)
{
    struct link_handlers handlers = sender->links->handlers;
    bool was_whole = is_whole(message);
    if (was_whole || handlers.fill(handlers.context, entry_of(message), arena))
        tls_send(connection, &message->base, arena);
    if (!was_whole)
        entry_of(message)->data = (bytes){0}; /* It is the arena's. */
}

static SSL *dial(struct sender *sender, bool has_failed)
{
    struct bobbin_error error;
    SSL *connection = tls_connect(sender->links->tls, sender->peer, &error);
    if (connection == NULL && !has_failed && !sender->in_line)
        log_line(LOG_WARNING, "cannot reach the member at %s: %s", sender->peer, error.message);
    if (connection == NULL)
        usleep(REDIAL_MS * 1000);
    return connection;
}

static void *run_sender(void *context)
{
    struct sender *sender = context;
    struct arena arena = {0};
    SSL *connection = NULL;
    bool has_failed = false;
    Replica__Message *message;
    for (; (message = await_message(sender, connection, has_failed)) != NULL; arena_reset(&arena)) {
        if (connection == NULL || !tls_is_open(connection)) {
            SSL_free(connection);
            connection = dial(sender, has_failed);
        }
        has_failed = connection == NULL;
        if (connection != NULL)
            deliver(sender, connection, message, &arena);
        replica__message__free_unpacked(message, NULL);
    }
    SSL_free(connection);
    arena_free(&arena);
    return NULL;
}

static struct sender *sender_to(struct links *links, const char *peer, bool in_line)
{
    struct sender *spare = NULL;
    for (struct sender *sender = links->senders; sender < links->senders + SENDERS_MAX; sender++) {
        if (sender->life != RUNNING)
            spare = spare != NULL ? spare : sender;
        else if (sender->in_line == in_line && strcmp(sender->peer, peer) == 0)
            return sender;
    }
    if (spare == NULL)
        return NULL;
    join(&spare->life, spare->thread);
    free(spare->peer);
    *spare = (struct sender){links, RUNNING, .arrival = PTHREAD_COND_INITIALIZER, .peer = must(strdup(peer)),
                             .in_line = in_line};
    spare->thread = system_start_thread(run_sender, spare);
    return spare;
}

/* Raft offers an entry again and again to a member that is slow to answer. */
static bool is_queued(const struct sender *sender, const Replica__Message *message)
{
    const Replica__Entry *entry = entry_of(message);
    for (const struct parcel *parcel = sender->queue; parcel != NULL && entry != NULL; parcel = parcel->next) {
        const Replica__Entry *queued = entry_of(parcel->message);
        if (queued != NULL && queued->index == entry->index && parcel->message->term == message->term)
            return true;
    }
    return false;
}

/* Waking the thread would take longer than sending. */
static bool send_at_once(struct sender *sender, const Replica__Message *message)
{
    if (sender->idle == NULL || sender->queue != NULL || !is_whole(message) || !tls_has_room(sender->idle))
        return false;
    sender->used_ms = system_now_ms();
    arena_reset(&sender->links->arena);
    return tls_send(sender->idle, &message->base, &sender->links->arena);
}

void links_send(struct links *links, const char *peer, const Replica__Message *message, bool in_line)
{
    pthread_mutex_lock(&links->mutex);
    struct sender *sender = links->running ? sender_to(links, peer, in_line) : NULL;
    if (sender != NULL && !send_at_once(sender, message) && sender->queued < QUEUE_MAX && !is_queued(sender, message)) {
        struct parcel *parcel = must(malloc(sizeof *parcel));
        parcel->message = heap_clone(message);
        DL_APPEND(sender->queue, parcel);
        sender->queued++;
        pthread_cond_signal(&sender->arrival);
    }
    pthread_mutex_unlock(&links->mutex);
}

/* Receiving */

static void *run_receiver(void *context)
{
    struct receiver *receiver = context;
    struct links *links = receiver->links;
    struct arena arena = {0};
    SSL *connection = tls_accept(links->tls, receiver->fd);
    pthread_mutex_lock(&links->mutex);
    receiver->stranger_since_ms = 0;
    pthread_mutex_unlock(&links->mutex);
    const Replica__Message *message;
    for (; connection != NULL && (message = tls_receive(connection, &replica__message__descriptor, &arena)) != NULL;
         arena_reset(&arena))
        links->handlers.receive(links->handlers.context, message,
                                entry_of(message) != NULL && !tls_has_more(connection));
    SSL_free(connection);
    arena_free(&arena);
    pthread_mutex_lock(&links->mutex);
    close(receiver->fd);
    receiver->fd = -1;
    pthread_mutex_unlock(&links->mutex);
    return NULL;
}

/* When all are taken, the oldest stranger makes way, so that a crowd of them cannot shut the members out. */
static struct receiver *spare_receiver(struct links *links)
{
    struct receiver *spare = NULL;
    pthread_mutex_lock(&links->mutex);
    for (struct receiver *each = links->receivers; each < links->receivers + RECEIVERS_MAX; each++) {
        if (each->life == VACANT || each->fd < 0) {
            spare = each;
            break;
        }
        if (each->stranger_since_ms != 0 && (spare == NULL || each->stranger_since_ms < spare->stranger_since_ms))
            spare = each;
    }
    if (spare != NULL && spare->life != VACANT && spare->fd >= 0)
        shutdown(spare->fd, SHUT_RDWR);
    pthread_mutex_unlock(&links->mutex);
    if (spare != NULL)
        join(&spare->life, spare->thread);
    return spare;
}

static bool is_running(struct links *links)
{
    pthread_mutex_lock(&links->mutex);
    bool running = links->running;
    pthread_mutex_unlock(&links->mutex);
    return running;
}

static void *run_acceptor(void *context)
{
    struct links *links = context;
    while (is_running(links)) {
        int fd = accept4(links->listener, NULL, NULL, SOCK_CLOEXEC);
        struct receiver *receiver = fd < 0 ? NULL : spare_receiver(links);
        if (receiver != NULL) {
            *receiver = (struct receiver){links, RUNNING, .fd = fd, .stranger_since_ms = system_now_ms()};
            receiver->thread = system_start_thread(run_receiver, receiver);
        } else if (fd >= 0) {
            close(fd);
        } else {
            usleep(REDIAL_MS * 1000);
        }
    }
    return NULL;
}

/* Their life */

enum bobbin_code links_open(const char *peer, struct identity identity, struct link_handlers handlers,
                            struct links **out, struct bobbin_error *error)
{
    struct links *links = must(malloc(sizeof *links));
    *links = (struct links){handlers, .listener = -1, .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (tls_prepare(identity, &links->tls, error) != BOBBIN_OK ||
        tls_listen(peer, &links->listener, error) != BOBBIN_OK) {
        links_close(links);
        return error_code(error);
    }
    *out = links;
    return BOBBIN_OK;
}

void links_start(struct links *links)
{
    links->running = true;
    links->acceptor = system_start_thread(run_acceptor, links);
}

void links_stop(struct links *links)
{
    pthread_mutex_lock(&links->mutex);
    links->running = false;
    for (struct sender *sender = links->senders; sender < links->senders + SENDERS_MAX; sender++)
        pthread_cond_signal(&sender->arrival);
    pthread_mutex_unlock(&links->mutex);
    shutdown(links->listener, SHUT_RDWR);
    pthread_join(links->acceptor, NULL);

    pthread_mutex_lock(&links->mutex);
    for (struct receiver *each = links->receivers; each < links->receivers + RECEIVERS_MAX; each++) {
        if (each->life != VACANT && each->fd >= 0)
            shutdown(each->fd, SHUT_RDWR);
    }
    pthread_mutex_unlock(&links->mutex);
    for (struct receiver *each = links->receivers; each < links->receivers + RECEIVERS_MAX; each++)
        join(&each->life, each->thread);
    for (struct sender *sender = links->senders; sender < links->senders + SENDERS_MAX; sender++) {
        join(&sender->life, sender->thread);
        free(sender->peer);
    }
}

void links_close(struct links *links)
{
    if (links == NULL)
        return;
    if (links->listener >= 0)
        close(links->listener);
    SSL_CTX_free(links->tls);
    arena_free(&links->arena);
    free(links);
}
