#include "rpc/client/channel.h"

#include "base/system.h"
#include "base/text.h"
#include "rpc/client/contacts.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    DEFAULT_DEADLINE_MS = 30000,
    STEP_MS = 25,                  /* Between tries, between looks at the others, and to wait for a connection. */
    PAUSE_BYTES_PER_MS = 64 << 10, /* A large request is repeated less often. */
    SILENCE_MS = 300,              /* After this long without an answer, the others are asked who leads. */
    INQUIRY_MS = 2000,             /* For their answer. */
};

struct channel {
    pthread_mutex_t turn; /* Held for a whole call. */
    struct contacts contacts;
    struct contact *current; /* It answered last, or is the next to try. */
    size_t rotation;
    unsigned deadline_ms;
};

/* One call, on its way to an answer. */
struct trip {
    struct channel *channel;
    struct exchange *exchange;
    size_t size;
    int64_t deadline_ms;
    unsigned setbacks;
    bool leaderless;           /* As last heard. */
    char leader[128];          /* Likewise, or empty. */
    struct bobbin_error fault; /* Why that leader cannot be tried. */
};

enum bobbin_code channel_open(const struct bobbin_options *options, struct channel **out, struct bobbin_error *error)
{
    if ((options->data == NULL) == (options->url == NULL))
        return error_set(error, BOBBIN_MALFORMED, "connect: give either a data directory or a URL");
    struct channel *channel = must(calloc(1, sizeof *channel));
    pthread_mutex_init(&channel->turn, NULL);
    channel->deadline_ms = options->deadline_ms == 0 ? DEFAULT_DEADLINE_MS : options->deadline_ms;
    enum bobbin_code code = contacts_open(&channel->contacts, options, system_now_ms() + channel->deadline_ms, error);
    channel->current = channel->contacts.home;
    if (code == BOBBIN_OK)
        *out = channel;
    else
        channel_close(channel);
    return code;
}

void channel_close(struct channel *channel)
{
    contacts_close(&channel->contacts);
    free(channel);
}

static int64_t within(const struct trip *trip, int64_t wait_ms)
{
    int64_t moment_ms = system_now_ms() + wait_ms;
    return moment_ms < trip->deadline_ms ? moment_ms : trip->deadline_ms;
}

/* Returns the leader, if the redirect names one that can be tried. */
static struct contact *heed(struct trip *trip, const Rpc__Redirect *redirect)
{
    trip->leaderless = redirect->leader == NULL;
    text_escape(bytes_of_text(redirect->leader), trip->leader, sizeof trip->leader);
    trip->fault.code = BOBBIN_OK;
    return contacts_learn(&trip->channel->contacts, redirect, trip->channel->current, &trip->fault);
}

/* Only a member's word about itself counts, since the others may name a leader that is gone. */
static bool says_it_leads(struct trip *trip, struct contact *other, const Rpc__Reply *reply)
{
    if (reply->redirect != NULL)
        heed(trip, reply->redirect);
    if (reply->members == NULL)
        return false;
    other->member = reply->members->answering;
    trip->leaderless = reply->members->leader == 0;
    return !trip->leaderless && reply->members->leader == other->member;
}

/* Takes one step in asking another member who leads, without waiting. */
static bool inquire(struct trip *trip, struct contact *other)
{
    if (link_sent_ms(other->link) == 0) {
        Rpc__Request request = RPC__REQUEST__INIT;
        request.call_case = RPC__REQUEST__CALL_MEMBERS;
        request.members = &(Rpc__Empty)RPC__EMPTY__INIT;
        link_revive(other->link);
        link_send(other->link, &request, 0);
        return false;
    }
    struct arena arena = {0};
    Rpc__Reply *reply;
    int rc = link_receive(other->link, 0, &arena, &reply);
    if (rc == NNG_ETIMEDOUT && system_now_ms() - link_sent_ms(other->link) > INQUIRY_MS)
        link_abandon(other->link);
    bool leads = rc == 0 && says_it_leads(trip, other, reply);
    arena_free(&arena);
    return leads;
}

static struct contact *find_successor(struct trip *trip)
{
    struct contacts *contacts = &trip->channel->contacts;
    const struct contact *silent = trip->channel->current;
    for (struct contact *other = contacts->all; other < contacts->all + contacts->count; other++) {
        if (other != silent && inquire(trip, other) && other->member != silent->member)
            return other;
    }
    return NULL;
}

/* A silent member may be dead or only slow, so the wait for it goes on until another one leads. */
static int receive_or_find_successor(struct trip *trip, struct contact **successor)
{
    struct exchange *exchange = trip->exchange;
    struct contacts *contacts = &trip->channel->contacts;
    struct link *link = trip->channel->current->link;
    int rc = link_receive(link, within(trip, SILENCE_MS), exchange->arena, &exchange->reply);
    while (rc == NNG_ETIMEDOUT && system_now_ms() < trip->deadline_ms && (*successor = find_successor(trip)) == NULL)
        rc = link_receive(link, within(trip, STEP_MS), exchange->arena, &exchange->reply);
    for (size_t i = 0; i < contacts->count; i++)
        link_abandon(contacts->all[i].link);
    return rc;
}

static struct contact *next_in_turn(struct channel *channel)
{
    struct contact *next;
    do
        next = &channel->contacts.all[channel->rotation++ % channel->contacts.count];
    while (next == channel->current && channel->contacts.count > 1);
    return next;
}

/* The first two are no reason to wait: a dead leader, and a member that knows the new one. */
static void note_setback(struct trip *trip)
{
    if (++trip->setbacks <= 2)
        return;
    int64_t pause_ms = within(trip, STEP_MS + (int64_t)(trip->size / PAUSE_BYTES_PER_MS)) - system_now_ms();
    if (pause_ms > 0)
        usleep((useconds_t)pause_ms * 1000);
}

/* Each try returns NNG_EAGAIN if the request is to be sent again. */
static int try_only(struct trip *trip, struct link *link)
{
    struct exchange *exchange = trip->exchange;
    if (!link_send(link, exchange->request, trip->deadline_ms))
        return NNG_EAGAIN;
    exchange->sends++;
    int rc = link_receive(link, trip->deadline_ms, exchange->arena, &exchange->reply);
    link_abandon(link);
    return rc == NNG_ECONNRESET ? NNG_EAGAIN : rc;
}

static int try_current(struct trip *trip)
{
    struct channel *channel = trip->channel;
    struct contact *successor = NULL;
    link_revive(channel->current->link);
    if (link_send(channel->current->link, trip->exchange->request, within(trip, STEP_MS))) {
        trip->exchange->sends++;
        int rc = receive_or_find_successor(trip, &successor);
        if (rc != NNG_ECONNRESET && successor == NULL)
            return rc;
        if (successor == NULL)
            note_setback(trip);
    }
    channel->current = successor != NULL ? successor : next_in_turn(channel);
    return NNG_EAGAIN;
}

static int follow_redirect(struct trip *trip)
{
    struct channel *channel = trip->channel;
    const Rpc__Redirect *redirect = trip->exchange->reply->redirect;
    trip->exchange->reply = NULL;
    trip->exchange->sends -= !redirect->in_doubt;
    struct contact *leader = heed(trip, redirect);
    if (trip->fault.code != BOBBIN_OK && channel->contacts.count == 1)
        return NNG_EUNREACHABLE;
    channel->current = leader != NULL ? leader : next_in_turn(channel);
    note_setback(trip);
    return NNG_EAGAIN;
}

static int try_once(struct trip *trip)
{
    struct channel *channel = trip->channel;
    switch (trip->exchange->request->call_case) {
    case RPC__REQUEST__CALL_COMPACT:
    case RPC__REQUEST__CALL_VERIFY:
    case RPC__REQUEST__CALL_MEASURE:
        return try_only(trip, channel->contacts.home->link);
    case RPC__REQUEST__CALL_READ_SNAPSHOT:
    case RPC__REQUEST__CALL_CLOSE_SNAPSHOT:
        return try_only(trip, channel->current->link);
    default:
        return channel->contacts.count == 1 ? try_only(trip, channel->current->link) : try_current(trip);
    }
}

static int travel(struct trip *trip)
{
    int rc = NNG_EAGAIN;
    while (rc == NNG_EAGAIN && system_now_ms() < trip->deadline_ms) {
        rc = try_once(trip);
        if (rc == 0 && trip->exchange->reply->redirect != NULL)
            rc = follow_redirect(trip);
    }
    return rc == NNG_EAGAIN ? NNG_ETIMEDOUT : rc;
}

static enum bobbin_code explain(const struct trip *trip, int rc, unsigned allowed_ms, struct bobbin_error *error)
{
    if (trip->fault.code != BOBBIN_OK)
        return error_set(error, BOBBIN_UNAVAILABLE, "%s", trip->fault.message);
    if (trip->leaderless)
        error_format(error, BOBBIN_UNAVAILABLE,
                     "the cluster has no leader, so a majority may be missing. `bobbin cluster` shows the members");
    else if (trip->leader[0] != '\0')
        error_format(error, BOBBIN_UNAVAILABLE, "the leader is said to be %s. `bobbin cluster` shows the members",
                     trip->leader);
    else
        error_format(error, BOBBIN_UNAVAILABLE, "%s. See whether the server runs, and what its log says",
                     nng_strerror(rc));
    return error_prefix(error, "no answer from %s within %u ms", trip->channel->contacts.name, allowed_ms);
}

enum bobbin_code channel_call(struct channel *channel, struct exchange *exchange, struct bobbin_error *error)
{
    exchange->sends = 0;
    exchange->reply = NULL;
    size_t size = link_stamp(channel->contacts.home->link, exchange->request);
    if (size > BOBBIN_REQUEST_MAX)
        return error_set(error, BOBBIN_TOO_LARGE, "the request has %zu bytes, and the limit is %s", size,
                         SIZE_SHOWN(BOBBIN_REQUEST_MAX));

    bool hurried = exchange->deadline_ms != 0 && exchange->deadline_ms < channel->deadline_ms;
    unsigned allowed_ms = hurried ? exchange->deadline_ms : channel->deadline_ms;
    struct trip trip = {channel, exchange, size, .deadline_ms = system_now_ms() + allowed_ms};
    struct timespec deadline = system_wall_time_at(trip.deadline_ms);
    int rc = NNG_ETIMEDOUT;
    if (pthread_mutex_timedlock(&channel->turn, &deadline) == 0) {
        rc = travel(&trip);
        pthread_mutex_unlock(&channel->turn);
    }
    if (rc != 0)
        return explain(&trip, rc, allowed_ms, error);
    if (exchange->reply->code == RPC__CODE__OK)
        return BOBBIN_OK;
    const char *message = exchange->reply->message;
    return error_set(error, (enum bobbin_code)exchange->reply->code, "%s", message == NULL ? "refused" : message);
}
