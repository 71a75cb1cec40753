#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "ipc/stream.h"
#include "tests/support/sandbox.h"

static int ends[2];
static struct line_reader reader;

static void open_pair(void)
{
    cr_assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) == 0);
}

static void free_reader(void)
{
    reader_free(&reader);
}

TestSuite(streams, .init = open_pair, .fini = free_reader);

/* Sends `input` in pieces, and gives what was read: each line, or its length if it is long. */
static const char *relay(struct slice input, size_t piece)
{
    struct buffer seen = {0};
    for (size_t at = 0; at < input.length;) {
        size_t length = input.length - at < piece ? input.length - at : piece;
        at += (size_t)stream_send(ends[0], input.bytes + at, length, NULL, 0);
        while (reader_fill(&reader, ends[1], false) > 0) {
            struct slice line;
            for (enum line_status status; (status = reader_next(&reader, &line)) != LINE_NONE;) {
                if (status == LINE_TOO_LONG)
                    buffer_add_string(&seen, "too long|");
                else if (line.length > 100)
                    buffer_format(&seen, "%zu|", line.length);
                else
                    buffer_format(&seen, "%.*s|", (int)line.length, line.bytes);
            }
        }
    }
    return until_test_ends(buffer_take(&seen));
}

Test(streams, lines_are_the_same_however_they_are_cut)
{
    struct slice input = slice_of("one\n\n \t\r\ntwo words\r\n3\n");
    for (size_t piece = 1; piece <= input.length; piece++)
        cr_assert_str_eq(relay(input, piece), "one|two words|3|");
    cr_assert_str_eq(relay(slice_of("unfinished"), 4), "");
}

Test(streams, a_line_past_the_limit_is_told_once_and_skipped)
{
    static const size_t lengths[] = {MESSAGE_LIMIT, MESSAGE_LIMIT + 1, MESSAGE_LIMIT + (1 << 20)};
    AUTO_BUFFER struct buffer input = {0};
    for (size_t i = 0; i < COUNT(lengths); i++) {
        memset(buffer_reserve(&input, lengths[i]), 'x', lengths[i]);
        buffer_grew(&input, lengths[i]);
        buffer_add_string(&input, "\nnext\n");
    }
    cr_assert_str_eq(relay((struct slice){input.bytes, input.length}, 100000),
                     "16777216|next|too long|next|too long|next|");
    cr_assert_lt(reader.input.capacity, 4096);
}

Test(streams, descriptors_arrive_close_on_exec_and_only_if_wanted)
{
    int pipe_ends[2];
    cr_assert(pipe2(pipe_ends, O_NONBLOCK) == 0);
    cr_assert(stream_send(ends[0], "a\n", 2, &pipe_ends[1], 1) == 2);
    cr_assert(reader_fill(&reader, ends[1], false) == 2 && reader.fd_count == 0);
    cr_assert(stream_send(ends[0], "b\n", 2, pipe_ends, 2) == 2);
    cr_assert(reader_fill(&reader, ends[1], true) == 2 && reader.fd_count == 2);
    cr_assert(fcntl(reader.fds[1], F_GETFD) == FD_CLOEXEC);
    reader_free(&reader);
    close(pipe_ends[1]);
    cr_assert(read(pipe_ends[0], &(char){0}, 1) == 0, "a copy of the writing end is still open");
}

Test(streams, a_closed_peer_is_an_error_and_no_signal)
{
    close(ends[1]);
    cr_assert(!stream_send_all(ends[0], "x", 1) && errno == EPIPE);
}

Test(paths, a_socket_may_lie_at_any_depth, .init = sandbox_open, .fini = sandbox_close)
{
    const char *directory = sandbox_path(text("%0200d/%0200d", 1, 2));
    const char *path = text("%s/control.sock", directory);
    make_directory(directory);
    int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    cr_assert(!connect_path(client, path) && errno == ENOENT);
    cr_assert(bind_path(server, path) && listen(server, 1) == 0 && exists(path));
    cr_assert(connect_path(client, path));
}
