#include "tests/rpc/fixture.h"

#include <unistd.h>

RPC_SUITE(client);

#define APP "application_1_0001"

static const char *app_id(size_t number)
{
    return arena_printf(&scratch_arena, "application_1_%04zu", number);
}

Test(client, a_record_travels_byte_for_byte_over_each_transport)
{
    struct bobbin *clients[] = {owner, connect_as(RPC__ROLE__WRITER, TCP), connect_as(RPC__ROLE__WRITER, TLS)};
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        struct bobbin_change change = sample_change(app_id(i));
        struct bobbin_record record;
        ASSERT_OK(bobbin_write(clients[i], &change, 1, &last_error));
        ASSERT_OK(read_record(clients[i], change.id, &record));
        cr_assert(bytes_equal(bytes_of(record.value, record.size), bytes_of(change.value, change.size)));
        cr_assert(record.kind == BOBBIN_APP && !record.redacted);
        ASSERT_FAILS(read_record(clients[i], "epoch", &record), BOBBIN_NOT_FOUND, "epoch");
    }
}

Test(client, one_bad_change_refuses_its_whole_batch)
{
    struct bobbin_change good = sample_change(APP), attempt = sample_change("appattempt_1_0001_000001");
    const struct {
        struct bobbin_change change;
        const char *words;
    } bad[] = {
        {{BOBBIN_PUT, "application_1_0002", NULL, "not a record", 12, false}, "application_1_0002"},
        {{BOBBIN_PUT, "application_1_0002", NULL, NULL, 0, false}, "id"},
        {{BOBBIN_PUT, "application_1_0002", NULL, good.value, good.size, false}, APP},
        {{BOBBIN_PUT, "application_1_0002", NULL, attempt.value, attempt.size, false}, "application_1_0002"},
        {{BOBBIN_PUT, "appattempt_1_0002_000001", NULL, "\x38\x01", 2, false}, "id"},
        {{BOBBIN_REMOVE, "application_1_x\n", NULL, NULL, 0, false}, "application_1_x\\x0a"},
        {{BOBBIN_REMOVE, NULL, NULL, NULL, 0, false}, "id"},
        {{BOBBIN_REMOVE_ALL, APP, NULL, NULL, 0, false}, "REMOVE_ALL without"},
        {{0, APP, NULL, NULL, 0, false}, "a change is"},
        {sample_change("reservation_1_0001"), "plan"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ASSERT_FAILS(bobbin_write(owner, (struct bobbin_change[]){good, bad[i].change}, 2, &last_error),
                     BOBBIN_MALFORMED, bad[i].words);
    cr_assert_eq(status_now().record_bytes, 0);
}

Test(client, what_is_over_a_limit_is_refused_as_too_large)
{
    struct record_id id = id_of(APP);
    bytes large = sample_app(&scratch_arena, &id, true, 20 << 20);
    struct bobbin_change change = {BOBBIN_PUT, APP, NULL, large.data, large.len, false};
    ASSERT_FAILS(bobbin_write(owner, (struct bobbin_change[]){change, change}, 2, &last_error), BOBBIN_TOO_LARGE,
                 "33.0 MiB");
    ASSERT_FAILS(bobbin_write(owner, &change, BOBBIN_CHANGES_MAX + 1, &last_error), BOBBIN_TOO_LARGE, "10000");
    ASSERT_OK(bobbin_write(connect_as(RPC__ROLE__WRITER, TLS), &change, 1, &last_error));
    struct bobbin_record record;
    ASSERT_OK(read_record(owner, APP, &record));
    cr_assert(bytes_equal(bytes_of(record.value, record.size), large));
}

struct outcomes {
    enum bobbin_code codes[3000];
    size_t count;
};

static void note_outcome(void *context, const struct bobbin_error *result)
{
    struct outcomes *outcomes = context;
    outcomes->codes[outcomes->count++] = result->code;
}

Test(client, pipelined_batches_keep_their_order_and_fail_alone)
{
    struct outcomes outcomes = {0};
    for (size_t i = 0; i < COUNT_OF(outcomes.codes); i++) {
        struct bobbin_change change = sample_change(app_id(i / 2));
        change.action = i % 4 == 1 ? BOBBIN_REMOVE : BOBBIN_PUT;
        change.size -= i % 100 == 99;
        ASSERT_OK(bobbin_write_async(owner, &change, 1, note_outcome, &outcomes, &last_error));
    }
    ASSERT_OK(write_sample(owner, "epoch"));
    cr_assert_eq(outcomes.count, COUNT_OF(outcomes.codes), "a blocking write finishes after those before it");
    for (size_t i = 0; i < outcomes.count; i++)
        cr_assert_eq(outcomes.codes[i], i % 100 == 99 ? BOBBIN_MALFORMED : BOBBIN_OK);
    cr_assert_eq(status_now().records[BOBBIN_APP], outcomes.count / 4);
}

Test(client, writes_ride_out_restarts)
{
    struct bobbin *client = connect_as(RPC__ROLE__WRITER, TCP);
    struct outcomes outcomes = {0};
    ASSERT_OK(bobbin_claim(client, "rm1", 0, &last_error));
    for (size_t i = 0; i < 600; i++) {
        struct bobbin_change change = sample_change(app_id(i));
        ASSERT_OK(bobbin_write_async(client, &change, 1, note_outcome, &outcomes, &last_error));
        if (i % 200 == 50)
            stop_server();
        if (i % 200 == 150)
            start_server();
    }
    bobbin_drain(client);
    for (size_t i = 0; i < 600; i++)
        cr_assert_eq(outcomes.codes[i], BOBBIN_OK);
    cr_assert(outcomes.count == 600 && status_now().records[BOBBIN_APP] == 600);
}

Test(client, a_call_without_a_server_fails_by_its_deadline)
{
    struct bobbin_options options = {.data = server_options.data, .deadline_ms = 300};
    struct bobbin *client = connect_with(options);
    /* nng leaks a connection that it has yet to take in when its listener closes. */
    ASSERT_OK(bobbin_status(client, &(struct bobbin_status){0}, &last_error));
    stop_server();
    ASSERT_FAILS(read_record(client, APP, &(struct bobbin_record){0}), BOBBIN_UNAVAILABLE, "within 300 ms");
    ASSERT_FAILS(write_sample(client, APP), BOBBIN_UNAVAILABLE, "within 300 ms");
    ASSERT_FAILS(bobbin_connect(&options, &client, &last_error), BOBBIN_UNAVAILABLE, "bobbin serve");
}

static enum bobbin_code claim_on_first_visit(void *rival, const struct bobbin_record *record,
                                             struct bobbin_error *error)
{
    return strcmp(record->id, APP) == 0 ? bobbin_claim(rival, "rm2", 0, error) : BOBBIN_OK;
}

Test(client, a_fenced_holder_can_neither_write_nor_finish_its_load)
{
    struct bobbin *first = connect_as(RPC__ROLE__WRITER, TCP), *second = connect_as(RPC__ROLE__WRITER, TCP);
    ASSERT_OK(bobbin_claim(first, "rm1", 0, &last_error));
    for (size_t i = 1; i <= 3; i++) {
        struct record_id id = id_of(app_id(i));
        bytes value = sample_app(&scratch_arena, &id, true, 1 << 20);
        ASSERT_OK(bobbin_write(
            first, &(struct bobbin_change){BOBBIN_PUT, app_id(i), NULL, value.data, value.len, false}, 1, &last_error));
    }
    ASSERT_FAILS(write_sample(owner, "epoch"), BOBBIN_HELD, "rm1");
    ASSERT_FAILS(bobbin_claim(second, "rm2", status_now().generation, &last_error), BOBBIN_HELD, "rm1");
    ASSERT_FAILS(bobbin_load(first, BOBBIN_APP, claim_on_first_visit, second, NULL, &last_error), BOBBIN_FENCED, "rm2");
    ASSERT_FAILS(write_sample(first, "epoch"), BOBBIN_FENCED, "rm2");
}

Test(client, a_holder_stays_live_while_idle_and_gives_up_on_closing)
{
    stop_server();
    server_options.lease_ms = 1000;
    start_server();
    struct bobbin *holder;
    ASSERT_OK(bobbin_connect(&(struct bobbin_options){.data = server_options.data}, &holder, &last_error));
    ASSERT_OK(bobbin_claim(holder, "rm1", 0, &last_error));
    usleep(1500 * 1000);
    cr_assert(status_now().holder_live);
    bobbin_close(holder);
    struct bobbin_status status = status_now();
    cr_assert_str_empty(status.holder);
    ASSERT_OK(write_sample(owner, APP));
}

Test(client, a_client_that_the_server_has_forgotten_enrols_again)
{
    ASSERT_OK(write_sample(owner, APP));
    for (size_t i = 0; i < STORE_CLIENTS_MAX; i++) {
        Rpc__Request request = {CALL(ENROL, enrol, EMPTY)};
        ASSERT_OK(client_call(owner, &(struct exchange){.request = &request, .arena = &scratch_arena}, &last_error));
    }
    uint64_t forgotten = owner->number;
    ASSERT_OK(write_sample(owner, "epoch"));
    cr_assert_neq(owner->number, forgotten);
}
