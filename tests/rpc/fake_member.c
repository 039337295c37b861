#include "tests/rpc/fake_member.h"

#include "base/system.h"
#include "records/message.h"
#include "rpc/server/authority.h"

#include <nng/protocol/reqrep0/rep.h>
#include <unistd.h>

enum { FAKES_MAX = 24 };

struct fake_member {
    uint64_t id;
    char *url;
    pthread_t thread;
    nng_socket socket;
    bool stopped;
    struct script script;
    struct heard heard;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct fake_member fakes[FAKES_MAX];
static size_t fake_count;

static void note(struct heard *heard, const Rpc__Request *request)
{
    heard->requests++;
    heard->renewals += request->call_case == RPC__REQUEST__CALL_RENEW;
    heard->compactions += request->call_case == RPC__REQUEST__CALL_COMPACT;
    if (request->call_case != RPC__REQUEST__CALL_WRITE)
        return;
    heard->writes++;
    heard->client = request->client;
    heard->sequence = request->sequence;
}

static void redirect(const struct script *script, struct arena *arena, Rpc__Reply *reply)
{
    MESSAGE_SET(reply, code, RPC__CODE__UNAVAILABLE);
    reply->redirect = ARENA_NEW(arena, Rpc__Redirect, RPC__REDIRECT__INIT);
    reply->redirect->leader = (char *)script->leader;
    MESSAGE_SET(reply->redirect, in_doubt, script->in_doubt);
    for (size_t i = 0; i < fake_count; i++) {
        if (!fakes[i].stopped)
            ARENA_APPEND(arena, reply->redirect->urls, reply->redirect->n_urls, fakes[i].url);
    }
}

static bytes answer(const struct fake_member *member, const Rpc__Request *request, struct arena *arena)
{
    const struct script *script = &member->script;
    bool leads = script->leader == member->url;
    Rpc__Reply reply = RPC__REPLY__INIT;
    Rpc__Members members = RPC__MEMBERS__INIT;
    MESSAGE_SET(&reply, code, RPC__CODE__OK);
    MESSAGE_SET(&reply, client, 7);
    MESSAGE_SET(&reply, lease_ms, 100);
    MESSAGE_SET(&members, answering, member->id);
    MESSAGE_SET(&members, leader, leads ? member->id : 0);
    if (request->call_case == RPC__REQUEST__CALL_MEMBERS && (leads || script->leader == NULL))
        reply.members = &members;
    else if (!leads && request->call_case != RPC__REQUEST__CALL_COMPACT)
        redirect(script, arena, &reply);
    return arena_pack(arena, &reply.base);
}

static void *serve(void *context)
{
    struct fake_member *member = context;
    struct arena arena = {0};
    for (nng_msg *message; nng_recvmsg(member->socket, &message, 0) == 0; arena_reset(&arena)) {
        bytes body = bytes_of(nng_msg_body(message), nng_msg_len(message));
        const Rpc__Request *request = must(arena_unpack(&arena, &rpc__request__descriptor, body));
        nng_msg_free(message);
        pthread_mutex_lock(&mutex);
        note(&member->heard, request);
        struct script script = member->script;
        bytes reply = answer(member, request, &arena);
        pthread_mutex_unlock(&mutex);
        if (request->call_case == RPC__REQUEST__CALL_WRITE || request->call_case == RPC__REQUEST__CALL_COMPACT)
            usleep(script.write_ms * 1000);
        if (!script.silent)
            nng_send(member->socket, reply.data, reply.len, 0);
    }
    arena_free(&arena);
    return NULL;
}

static int listen_anywhere(nng_socket socket)
{
    static struct identity identity;
    if (identity.key == NULL)
        ASSERT_OK(authority_issue(server_options.data, true, &scratch_arena, &identity, &last_error));
    nng_tls_config *config;
    ASSERT_OK(endpoint_tls(identity, true, &config, &last_error));
    nng_listener listener;
    cr_assert_eq(nng_listener_create(&listener, socket, "tls+tcp://127.0.0.1:0"), 0);
    cr_assert_eq(nng_listener_set_ptr(listener, NNG_OPT_TLS_CONFIG, config), 0);
    nng_tls_config_free(config);
    cr_assert_eq(nng_listener_start(listener, 0), 0);
    int port;
    cr_assert_eq(nng_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, &port), 0);
    return port;
}

struct fake_member *fake_start(uint64_t id)
{
    cr_assert_lt(fake_count, FAKES_MAX);
    struct fake_member *member = &fakes[fake_count];
    member->id = id;
    cr_assert_eq(nng_rep0_open(&member->socket), 0);
    member->url = arena_printf(&scratch_arena, "tls+tcp://127.0.0.1:%d", listen_anywhere(member->socket));
    pthread_mutex_lock(&mutex);
    fake_count++;
    pthread_mutex_unlock(&mutex);
    member->thread = system_start_thread(serve, member);
    return member;
}

void fake_stop(struct fake_member *member)
{
    if (member->stopped)
        return;
    nng_close(member->socket);
    pthread_join(member->thread, NULL);
    pthread_mutex_lock(&mutex);
    member->stopped = true;
    pthread_mutex_unlock(&mutex);
}

void fake_stop_all(void)
{
    for (size_t i = 0; i < fake_count; i++)
        fake_stop(&fakes[i]);
}

const char *fake_url(const struct fake_member *member)
{
    return member->url;
}

void fake_play(struct fake_member *member, struct script script)
{
    pthread_mutex_lock(&mutex);
    member->script = script;
    pthread_mutex_unlock(&mutex);
}

struct heard fake_heard(struct fake_member *member)
{
    pthread_mutex_lock(&mutex);
    struct heard heard = member->heard;
    pthread_mutex_unlock(&mutex);
    return heard;
}
