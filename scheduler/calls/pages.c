#include "scheduler/calls/pages.h"

#include "records/message.h"

enum bobbin_code page_open(struct page *page, struct exchange *exchange, const Cluster__List *list)
{
    *page = (struct page){.exchange = exchange, .from = RANK_KEY(INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN)};
    page->room = list->page_bytes > 0 && list->page_bytes < PAGE_BYTES ? list->page_bytes : PAGE_BYTES;
    if (list->cursor.len == sizeof page->from)
        memcpy(&page->from, list->cursor.data, sizeof page->from);
    else if (list->cursor.len > 0)
        return error_set(exchange->error, BOBBIN_MALFORMED, "its cursor is not one from an earlier page");
    return BOBBIN_OK;
}

enum bobbin_code page_open_for_apps(struct page *page, struct cluster *cluster, struct exchange *exchange,
                                    const Cluster__List *list, struct app **only)
{
    *only = NULL;
    if (page_open(page, exchange, list) != BOBBIN_OK)
        return error_code(exchange->error);
    return list->app == NULL ? BOBBIN_OK : find_named_app(cluster, list->app, only, exchange->error);
}

bool page_has_room(struct page *page, struct rank_key key)
{
    if (page->size >= page->room)
        MESSAGE_SET(page->exchange->answer, cursor, arena_bytes(page->exchange->arena, bytes_of(&key, sizeof key)));
    return page->size < page->room;
}

void page_count(struct page *page, const ProtobufCMessage *item)
{
    page->size += protobuf_c_message_get_packed_size(item);
}

void page_count_glances(struct page *page, size_t count)
{
    enum { BYTES_AS_COSTLY = 4 };
    page->size += count * BYTES_AS_COSTLY;
}
