/* Lists as Hadoop writes them: one that is empty is left out, key and all. */
#ifndef RPC_REST_ITEMS_H
#define RPC_REST_ITEMS_H

#include "rpc/http/body.h"

/* Call it before each item. */
static inline void put_item(struct body *body, const char *key, size_t index)
{
    if (index == 0)
        put_list(body, key);
}

static inline void end_items(struct body *body, size_t count)
{
    if (count > 0)
        end_list(body);
}

static inline bool has_item(struct body *body, const char *key, size_t index, size_t count)
{
    if (index < count)
        put_item(body, key, index);
    else
        end_items(body, count);
    return index < count;
}

/* A loop whose body puts each item. */
#define PUT_EACH(body, key, index, count) for (size_t index = 0; has_item(body, key, index, count); (index)++)

#endif
