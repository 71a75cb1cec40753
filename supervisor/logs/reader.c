#include "supervisor/logs/reader.h"

#include <zlib.h>

#include "base/timestamp.h"
#include "fs/file.h"
#include "supervisor/logs/lines.h"
#include "supervisor/logs/rotated.h"

enum {
    READ_STEP = 16 * 1024
};

struct log_reader {
    char *path;
    uint64_t number; /* that the open file has, or will get when it is rotated */
    int fd;          /* -1 while there is no current file */
    gzFile packed;   /* owns `fd`, if the file is compressed */
    bool current;    /* the file may still grow */
    struct stat status;
    off_t offset; /* of the next read */
    struct buffer bytes;
    size_t used;
    struct label time;
    char *trouble;
};

static void close_file(struct log_reader *reader)
{
    if (reader->packed) {
        gzclose_r(take_pointer(&reader->packed));
        take_fd(&reader->fd);
    }
    close_at(&reader->fd);
    reader->offset = 0;
    reader->bytes.length = reader->used = 0;
}

static bool open_file(struct log_reader *reader, const char *path)
{
    close_file(reader);
    reader->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (reader->fd < 0 && errno != ENOENT)
        set_error(&reader->trouble, "cannot read %s: %m", path);
    if (reader->fd < 0 || fstat(reader->fd, &reader->status) < 0)
        return false;
    reader->time = timestamp_of(reader->status.st_mtim);
    return true;
}

/* The plain name first: compression makes the other before it removes that one. */
static bool open_rotated(struct log_reader *reader, uint64_t number)
{
    AUTO_FREE char *plain = rotated_path(reader->path, number, false);
    AUTO_FREE char *packed = rotated_path(reader->path, number, true);
    reader->number = number;
    reader->current = false;
    if (open_file(reader, plain))
        return true;
    return open_file(reader, packed) && (reader->packed = gzdopen(reader->fd, "rb"));
}

/* False if the file after `newest` has been rotated as well, so that the current one is later. */
static bool open_current(struct log_reader *reader, uint64_t newest)
{
    reader->number = newest + 1;
    reader->current = true;
    open_file(reader, reader->path);
    AUTO_FREE char *plain = rotated_path(reader->path, reader->number, false);
    AUTO_FREE char *packed = rotated_path(reader->path, reader->number, true);
    return access(plain, F_OK) < 0 && access(packed, F_OK) < 0;
}

/* Opens the first file that there is after number `done`. */
static void open_following(struct log_reader *reader, uint64_t done)
{
    for (;;) {
        AUTO_ROTATED struct rotated list;
        rotated_list(reader->path, &list);
        for (size_t i = 0; i < list.count; i++)
            if (list.numbers[i] > done && open_rotated(reader, list.numbers[i]))
                return;
        if (open_current(reader, rotated_newest(&list)))
            return;
    }
}

static void open_successor(struct log_reader *reader)
{
    /* With `keep = 0` no listing tells a file's number, so it may turn up as its own successor.
     * Holding it open keeps its inode from going to another file. */
    AUTO_CLOSE int held = fcntl(reader->fd, F_DUPFD_CLOEXEC, 0);
    ino_t finished = reader->status.st_ino;
    uint64_t done;
    do
        open_following(reader, done = reader->number);
    while (!reader->current && reader->status.st_ino == finished);
    if (!reader->current && reader->number > done + 1)
        set_error(&reader->trouble, "some of %s was deleted before it could be read", reader->path);
}

/* Reads on in the open file. False at its end. */
static bool fill(struct log_reader *reader)
{
    buffer_consume(&reader->bytes, reader->used);
    reader->used = 0;
    if (reader->fd < 0)
        return false;
    char *room = buffer_reserve(&reader->bytes, READ_STEP);
    ssize_t got = reader->packed ? gzread(reader->packed, room, READ_STEP)
                                 : pread(reader->fd, room, READ_STEP, reader->offset);
    if (got > 0) {
        buffer_grew(&reader->bytes, (size_t)got);
        reader->offset += got;
        return true;
    }
    int damage = Z_OK;
    if (reader->packed)
        gzerror(reader->packed, &damage);
    if (got < 0 || damage != Z_OK)
        set_error(&reader->trouble, "cannot read all of %s: %s", reader->path,
                  reader->packed ? "a compressed file is damaged" : strerror(errno));
    /* Half a line is read again next time: on a full disk the writer takes it back. */
    reader->offset -= (off_t)reader->bytes.length;
    reader->bytes.length = 0;
    return false;
}

static bool next_in_file(struct log_reader *reader, struct log_line *line)
{
    for (size_t searched = 0;;) {
        size_t left = reader->bytes.length - reader->used;
        if (searched < left) {
            line->bytes = reader->bytes.bytes + reader->used;
            line->length = searched + line_length(line->bytes + searched, left - searched);
            if (line->length < left) {
                reader->used += line->length + 1;
                return true;
            }
        }
        searched = left;
        if (!fill(reader))
            return false;
    }
}

/* At the end of the open file: finds where more may be, if anywhere. */
static bool move_on(struct log_reader *reader)
{
    struct stat now;
    if (reader->fd < 0) {
        open_following(reader, reader->number - 1);
        return reader->fd >= 0;
    }
    if (!reader->current) {
        open_successor(reader);
        return true;
    }
    if (stat(reader->path, &now) < 0 || now.st_ino != reader->status.st_ino) {
        reader->current = false; /* and its last lines may have come since the last read */
        return true;
    }
    reader->time = timestamp_of(now.st_mtim);
    if (now.st_size >= reader->offset)
        return false;
    reader->offset = 0;
    return true;
}

static void note_time(struct log_reader *reader, struct log_line *line)
{
    const char *in_json = after_prefix(line->bytes, "{\"time\":\"");
    const char *start = in_json ? in_json : line->bytes;
    if (starts_with_timestamp(start, line->length - (size_t)(start - line->bytes)))
        memcpy(reader->time.text, start, TIMESTAMP_LENGTH);
    line->time = reader->time;
}

bool log_reader_next(struct log_reader *reader, struct log_line *line)
{
    while (!next_in_file(reader, line))
        if (!move_on(reader))
            return false;
    note_time(reader, line);
    return true;
}

/* These two go to `wanted` lines before the open file's end, and return how many there are. */
static uint64_t seek_in_plain(struct log_reader *reader, uint64_t wanted)
{
    char block[READ_STEP];
    uint64_t newlines = 0;
    for (off_t start = reader->fd < 0 ? 0 : reader->status.st_size; start > 0;) {
        size_t length = start < READ_STEP ? (size_t)start : READ_STEP;
        start -= (off_t)length;
        ssize_t got = pread(reader->fd, block, length, start);
        for (size_t end = got > 0 ? (size_t)got : 0; (end = whole_lines_length(block, end));
             end--) {
            if (newlines++ == wanted) {
                reader->offset = start + (off_t)end;
                return wanted;
            }
        }
    }
    return newlines;
}

static uint64_t seek_in_packed(struct log_reader *reader, uint64_t wanted)
{
    struct log_line line;
    uint64_t total = 0;
    while (next_in_file(reader, &line))
        total++;
    gzrewind(reader->packed);
    while (total > wanted && next_in_file(reader, &line))
        total--;
    return total;
}

struct log_reader *log_reader_open(const char *path, const struct strings *entries, uint64_t *lines)
{
    struct log_reader *reader = NEW(struct log_reader);
    *reader = (struct log_reader){.path = copy_string(path), .fd = -1};
    AUTO_ROTATED struct rotated list = rotated_among(entries, path);
    while (!open_current(reader, rotated_newest(&list))) {
        rotated_free(&list);
        rotated_list(path, &list);
    }
    uint64_t found = seek_in_plain(reader, *lines);
    for (size_t i = list.count; i > 0 && found < *lines; i--) {
        if (!open_rotated(reader, list.numbers[i - 1])) {
            open_following(reader, reader->number);
            break;
        }
        found += (reader->packed ? seek_in_packed : seek_in_plain)(reader, *lines - found);
    }
    *lines = found;
    return reader;
}

char *log_reader_error(struct log_reader *reader)
{
    return take_pointer(&reader->trouble);
}

void log_reader_close(struct log_reader *reader)
{
    close_file(reader);
    buffer_free(&reader->bytes);
    free(reader->trouble);
    free(reader->path);
    free(reader);
}
