#include "plugins/fleet/release/keys.h"

#include "fs/file.h"

#define SECRET_LABEL "molt-fleet-secret "
#define PUBLIC_LABEL "molt-fleet-public "

enum {
    KEY_BYTES = 32, /* a seed, or a public key */
    MOST_FILE_BYTES = 4096,
};

bool hex_decode(const char *text, unsigned char *bytes, size_t size)
{
    return text && strlen(text) == 2 * size &&
           sodium_hex2bin(bytes, size, text, 2 * size, NULL, NULL, NULL) == 0;
}

static bool write_key(const char *path, mode_t mode, const char *label, const unsigned char *bytes,
                      char **error)
{
    char hex[2 * KEY_BYTES + 1];
    AUTO_FREE char *line =
        format("%s%s\n", label, sodium_bin2hex(hex, sizeof hex, bytes, KEY_BYTES));
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd >= 0 && write_all(fd, line, strlen(line)) && fsync(fd) == 0)
        return true;
    set_error(error, "cannot create %s: %m", path);
    if (fd >= 0)
        unlink(path);
    return false;
}

bool keys_generate(const char *path, char **error)
{
    if (sodium_init() < 0)
        return FAIL(error, "libsodium cannot start");
    unsigned char seed[KEY_BYTES], public[KEY_BYTES];
    struct secret_key secret;
    randombytes_buf(seed, sizeof seed);
    crypto_sign_seed_keypair(public, secret.bytes, seed);
    AUTO_FREE char *public_path = format("%s.pub", path);
    if (!write_key(path, 0600, SECRET_LABEL, seed, error))
        return false;
    if (write_key(public_path, 0644, PUBLIC_LABEL, public, error))
        return true;
    unlink(path);
    return false;
}

static bool read_key_file(const char *path, struct buffer *content, char **error)
{
    if (!read_file(AT_FDCWD, path, MOST_FILE_BYTES, content))
        return FAIL(error, "cannot read the key %s: %m", path);
    return content->length || FAIL(error, "the key %s is empty", path);
}

bool secret_key_read(const char *path, struct secret_key *key, char **error)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!read_key_file(path, &content, error))
        return false;
    unsigned char seed[KEY_BYTES], public[KEY_BYTES];
    if (!hex_decode(after_prefix(trim_blanks(content.bytes), SECRET_LABEL), seed, sizeof seed))
        return FAIL(error, "%s is not a secret key from `molt fleet keygen`", path);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_mode & S_IRWXO)
        return FAIL(error, "the secret key %s is open to every user: `chmod 600` it", path);
    crypto_sign_seed_keypair(public, key->bytes, seed);
    return true;
}

bool public_keys_read(const char *path, struct public_keys *keys, char **error)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!read_key_file(path, &content, error))
        return false;
    keys->count = 0;
    for (char *rest = trim_blanks(content.bytes), *line; (line = strsep(&rest, "\n"));) {
        if (keys->count == MOST_PUBLIC_KEYS)
            return FAIL(error, "%s has more than %d keys", path, MOST_PUBLIC_KEYS);
        const char *hex = after_prefix(trim_blanks(line), PUBLIC_LABEL);
        if (!hex_decode(hex, keys->bytes[keys->count++], KEY_BYTES))
            return FAIL(error, "%s:%zu is not a public key from `molt fleet keygen`", path,
                        keys->count);
    }
    return true;
}

struct public_keys public_half(const struct secret_key *key)
{
    struct public_keys keys = {.count = 1};
    crypto_sign_ed25519_sk_to_pk(keys.bytes[0], key->bytes);
    return keys;
}
