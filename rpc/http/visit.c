#include "rpc/http/visit.h"

#include "base/text.h"
#include "records/message.h"
#include "rpc/endpoint.h"

#include <microhttpd.h>
#include <unicase.h>

static void await_posted(struct visit *visit)
{
    if (visit->posted != NULL)
        visit->source.await(visit->source.context, visit->posted);
    visit->posted = NULL;
}

enum bobbin_code visit_post(struct visit *visit, Rpc__Request request, struct bobbin_error *error)
{
    await_posted(visit);
    if (*visit->is_stopping)
        return error_set(error, BOBBIN_UNAVAILABLE, "the server is stopping");
    MESSAGE_SET(&request, version, PROTOCOL_VERSION);
    MESSAGE_SET_IF_GIVEN(&request, secret, visit->secret);
    struct question *question = &visit->questions[visit->received == &visit->questions[0]];
    arena_reset(&question->arena);
    bytes packed = arena_pack(&question->arena, &request.base);
    *question = (struct question){.request = packed, .arena = question->arena};
    enum bobbin_code code = visit->source.post(visit->source.context, question, error);
    visit->posted = code == BOBBIN_OK ? question : NULL;
    return code;
}

enum bobbin_code visit_receive(struct visit *visit, Rpc__Reply **out, struct bobbin_error *error)
{
    struct question *question = visit->received = visit->posted;
    await_posted(visit);
    const Rpc__Reply *reply = *out = arena_unpack(&question->arena, &rpc__reply__descriptor, question->reply);
    if (reply == NULL)
        return error_set(error, BOBBIN_TOO_LARGE, "a page of the answer is too large");
    if (reply->redirect != NULL && reply->redirect->leader != NULL)
        return error_set(error, BOBBIN_UNAVAILABLE, "%s. Ask the member at %s", reply->message,
                         reply->redirect->leader);
    return reply->code == RPC__CODE__OK ? BOBBIN_OK
                                        : error_set(error, (enum bobbin_code)reply->code, "%s", reply->message);
}

enum bobbin_code visit_ask(struct visit *visit, Rpc__Request request, Rpc__Reply **out, struct bobbin_error *error)
{
    enum bobbin_code code = visit_post(visit, request, error);
    return code == BOBBIN_OK ? visit_receive(visit, out, error) : code;
}

void visit_close(struct visit *visit)
{
    await_posted(visit);
    body_free(&visit->body);
    arena_free(&visit->arena);
    arena_free(&visit->scratch);
    for (size_t i = 0; i < COUNT_OF(visit->questions); i++)
        arena_free(&visit->questions[i].arena);
}

bytes visit_parameter(const struct visit *visit, const char *name)
{
    const char *value = NULL;
    size_t size = 0;
    MHD_lookup_connection_value_n(visit->connection, MHD_GET_ARGUMENT_KIND, name, strlen(name), &value, &size);
    return bytes_of(value, size);
}

void words_add(struct words *words, bytes text, struct arena *arena)
{
    for (size_t start = 0, end = 0; start < text.len; start = ++end) {
        while (end < text.len && text.data[end] != ',')
            end++;
        bytes word = text_trimmed(bytes_of(text.data + start, end - start));
        if (word.len > 0)
            ARENA_APPEND(arena, words->each, words->count, word);
    }
}

struct search {
    const char *name;
    struct arena *arena;
    struct words *words;
};

static enum MHD_Result add_words(void *context, enum MHD_ValueKind kind, const char *key, size_t key_size,
                                 const char *value, size_t size)
{
    (void)kind;
    struct search *search = context;
    if (bytes_equal(bytes_of(key, key_size), bytes_of_text(search->name)))
        words_add(search->words, bytes_of(value, size), search->arena);
    return MHD_YES;
}

void visit_add_words(struct visit *visit, const char *name, struct words *words)
{
    struct search search = {name, &visit->arena, words};
    MHD_get_connection_values_n(visit->connection, MHD_GET_ARGUMENT_KIND, add_words, &search);
}

bool words_have(struct words words, bytes word)
{
    for (size_t i = 0; i < words.count; i++) {
        int order;
        if (word.len > 0 &&
            u8_casecmp(words.each[i].data, words.each[i].len, word.data, word.len, NULL, NULL, &order) == 0 &&
            order == 0)
            return true;
    }
    return false;
}
