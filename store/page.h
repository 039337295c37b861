/* One call's worth of reading. read.c fills it in key order, and newest.c an app at a time. */
#ifndef STORE_PAGE_H
#define STORE_PAGE_H

#include "store/internal.h"

struct page {
    struct store *store;
    enum bobbin_kind kind;
    struct store_visitor visitor;
    bool leaves_sealed; /* The visitor then gets values that have been checked, but not opened. */
    size_t size;
    struct key next; /* Where reading goes on. */
    bool met_damage;

    const struct arena *arena; /* For a page of apps, which ends once this has grown to the limit. */
    size_t arena_limit;
};

/* These visit an app and its attempts. For the first, the caller has checked their tally and their seals. */
enum bobbin_code page_read_checked_app(struct page *page, bytes key, struct bobbin_error *error);
enum bobbin_code page_read_live_app(struct page *page, bytes key, struct bobbin_error *error);
/* Visits live apps beyond page->next. It leaves the last one's key there, or nothing if no more follow. */
enum bobbin_code page_read_live(struct page *page, struct bobbin_error *error);
/* Visits every page of a kind. Apps bring their attempts along. */
enum bobbin_code page_read_all(struct store *store, enum bobbin_kind within, struct store_visitor visitor,
                               struct bobbin_error *error);

#endif
