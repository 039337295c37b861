#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void format_with_cause(struct bobbin_error *error, const char *cause, const char *format, va_list args)
{
    vsnprintf(error->message, sizeof error->message, format, args);
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, ": %s", cause);
}

void error_format(struct bobbin_error *error, enum bobbin_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    error->code = code;
}

void error_format_errno(struct bobbin_error *error, const char *format, ...)
{
    char cause[128];
    error->code = errno == ENOSPC || errno == EDQUOT ? BOBBIN_FULL : BOBBIN_FAILED;
    va_list args;
    va_start(args, format);
    format_with_cause(error, strerror_r(errno, cause, sizeof cause), format, args);
    va_end(args);
}

void error_format_prefix(struct bobbin_error *error, const char *format, ...)
{
    struct bobbin_error cause = *error;
    va_list args;
    va_start(args, format);
    format_with_cause(error, cause.message, format, args);
    va_end(args);
}

void error_format_advice(struct bobbin_error *error, const char *advice)
{
    size_t used = strlen(error->message);
    if (advice != NULL)
        snprintf(error->message + used, sizeof error->message - used, ". %s", advice);
}
