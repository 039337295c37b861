/* The scheduler's reports as commands show them. */
#ifndef TOOLS_SHARED_REPORTS_H
#define TOOLS_SHARED_REPORTS_H

#include "rpc/client/cluster.h"
#include "tools/commands.h"

struct report_kind;

/* Takes the singular too, in any letter case. NULL if there is no such kind. */
const struct report_kind *report_kind_named(const char *name);
/* `app` may be NULL. */
enum bobbin_code reports_list(struct job *job, const struct report_kind *kind, const char *app,
                              struct bobbin_error *error);

/* The outcome of a command about an app: a sentence that starts with `verb`, or the whole report as JSON. */
void report_app(struct job *job, const char *verb, const Yarn__ApplicationReport *app);
/* The same for a change, which fails if the app had already ended. */
enum bobbin_code report_change(struct job *job, const char *verb, const Yarn__ApplicationReport *app,
                               struct bobbin_error *error);

#endif
