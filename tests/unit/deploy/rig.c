#include "tests/unit/deploy/rig.h"

#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/file.h"
#include "supervisor/loop/loop.h"
#include "supervisor/loop/work.h"

struct store *store;
struct store_request request;

void rig_open(void)
{
    signal(SIGIO, SIG_IGN);
    umask(022);
    sandbox_open();
    make_directory("src");
    make_directory("state");
    loop_init();
    work_init();
    store = store_open(sandbox_path("state"));
    struct settings *settings = NEW(struct settings);
    *settings = (struct settings){.references = 1,
                                  .source = copy_string(sandbox_path("src")),
                                  .watching = true,
                                  .settle = 50};
    request = (struct store_request){settings, .uid = geteuid(), .gid = getegid()};
}

void rig_close(void)
{
    store_close(store);
    while (work_pending())
        spin(1);
    settings_drop(request.settings);
    sandbox_close();
}

void spin(millis duration)
{
    event_base_loopexit(loop_base(), &(struct timeval){duration / 1000, duration % 1000 * 1000});
    event_base_dispatch(loop_base());
}

void make_lone(const char *module)
{
    request.settings->lone = true;
    request.settings->module = copy_string(module);
}

static const char *kept(const char *string)
{
    return string ? text("%s", string) : NULL;
}

static void keep_result(void *context, const struct store_result *result)
{
    *(struct store_result *)context =
        (struct store_result){result->verdict, kept(result->name), kept(result->message),
                              result->cause, kept(result->file)};
}

struct store_result take(void)
{
    struct store_result result = {0};
    store_take(store, &request, keep_result, &result);
    SPIN_UNTIL(result.name || result.message);
    return result;
}

struct store_result check(const char *snapshot, unsigned generation)
{
    struct store_result result = {0};
    store_check(store, &request, snapshot, generation, keep_result, &result);
    SPIN_UNTIL(result.name || result.message);
    return result;
}

const char *deploy(void)
{
    struct store_result result = take();
    cr_assert_eq(result.verdict, STORE_DONE, "%s", result.message);
    return request.current = result.name;
}

void prune_but(const char *const *keep)
{
    AUTO_STRINGS struct strings names = {0};
    for (; keep && *keep; keep++)
        strings_add(&names, *keep);
    store_prune(store, &names);
    SPIN_UNTIL(!work_pending());
}

const char *in_tree(const char *place, const char *path)
{
    return text("%s/%s", (char *)until_test_ends(store_path(store, place)), path);
}

struct stat status_at(const char *path)
{
    struct stat status;
    cr_assert_eq(lstat(path, &status), 0, "%s is missing", path);
    return status;
}

const char *link_target(const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    return text("%.*s", length < 0 ? 0 : (int)length, target);
}

void tamper(const char *place, const char *path, const char *content)
{
    const char *file = in_tree(place, path);
    AUTO_FREE char *directory = path_directory(file);
    shell("chmod u+w '%s'; f='%s'; if [ -e \"$f\" ]; then mode=$(stat -c %%a \"$f\"); chmod u+w "
          "\"$f\"; fi; printf %%s '%s' > \"$f\"; chmod ${mode:-644} \"$f\"",
          directory, file, content);
}
