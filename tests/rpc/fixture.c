#include "tests/rpc/fixture.h"

#include "records/message.h"
#include "tests/support/conf.h"

#include <sys/stat.h>

struct server_options server_options;
struct bobbin *owner;

static struct server *server;
static struct bobbin **clients;
static size_t client_count;

void start_server(void)
{
    ASSERT_OK(server_start(&server_options, &server, &last_error));
    for (size_t i = TCP; i <= TLS; i++)
        server_options.listen[i] = arena_printf(&scratch_arena, "%s", server_url(server, 1 + i));
}

void stop_server(void)
{
    ASSERT_OK(server_stop(server, &last_error));
    server = NULL;
}

void server_set_up(void)
{
    server_set_up_under(NULL);
}

void server_set_up_under(const char *conf)
{
    server_options = (struct server_options){
        .data = scratch_path("store"),
        .conf = conf,
        .listen = {[TCP] = "tcp://127.0.0.1:0", [TLS] = "tls+tcp://127.0.0.1:0"},
        .store.reserve_bytes = 4 << 20,
    };
    ASSERT_OK(store_init(server_options.data, 1 << 20, &last_error));
    start_server();
    owner = connect_with((struct bobbin_options){.data = server_options.data});
}

void server_set_up_with(const char *settings)
{
    cr_assert_eq(mkdir(scratch_path("conf"), 0700), 0);
    for (const struct conf_file *file = conf_files(&scratch_arena, settings); file->path != NULL; file++)
        scratch_write(scratch_path(file->path), file->contents);
    server_set_up_under(scratch_path("conf"));
}

void server_tear_down(void)
{
    for (size_t i = 0; i < client_count; i++)
        bobbin_close(clients[i]);
    stop_server();
    scratch_remove();
}

const char *issue_credentials(Rpc__Role role)
{
    static int issued;
    const char *name = arena_printf(&scratch_arena, "secret%034d", ++issued);
    Rpc__Grant grant = RPC__GRANT__INIT;
    MESSAGE_SET(&grant, name, bytes_of_text(name));
    MESSAGE_SET(&grant, role, role);
    Rpc__Credentials credentials = RPC__CREDENTIALS__INIT;
    credentials.issue = &grant;
    MESSAGE_SET(&credentials, secret, grant.name);
    Rpc__Request request = {CALL(CREDENTIALS, credentials, &credentials)};
    struct exchange exchange = {.request = &request, .arena = &scratch_arena};
    ASSERT_OK(client_call(owner, &exchange, &last_error));
    scratch_write(scratch_path(name), bytes_of_text(exchange.reply->credentials_file));
    return scratch_path(name);
}

struct bobbin *connect_with(struct bobbin_options options)
{
    struct bobbin *client;
    ASSERT_OK(bobbin_connect(&options, &client, &last_error));
    ARENA_APPEND(&scratch_arena, clients, client_count, client);
    return client;
}

struct bobbin *connect_as(Rpc__Role role, int transport)
{
    return connect_with(
        (struct bobbin_options){.url = server_options.listen[transport], .credentials = issue_credentials(role)});
}

struct bobbin_change sample_change(const char *id)
{
    struct record_id parsed = id_of(id);
    bytes value = sample_record(&scratch_arena, &parsed);
    return (struct bobbin_change){
        .action = BOBBIN_PUT,
        .id = arena_printf(&scratch_arena, "%s", RECORD_ID_SHOWN(&parsed)),
        .plan = arena_text(&scratch_arena, parsed.plan),
        .value = value.data,
        .size = value.len,
    };
}

enum bobbin_code write_sample(struct bobbin *client, const char *id)
{
    struct bobbin_change change = sample_change(id);
    return bobbin_write(client, &change, 1, &last_error);
}

static enum bobbin_code keep_record(void *context, const struct bobbin_record *record, struct bobbin_error *error)
{
    (void)error;
    *(struct bobbin_record *)context = (struct bobbin_record){
        .kind = record->kind,
        .value = arena_copy(&scratch_arena, record->value, record->size),
        .size = record->size,
        .redacted = record->redacted,
    };
    return BOBBIN_OK;
}

enum bobbin_code read_record(struct bobbin *client, const char *id, struct bobbin_record *out)
{
    return bobbin_get(client, id, NULL, keep_record, out, &last_error);
}

struct bobbin_status status_now(void)
{
    struct bobbin_status status;
    ASSERT_OK(bobbin_status(owner, &status, &last_error));
    return status;
}
