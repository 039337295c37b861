/* Finds apps by words, each of which must occur in the id, name, user, queue, type or a tag, in any letter case. */
#ifndef RPC_DASHBOARD_SEARCH_H
#define RPC_DASHBOARD_SEARCH_H

#include "records/summary.h"
#include "rpc/http/visit.h"

struct words search_words(bytes text, struct arena *arena);
bool search_finds(struct words words, const Summary__App *app, struct arena *scratch);

#endif
