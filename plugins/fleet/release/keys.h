/* Ed25519 keys, in files of one line for each: a word that says which half it is, and hex. */
#pragma once

#include <sodium.h>

#include "base/memory.h"

enum {
    MOST_PUBLIC_KEYS = 8
};

struct secret_key {
    unsigned char bytes[crypto_sign_SECRETKEYBYTES];
};

/* More than one lets a key be replaced without a moment at which nodes refuse releases. */
struct public_keys {
    unsigned char bytes[MOST_PUBLIC_KEYS][crypto_sign_PUBLICKEYBYTES];
    size_t count;
};

/* Writes `path` and `path`.pub. Never replaces a file. */
bool keys_generate(const char *path, char **error);
/* These need libsodium started. */
bool secret_key_read(const char *path, struct secret_key *key, char **error);
bool public_keys_read(const char *path, struct public_keys *keys, char **error);
struct public_keys public_half(const struct secret_key *key);

/* Whether `text` is the hex of exactly `size` bytes. */
bool hex_decode(const char *text, unsigned char *bytes, size_t size);
