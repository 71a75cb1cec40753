#include "supervisor/config/keys.h"

#include <sys/resource.h>

#include "supervisor/config/config.h"

#define APP(field) offsetof(struct settings, field)
#define TOP(field) offsetof(struct config, field)
/* For a type that fills several fields. */
#define WHOLE 0
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define LIMIT(name, kind, number)                                                                  \
    {                                                                                              \
        "limits." name, &type_##kind, WHOLE, NULL, .resource = (number)                            \
    }

const struct config_key app_keys[] = {
    {"name", &type_name, APP(name), NULL, .per_app = true},
    {"module", &type_path, APP(module), NULL, .per_app = true},
    {"command", &type_command, APP(command), NULL, .per_app = true},

    {"source", &type_path, APP(source), NULL, .need = NEEDS_NO_LEADER},
    {"follows", &type_name, APP(follows), .fallback = NULL},
    {"watch", &type_watch, WHOLE, "true", .need = NEEDS_SOURCE},
    {"exclude", &type_texts, APP(exclude), NULL, .need = NEEDS_SOURCE},
    {"persist", &type_persisted, APP(persist), NULL, .need = NEEDS_SOURCE},
    {"scratch", &type_inner_paths, APP(scratch), NULL, .need = NEEDS_SOURCE},
    {"settle", &type_duration, APP(settle), .fallback = "1s"},
    {"keep", &type_count, APP(keep), "5", .most = 10000},
    {"shadow_copy", &type_flag, APP(shadow_copy), "true", .need = NEEDS_SOURCE},
    {"prepare", &type_command, APP(prepare), NULL, .need = NEEDS_SNAPSHOT},
    {"prepare_timeout", &type_duration, APP(prepare_timeout), "10m", .positive = true},

    {"workdir", &type_path, APP(workdir), .fallback = NULL},
    {"env", &type_variables, APP(env), .fallback = NULL},
    {"env_file", &type_paths, NO_FIELD, .fallback = NULL},
    {"umask", &type_mode, APP(umask), .fallback = NULL},
    {"limits", &type_group, NO_FIELD, .fallback = NULL},
    LIMIT("as", size_limit, RLIMIT_AS),
    LIMIT("core", size_limit, RLIMIT_CORE),
    LIMIT("cpu", count_limit, RLIMIT_CPU),
    LIMIT("data", size_limit, RLIMIT_DATA),
    LIMIT("fsize", size_limit, RLIMIT_FSIZE),
    LIMIT("memlock", size_limit, RLIMIT_MEMLOCK),
    LIMIT("msgqueue", size_limit, RLIMIT_MSGQUEUE),
    LIMIT("nice", count_limit, RLIMIT_NICE),
    LIMIT("nofile", count_limit, RLIMIT_NOFILE),
    LIMIT("nproc", count_limit, RLIMIT_NPROC),
    LIMIT("rtprio", count_limit, RLIMIT_RTPRIO),
    LIMIT("rttime", count_limit, RLIMIT_RTTIME),
    LIMIT("sigpending", count_limit, RLIMIT_SIGPENDING),
    LIMIT("stack", size_limit, RLIMIT_STACK),
    {"user", &type_account, APP(user), .fallback = NULL},
    {"group", &type_account, APP(group), .fallback = NULL},
    {"instances", &type_count, APP(instances), "1", .positive = true, .most = 1024},
    {"standby", &type_count, APP(standby), "0", .need = NEEDS_MODULE, .most = 1024},

    {"listen", &type_addresses, APP(listen), NULL, .per_app = true, .most = 16},
    {"sockets", &type_choice, APP(sockets), "bind", .need = NEEDS_LISTEN,
     .choices = CHOICES("bind", "inherit")},
    {"socket_mode", &type_mode, APP(socket_mode), "0660", .need = NEEDS_UNIX_SOCKET},
    {"socket_group", &type_account, APP(socket_group), NULL, .need = NEEDS_UNIX_SOCKET},

    {"ready", &type_ready, WHOLE, .fallback = NULL},
    {"health", &type_group, NO_FIELD, NULL, .shorthand = "health.http"},
    {"health.http", &type_http_path, APP(health.http), NULL, .need = NEEDS_LISTEN},
    {"health.headers", &type_headers, APP(health.headers), NULL, .need = NEEDS_HTTP_CHECK},
    {"health.command", &type_command, APP(health.command), .fallback = NULL},
    {"health.method", &type_text, APP(health.method), NULL, .need = NEEDS_METHODS},
    {"health.every", &type_duration, APP(health.every), "10s", .need = NEEDS_CHECK,
     .positive = true},
    {"health.timeout", &type_duration, APP(health.timeout), "5s", .need = NEEDS_CHECK,
     .positive = true},
    {"health.failures", &type_count, APP(health.failures), "3", .need = NEEDS_CHECK,
     .positive = true},
    {"watchdog", &type_period, APP(watchdog), "never", .positive = true},
    {"start_timeout", &type_duration, APP(start_timeout), "60s", .positive = true},
    {"swap", &type_choice, APP(swap), NULL, .choices = CHOICES("overlap", "replace")},
    {"probation", &type_duration, APP(probation), .fallback = "10s"},
    {"drain", &type_duration, APP(drain), .fallback = "5s"},
    {"stop_signal", &type_signal, APP(stop_signal), .fallback = "TERM"},
    {"stop_timeout", &type_duration, APP(stop_timeout), .fallback = "10s"},

    {"restart", &type_choice, APP(restart), "always",
     .choices = CHOICES("always", "on-failure", "never")},
    {"backoff", &type_group, NO_FIELD, NULL, .always_on = true},
    {"backoff.min", &type_duration, APP(backoff.min), "100ms", .positive = true},
    {"backoff.max", &type_duration, APP(backoff.max), "30s", .positive = true},
    {"backoff.stable", &type_duration, APP(backoff.stable), .fallback = "10s"},
    {"give_up", &type_count, APP(give_up), .fallback = "0"},
    {"critical", &type_flag, APP(critical), .fallback = "false"},
    {"recycle", &type_group, NO_FIELD, .fallback = NULL},
    {"recycle.every", &type_period, APP(recycle.every), "never", .positive = true},
    {"recycle.at", &type_times, APP(recycle.at), .fallback = NULL},
    {"recycle.memory", &type_size, APP(recycle.memory), .fallback = NULL},
    {"recycle.calls", &type_count, APP(recycle.calls), NULL, .need = NEEDS_METHODS},
    {"start", &type_choice, APP(start), "auto", .choices = CHOICES("auto", "manual", "on-demand")},
    {"idle", &type_period, APP(idle), "never", .need = NEEDS_CALLERS, .positive = true},
    {"after", &type_names, APP(after), .fallback = NULL},

    {"log", &type_group, NO_FIELD, NULL, .always_on = true},
    {"log.size", &type_size, APP(log.size), "10MB", .positive = true},
    {"log.keep", &type_count, APP(log.keep), "10", .most = 10000},
    {"log.timestamps", &type_flag, APP(log.timestamps), .fallback = "true"},
    {"log.compress", &type_flag, APP(log.compress), .fallback = "false"},
    {"log.format", &type_choice, APP(log.format), "text", .choices = CHOICES("text", "json")},
    {"on_event", &type_group, NO_FIELD, NULL, .shorthand = "on_event.command"},
    {"on_event.command", &type_command, APP(on_event.command), .fallback = NULL},
    {"on_event.events", &type_events, APP(on_event.events), NULL, .need = NEEDS_EVENT_COMMAND},

    {"data", &type_data, APP(data), .fallback = NULL},
    {"probe_path", &type_paths, APP(probe_path), .fallback = NULL},
    {"may_call", &type_texts, APP(may_call), .fallback = NULL},
    {"control", &type_choice, APP(control), "none", .choices = CHOICES("none", "read", "full")},
    {"methods", &type_flag, APP(methods), "false", .need = NEEDS_COMMAND},
    {"manager", &type_path, APP(manager), NULL, .need = NEEDS_MODULE},
    {"sharing", &type_choice, APP(sharing), "none", .need = NEEDS_MODULE,
     .choices = CHOICES("none", "host", "all")},
    {"on_crash", &type_choice, APP(on_crash), "exit", .need = NEEDS_MODULE,
     .choices = CHOICES("exit", "hold")},
    {0},
};

const struct config_key top_keys[] = {
    {"apps", &type_data, NO_FIELD, .fallback = NULL},
    {"defaults", &type_data, NO_FIELD, .fallback = NULL},
    {"include", &type_paths, NO_FIELD, .fallback = NULL},
    {"watch_config", &type_flag, TOP(watch_config), .fallback = "false"},
    {"log_level", &type_word, TOP(log_level), "info",
     .choices = CHOICES("debug", "info", "warning", "error")},
    {"control_group", &type_account, TOP(control_group), .fallback = NULL},
    {"shutdown_timeout", &type_duration, TOP(shutdown_timeout), .fallback = "30s"},
    {0},
};

const struct config_key *key_find(const struct config_key *table, const char *name)
{
    EACH_KEY (key, table)
        if (same_string(key->name, name))
            return key;
    return NULL;
}
