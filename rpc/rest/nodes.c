/* The paths under /nodes. */
#include "rpc/rest/rest.h"

#include "base/text.h"
#include "records/ids.h"
#include "rpc/http/walk.h"
#include "rpc/rest/items.h"
#include "rpc/rest/names.h"
#include "rpc/rest/node_info.h"

#include <ctype.h>

struct listing {
    struct walk walk;
    unsigned states; /* A bit for each. */
    size_t count;
};

static enum bobbin_code refuse_state(struct visit *visit, bytes name, struct bobbin_error *error)
{
    bytes upper = arena_bytes(&visit->scratch, name);
    for (size_t i = 0; i < upper.len; i++)
        upper.data[i] = (uint8_t)toupper(upper.data[i]);
    visit->complaint = ILLEGAL_ARGUMENT;
    return error_set(error, BOBBIN_MALFORMED, "No enum constant org.apache.hadoop.yarn.api.records.NodeState.%s",
                     TEXT_SHOWN(upper));
}

static enum bobbin_code read_states(struct visit *visit, unsigned *states, struct bobbin_error *error)
{
    struct words words = {0}, unused = {0};
    words_add(&unused, bytes_of_text("NEW"), &visit->scratch); /* Here a node runs as soon as it has registered. */
    visit_add_words(visit, "states", &words);
    *states = words.count == 0 ? ~0U : 0;
    for (size_t i = 0; i < words.count; i++) {
        int state = value_named(&cluster__node_state__descriptor, words.each[i]);
        if (state >= 0)
            *states |= 1U << state;
        else if (!words_have(unused, words.each[i]))
            return refuse_state(visit, words.each[i], error);
    }
    return BOBBIN_OK;
}

static enum bobbin_code list_next(struct visit *visit, struct bobbin_error *error)
{
    struct listing *listing = visit->state;
    const void *item;
    if (walk_next(visit, &listing->walk, &item, error) != BOBBIN_OK)
        return error_code(error);
    const Cluster__NodeReport *node = item;
    if (node == NULL) {
        end_items(&visit->body, listing->count);
        end_object(&visit->body);
        end_object(&visit->body);
        return BOBBIN_OK;
    }
    if ((listing->states >> node->state & 1) != 0) {
        put_item(&visit->body, "node", listing->count++);
        put_node_info(visit, NULL, node);
    }
    visit->next = list_next;
    return BOBBIN_OK;
}

enum bobbin_code rest_nodes(struct visit *visit, struct bobbin_error *error)
{
    struct listing *listing = visit->state = ARENA_NEW(&visit->arena, struct listing, {.walk = REPORT_WALK(NODES)});
    put_object(&visit->body, NULL);
    put_object(&visit->body, "nodes");
    visit->next = list_next;
    return read_states(visit, &listing->states, error);
}

static enum bobbin_code read_id(struct visit *visit, Yarn__NodeId **out, struct bobbin_error *error)
{
    const char *text = visit->operand, *colon = strchr(text, ':');
    *out = id_parse(&visit->arena, &yarn__node_id__descriptor, bytes_of_text(text));
    if (*out != NULL)
        return BOBBIN_OK;
    visit->complaint = ILLEGAL_ARGUMENT;
    if (colon != NULL && colon[1] != '\0' && strchr(colon + 1, ':') == NULL)
        return error_set(error, BOBBIN_MALFORMED, "Invalid port: %s", colon + 1);
    return error_set(error, BOBBIN_MALFORMED, "Invalid NodeId [%s]. Expected host:port", text);
}

enum bobbin_code rest_node(struct visit *visit, struct bobbin_error *error)
{
    struct walk walk = REPORT_WALK(NODES);
    const void *node;
    if (read_id(visit, &walk.list.node, error) != BOBBIN_OK || walk_next(visit, &walk, &node, error) != BOBBIN_OK)
        return error_code(error);
    if (node == NULL)
        return error_set(error, BOBBIN_NOT_FOUND, "nodeId, %s, is not found", visit->operand);
    put_object(&visit->body, NULL);
    put_node_info(visit, "node", node);
    end_object(&visit->body);
    return BOBBIN_OK;
}
