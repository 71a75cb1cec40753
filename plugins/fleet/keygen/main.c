/* What `molt fleet keygen FILE` runs, so that `molt` itself needs no cryptography. */
#include "plugins/fleet/release/keys.h"

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: molt fleet keygen FILE\n", stderr);
        return 2;
    }
    AUTO_FREE char *error = NULL;
    if (!keys_generate(argv[1], &error)) {
        fprintf(stderr, "molt: %s\n", error);
        return 1;
    }
    printf("%s is the secret key, for the master alone.\n"
           "%s.pub is the public key, for every node.\n",
           argv[1], argv[1]);
    return 0;
}
