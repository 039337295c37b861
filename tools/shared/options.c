#include "tools/shared/options.h"

#include "base/text.h"
#include "records/decimal.h"
#include "tools/shared/times.h"
#include "tools/simulate/trace.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <strings.h>

enum type { FLAG, TEXT, TEXTS, SIZE, SECONDS, COUNT, DURATION, RETENTION, MOMENT };

#define FIELD(name) #name, offsetof(struct options, name)

static const struct option_row {
    const char *name;
    size_t offset;
    enum type type;
    const char *value, *help;
    uint64_t least, most; /* For TEXTS, how often it may be given. */
} rows[] = {
    {FIELD(data), TEXT, "DIR", "The data directory", 0, 0},
    {FIELD(server), TEXT, "URL", "A running server, or a cluster's members with commas between", 0, 0},
    {FIELD(credentials), TEXT, "FILE", "What to show the server; from `bobbin credentials`", 0, 0},
    {FIELD(timeout), SECONDS, "SECONDS", "How long a request may take (30)", 1, 86400},
    {FIELD(conf), TEXT, "DIR", "Hadoop's configuration: capacity-scheduler.xml and yarn-site.xml", 0, 0},
    {FIELD(listen), TEXTS, "URL", "Also serve ipc://PATH, tcp://127.0.0.1:PORT or tls+tcp://HOST:PORT; repeatable", 0,
     SERVER_LISTENERS_MAX},
    {FIELD(http), TEXT, "HOST:PORT", "Also serve the dashboard, YARN's REST API and metrics; beyond loopback, over TLS",
     0, 0},
    {"http-certificate", offsetof(struct options, http_certificate), TEXT, "FILE",
     "Its certificate chain, in PEM (one from the store's own authority)", 0, 0},
    {"http-key", offsetof(struct options, http_key), TEXT, "FILE", "That certificate's key (in the same file)", 0, 0},
    {FIELD(quota), SIZE, "SIZE", "Refuse new apps and reservations beyond this (16G); is kept", 1, STORE_QUOTA_MAX},
    {FIELD(reserve), SIZE, "SIZE", "Disk space to hold back for other writes (64M); is kept", STORE_RESERVE_MIN,
     STORE_QUOTA_MAX},
    {"keep-history", offsetof(struct options, keep_history), RETENTION, "TIME",
     "Keep a summary of each removed app this long, such as 30d; off erases them all; is kept", 0, 0},
    {FIELD(lease), SECONDS, "SECONDS", "How long a silent holder counts as live (10)", 1, 86400},
    {FIELD(journal), SIZE, "SIZE", "The journal's size (8M)", STORE_JOURNAL_MIN, STORE_JOURNAL_MAX},
    {FIELD(plan), TEXT, "NAME", "The plan that a reservation belongs to", 0, 0},
    {FIELD(id), TEXT, "ID", "The id, if the input does not hold one", 0, 0},
    {FIELD(raw), FLAG, "", "Hadoop's own bytes rather than JSON or a table", 0, 0},
    {FIELD(secrets), FLAG, "", "Show tokens, keys, commands and environments", 0, 0},
    {FIELD(role), TEXT, "ROLE", "reader, writer, admin, or member for a server of a cluster", 0, 0},
    {FIELD(output), TEXT, "PATH", "The new file for credentials, or the new directory for a repaired store", 0, 0},
    {FIELD(name), TEXT, "NAME", "Its name; for credentials, the one to revoke them by (their file's)", 0, 0},
    {FIELD(revoke), TEXT, "NAME", "End the access of these credentials", 0, 0},
    {FIELD(peer), TEXT, "HOST:PORT", "Where the other members reach this one", 0, 0},
    {FIELD(url), TEXT, "URL", "Where clients reach this member: tls+tcp://HOST:PORT", 0, 0},
    {FIELD(file), TEXT, "FILE", "Hadoop's submission context as JSON, or - for stdin", 0, 0},
    {FIELD(state), TEXT, "STATES", "Only those in one of these, such as live or failed,killed", 0, 0},
    {FIELD(user), TEXT, "NAME", "Whose it is (yours; in a list, anyone's)", 0, 0},
    {FIELD(queue), TEXT, "QUEUE", "Its queue (for a new app, default or as the mappings say; in a list, any)", 0, 0},
    {FIELD(label), TEXT, "LABEL", "The partition to run in (the queue's)", 0, 0},
    {FIELD(priority), TEXT, "NUMBER", "Among apps, higher goes first (the queue's)", 0, 0},
    {FIELD(memory), SIZE, "SIZE", "Its master's memory (1G)", 1 << 20, 1ULL << 50},
    {FIELD(vcores), COUNT, "NUMBER", "The vcores of its master, or of each reserved container (1)", 1, INT32_MAX},
    {FIELD(attempts), COUNT, "NUMBER", "How often to try its master (as configured)", 1, INT32_MAX},
    {FIELD(lifetime), SECONDS, "SECONDS", "Kill it after this long (the queue's)", 1, INT32_MAX},
    {FIELD(unmanaged), FLAG, "", "Its master runs outside the cluster", 0, 0},
    {FIELD(reservation), TEXT, "ID", "Run it in this reservation, and by default in that one's queue", 0, 0},
    {FIELD(containers), COUNT, "NUMBER", "How many containers (1)", 1, INT32_MAX},
    {FIELD(gang), COUNT, "NUMBER", "How many must be held at the same time; the rest may follow in turn (all)", 1,
     INT32_MAX},
    {FIELD(size), SIZE, "SIZE", "The memory of each (1G)", 1 << 20, 1ULL << 50},
    {FIELD(resource), TEXTS, "TYPE=N", "What else each needs, such as yarn.io/gpu=2; repeatable", 0,
     OPTION_RESOURCES_MAX},
    {"for", offsetof(struct options, duration), DURATION, "DURATION", "How long each is held, such as 1h30m", 0, 0},
    {FIELD(from), MOMENT, "TIME", "When the window opens, such as +2h, 22:00 or 2027-01-03T06:00Z (for a new one, now)",
     0, 0},
    {FIELD(by), MOMENT, "TIME", "When the window closes (for a new one, as early as it can)", 0, 0},
    {FIELD(every), DURATION, "DURATION", "Repeat it with this period, such as 1d", 0, 0},
    {FIELD(once), FLAG, "", "Stop repeating it", 0, 0},
    {FIELD(stage), TEXTS, "PARTS", "One of several stages, such as containers=10,size=8G,for=30m; repeatable", 0,
     OPTION_STAGES_MAX},
    {FIELD(interpreter), TEXT, "RULE", "Which stages it needs: all, any, order or order-no-gap (all)", 0, 0},
    {FIELD(reason), TEXT, "TEXT", "Why, for the app's diagnostics", 0, 0},
    {FIELD(force), FLAG, "", "Go ahead even if apps or records would be lost, or a file replaced", 0, 0},
    {"zk-auth", offsetof(struct options, zk_auth), TEXT, "FILE",
     "Holds digest:USER:PASSWORD for ZooKeeper (the variable BOBBIN_ZK_AUTH)", 0, 0},
    {"zk-open", offsetof(struct options, zk_open), FLAG, "",
     "Write nodes that all may read, even beside a private store", 0, 0},
    {"zk-max-buffer", offsetof(struct options, zk_max_buffer), SIZE, "SIZE",
     "The jute.maxbuffer of ZooKeeper and the RMs (1048575)", 4 << 10, INT32_MAX},
    {FIELD(html), TEXT, "FILE", "Also write the results there, as a page with charts", 0, 0},
    {FIELD(topology), TEXT, "FILE", "The racks and nodes, in SLS's format (those of the trace)", 0, 0},
    {FIELD(nodes), COUNT, "NUMBER", "Use only so many of the trace's nodes, or add more", 1, TRACE_NODES_MAX},
    {"node-memory", offsetof(struct options, node_memory), SIZE, "SIZE", "Each node's memory (10G)", 1 << 20,
     1ULL << 50},
    {"node-vcores", offsetof(struct options, node_vcores), COUNT, "NUMBER", "Each node's vcores (10)", 1, INT32_MAX},
    {FIELD(json), FLAG, "", "One JSON object a line", 0, 0},
    {FIELD(csv), FLAG, "", "Comma-separated values, with a line of titles", 0, 0},
    {FIELD(help), FLAG, "", "Show this help", 0, 0},
};

static bool is_accepted(const struct option_row *row, const char *accepted)
{
    char word[32];
    snprintf(word, sizeof word, " %s ", row->name);
    return strstr(accepted, word) != NULL || row->offset == offsetof(struct options, help);
}

bool options_next(const char *accepted, size_t *place, struct option_help *out)
{
    while (*place < COUNT_OF(rows)) {
        const struct option_row *row = &rows[(*place)++];
        *out = (struct option_help){row->name, row->value, row->help};
        if (accepted == NULL || is_accepted(row, accepted))
            return true;
    }
    return false;
}

/* What a unit multiplies by, or 0. Sizes are binary however they are spelled: 8G, 8 GB, 8gib. */
static double factor_of(bytes spelling, enum type type)
{
    static const char prefixes[] = "KMGT";
    char letters[sizeof "GiB"] = {0}, *unit = letters;
    if (spelling.len >= sizeof letters)
        return 0;
    memcpy(letters, spelling.data, spelling.len);
    if (*unit == '\0' || (type != COUNT && strcasecmp(unit, type == SIZE ? "B" : "s") == 0))
        return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit++));
    if (type != SIZE || prefix == NULL || (*unit != '\0' && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0))
        return 0;
    return (double)(1ULL << 10 * (prefix - prefixes + 1));
}

static enum bobbin_code parse_amount(const struct option_row *row, const char *text, uint64_t *out,
                                     struct bobbin_error *error)
{
    char *end;
    double amount = strtod(text, &end);
    bytes unit = text_trimmed(bytes_of_text(end));
    amount *= factor_of(unit, row->type);
    bool is_number = isdigit((unsigned char)text[strspn(text, " \t")]);
    if (is_number && amount >= (double)row->least && amount <= (double)row->most) {
        *out = (uint64_t)amount;
        if (row->type == SIZE || (double)*out == amount)
            return BOBBIN_OK;
    }
    if (row->type == SIZE)
        return error_set(error, BOBBIN_MALFORMED, "--%s takes a size from %s to %s, such as 512M, not \"%s\"%s",
                         row->name, SIZE_SHOWN(row->least), SIZE_SHOWN(row->most), text,
                         is_number && unit.len == 0 ? ", which without a unit is bytes" : "");
    return error_set(error, BOBBIN_MALFORMED, "--%s takes %s from %" PRIu64 " to %" PRIu64 ", not \"%s\"", row->name,
                     row->type == COUNT ? "a whole number" : "whole seconds", row->least, row->most, text);
}

static enum bobbin_code parse_duration(const struct option_row *row, const char *text, int64_t *out,
                                       struct bobbin_error *error)
{
    enum bobbin_code code = duration_parse(text, out, error);
    if (code == BOBBIN_OK && *out == 0)
        code = error_set(error, BOBBIN_MALFORMED, "it must be longer than nothing");
    return code == BOBBIN_OK ? code : error_prefix(error, "--%s \"%s\"", row->name, TEXT_SHOWN(bytes_of_text(text)));
}

static enum bobbin_code parse_retention(const struct option_row *row, const char *text, int64_t *out,
                                        struct bobbin_error *error)
{
    *out = STORE_HISTORY_OFF;
    if (strcasecmp(text, "off") == 0 || parse_duration(row, text, out, error) == BOBBIN_OK)
        return BOBBIN_OK;
    return error_advise(error, "To keep none, give off");
}

static enum bobbin_code add_text(const struct option_row *row, const char *text, const char **slots, size_t count,
                                 struct bobbin_error *error)
{
    if (*text == '\0')
        return error_set(error, BOBBIN_MALFORMED, "--%s is empty", row->name);
    for (size_t i = 0; i < count; i++) {
        if (slots[i] == NULL) {
            slots[i] = text;
            return BOBBIN_OK;
        }
    }
    return error_set(error, BOBBIN_MALFORMED, "--%s may be given at most %zu time(s)", row->name, count);
}

static enum bobbin_code set(const struct option_row *row, const char *text, struct options *options,
                            struct bobbin_error *error)
{
    void *field = (char *)options + row->offset;
    if (row->type == SIZE || row->type == SECONDS || row->type == COUNT)
        return parse_amount(row, text, field, error);
    if (row->type == DURATION)
        return parse_duration(row, text, field, error);
    if (row->type == RETENTION)
        return parse_retention(row, text, field, error);
    if (row->type == MOMENT) /* The last one counts, so that an offer can be pasted after a refused command. */
        *(const char **)field = NULL;
    if (row->type != FLAG)
        return add_text(row, text, field, row->type == TEXTS ? row->most : 1, error);
    *(bool *)field = true;
    return BOBBIN_OK;
}

enum bobbin_code options_set(const char *accepted, const char *name, const char *value, struct options *options,
                             struct bobbin_error *error)
{
    for (const struct option_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (row->type != FLAG && strcasecmp(name, row->name) == 0 && is_accepted(row, accepted))
            return set(row, value, options, error);
    }
    return error_set(error, BOBBIN_NOT_FOUND, "there is no option \"%s\"", name);
}

/* The leading "-" has getopt hand over each operand in its turn. It does the same for a negative number, which it takes
 * for a digit with an optional value. The operands are gathered in the part of argv that it has left behind. */
#define SHORT_OPTIONS "-:h0::1::2::3::4::5::6::7::8::9::"

enum bobbin_code options_parse(int argc, char **argv, const char *accepted, struct options *out,
                               struct bobbin_error *error)
{
    enum { FIRST_ROW = 256 }; /* Above what getopt returns for itself. */
    struct option known[COUNT_OF(rows) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(rows); i++) {
        if (is_accepted(&rows[i], accepted))
            known[count++] = (struct option){rows[i].name, rows[i].type != FLAG, NULL, FIRST_ROW + (int)i};
    }
    *out = (struct options){.operands = argv + 1};
    optind = 0;
    for (int found; (found = getopt_long(argc, argv, SHORT_OPTIONS, known, NULL)) != -1;) {
        if (found == ':')
            return error_set(error, BOBBIN_MALFORMED, "%s needs a value", argv[optind - 1]);
        if (found == '?' && optopt > 0 && optopt < FIRST_ROW)
            return error_set(error, BOBBIN_MALFORMED, "%s does not take -%c", argv[0], optopt);
        if (found == '?')
            return error_set(error, BOBBIN_MALFORMED, "%s does not take %s", argv[0], argv[optind - 1]);
        if (found == 'h')
            out->help = true;
        else if (found < FIRST_ROW)
            out->operands[out->operand_count++] = argv[optind - 1];
        else if (set(&rows[found - FIRST_ROW], optarg, out, error) != BOBBIN_OK)
            return error_code(error);
    }
    while (optind < argc)
        out->operands[out->operand_count++] = argv[optind++];
    out->operands[out->operand_count] = NULL;
    return BOBBIN_OK;
}

int64_t options_megabytes(uint64_t size)
{
    return (int64_t)((size + (1 << 20) - 1) >> 20);
}

enum bobbin_code options_priority(const char *text, int32_t *out, struct bobbin_error *error)
{
    int64_t priority;
    if (!decimal_parse(text_trimmed(bytes_of_text(text)), INT32_MAX, &priority))
        return error_set(error, BOBBIN_MALFORMED, "a priority is a whole number, not \"%s\"", text);
    *out = (int32_t)priority;
    return BOBBIN_OK;
}
