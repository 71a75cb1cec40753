/* Becomes the working tree's supervisor. When it is to take over, it first makes the file "paused"
 * in the sandbox and waits until that is gone, so that a test finds the records at rest. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "--can-take-over") != 0) {
        const char *path = getenv("TEST_SANDBOX");
        int sandbox = path ? open(path, O_PATH | O_CLOEXEC) : -1;
        if (sandbox < 0 || openat(sandbox, "paused", O_WRONLY | O_CREAT | O_CLOEXEC, 0644) < 0)
            return 1;
        while (faccessat(sandbox, "paused", F_OK, 0) == 0)
            usleep(5000);
    }
    execv(SUPERVISOR, argv);
    return 1;
}
