/* What the modules' `event` hooks hear. */
#include <link.h>

#include "runner/runner.h"

/* dl_iterate_phdr holds the loader's lock over its callbacks, which guards these. */
static struct strings known_libraries;
static unsigned long long known_loads;

struct library_scan {
    bool begun;
    struct strings found;
};

void events_emit(molt_event event, const char *detail)
{
    for (size_t i = module_count; i--;)
        if (modules[i].hooks.event)
            modules[i].hooks.event(&this_domain, event, detail);
}

static bool anyone_listens(void)
{
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].hooks.event)
            return true;
    return false;
}

static int note_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct library_scan *scan = context;
    if (!scan->begun && library->dlpi_adds == known_loads)
        return 1;
    scan->begun = true;
    known_loads = library->dlpi_adds;
    if (library->dlpi_name[0] == '/' && !strings_contain(&known_libraries, library->dlpi_name)) {
        strings_add(&known_libraries, library->dlpi_name);
        strings_add(&scan->found, library->dlpi_name);
    }
    return 0;
}

void events_notice_libraries(void)
{
    if (!anyone_listens())
        return;
    struct library_scan scan = {0};
    dl_iterate_phdr(note_library, &scan);
    EACH_STRING (path, &scan.found)
        events_emit(MOLT_LIBRARY_LOADED, path);
    strings_free(&scan.found);
}
