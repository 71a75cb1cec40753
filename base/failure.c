#include "base/failure.h"

#include <errno.h>
#include <string.h>

void failure_set(struct failure *failure, int cause, const char *text, ...)
{
    int kept = errno;
    va_list arguments;
    va_start(arguments, text);
    char *fresh = format_list(text, arguments);
    va_end(arguments);
    free(failure->text);
    *failure = (struct failure){fresh, cause};
    errno = kept;
}

void failure_set_errno(struct failure *failure, const char *text, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, text);
    AUTO_FREE char *what = format_list(text, arguments);
    va_end(arguments);
    failure_set(failure, cause, "%s: %s", what, strerror(cause));
    errno = cause;
}

void failure_free(struct failure *failure)
{
    free(failure->text);
    *failure = (struct failure){0};
}
