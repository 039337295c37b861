/* Builds an app's summary from its records. It lives in `arena`, with long texts cut, and borrows nothing. */
#ifndef RECORDS_SUMMARY_H
#define RECORDS_SUMMARY_H

#include "records/record.h"
#include "records/summary.pb-c.h"

/* summary_read.c: the records must have passed record_check. */
Summary__App *summary_of_app(const struct record_id *id, bytes packed, struct arena *arena);
/* Attempts come in order. */
void summary_add_attempt(Summary__App *app, const struct record_id *id, bytes packed, struct arena *arena);

struct record_id summary_id(const Summary__App *app);
bool summary_is_live(const Summary__App *app);
Summary__Attempt *summary_last_attempt(const Summary__App *app); /* Or NULL. */
/* The master's word if it gave one, and otherwise what follows from the state. */
Yarn__FinalApplicationStatus summary_final_status(const Summary__App *app);
/* The app's own, or else its last attempt's. */
bytes summary_diagnostics(const Summary__App *app);

/* summary_kept.c: the form in history. */
enum { SUMMARY_KEPT_MAX = 4096 };
/* Cuts the summary's texts and lists until it fits. */
bytes summary_pack_removed(Summary__App *app, int64_t removal_ms, struct arena *arena);
int64_t summary_removal_time(bytes packed); /* 0 if it has none. */
enum bobbin_code summary_check_kept(const struct record_id *id, bytes packed, struct arena *arena,
                                    struct bobbin_error *error);

#endif
