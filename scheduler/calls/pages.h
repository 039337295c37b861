/* A page of a report. Its cursor is the key of the first item that did not fit. */
#ifndef SCHEDULER_CLUSTER_PAGES_H
#define SCHEDULER_CLUSTER_PAGES_H

#include "scheduler/calls/calls.h"

struct page {
    struct exchange *exchange;
    struct rank_key from;
    size_t size, room;
};

enum bobbin_code page_open(struct page *page, struct exchange *exchange, const Cluster__List *list);
/* Also finds the one app that the list names, or NULL if it names none. */
enum bobbin_code page_open_for_apps(struct page *page, struct cluster *cluster, struct exchange *exchange,
                                    const Cluster__List *list, struct app **only);
/* Whether the item with this key belongs on the page. If not, the answer gets it as its cursor. */
bool page_has_room(struct page *page, struct rank_key key);
void page_count(struct page *page, const ProtobufCMessage *item);
/* For things that were looked at and take no room, so that they too cannot make a page slow. */
void page_count_glances(struct page *page, size_t count);

#endif
