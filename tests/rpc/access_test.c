#include "rpc/client/credentials.h"
#include "tests/rpc/fixture.h"

#include <sys/stat.h>

RPC_SUITE(access);

#define APP "application_1_0001"

static const char *with_secret(const char *path, const char *secret)
{
    const char *text = (const char *)scratch_read(path).data;
    scratch_write(path,
                  bytes_of_text(arena_printf(&scratch_arena, "secret: %s\n%s", secret, strstr(text, "-----BEGIN"))));
    return path;
}

Test(access, a_missing_or_wrong_secret_is_denied_on_every_transport)
{
    const char *wrong = with_secret(issue_credentials(RPC__ROLE__ADMIN), "guess");
    struct bobbin_options strangers[] = {
        {.url = server_options.listen[TCP]},
        {.url = server_options.listen[TCP], .credentials = wrong},
        {.url = server_options.listen[TLS], .credentials = wrong},
        {.data = server_options.data, .credentials = wrong},
    };
    for (size_t i = 0; i < COUNT_OF(strangers); i++) {
        struct bobbin *stranger = connect_with(strangers[i]);
        ASSERT_FAILS(write_sample(stranger, APP), BOBBIN_DENIED, "secret");
        ASSERT_FAILS(bobbin_status(stranger, &(struct bobbin_status){0}, &last_error), BOBBIN_DENIED, "secret");
    }
    cr_assert_eq(status_now().record_bytes, 0);
}

Test(access, a_reader_gets_no_secrets_and_cannot_write)
{
    struct bobbin *reader = connect_as(RPC__ROLE__READER, TCP);
    const char *ids[] = {APP, "appattempt_1_0001_000001", "DelegationKey_1", "amrm-keys", "proxy-key"};
    struct bobbin_record record;
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        ASSERT_OK(write_sample(owner, ids[i]));
        ASSERT_OK(read_record(reader, ids[i], &record));
        cr_assert(record.redacted && record.size < sample_change(ids[i]).size);
        cr_assert_null(memmem(record.value, record.size, SAMPLE_SECRET, strlen(SAMPLE_SECRET)));
    }
    cr_assert_eq(record.size, 0);
    ASSERT_FAILS(write_sample(reader, "epoch"), BOBBIN_DENIED, "needs the role writer");
    ASSERT_FAILS(bobbin_claim(reader, "rm1", 0, &last_error), BOBBIN_DENIED, "needs the role writer");
}

Test(access, a_writer_cannot_make_credentials)
{
    Rpc__Request request = {CALL(CREDENTIALS, credentials, &(Rpc__Credentials)RPC__CREDENTIALS__INIT)};
    struct exchange exchange = {.request = &request, .arena = &scratch_arena};
    ASSERT_FAILS(client_call(connect_as(RPC__ROLE__WRITER, TLS), &exchange, &last_error), BOBBIN_DENIED, "role admin");
    ASSERT_OK(client_call(connect_as(RPC__ROLE__ADMIN, TLS), &exchange, &last_error));
    cr_assert_eq(exchange.reply->n_grants, 2);
}

Test(access, plain_tcp_beyond_loopback_is_refused_before_any_socket_is_made)
{
    enum transport transport;
    const char *refused[] = {"tcp://0.0.0.0:1", "tcp://:1", "tcp://*:1", "tcp://[::]:1", "tcp://127.0.0.1.example:1"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        ASSERT_FAILS(endpoint_check(refused[i], &transport, &last_error), BOBBIN_MALFORMED, "tls+tcp://");
    ASSERT_FAILS(endpoint_check("tcp://127.0.0.1:65536", &transport, &last_error), BOBBIN_MALFORMED, "port");
    ASSERT_FAILS(endpoint_check("ws://127.0.0.1:1", &transport, &last_error), BOBBIN_MALFORMED, "ipc://PATH");
    ASSERT_OK(endpoint_check("tcp://[::1]:1", &transport, &last_error));
    ASSERT_OK(endpoint_check("tcp://localhost:1", &transport, &last_error));
}

Test(access, the_socket_is_private_and_never_replaces_a_file)
{
    struct stat file;
    const char *socket = scratch_path("store/" ENDPOINT_SOCKET_FILE);
    cr_assert_eq(stat(socket, &file), 0);
    cr_assert_eq(file.st_mode & 0777, 0600);
    stop_server();
    scratch_write(socket, bytes_of_text("precious"));
    struct server *server;
    ASSERT_FAILS(server_start(&server_options, &server, &last_error), BOBBIN_FAILED, "not a socket");
    cr_assert_eq(scratch_read(socket).len, 8);
}

Test(access, credentials_work_after_an_editor_has_been_at_them)
{
    const char *path = issue_credentials(RPC__ROLE__WRITER), *edited = "\xef\xbb\xbf";
    char *rest, *text = (char *)scratch_read(path).data;
    *strstr(text, "secret:") = 'S';
    for (char *line = strtok_r(text, "\n", &rest); line != NULL; line = strtok_r(NULL, "\n", &rest))
        edited = arena_printf(&scratch_arena, "%s  %s \t\r\n\r\n", edited, line);
    scratch_write(path, bytes_of_text(edited));
    ASSERT_OK(write_sample(
        connect_with((struct bobbin_options){.url = server_options.listen[TLS], .credentials = path}), APP));

    struct credentials parsed;
    ASSERT_FAILS(credentials_parse(bytes_of_text("role: admin"), &scratch_arena, &parsed, &last_error),
                 BOBBIN_MALFORMED, "no \"secret:\" line");
    ASSERT_FAILS(credentials_parse(bytes_of_text("secret: a\nsecret: b"), &scratch_arena, &parsed, &last_error),
                 BOBBIN_MALFORMED, "two");
}
