/* Configurations made from text in memory, for tests, fuzzers and benchmarks. One thread at a time.
 *
 * The text has a line "key=value" for each setting. A key that starts with "yarn.", "hadoop.", "net." or "bobbin." is
 * whole; any other follows "yarn.scheduler.capacity.". Each goes into the file where Hadoop expects it, on the line of
 * the same number:
 *
 *     conf_new("root.queues=a,b\n" "root.a.capacity=25\n" "root.b.capacity=75\n" "yarn.node-labels.enabled=true")
 */
#ifndef TESTS_SUPPORT_CONF_H
#define TESTS_SUPPORT_CONF_H

#include "scheduler/config/config.h"

struct config *conf_new(const char *text); /* Aborts, saying why, if it is refused. Free it with config_free. */
enum bobbin_code conf_load(const char *text, const struct config *previous, struct config **out,
                           struct bobbin_error *error);

struct conf_file {
    const char *path; /* The directory is "conf". NULL ends a list. */
    bytes contents;
};

/* The files that conf_load would read. */
const struct conf_file *conf_files(struct arena *arena, const char *text);
/* A source that reads `files`, which it borrows until the next call of anything here. */
struct config_source conf_source(const struct conf_file *files);

#endif
