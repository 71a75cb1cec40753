#include "supervisor/source/acl.h"

#include <linux/limits.h>
#include <sys/xattr.h>

#include "base/buffer.h"

#define ATTRIBUTE "system.posix_acl_access"

char *acl_read(int fd)
{
    if (fgetxattr(fd, ATTRIBUTE, NULL, 0) <= 0)
        return NULL;
    AUTO_FREE unsigned char *bytes = allocate(XATTR_SIZE_MAX, 1);
    ssize_t length = fgetxattr(fd, ATTRIBUTE, bytes, XATTR_SIZE_MAX);
    struct buffer text = {0};
    for (ssize_t i = 0; i < length; i++)
        buffer_format(&text, "%02x", bytes[i]);
    return text.bytes;
}

bool acl_write(int fd, const char *acl)
{
    size_t length = strlen(acl) / 2;
    AUTO_FREE unsigned char *bytes = allocate(length, 1);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (unsigned char)strtoul((char[]){acl[2 * i], acl[2 * i + 1], '\0'}, NULL, 16);
    return fsetxattr(fd, ATTRIBUTE, bytes, length, 0) == 0;
}

void acl_remove(int fd)
{
    fremovexattr(fd, ATTRIBUTE);
}
