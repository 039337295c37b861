#include "rpc/http/answer.h"

#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "rpc/http/door.h"
#include "rpc/http/routes.h"

#include <strings.h>
#include <sys/param.h>

#define WEBAPP "org.apache.hadoop.yarn.webapp."
#define POLICY "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

enum { CHUNK_BYTES = 64 << 10 };

struct exception {
    unsigned status;
    const char *class, *prefix;
};

static struct exception exception_of(enum bobbin_code code, enum complaint complaint)
{
    static const struct exception complaints[] = {
        [BAD_REQUEST] = {MHD_HTTP_BAD_REQUEST, WEBAPP "BadRequestException", "java.lang.Exception: "},
        [ILLEGAL_ARGUMENT] = {MHD_HTTP_BAD_REQUEST, "java.lang.IllegalArgumentException", ""},
        [BAD_REQUEST_FROM_ILLEGAL_ARGUMENT] = {MHD_HTTP_BAD_REQUEST, WEBAPP "BadRequestException",
                                               "java.lang.IllegalArgumentException: "},
        [NUMBER_FORMAT] = {MHD_HTTP_BAD_REQUEST, "java.lang.NumberFormatException", ""},
        [IO_FAILURE] = {MHD_HTTP_NOT_FOUND, "java.io.IOException", ""},
    };
    switch (code) {
    case BOBBIN_MALFORMED:
        return complaints[complaint];
    case BOBBIN_NOT_FOUND:
        return (struct exception){MHD_HTTP_NOT_FOUND, WEBAPP "NotFoundException", "java.lang.Exception: "};
    case BOBBIN_DENIED:
        return (struct exception){MHD_HTTP_UNAUTHORIZED, "org.apache.hadoop.security.authorize.AuthorizationException",
                                  ""};
    case BOBBIN_UNAVAILABLE:
        return (struct exception){MHD_HTTP_SERVICE_UNAVAILABLE, "org.apache.hadoop.ipc.StandbyException", ""};
    default:
        return (struct exception){MHD_HTTP_SERVICE_UNAVAILABLE,
                                  "org.apache.hadoop.yarn.exceptions.YarnRuntimeException", ""};
    }
}

static enum bobbin_code fill_chunk(struct visit *visit, struct bobbin_error *error)
{
    enum bobbin_code code = BOBBIN_OK;
    while (code == BOBBIN_OK && visit->next != NULL && visit->body.length < CHUNK_BYTES) {
        visit_step *step = visit->next;
        visit->next = NULL;
        code = step(visit, error);
        arena_reset(&visit->scratch);
    }
    return code;
}

static ssize_t read_body(void *context, uint64_t position, char *out, size_t room)
{
    (void)position;
    struct visit *visit = context;
    struct bobbin_error error;
    if (visit->sent == visit->body.length) {
        visit->sent = visit->body.length = 0;
        if (fill_chunk(visit, &error) != BOBBIN_OK) {
            log_line(LOG_WARNING, "broke off an HTTP answer: %s", error.message);
            return MHD_CONTENT_READER_END_WITH_ERROR;
        }
    }
    size_t size = MIN(room, visit->body.length - visit->sent);
    memcpy(out, visit->body.data + visit->sent, size);
    visit->sent += size;
    return size == 0 ? MHD_CONTENT_READER_END_OF_STREAM : (ssize_t)size;
}

static enum MHD_Result respond(struct visit *visit, unsigned status)
{
    struct MHD_Response *response =
        must(visit->next == NULL
                 ? MHD_create_response_from_buffer(visit->body.length, visit->body.data, MHD_RESPMEM_PERSISTENT)
                 : MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, CHUNK_BYTES, read_body, visit, NULL));
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, visit->content_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
    MHD_add_response_header(response, "Content-Security-Policy", POLICY);
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Basic realm=\"bobbin\"");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(visit->connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result respond_plainly(struct visit *visit, unsigned status, const char *reason)
{
    visit->content_type = CONTENT_TEXT;
    body_printf(&visit->body, "%s\n", reason);
    return respond(visit, status);
}

static enum MHD_Result respond_with_error(struct visit *visit, const struct bobbin_error *error)
{
    struct exception exception = exception_of(error->code, visit->complaint);
    struct body *body = &visit->body;
    body_free(body);
    visit->next = NULL;
    visit->content_type = CONTENT_JSON;
    put_object(body, NULL);
    put_object(body, "RemoteException");
    put_word(body, "exception", strrchr(exception.class, '.') + 1);
    put_word(body, "message", arena_printf(&visit->arena, "%s%s", exception.prefix, error->message));
    put_word(body, "javaClassName", exception.class);
    end_object(body);
    end_object(body);
    return respond(visit, exception.status);
}

static const char *header(const struct visit *visit, const char *name)
{
    return MHD_lookup_connection_value(visit->connection, MHD_HEADER_KIND, name);
}

/* As a bearer token, or as a password with any user, which is all that a browser can send. */
static bytes secret_of(struct visit *visit)
{
    static const char bearer[] = "Bearer ";
    const char *authorization = header(visit, MHD_HTTP_HEADER_AUTHORIZATION);
    if (authorization != NULL && strncasecmp(authorization, bearer, strlen(bearer)) == 0)
        return text_trimmed(bytes_of_text(authorization + strlen(bearer)));
    char *password = NULL;
    MHD_free(MHD_basic_auth_get_username_password(visit->connection, &password));
    bytes secret = arena_bytes(&visit->arena, text_trimmed(bytes_of_text(password)));
    MHD_free(password);
    return secret;
}

/* Every request makes this call, so the server checks the secret even of one that needs nothing else from it. */
static enum bobbin_code greet_server(struct visit *visit, bool is_guarded, struct bobbin_error *error)
{
    Rpc__Reply *reply;
    visit->secret = is_guarded ? secret_of(visit) : (bytes){0};
    if (is_guarded && visit->secret.len == 0)
        return error_set(error, BOBBIN_DENIED,
                         "show the secret of a file from `bobbin credentials`, as a bearer token or a password");
    if (visit_ask(visit, VISIT_CALL(FIGURES, figures, &(Rpc__Empty)RPC__EMPTY__INIT), &reply, error) != BOBBIN_OK)
        return error_code(error);
    visit->server = arena_clone(&visit->arena, reply);
    struct timespec now = system_wall_time_at(system_now_ms());
    visit->now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    return BOBBIN_OK;
}

static bool only_reads(const char *method)
{
    return strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
}

static bool has_body(const struct visit *visit)
{
    const char *length = header(visit, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return header(visit, MHD_HTTP_HEADER_TRANSFER_ENCODING) != NULL || (length != NULL && strcmp(length, "0") != 0);
}

bool answer_is_due_at_once(const struct visit *visit, const char *method)
{
    return !only_reads(method) || has_body(visit);
}

enum MHD_Result answer_visit(struct visit *visit, const char *method, const char *path, bool is_guarded)
{
    const char *host = header(visit, MHD_HTTP_HEADER_HOST);
    struct bobbin_error error;
    if (!is_guarded && host != NULL && !door_is_loopback_host(host))
        return respond_plainly(visit, MHD_HTTP_FORBIDDEN, "The Host header must be localhost or a loopback address.");
    if (!only_reads(method))
        return respond_plainly(visit, MHD_HTTP_METHOD_NOT_ALLOWED, "bobbin's HTTP only reads. Use the bobbin command.");
    if (has_body(visit))
        return respond_plainly(visit, MHD_HTTP_BAD_REQUEST, "A request must have no body.");
    if (greet_server(visit, is_guarded, &error) != BOBBIN_OK)
        return respond_with_error(visit, &error);
    visit->next = route_find(visit, path);
    if (visit->next == NULL)
        return respond_plainly(visit, MHD_HTTP_NOT_FOUND, "There is no such path.");
    visit->content_type = CONTENT_JSON;
    return fill_chunk(visit, &error) == BOBBIN_OK ? respond(visit, MHD_HTTP_OK) : respond_with_error(visit, &error);
}
