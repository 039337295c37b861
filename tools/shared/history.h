/* The summaries of removed apps, as `list` and `get` show them. */
#ifndef TOOLS_SHARED_HISTORY_H
#define TOOLS_SHARED_HISTORY_H

#include "tools/commands.h"

enum bobbin_code history_list(struct job *job, struct bobbin_error *error);
/* These need job->client. The first gives an object that the caller owns, or NULL if there is no such summary. */
json_t *history_find(struct job *job, const char *id);
uint64_t history_count(struct job *job); /* 0 if the server does not say. */
void history_mention(struct job *job);   /* Says on stderr that there is history, if there is. */

#endif
