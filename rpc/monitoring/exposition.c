#include "rpc/monitoring/exposition.h"

#include "base/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

static struct family begin(struct body *body, const char *name, const char *type, const char *help)
{
    body_printf(body, "# HELP bobbin_%s %s\n# TYPE bobbin_%s %s\n", name, help, name, type);
    return (struct family){body, name};
}

struct family family_begin(struct body *body, const char *name, const char *help)
{
    return begin(body, name, fnmatch("*_total", name, 0) == 0 ? "counter" : "gauge", help);
}

struct family family_begin_histograms(struct body *body, const char *name, const char *help)
{
    return begin(body, name, "histogram", help);
}

/* Once it is plain text, only these two characters can end it early. */
static void add_value(struct body *body, const char *value)
{
    size_t size = 4 * strlen(value) + 8;
    char *plain = text_escape(bytes_of_text(value), must(malloc(size)), size);
    for (const char *at = plain; *at != '\0'; at++) {
        if (*at == '"' || *at == '\\')
            body_append(body, bytes_of_text("\\"));
        body_append(body, bytes_of(at, 1));
    }
    free(plain);
}

static void add_sample(struct family family, const char *suffix, const struct label *labels, double value)
{
    bool has_labels = labels != NULL && labels->name != NULL;
    body_printf(family.body, "bobbin_%s%s", family.name, suffix);
    for (const struct label *label = labels; has_labels && label->name != NULL; label++) {
        body_printf(family.body, "%s%s=\"", label == labels ? "{" : "\",", label->name);
        add_value(family.body, label->value);
    }
    body_printf(family.body, "%s %.15g\n", has_labels ? "\"}" : "", value);
}

void family_add(struct family family, const struct label *labels, double value)
{
    add_sample(family, "", labels, value);
}

void expose(struct body *body, const char *name, const char *help, double value)
{
    family_add(family_begin(body, name, help), NULL, value);
}

void family_add_histogram(struct family family, const Rpc__Histogram *histogram, struct scale scale)
{
    char bound[32];
    const struct label *labels = LABELS({"le", bound}, {histogram->call == NULL ? NULL : "call", histogram->call});
    uint64_t count = 0;
    for (unsigned i = 0; i < histogram->n_counts; i++) {
        count += histogram->counts[i];
        snprintf(bound, sizeof bound, "%.9g", (double)(1ULL << i) * scale.unit);
        if (scale.first <= i && i <= scale.last)
            add_sample(family, "_bucket", labels, (double)count);
    }
    snprintf(bound, sizeof bound, "+Inf");
    add_sample(family, "_bucket", labels, (double)count);
    add_sample(family, "_sum", labels + 1, (double)histogram->sum * scale.unit);
    add_sample(family, "_count", labels + 1, (double)count);
}
