#include "base/failure.h"

void failure_set(struct failure *failure, int cause, const char *text, ...)
{
    int kept = errno;
    char *fresh = FORMAT_REST(text);
    free(failure->text);
    *failure = (struct failure){fresh, cause};
    errno = kept;
}

void failure_set_errno(struct failure *failure, const char *text, ...)
{
    int cause = errno;
    AUTO_FREE char *what = FORMAT_REST(text);
    failure_set(failure, cause, "%s: %s", what, strerror(cause));
    errno = cause;
}

void failure_free(struct failure *failure)
{
    free(failure->text);
    *failure = (struct failure){0};
}
