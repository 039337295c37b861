/* One call's worth of reading. read.c fills it in key order, and newest.c an app at a time. */
#ifndef STORE_PAGE_H
#define STORE_PAGE_H

#include "store/internal.h"

struct page {
    struct store *store;
    enum bobbin_kind kind;
    struct store_visitor visitor;
    size_t size;
    struct key next; /* Where reading goes on. */
    bool met_damage;

    const struct arena *arena; /* For a page of apps, which ends once this has grown to the limit. */
    size_t arena_limit;
};

/* These visit an app and its attempts. For the first, the caller has checked their tally and their seals. */
enum bobbin_code page_read_checked_app(struct page *page, bytes app, struct bobbin_error *error);
enum bobbin_code page_read_live_app(struct page *page, bytes app, struct bobbin_error *error);

#endif
