#include "supervisor/libraries/elf.h"

#include <endian.h>
#include <link.h>

#include "fs/file.h"

enum {
    MOST_SEGMENTS = 64,
    MOST_TAGS = 512,
    NATIVE_CLASS = sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32,
    NATIVE_ORDER = BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB,
};

typedef ElfW(Ehdr) file_header;
typedef ElfW(Phdr) segment;
typedef ElfW(Dyn) tag;

/* A file is read rather than mapped: mapped, its truncation would be a SIGBUS. */
struct elf_file {
    int fd;
    segment segments[MOST_SEGMENTS];
    size_t segment_count;
    tag tags[MOST_TAGS];
    size_t tag_count;
};

/* Returns how much there was. */
static size_t fetch(const struct elf_file *file, uint64_t offset, void *into, size_t wanted)
{
    ssize_t got = offset > INT64_MAX ? -1 : pread(file->fd, into, wanted, (off_t)offset);
    return got < 0 ? 0 : (size_t)got;
}

static bool read_segments(struct elf_file *file)
{
    file_header header;
    if (fetch(file, 0, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != NATIVE_CLASS ||
        header.e_ident[EI_DATA] != NATIVE_ORDER || header.e_phentsize != sizeof(segment) ||
        header.e_phnum > MOST_SEGMENTS)
        return false;
    file->segment_count = header.e_phnum;
    size_t size = file->segment_count * sizeof(segment);
    return fetch(file, header.e_phoff, file->segments, size) == size;
}

static bool read_tags(struct elf_file *file)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const segment *dynamic = &file->segments[i];
        if (dynamic->p_type != PT_DYNAMIC)
            continue;
        size_t size = dynamic->p_filesz < sizeof file->tags ? dynamic->p_filesz : sizeof file->tags;
        size_t count = fetch(file, dynamic->p_offset, file->tags, size) / sizeof(tag);
        while (file->tag_count < count && file->tags[file->tag_count].d_tag != DT_NULL)
            file->tag_count++;
        return true;
    }
    return false;
}

static const tag *find_tag(const struct elf_file *file, int kind)
{
    for (size_t i = 0; i < file->tag_count; i++)
        if (file->tags[i].d_tag == kind)
            return &file->tags[i];
    return NULL;
}

static char *read_string(const struct elf_file *file, uint64_t address)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const segment *load = &file->segments[i];
        uint64_t within = address - load->p_vaddr;
        if (load->p_type != PT_LOAD || address < load->p_vaddr || within >= load->p_filesz)
            continue;
        char text[PATH_MAX];
        size_t got = fetch(file, load->p_offset + within, text, sizeof text);
        return memchr(text, '\0', got) ? copy_string(text) : NULL;
    }
    return NULL;
}

bool elf_read(int fd, struct elf_needs *needs)
{
    struct elf_file *file = &(struct elf_file){.fd = fd};
    const tag *table;
    if (!read_segments(file) || !read_tags(file) || !(table = find_tag(file, DT_STRTAB)))
        return false;
    for (size_t i = 0; i < file->tag_count; i++) {
        if (file->tags[i].d_tag != DT_NEEDED)
            continue;
        char *name = read_string(file, table->d_un.d_ptr + file->tags[i].d_un.d_val);
        if (!name)
            return false;
        strings_push(&needs->libraries, name);
    }
    const tag *run_path = find_tag(file, DT_RUNPATH);
    if (!run_path && (run_path = find_tag(file, DT_RPATH)))
        needs->overriding = true;
    AUTO_FREE char *items =
        run_path ? read_string(file, table->d_un.d_ptr + run_path->d_un.d_val) : NULL;
    for (char *rest = items, *item; (item = strsep(&rest, ":"));)
        if (*item)
            strings_add(&needs->run_path, item);
    return true;
}

bool elf_read_path(const char *path, struct elf_needs *needs)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd >= 0 && elf_read(fd, needs);
}

void elf_needs_free(struct elf_needs *needs)
{
    strings_free(&needs->libraries);
    strings_free(&needs->run_path);
    needs->overriding = false;
}

struct strings library_candidates(const char *name, const struct strings *search_path)
{
    struct strings candidates = {0};
    if (strchr(name, '/'))
        strings_add(&candidates, name);
    else
        EACH_STRING (directory, search_path)
            strings_push(&candidates, path_join(directory, name));
    return candidates;
}

char *expand_origin(const char *origin, const char *path)
{
    if (*path == '/')
        return copy_string(path);
    const char *rest = after_prefix(path, "$ORIGIN");
    rest = rest ? rest : after_prefix(path, "${ORIGIN}");
    return rest && (!*rest || *rest == '/') ? format("%s%s", origin, rest) : NULL;
}
