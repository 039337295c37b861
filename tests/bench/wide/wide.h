/* The part of `make bench-wide` that uses libbobbin. Each scenario prints the seconds of the calls that it times, and
 * a failure ends the process. */
#ifndef TESTS_BENCH_WIDE_WIDE_H
#define TESTS_BENCH_WIDE_WIDE_H

#include "base/system.h"

#include <bobbin.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

/* The stored apps have the timestamp STORED, and the highest numbers are live. Those in history have REMOVED. */
#define STORED 1700000000000L
#define REMOVED 1600000000000L
#define NODE_FORMAT "node%d.example.org"

extern struct bobbin_error failure;

#define MUST(function, ...)                                                                                            \
    (function(__VA_ARGS__, &failure) == BOBBIN_OK ? (void)0 : errx(1, #function ": %s", failure.message))

/* For a call that cannot fail. */
#define TIME_ONLY(function, ...) TIME_AS(#function, function(__VA_ARGS__))
#define TIME(function, ...) TIME_AS(#function, MUST(function, __VA_ARGS__))
#define TIME_AS(name, statement)                                                                                       \
    do {                                                                                                               \
        int64_t started_us = system_now_us();                                                                          \
        statement;                                                                                                     \
        printf("%s %.6f\n", name, (double)(system_now_us() - started_us) / 1e6);                                       \
    } while (0)

#define EXPECT(condition) ((condition) ? (void)0 : errx(1, "expected " #condition))

static inline int number_in(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

/* main.c names the operands. */
typedef void scenario(struct bobbin *client, char **operands);
scenario fill_store, fill_cluster;                  /* fill.c */
scenario call_record, call_claim, call_load;        /* store_calls.c */
scenario call_life, call_reservations, call_report; /* cluster_calls.c */
scenario keep_putting, keep_reprioritising;         /* writer.c */

#endif
