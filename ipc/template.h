/* How the supervisor asks a template, `molt-runner --template LIBRARY...`, for a domain.
 *
 * A request is one packet of fields, each a letter of enum fork_field, its text and a NUL, with the
 * descriptors that the domain gets as 0 to 4. Each answer is a packet with a pid_t: the new
 * process, by then a child of the keeper, or -1.
 *
 * The domain waits for its first order, so that it cannot end before the supervisor knows its id.
 * If none comes, it touches nothing. */
#pragma once

enum {
    TEMPLATE_FD = 3, /* SOCK_SEQPACKET; the template exits when it closes */
    FORK_REQUEST_LIMIT = 64 << 10,
    FORK_DESCRIPTORS = 5,
};

enum fork_field {
    FORK_MARK = 'm', /* of the process tree, in decimal */
    FORK_DIRECTORY = 'd',
    FORK_ARGUMENT = 'a',
    FORK_VARIABLE = 'e',
    FORK_LIBRARY = 'l', /* the path of one of the app's own, after those that it needs */
};
