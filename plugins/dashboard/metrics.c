#include "plugins/dashboard/dashboard.h"

/* One metric of one app. */
struct app_metric {
    struct buffer *out;
    const struct metric *metric;
    const json_t *app, *counts;
};

struct metric {
    const char *name, *help;
    void (*add)(const struct app_metric *subject);
    const char *field; /* of the app's status */
};

static void add_label(struct buffer *out, const char *separator, const char *name,
                      const char *value)
{
    buffer_format(out, "%s%s=\"", separator, name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            buffer_add(out, "\\", 1);
        buffer_add(out, *value == '\n' ? "n" : value, 1);
    }
    buffer_add(out, "\"", 1);
}

/* `labels` holds names and values in turn, and ends in NULL. */
static void add_sample(const struct app_metric *subject, const char *const *labels, double value)
{
    buffer_format(subject->out, "%s", subject->metric->name);
    add_label(subject->out, "{", "app", text_of(subject->app, "name"));
    for (; labels && *labels; labels += 2)
        add_label(subject->out, ",", labels[0], labels[1]);
    buffer_format(subject->out, "} %.15g\n", value);
}

static bool is_in_state(const struct app_metric *subject, const char *state)
{
    return same_string(text_of(subject->app, "state"), state);
}

/* An array gives its length, a string 1, and milliseconds give seconds. */
static void add_field(const struct app_metric *subject)
{
    const char *name = subject->metric->field;
    const json_t *field = json_object_get(subject->app, name);
    double value = json_is_string(field) ? 1 : json_number_value(field);
    if (json_is_array(field))
        value = (double)json_array_size(field);
    add_sample(subject, NULL, has_suffix(name, "_ms") ? value / 1000 : value);
}

static void add_up(const struct app_metric *subject)
{
    add_sample(subject, NULL, is_in_state(subject, "running"));
}

static void add_states(const struct app_metric *subject)
{
    static const char *const states[] = {"stopped", "starting", "running",
                                         "backoff", "stopping", "failed"};
    for (size_t i = 0; i < COUNT(states); i++)
        add_sample(subject, (const char *[]){"state", states[i], NULL},
                   is_in_state(subject, states[i]));
}

static void add_info(const struct app_metric *subject)
{
    add_sample(subject,
               (const char *[]){"snapshot", text_of(subject->app, "snapshot"), "version",
                                text_of(subject->app, "version"), NULL},
               1);
}

/* Zeros too: increase() cannot see the first event of a series that begins with it. */
static void add_events(const struct app_metric *subject)
{
    static const char *const kinds[] = {"live",    "rejected",  "rolled-back",
                                        "crashed", "unhealthy", "failed"};
    const json_t *counts = json_object_get(subject->counts, text_of(subject->app, "name"));
    for (size_t i = 0; i < COUNT(kinds); i++)
        add_sample(subject, (const char *[]){"event", kinds[i], NULL},
                   (double)integer_member(counts, kinds[i]));
}

static const struct metric metrics[] = {
    {"molt_app_up", "Whether the app is running.", add_up, NULL},
    {"molt_app_state", "Whether the app is in this state.", add_states, NULL},
    {"molt_app_info", "The live snapshot, and a module's own version.", add_info, NULL},
    {"molt_app_generation", "The live generation, or 0.", add_field, "generation"},
    {"molt_app_uptime_seconds", "Time since that went live.", add_field, "uptime_ms"},
    {"molt_app_source_ahead", "Whether the source is not what runs.", add_field, "source_ahead"},
    {"molt_app_domains", "Domains of every generation.", add_field, "domains"},
    {"molt_app_memory_bytes", "Resident memory of all its processes.", add_field, "memory"},
    {"molt_app_cpu_seconds_total", "CPU time of all its processes.", add_field, "cpu_ms"},
    {"molt_app_restarts_total", "Restarts after a failure.", add_field, "restarts"},
    {"molt_app_events_total", "Events since the dashboard started.", add_events, NULL},
    {"molt_app_dropped_log_lines_total", "Lines that could not be logged.", add_field,
     "dropped_log_lines"},
};

static void add_heading(struct buffer *out, const char *name, const char *help)
{
    buffer_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                  has_suffix(name, "_total") ? "counter" : "gauge");
}

void add_metrics(struct buffer *out, const json_t *status)
{
    add_heading(out, "molt_info", "The supervisor's version.");
    add_label(out, "molt_info{", "version",
              text_of(json_object_get(status, "supervisor"), "version"));
    buffer_format(out, "} 1\n");
    const json_t *apps = json_object_get(status, "apps"),
                 *counts = json_object_get(status, "counts");
    for (const struct metric *metric = metrics; metric < metrics + COUNT(metrics); metric++) {
        add_heading(out, metric->name, metric->help);
        for (size_t i = 0; i < json_array_size(apps); i++)
            metric->add(&(struct app_metric){out, metric, json_array_get(apps, i), counts});
    }
}
