/* A real store in a scratch directory, with one client. Ids are written as for id_of. */
#ifndef TESTS_STORE_FIXTURE_H
#define TESTS_STORE_FIXTURE_H

#include "store/store.h"
#include "tests/support/samples.h"
#include "tests/support/scratch.h"

#define STORE_SUITE(name) TestSuite(name, .init = store_set_up, .fini = store_tear_down, .timeout = 60)

enum { TEST_JOURNAL_BYTES = 256 << 10, TEST_RESERVE_BYTES = 1 << 20 };

extern struct store *store;
extern const char *store_directory;

void store_set_up(void);
void store_tear_down(void);
enum bobbin_code open_store(void);
void close_store(void);
void reopen_store(void);
/* Closes the store and leaves its files as a SIGKILL would have. */
void kill_store(void);

Store__Change *put_value(const char *id, bytes value);
Store__Change *put_sample(const char *id);
Store__Change *put_app(const char *id, bool live, size_t padding);
Store__Change *removal(const char *id);

/* Of the fixture's client, with its next sequence number. */
Store__Entry *new_entry(Store__Entry__Kind kind, uint64_t generation);
Store__Entry *batch_entry(uint64_t generation, Store__Change **changes, size_t count);
#define BATCH(generation, ...)                                                                                         \
    batch_entry(generation, (Store__Change *[]){__VA_ARGS__}, COUNT_OF(((Store__Change *[]){__VA_ARGS__})))
/* Gives the store's answer, with its message in last_error. */
enum bobbin_code submit(Store__Entry *entry);
#define WRITE(...) ASSERT_OK(submit(BATCH(0, __VA_ARGS__)))
uint64_t claim_store(const char *name);

enum bobbin_code get_value(const char *id, bytes *out);
/* The ids that a load gives, separated by spaces. */
enum bobbin_code load_ids(enum bobbin_kind kind, const char **out);
const char *loaded(enum bobbin_kind kind);
const char *loaded_live(void);
/* Every line of the alarms or of a verification, separated by newlines. */
const char *alarms(void);
const char *problems(void);

#endif
