#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/dashboard/dashboard.h"

enum {
    SAMPLES = 360
};

/* Sample number N lies at N % SAMPLES, here and in `times`. */
struct series {
    char *name;
    size_t first; /* the number of its first sample */
    bool present;
    json_int_t memory, cpu_ms, sampled_cpu_ms;
    float memory_at[SAMPLES], percent_at[SAMPLES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct series total, **by_name;
static size_t series_count, sample_count;
static json_int_t times[SAMPLES], sampled_at;
static json_t *cpu_of_domains; /* at the last look, by id */

json_int_t clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (json_int_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct series *const *)a)->name, (*(struct series *const *)b)->name);
}

static int compare_to_name(const void *name, const void *series)
{
    return strcmp(name, (*(struct series *const *)series)->name);
}

static struct series *find_series(const char *name)
{
    struct series **found =
        by_name ? bsearch(name, by_name, series_count, sizeof(void *), compare_to_name) : NULL;
    return found ? *found : NULL;
}

static struct series *new_series(const char *name)
{
    struct series *series = calloc(1, sizeof *series);
    if (!series || !(series->name = strdup(name)))
        abort();
    series->first = sample_count;
    return series;
}

/* Leaves a series for each of `apps`, and no other. */
static void match_series(const json_t *apps)
{
    size_t count = json_array_size(apps);
    struct series **matched = calloc(count + 1, sizeof(void *));
    if (!matched)
        abort();
    for (size_t i = 0; i < count; i++) {
        const char *name = text_of(json_array_get(apps, i), "name");
        struct series *known = find_series(name);
        matched[i] = known ? known : new_series(name);
        matched[i]->present = true;
    }
    for (size_t i = 0; i < series_count; i++) {
        if (!by_name[i]->present) {
            free(by_name[i]->name);
            free(by_name[i]);
        }
    }
    for (size_t i = 0; i < count; i++)
        matched[i]->present = false;
    qsort(matched, count, sizeof(void *), compare_names);
    free(by_name);
    by_name = matched;
    series_count = count;
}

static void count_domain(struct series *series, const json_t *domain, json_t *cpu_now)
{
    char id[24];
    snprintf(id, sizeof id, "%lld", number_of(domain, "id"));
    json_int_t memory = number_of(domain, "memory"), cpu_ms = number_of(domain, "cpu_ms");
    json_int_t gained = cpu_ms - number_of(cpu_of_domains, id);
    json_object_set_new(cpu_now, id, json_integer(cpu_ms));
    series->memory += memory;
    total.memory += memory;
    if (gained > 0) {
        series->cpu_ms += gained;
        total.cpu_ms += gained;
    }
}

static void count_apps(const json_t *apps)
{
    json_t *cpu_now = json_object(), *app, *domain;
    size_t i, j;
    match_series(apps);
    total.memory = 0;
    json_array_foreach (apps, i, app) {
        struct series *series = find_series(text_of(app, "name"));
        series->memory = 0;
        json_array_foreach (json_object_get(app, "domains"), j, domain)
            count_domain(series, domain, cpu_now);
    }
    json_decref(cpu_of_domains);
    cpu_of_domains = cpu_now;
}

/* What was used before the very first sample took an unknown time. */
static void sample_series(struct series *series, json_int_t elapsed_ms)
{
    float used = (float)(series->cpu_ms - series->sampled_cpu_ms);
    series->memory_at[sample_count % SAMPLES] = (float)series->memory;
    series->percent_at[sample_count % SAMPLES] =
        sample_count && elapsed_ms ? 100 * used / (float)elapsed_ms : 0;
    series->sampled_cpu_ms = series->cpu_ms;
}

static void take_sample(void)
{
    json_int_t now = clock_ms(CLOCK_MONOTONIC);
    sample_series(&total, now - sampled_at);
    for (size_t i = 0; i < series_count; i++)
        sample_series(by_name[i], now - sampled_at);
    sampled_at = now;
    times[sample_count++ % SAMPLES] = clock_ms(CLOCK_REALTIME);
}

static void add_usage(json_t *app)
{
    const struct series *series = find_series(text_of(app, "name"));
    float percent = series->percent_at[(sample_count + SAMPLES - 1) % SAMPLES];
    json_object_set_new(app, "memory", json_integer(series->memory));
    json_object_set_new(app, "cpu_ms", json_integer(series->cpu_ms));
    json_object_set_new(app, "cpu_percent", json_real(percent));
}

/* The question is asked under the lock, so that looks are counted in their order. */
int usage_status(bool sampling, json_t **answer)
{
    pthread_mutex_lock(&lock);
    int code = control("status", NULL, answer);
    if (!code) {
        const json_t *apps = json_object_get(*answer, "apps");
        count_apps(apps);
        if (sampling)
            take_sample();
        for (size_t i = 0; i < json_array_size(apps); i++)
            add_usage(json_array_get(apps, i));
    }
    pthread_mutex_unlock(&lock);
    return code;
}

json_t *usage_samples(const char *app)
{
    json_t *time = json_array(), *memory = json_array(), *cpu = json_array();
    pthread_mutex_lock(&lock);
    const struct series *series = app ? find_series(app) : &total;
    for (size_t n = sample_count > SAMPLES ? sample_count - SAMPLES : 0; n < sample_count; n++) {
        if (!series || n < series->first)
            continue;
        json_array_append_new(time, json_integer(times[n % SAMPLES]));
        json_array_append_new(memory, json_integer((json_int_t)series->memory_at[n % SAMPLES]));
        json_array_append_new(cpu, json_real(series->percent_at[n % SAMPLES]));
    }
    pthread_mutex_unlock(&lock);
    return json_pack("{sososo}", "time", time, "memory", memory, "cpu", cpu);
}
