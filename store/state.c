#include "store/state.h"

#include "store/seal.h"
#include "store/store.h"

#include <stdlib.h>

#define FORMAT_KEY bytes_of_text(STATE_FORMAT_NAME)
#define STATE_KEY bytes_of_text(STATE_NAME)

static bool get_sealed(struct tables *tables, struct sealer *sealer, bytes key, bytes *value)
{
    bytes sealed;
    return tables_get(tables, TABLE_META, key, &sealed) && unseal(sealer, key, sealed, value);
}

enum bobbin_code state_check_format(const char *path, uint32_t format, struct bobbin_error *error)
{
    if (format <= STATE_FORMAT)
        return BOBBIN_OK;
    return error_set(error, BOBBIN_UNSUPPORTED, "%s has format %u, and this bobbin reads up to %d. Use a newer one",
                     path, format, STATE_FORMAT);
}

enum bobbin_code state_read(struct tables *tables, Store__State **out, struct bobbin_error *error)
{
    struct sealer sealer = {0};
    bytes value;
    uint32_t format = 0;
    *out = NULL;
    if (get_sealed(tables, &sealer, FORMAT_KEY, &value) && value.len == sizeof format)
        memcpy(&format, value.data, sizeof format);
    if (format >= STATE_FORMAT_SINGLE && format <= STATE_FORMAT && get_sealed(tables, &sealer, STATE_KEY, &value))
        *out = store__state__unpack(NULL, value.len, value.data);
    sealer_free(&sealer);
    if (state_check_format(tables->path, format, error) != BOBBIN_OK)
        return error_code(error);
    if (*out == NULL)
        return error_set(error, BOBBIN_DAMAGED, "%s is damaged: its state is unreadable. " ADVICE_ON_DAMAGE,
                         tables->path);
    return BOBBIN_OK;
}

void state_write(struct tables *tables, const Store__State *state)
{
    struct sealer sealer = {0};
    struct arena arena = {0};
    uint32_t format = state->has_history_ms       ? STATE_FORMAT_HISTORY
                      : state->membership != NULL ? STATE_FORMAT_MEMBER
                                                  : STATE_FORMAT_SINGLE;
    tables_put(tables, TABLE_META, FORMAT_KEY, seal(&sealer, FORMAT_KEY, bytes_of(&format, sizeof format)));
    tables_put(tables, TABLE_META, STATE_KEY, seal(&sealer, STATE_KEY, arena_pack(&arena, &state->base)));
    arena_free(&arena);
    sealer_free(&sealer);
}

void state_free(Store__State *state)
{
    store__state__free_unpacked(state, NULL);
}

static Store__Client *move_to_end(Store__State *state, size_t index)
{
    Store__Client *client = state->clients[index];
    memmove(&state->clients[index], &state->clients[index + 1], (state->n_clients - index - 1) * sizeof client);
    return state->clients[state->n_clients - 1] = client;
}

/* From the end, where the busy clients are. Gives the number of clients if there is no such one. */
static size_t index_of(const Store__State *state, uint64_t number)
{
    for (size_t i = state->n_clients; i-- > 0;) {
        if (state->clients[i]->number == number)
            return i;
    }
    return state->n_clients;
}

const Store__Client *state_find_client(const Store__State *state, uint64_t number)
{
    size_t index = index_of(state, number);
    return index < state->n_clients ? state->clients[index] : NULL;
}

Store__Client *state_use_client(Store__State *state, uint64_t number)
{
    size_t index = index_of(state, number);
    if (index < state->n_clients)
        return move_to_end(state, index);
    Store__Client *client;
    if (state->n_clients < STORE_CLIENTS_MAX) {
        state->clients = must(reallocarray(state->clients, state->n_clients + 1, sizeof client));
        client = state->clients[state->n_clients++] = must(malloc(sizeof *client));
    } else {
        client = move_to_end(state, state->clients[0]->number == state->holder_client ? 1 : 0);
    }
    store__client__init(client);
    client->number = number;
    return client;
}

void state_set_holder(Store__State *state, const char *name, uint64_t client)
{
    free(state->holder);
    state->holder = name == NULL ? NULL : must(strdup(name));
    state->holder_client = client;
}

void state_forget_clients(Store__State *state)
{
    while (state->n_clients > 0)
        store__client__free_unpacked(state->clients[--state->n_clients], NULL);
}

void state_set_grants(Store__State *state, bytes grants)
{
    free(state->grants.data);
    state->has_grants = grants.len > 0;
    state->grants =
        bytes_of(grants.len > 0 ? memcpy(must(malloc(grants.len)), grants.data, grants.len) : NULL, grants.len);
}

void state_leave_cluster(Store__State *state)
{
    store__membership__free_unpacked(state->membership, NULL);
    state->membership = NULL;
    state_set_grants(state, (bytes){0});
}
