/* What trace.c shares with the readers of hosts and jobs. */
#ifndef TOOLS_SIMULATE_READING_H
#define TOOLS_SIMULATE_READING_H

#include "tools/simulate/reader.h"
#include "tools/simulate/trace.h"

/* trace.c */
bytes trace_keep(struct trace *trace, bytes text);
/* Notes the first place of each of the first few oddities. */
void trace_warn(struct trace *trace, const struct reader *reader, const char *oddity);
/* For a field that is none of the fixed ones: reads it into `size` if it is `prefix` and a type of resource, and
 * otherwise passes over it with a warning. `size` may be NULL. */
void trace_read_other(struct trace *trace, struct reader *reader, const char *prefix, struct resource *size);

/* hosts.c */
/* Reads "/rack/host". It becomes a node unless there is a topology. NULL if it is empty. */
const struct trace_host *trace_read_host(struct trace *trace, struct reader *reader);
void trace_generate_nodes(struct trace *trace, int64_t nodes, int64_t racks);

#endif
