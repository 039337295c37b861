/* How a client finds a cluster's leader. */
#include "rpc/client/contacts.h"
#include "tests/rpc/fake_member.h"

#include <arpa/inet.h>
#include <unistd.h>

static struct fake_member *a, *b, *c;
static const char *credentials;

static void elect(struct fake_member *leader)
{
    struct fake_member *members[] = {a, b, c};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        fake_play(members[i], (struct script){.leader = leader == NULL ? NULL : fake_url(leader)});
}

static void set_up(void)
{
    server_set_up();
    credentials = issue_credentials(RPC__ROLE__WRITER);
    a = fake_start(1);
    b = fake_start(2);
    c = fake_start(3);
    elect(a);
}

static void tear_down(void)
{
    fake_stop_all();
    server_tear_down();
}

TestSuite(redirect, .init = set_up, .fini = tear_down, .timeout = 60);

static const char *list_of(const char *first, const char *second)
{
    return arena_printf(&scratch_arena, "%s,%s", first, second);
}

static const char *everyone(void)
{
    return list_of(fake_url(a), list_of(fake_url(b), fake_url(c)));
}

static struct bobbin *connect_to(const char *url)
{
    return connect_with((struct bobbin_options){.url = url, .credentials = credentials});
}

static enum bobbin_code try_connecting(const char *url)
{
    struct bobbin *client = NULL;
    struct bobbin_options options = {.url = url, .credentials = credentials};
    enum bobbin_code code = bobbin_connect(&options, &client, &last_error);
    bobbin_close(client);
    return code;
}

/* It has written to the leader, and is connected to every member. */
static struct bobbin *settled_client(void)
{
    struct bobbin *client = connect_to(everyone());
    struct fake_member *leaders[] = {c, b, a};
    for (size_t i = 0; i < COUNT_OF(leaders); i++) {
        elect(leaders[i]);
        ASSERT_OK(write_sample(client, "epoch"));
    }
    return client;
}

static enum bobbin_code write_within(struct bobbin *client, unsigned deadline_ms)
{
    Rpc__Request request = {CALL(WRITE, write, &(Rpc__Write)RPC__WRITE__INIT)};
    struct exchange exchange = {.request = &request, .arena = &scratch_arena, .deadline_ms = deadline_ms};
    return client_call_numbered(client, &exchange, &last_error);
}

/* The kernel accepts connections for it, as for a paused process. */
static const char *url_that_never_greets(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert(bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, 8) == 0);
    cr_assert_eq(getsockname(fd, (struct sockaddr *)&address, &size), 0);
    return arena_printf(&scratch_arena, "tls+tcp://127.0.0.1:%d", ntohs(address.sin_port));
}

Test(redirect, a_list_may_have_spaces_and_gaps_but_no_bad_address)
{
    ASSERT_OK(try_connecting(arena_printf(&scratch_arena, " %s ,\n %s,, ", fake_url(b), fake_url(a))));
    ASSERT_FAILS(try_connecting(list_of(fake_url(a), "127.0.0.1:1")), BOBBIN_MALFORMED, "127.0.0.1:1 is not");
    ASSERT_FAILS(try_connecting(" , "), BOBBIN_MALFORMED, "no address");
    const char *crowd = fake_url(a);
    for (int i = 0; i < CONTACTS_MAX; i++)
        crowd = list_of(crowd, arena_printf(&scratch_arena, "ipc://%s-%d", scratch_path("absent"), i));
    ASSERT_FAILS(try_connecting(crowd), BOBBIN_MALFORMED, "more than 16");
}

Test(redirect, a_sockets_path_may_hold_commas)
{
    cr_assert_eq(symlink(server_options.data, scratch_path("one, two,")), 0);
    const char *url = arena_printf(&scratch_arena, "ipc://%s/" ENDPOINT_SOCKET_FILE, scratch_path("one, two,"));
    ASSERT_OK(write_sample(connect_to(url), "epoch"));
    ASSERT_OK(write_sample(connect_to(list_of(url, fake_url(a))), "version"));
    cr_assert_eq(status_now().records[BOBBIN_STATE_VERSION], 1);
}

Test(redirect, connecting_needs_only_one_member_that_listens)
{
    fake_stop(b);
    fake_stop(c);
    const char *gone = list_of(fake_url(b), fake_url(c));
    ASSERT_OK(write_sample(connect_to(list_of(url_that_never_greets(), list_of(gone, fake_url(a)))), "epoch"));
    ASSERT_FAILS(try_connecting(gone), BOBBIN_UNAVAILABLE, "bobbin serve");
}

Test(redirect, a_client_follows_a_redirect_to_a_new_address_and_stays_there)
{
    struct bobbin *client = connect_to(fake_url(b));
    ASSERT_OK(write_sample(client, "epoch"));
    unsigned asked = fake_heard(b).requests;
    ASSERT_OK(write_sample(client, "epoch"));
    cr_assert(fake_heard(a).writes == 2 && fake_heard(b).requests == asked);
    fake_stop(a);
    fake_stop(b);
    elect(c);
    ASSERT_OK(write_sample(client, "epoch"));
}

Test(redirect, a_redirect_is_followed_only_over_tls)
{
    fake_play(b, (struct script){.leader = server_options.listen[TCP]});
    fake_stop(a);
    fake_stop(c);
    ASSERT_FAILS(write_within(connect_to(fake_url(b)), 0), BOBBIN_UNAVAILABLE, "is not tls+tcp://");
}

Test(redirect, a_client_outlives_more_members_than_it_can_remember)
{
    struct bobbin *client = connect_to(fake_url(b));
    for (uint64_t id = 4; id < 4 + CONTACTS_MAX; id++) {
        fake_stop(a);
        a = fake_start(id);
        elect(a);
        ASSERT_OK(write_sample(client, "epoch"));
        cr_assert_eq(fake_heard(a).writes, 1);
    }
}

Test(redirect, a_silent_leaders_write_goes_to_its_successor_under_the_same_number)
{
    struct bobbin *client = settled_client();
    elect(c);
    fake_play(a, (struct script){.silent = true});
    fake_play(b, (struct script){.leader = fake_url(a)});
    struct heard before = fake_heard(a);
    ASSERT_OK(write_sample(client, "epoch"));
    struct heard old = fake_heard(a), new = fake_heard(c);
    cr_assert(old.writes == before.writes + 1 && old.sequence == before.sequence + 1);
    cr_assert(new.client == old.client &&new.sequence == old.sequence);
}

Test(redirect, an_idle_holders_renewals_find_the_successor)
{
    ASSERT_OK(bobbin_claim(settled_client(), "rm1", 0, &last_error));
    elect(c);
    fake_play(a, (struct script){.silent = true});
    while (fake_heard(c).renewals < 3)
        usleep(10000);
    cr_assert_eq(fake_heard(b).renewals, 0);
}

Test(redirect, a_slow_leader_is_waited_for_and_gets_the_write_once)
{
    struct bobbin *client = settled_client();
    fake_play(a, (struct script){.leader = fake_url(a), .write_ms = 1500});
    struct heard before[] = {fake_heard(a), fake_heard(b)};
    ASSERT_OK(write_sample(client, "epoch"));
    cr_assert(fake_heard(a).writes == before[0].writes + 1 && fake_heard(b).writes == before[1].writes);
    cr_assert_gt(fake_heard(b).requests, before[1].requests, "the others were asked who leads");
}

Test(redirect, a_slow_leader_with_two_addresses_is_not_taken_for_its_own_successor)
{
    struct fake_member *alias = fake_start(1);
    fake_play(a, (struct script){.leader = fake_url(a), .write_ms = 1000});
    fake_play(alias, (struct script){.leader = fake_url(alias), .write_ms = 1000});
    ASSERT_OK(write_sample(connect_to(list_of(fake_url(a), fake_url(alias))), "epoch"));
    cr_assert_leq(fake_heard(a).writes + fake_heard(alias).writes, 2);
}

Test(redirect, a_write_is_in_doubt_only_if_some_send_may_have_had_an_effect)
{
    struct bobbin *client = settled_client();
    elect(NULL);
    unsigned before = fake_heard(a).writes;
    /* The deadline may fall while a request is in flight, which leaves a doubt. */
    for (int tries = 1; write_within(client, 300) != BOBBIN_UNAVAILABLE; tries++)
        cr_assert_lt(tries, 20, "%s", last_error.message);
    cr_assert_not_null(strstr(last_error.message, "no leader, so a majority may be missing"));
    cr_assert_gt(fake_heard(a).writes, before);
    fake_play(b, (struct script){.in_doubt = true});
    ASSERT_FAILS(write_within(client, 1000), BOBBIN_OUTCOME_UNKNOWN, "no leader");
}

Test(redirect, an_error_names_a_leader_that_cannot_be_reached)
{
    struct bobbin *client = settled_client();
    fake_stop(a);
    cr_assert_neq(write_within(client, 1000), BOBBIN_OK);
    const char *words = arena_printf(&scratch_arena, "said to be %s", fake_url(a));
    cr_assert_not_null(strstr(last_error.message, words), "%s", last_error.message);
}

Test(redirect, a_compaction_is_for_the_member_that_was_named_however_long_it_takes)
{
    struct bobbin *client = connect_to(fake_url(b));
    ASSERT_OK(write_sample(client, "epoch"));
    fake_play(b, (struct script){.leader = fake_url(a), .write_ms = 700});
    Rpc__Request request = {CALL(COMPACT, compact, &(Rpc__Compact)RPC__COMPACT__INIT)};
    ASSERT_OK(client_call(client, &(struct exchange){.request = &request, .arena = &scratch_arena}, &last_error));
    cr_assert(fake_heard(b).compactions == 1 && fake_heard(a).compactions == 0);
}
