#include "base/memory.h"

static void *abort_if_null(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return abort_if_null(calloc(count ? count : 1, size));
}

void *reallocate(void *memory, size_t count, size_t size)
{
    return abort_if_null(reallocarray(memory, count ? count : 1, size));
}

void *room_for_one_more(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : reallocate(items, 2 * count, size);
}

char *copy_string(const char *text)
{
    return text ? abort_if_null(strdup(text)) : NULL;
}

char *copy_bytes(const char *bytes, size_t length)
{
    char *copy = reallocate(NULL, length + 1, 1);
    if (length)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

void replace_string(char **slot, const char *text)
{
    char *copy = copy_string(text);
    free(*slot);
    *slot = copy;
}

char *format_list(const char *text, va_list arguments)
{
    char *result;
    if (vasprintf(&result, text, arguments) < 0)
        abort();
    return result;
}

char *format(const char *text, ...)
{
    char *result = FORMAT_REST(text);
    return result;
}

void set_error(char **error, const char *text, ...)
{
    int cause = errno;
    char *message = FORMAT_REST(text);
    free(*error);
    *error = message;
    errno = cause;
}

void close_at(int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(take_fd(fd));
    errno = cause;
}
