/* `molt import`. */
#include "supervisor/import/import.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "fs/file.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/verbs.h"

int verb_import(const struct arguments *arguments)
{
    const char *given = operand(arguments, 0);
    AUTO_FREE char *here = *given == '/' ? copy_string("/") : getcwd(NULL, 0);
    if (!here)
        quit(EXIT_FAILED, "cannot find the working directory: %s", strerror(errno));
    AUTO_FREE char *path = path_from(here, given);
    AUTO_FREE char *error = NULL;
    AUTO_JSON json_t *notes = json_object();
    AUTO_FREE char *config = import_file(path, notes, &error);
    if (!config)
        quit(EXIT_USAGE, "%s", error);
    if (!write_all(STDOUT_FILENO, config, strlen(config)))
        quit(EXIT_FAILED, "cannot write the config: %s", strerror(errno));
    const char *line;
    const json_t *unused;
    json_object_foreach (notes, line, unused)
        complain("%s", line);
    return EXIT_DONE;
}
