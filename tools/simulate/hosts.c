/* The nodes: from a topology file, or else those that a trace counts and names. */
#include "tools/simulate/reading.h"

#include "base/text.h"

#include <stdio.h>
#include <sys/param.h>

#define DEFAULT_RACK bytes_of_text("/default-rack")

struct trace_host *trace_find_host(const struct trace *trace, bytes name)
{
    struct trace_host *host;
    HASH_FIND(hh, trace->hosts, name.data, name.len, host);
    return host;
}

/* A host that is already known keeps its rack. */
static struct trace_host *host_named(struct trace *trace, bytes name, bytes rack)
{
    struct trace_host *host = trace_find_host(trace, name);
    if (host != NULL)
        return host;
    host = ARENA_NEW(&trace->arena, struct trace_host, {.index = HASH_COUNT(trace->hosts)});
    host->name = trace_keep(trace, name);
    host->rack = trace_keep(trace, rack);
    host->size = trace->defaults.node;
    HASH_ADD_KEYPTR(hh, trace->hosts, host->name.data, host->name.len, host);
    trace->node_count += !trace->has_topology;
    return host;
}

const struct trace_host *trace_read_host(struct trace *trace, struct reader *reader)
{
    bytes path = reader_text(reader);
    if (path.len == 0)
        return NULL;
    const uint8_t *slash = memrchr(path.data, '/', path.len), *name = slash == NULL ? path.data : slash + 1;
    bytes rack = slash == NULL || slash == path.data ? DEFAULT_RACK : bytes_of(path.data, (size_t)(slash - path.data));
    if (name == path.data + path.len || rack.data[0] != '/')
        reader_fail(reader, reader->line, "\"container.host\" takes the form /rack/host, not \"%s\"", TEXT_SHOWN(path));
    const struct trace_host *host = host_named(trace, bytes_of(name, (size_t)(path.data + path.len - name)), rack);
    if (trace->node_count > TRACE_NODES_MAX)
        reader_fail(reader, reader->line, "\"container.host\" goes over the limit of %d nodes", TRACE_NODES_MAX);
    return host;
}

static void generate_node(struct trace *trace, int number, int racks)
{
    char name[32], rack[32];
    snprintf(name, sizeof name, "node%d", number);
    snprintf(rack, sizeof rack, "/rack%d", number % racks);
    host_named(trace, bytes_of_text(name), bytes_of_text(rack));
}

void trace_generate_nodes(struct trace *trace, int64_t nodes, int64_t racks)
{
    trace->rack_count = (int)racks;
    while (trace->generated < nodes && !trace->has_topology)
        generate_node(trace, trace->generated++, trace->rack_count);
}

void trace_resize(struct trace *trace, size_t node_count)
{
    while (trace->node_count < node_count)
        generate_node(trace, trace->generated++, MAX(trace->rack_count, 1));
    trace->node_count = node_count;
}

/* SLS also takes "name(exclusive=false)". */
static bytes read_label(struct trace *trace, struct reader *reader)
{
    bytes label = trace_keep(trace, reader_text(reader));
    const char *text = (const char *)label.data;
    if (strchr(text, ',') != NULL)
        reader_fail(reader, reader->line, "\"labels\" takes one label, since a node is in one partition");
    label.len = strcspn(text, " (");
    int partition = config_find_partition(trace->config, label);
    if (partition < 0)
        reader_fail(reader, reader->line, "\"labels\" names \"%s\", which the configuration does not have",
                    TEXT_SHOWN(label));
    else if (text[label.len] != '\0' &&
             (strcasestr(text + label.len, "false") == NULL) != trace->config->partitions[partition].exclusive)
        trace_warn(trace, reader, "whether a label is exclusive is taken from the configuration, which differs");
    return label;
}

static struct trace_host *read_node(struct trace *trace, struct reader *reader)
{
    int line = reader->line;
    struct trace_host given = {.size = trace->defaults.node};
    while (reader_next_field(reader)) {
        if (reader_at(reader, "", "node"))
            given.name = trace_keep(trace, reader_text(reader));
        else if (reader_at(reader, "", "labels"))
            given.label = read_label(trace, reader);
        else
            trace_read_other(trace, reader, "", &given.size);
    }
    if (given.name.len == 0)
        trace_warn(trace, reader, "a node without a name in \"node\" is left out"); /* Hadoop's own sample has one. */
    else if (trace_find_host(trace, given.name) != NULL)
        reader_fail(reader, line, "\"node\" repeats \"%s\"", TEXT_SHOWN(given.name));
    else if (trace->node_count == TRACE_NODES_MAX)
        reader_fail(reader, line, "\"nodes\" goes over the limit of %d nodes", TRACE_NODES_MAX);
    else {
        struct trace_host *host = host_named(trace, given.name, DEFAULT_RACK);
        host->size = given.size;
        host->label = given.label;
        return host;
    }
    return NULL;
}

static void read_rack(struct trace *trace, struct reader *reader)
{
    bytes rack = DEFAULT_RACK;
    struct trace_host *first = NULL;
    while (reader_next_field(reader)) {
        if (reader_at(reader, "", "rack")) {
            const char *name = arena_text(&trace->arena, reader_text(reader));
            rack = bytes_of_text(name[0] == '/' ? name : arena_printf(&trace->arena, "/%s", name));
        } else if (reader_at(reader, "", "nodes")) {
            for (reader_list(reader); reader_next_item(reader);) {
                struct trace_host *host = read_node(trace, reader);
                first = first == NULL ? host : first;
            }
        } else {
            trace_read_other(trace, reader, "", NULL);
        }
    }
    for (struct trace_host *host = first; host != NULL; host = host->hh.next)
        host->rack = rack;
}

enum bobbin_code trace_read_topology(struct trace *trace, const char *path, bytes text, struct bobbin_error *error)
{
    struct reader reader = reader_open(path, text);
    while (reader_next_object(&reader))
        read_rack(trace, &reader);
    if (trace->node_count == 0)
        reader_fail(&reader, reader.line, "the file ends without any \"nodes\"");
    trace->has_topology = true;
    return reader_close(&reader, error);
}
