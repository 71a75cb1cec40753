#include <fcntl.h>
#include <sys/random.h>

#include "plugins/dashboard/dashboard.h"

enum {
    RANDOM_BYTES = 24,
    SHORTEST = 16,
    LONGEST = 256,
};

char token[2 * LONGEST];
static size_t token_length;

static bool write_random(int fd)
{
    unsigned char bytes[RANDOM_BYTES];
    char hex[2 * RANDOM_BYTES + 1];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
    return dprintf(fd, "%s\n", hex) == sizeof hex && fsync(fd) == 0;
}

/* By a link, so that instances which start together all read the same one, whole. */
static bool make_token(const char *path)
{
    AUTO_FREE char *draft = format("%s.XXXXXX", path);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    bool made = fd >= 0 && write_random(fd) && (link(draft, path) == 0 || errno == EEXIST);
    if (!made)
        molt_log(dashboard, "cannot make the token %s: %m", path);
    if (fd >= 0)
        unlink(draft);
    return made;
}

static bool is_fit(void)
{
    for (size_t i = 0; i < token_length; i++)
        if (token[i] < '!' || token[i] > '~')
            return false;
    return token_length >= SHORTEST && token_length <= LONGEST;
}

static bool read_token(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t length = fd < 0 ? -1 : read(fd, token, sizeof token - 1);
    if (length < 0) {
        molt_log(dashboard, "cannot read the token %s: %m", path);
        return false;
    }
    for (token_length = (size_t)length; token_length && strchr(" \t\r\n", token[token_length - 1]);)
        token[--token_length] = '\0';
    if (!is_fit())
        molt_log(dashboard,
                 "the token in %s must be one line of %d to %d ASCII characters, without spaces",
                 path, SHORTEST, LONGEST);
    return is_fit();
}

bool token_load(void)
{
    AUTO_JSON json_t *chosen = setting("token_file");
    if (json_is_string(chosen) && json_string_value(chosen)[0] == '/')
        return read_token(json_string_value(chosen));
    if (chosen) {
        molt_log(dashboard, "data.token_file must be an absolute path");
        return false;
    }
    AUTO_FREE char *path = format("%s/token", molt_data_path(dashboard));
    return (access(path, F_OK) == 0 || make_token(path)) && read_token(path);
}

bool token_matches(const char *offered, size_t length)
{
    volatile size_t difference = length ^ token_length;
    for (size_t i = 0; i < length && i < LONGEST; i++)
        difference |= (unsigned char)(offered[i] ^ token[i]);
    return difference == 0;
}
