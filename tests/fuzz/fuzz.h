/* Each other C file here, except fuzz.c, is a libFuzzer target for one parser. A new one needs only its file: the
 * Makefile builds it, and test_fuzz.py runs it on the seeds that it gives and on any inputs in findings/NAME/. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "tests/support/samples.h"

#include <stdlib.h>

/* A target defines these two. The arena is freed after each call. */
void fuzz_seeds(struct arena *arena);
void fuzz_one(bytes input, struct arena *arena);

/* For fuzz_seeds: adds `first` followed by `second` to the corpus. */
void fuzz_add_seed(bytes first, bytes second);
/* One id of each kind. */
struct record_id fuzz_sample_id(enum bobbin_kind kind);
/* Gives a data directory, which holds a new store whenever this is called. */
const char *fuzz_new_store(void);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

#endif
