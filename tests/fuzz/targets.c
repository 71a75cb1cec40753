#include "tests/fuzz/targets.h"

#include <fcntl.h>
#include <unistd.h>

#include "fs/file.h"

const struct fuzz_target fuzz_targets[] = {
    {"message", fuzz_message},
    {"words", fuzz_words},
    {"notice", fuzz_notice},
    {"config", fuzz_config},
    {"dotenv", fuzz_dotenv},
    {"procfile", fuzz_procfile},
    {"supervisord", fuzz_supervisord},
    {"elf", fuzz_elf},
    {"manifest", fuzz_manifest},
    {"script", fuzz_script},
    {"journal", fuzz_journal},
    {"data", fuzz_data},
    {"log", fuzz_log},
    {0},
};

char *input_file(const char *name, struct slice input)
{
    unlink(name);
    AUTO_CLOSE int fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    INSIST(write_all(fd, input.bytes, input.length));
    AUTO_FREE char *here = getcwd(NULL, 0);
    return path_from(here, name);
}
