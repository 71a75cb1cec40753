#include "plugins/dashboard/dashboard.h"

enum {
    SAMPLES = 360
};

/* Sample number N lies at N % SAMPLES, here and in `times`. */
struct usage_series {
    size_t first; /* the number of its first sample */
    json_int_t memory, cpu_ms, sampled_cpu_ms;
    float memory_at[SAMPLES], percent_at[SAMPLES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct usage_series total, **of_apps; /* in the order of the last look */
static json_t *positions;                    /* in that, by name */
static size_t series_count, sample_count;
static json_int_t times[SAMPLES], sampled_at;
static json_t *cpu_of_domains; /* at the last look, by id */

/* NULL if the last look found no such app. */
static struct usage_series **find_series(const char *name)
{
    const json_t *position = json_object_get(positions, name);
    return position ? &of_apps[json_integer_value(position)] : NULL;
}

/* Leaves a series for each of `apps`, and no other. */
static void match_series(const json_t *apps)
{
    struct usage_series **matched = allocate(json_array_size(apps), sizeof(void *));
    json_t *new_positions = json_object();
    for (size_t i = 0; i < json_array_size(apps); i++) {
        const char *name = text_of(json_array_get(apps, i), "name");
        struct usage_series **known = find_series(name);
        matched[i] = known ? take_pointer(known) : NULL;
        if (!matched[i]) {
            matched[i] = NEW(struct usage_series);
            matched[i]->first = sample_count;
        }
        json_object_set_new(new_positions, name, json_integer((json_int_t)i));
    }
    for (size_t i = 0; i < series_count; i++)
        free(of_apps[i]);
    free(of_apps);
    json_decref(positions);
    of_apps = matched;
    positions = new_positions;
    series_count = json_array_size(apps);
}

static void count_domain(struct usage_series *series, const json_t *domain, json_t *cpu_now)
{
    AUTO_FREE char *id = format("%lld", integer_member(domain, "id"));
    json_int_t memory = integer_member(domain, "memory"), cpu_ms = integer_member(domain, "cpu_ms");
    json_int_t gained = cpu_ms - integer_member(cpu_of_domains, id);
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
        of_apps[i]->memory = 0;
        json_array_foreach (json_object_get(app, "domains"), j, domain)
            count_domain(of_apps[i], domain, cpu_now);
    }
    json_decref(cpu_of_domains);
    cpu_of_domains = cpu_now;
}

/* What was used before the very first sample took an unknown time. */
static void sample_series(struct usage_series *series, json_int_t elapsed_ms)
{
    float used = (float)(series->cpu_ms - series->sampled_cpu_ms);
    series->memory_at[sample_count % SAMPLES] = (float)series->memory;
    series->percent_at[sample_count % SAMPLES] =
        sample_count && elapsed_ms ? 100 * used / (float)elapsed_ms : 0;
    series->sampled_cpu_ms = series->cpu_ms;
}

static void take_sample(void)
{
    json_int_t now = monotonic_now();
    sample_series(&total, now - sampled_at);
    for (size_t i = 0; i < series_count; i++)
        sample_series(of_apps[i], now - sampled_at);
    sampled_at = now;
    times[sample_count++ % SAMPLES] = wall_clock();
}

static void add_usage(json_t *app, const struct usage_series *series)
{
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
            add_usage(json_array_get(apps, i), of_apps[i]);
    }
    pthread_mutex_unlock(&lock);
    return code;
}

json_t *usage_samples(const char *app)
{
    json_t *time = json_array(), *memory = json_array(), *cpu = json_array();
    pthread_mutex_lock(&lock);
    const struct usage_series *series = !app ? &total : find_series(app) ? *find_series(app) : NULL;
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
