#include "supervisor/logs/merge.h"

static bool advance(struct log_source *source)
{
    if (!source->allowance || !log_reader_next(source->reader, &source->line))
        return false;
    source->allowance--;
    return true;
}

/* A tie always goes the same way, which keeps the lines of one entry together. */
static bool earlier(const struct log_source *a, const struct log_source *b)
{
    int order = strcmp(a->line.time.text, b->line.time.text);
    return order ? order < 0 : a < b;
}

static void sift_down(struct log_source **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && earlier(heap[child + 1], heap[child]))
            child++;
        if (earlier(heap[at], heap[child]))
            return;
        struct log_source *later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

void log_merge(struct log_source *sources, size_t count,
               void (*take)(const struct log_source *source, void *context), void *context)
{
    AUTO_FREE struct log_source **heap = allocate(count, sizeof(struct log_source *));
    size_t active = 0;
    for (size_t i = 0; i < count; i++)
        if (advance(&sources[i]))
            heap[active++] = &sources[i];
    for (size_t at = active / 2; at-- > 0;)
        sift_down(heap, active, at);
    while (active) {
        take(heap[0], context);
        if (!advance(heap[0]))
            heap[0] = heap[--active];
        sift_down(heap, active, 0);
    }
}
