/* A directory that lasts for one test, which Criterion runs in a process of its own. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

#include "base/file.h"
#include "records/record.h"

#include <criterion/criterion.h>

extern struct arena scratch_arena;
extern struct bobbin_error last_error;

#define ASSERT_OK(call) cr_assert_eq(call, BOBBIN_OK, "%s", last_error.message)
#define ASSERT_FAILS(call, expected_code, words)                                                                       \
    do {                                                                                                               \
        cr_assert_eq(call, expected_code, "%s", last_error.message);                                                   \
        cr_assert_not_null(strstr(last_error.message, words), "\"%s\" is not in: %s", words, last_error.message);      \
    } while (0)

const char *scratch_path(const char *name);
void scratch_remove(void);

bytes scratch_read(const char *path);
void scratch_write(const char *path, bytes contents);

/* "ID" or "ID@PLAN". */
struct record_id id_of(const char *text);

#endif
