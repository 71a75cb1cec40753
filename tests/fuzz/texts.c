/* What arrives on sockets, and the small syntaxes inside settings. */
#include <string.h>

#include "base/address.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "supervisor/config/shell.h"
#include "supervisor/process/notify.h"
#include "supervisor/source/pattern.h"
#include "supervisor/traffic/probe.h"
#include "tests/fuzz/targets.h"

void fuzz_message(struct slice input)
{
    AUTO_FREE char *error = NULL;
    bool valid = value_check(input, &error);
    /* jansson refuses more, such as large numbers, but what it accepts is JSON. */
    AUTO_JSON json_t *oracle = json_loadb(input.bytes, input.length, JSON_DECODE_ANY, NULL);
    INSIST(valid || !oracle || strstr(error, "nest") || memchr(input.bytes, 0, input.length));
    struct message message;
    if (message_parse(input, &message, &error))
        return;
    free(value_string(message.method));
    if (message.error.bytes)
        free(message_error(&message, &(int){0}));
    AUTO_BUFFER struct buffer line = {0};
    add_result(&line, message.id, message.params);
    INSIST(memchr(line.bytes, '\n', line.length) == line.bytes + line.length - 1);
    INSIST(!message_parse((struct slice){line.bytes, line.length - 1}, &message, &error) ||
           strstr(error, "nest"));
}

void fuzz_words(struct slice input)
{
    AUTO_FREE char *error = NULL;
    AUTO_BUFFER struct buffer quoted = {0};
    add_json_string(&quoted, input.bytes, input.length);
    INSIST(value_check((struct slice){quoted.bytes, quoted.length}, &error));
    AUTO_BUFFER struct buffer shown = {0};
    add_printable(&shown, input.bytes, input.length, false);
    INSIST(strcspn(shown.bytes, "\033\r\n") == shown.length);

    AUTO_FREE char *text = copy_bytes(input.bytes, input.length);
    millis duration;
    INSIST(!parse_duration(text, &duration) || duration >= 0);
    parse_size(text, &(uint64_t){0});
    struct address address;
    INSIST(!address_parse(text, &address, &error) || address.path || address.port - 1 < 65535);
    pattern_matches(text, "src/a.b/c-d/e.py", false);
    http_status(text);
    AUTO_STRINGS struct strings arguments = {0};
    INSIST(!shell_arguments(text, &arguments, &error) || arguments.count);
    free(shell_anchor(text, "/srv/my app"));
}

void fuzz_notice(struct slice input)
{
    AUTO_FREE char *text = copy_bytes(input.bytes, input.length);
    bool mentioned = strstr(text, "READY=1");
    struct notify_report notice = {0};
    notify_parse(text, &notice);
    INSIST(mentioned || !notice.ready);
}
