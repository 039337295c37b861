/* Errors: a code for programs, and a message that says what was tried, on what, and why it failed. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <bobbin.h>

__attribute__((format(printf, 3, 4))) void error_format(struct bobbin_error *error, enum bobbin_code code,
                                                        const char *format, ...);
/* Fills `error` and yields `code`. A macro, so that static analysis sees which code comes back. */
#define error_set(error, code, ...) (error_format(error, code, __VA_ARGS__), (enum bobbin_code)(code))

/* Appends ": " and the text of errno. A full disk is BOBBIN_FULL, the rest BOBBIN_FAILED. */
__attribute__((format(printf, 2, 3))) void error_format_errno(struct bobbin_error *error, const char *format, ...);
#define error_from_errno(error, ...) (error_format_errno(error, __VA_ARGS__), error_code(error))

/* Puts context and ": " in front of an error that is already set. */
__attribute__((format(printf, 2, 3))) void error_format_prefix(struct bobbin_error *error, const char *format, ...);
#define error_prefix(error, ...) (error_format_prefix(error, __VA_ARGS__), error_code(error))

/* Ends an error that is already set with a sentence on what to do next, unless that is NULL. */
void error_format_advice(struct bobbin_error *error, const char *advice);
#define error_advise(error, advice) (error_format_advice(error, advice), error_code(error))

/* The code of an error that is set. */
static inline enum bobbin_code error_code(const struct bobbin_error *error)
{
    return error->code == BOBBIN_OK ? BOBBIN_FAILED : error->code;
}

#endif
