/* Prometheus's text format. Every name gets the prefix bobbin_. */
#ifndef RPC_MONITORING_EXPOSITION_H
#define RPC_MONITORING_EXPOSITION_H

#include "rpc/http/visit.h"

/* The samples of one name, which must stand together. */
struct family {
    struct body *body;
    const char *name;
};

struct label {
    const char *name; /* NULL ends a list. */
    const char *value;
};

#define LABELS(...) ((const struct label[]){__VA_ARGS__, {0}})

/* A name that ends in _total is a counter's, and any other a gauge's. */
struct family family_begin(struct body *body, const char *name, const char *help);
void family_add(struct family family, const struct label *labels, double value);  /* `labels` may be NULL. */
void expose(struct body *body, const char *name, const char *help, double value); /* A family of one. */

/* Which of a histogram's bounds are shown, and what one of its units is in the metric's. */
struct scale {
    unsigned first, last;
    double unit;
};

struct family family_begin_histograms(struct body *body, const char *name, const char *help);
void family_add_histogram(struct family family, const Rpc__Histogram *histogram, struct scale scale);

#endif
