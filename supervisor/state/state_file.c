#include "supervisor/state/state_file.h"

#include "fs/file.h"
#include "supervisor/loop/work.h"

static struct lane lane;

struct state_file_writing {
    char *directory, *text;
    bool durable;
    int error;
    void (*failed)(const char *directory, int cause);
};

static void write_state_file(void *context)
{
    struct state_file_writing *writing = context;
    AUTO_FREE char *path = path_from(writing->directory, "state.json");
    if (!make_directories(writing->directory, 0700) ||
        !replace_file(path, writing->text, strlen(writing->text), writing->durable))
        writing->error = errno;
}

static void finish_writing(void *context)
{
    struct state_file_writing *writing = context;
    if (writing->error)
        writing->failed(writing->directory, writing->error);
    free(writing->directory);
    free(writing->text);
    free(writing);
}

void state_file_write(const char *directory, const char *text, bool durable,
                      void (*failed)(const char *directory, int cause))
{
    struct state_file_writing *writing = NEW(struct state_file_writing);
    *writing =
        (struct state_file_writing){copy_string(directory), copy_string(text), durable, 0, failed};
    work_submit(&lane, write_state_file, finish_writing, writing);
}
