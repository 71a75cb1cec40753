#include "supervisor/libraries/elf.h"

#include <endian.h>
#include <limits.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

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
struct image {
    int fd; /* -1 for `bytes` */
    const char *bytes;
    size_t length;
    segment segments[MOST_SEGMENTS];
    size_t segment_count;
    tag tags[MOST_TAGS];
    size_t tag_count;
};

/* Returns how much there was. */
static size_t fetch(const struct image *image, uint64_t offset, void *into, size_t wanted)
{
    if (image->fd >= 0) {
        ssize_t got = offset > INT64_MAX ? -1 : pread(image->fd, into, wanted, (off_t)offset);
        return got < 0 ? 0 : (size_t)got;
    }
    if (offset >= image->length)
        return 0;
    size_t left = image->length - (size_t)offset, got = wanted < left ? wanted : left;
    memcpy(into, image->bytes + offset, got);
    return got;
}

static bool read_segments(struct image *image)
{
    file_header header;
    if (fetch(image, 0, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != NATIVE_CLASS ||
        header.e_ident[EI_DATA] != NATIVE_ORDER || header.e_phentsize != sizeof(segment) ||
        header.e_phnum > MOST_SEGMENTS)
        return false;
    image->segment_count = header.e_phnum;
    size_t size = image->segment_count * sizeof(segment);
    return fetch(image, header.e_phoff, image->segments, size) == size;
}

static bool read_tags(struct image *image)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const segment *dynamic = &image->segments[i];
        if (dynamic->p_type != PT_DYNAMIC)
            continue;
        size_t size =
            dynamic->p_filesz < sizeof image->tags ? dynamic->p_filesz : sizeof image->tags;
        size_t count = fetch(image, dynamic->p_offset, image->tags, size) / sizeof(tag);
        while (image->tag_count < count && image->tags[image->tag_count].d_tag != DT_NULL)
            image->tag_count++;
        return true;
    }
    return false;
}

static const tag *find_tag(const struct image *image, int kind)
{
    for (size_t i = 0; i < image->tag_count; i++)
        if (image->tags[i].d_tag == kind)
            return &image->tags[i];
    return NULL;
}

static char *read_string(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const segment *load = &image->segments[i];
        uint64_t within = address - load->p_vaddr;
        if (load->p_type != PT_LOAD || address < load->p_vaddr || within >= load->p_filesz)
            continue;
        char text[PATH_MAX];
        size_t got = fetch(image, load->p_offset + within, text, sizeof text);
        return memchr(text, '\0', got) ? copy_string(text) : NULL;
    }
    return NULL;
}

static bool read_needs(struct image *image, struct elf_needs *needs)
{
    const tag *table;
    if (!read_segments(image) || !read_tags(image) || !(table = find_tag(image, DT_STRTAB)))
        return false;
    for (size_t i = 0; i < image->tag_count; i++) {
        if (image->tags[i].d_tag != DT_NEEDED)
            continue;
        char *name = read_string(image, table->d_un.d_ptr + image->tags[i].d_un.d_val);
        if (!name)
            return false;
        strings_push(&needs->libraries, name);
    }
    const tag *run_path = find_tag(image, DT_RUNPATH);
    if (!run_path && (run_path = find_tag(image, DT_RPATH)))
        needs->overriding = true;
    AUTO_FREE char *items =
        run_path ? read_string(image, table->d_un.d_ptr + run_path->d_un.d_val) : NULL;
    for (char *rest = items, *item; (item = strsep(&rest, ":"));)
        if (*item)
            strings_add(&needs->run_path, item);
    return true;
}

bool elf_parse(const void *bytes, size_t length, struct elf_needs *needs)
{
    struct image image = {.fd = -1, .bytes = bytes, .length = length};
    return read_needs(&image, needs);
}

bool elf_read(int fd, struct elf_needs *needs)
{
    struct image image = {.fd = fd};
    return read_needs(&image, needs);
}

void elf_needs_free(struct elf_needs *needs)
{
    strings_free(&needs->libraries);
    strings_free(&needs->run_path);
    needs->overriding = false;
}

const char *after_origin(const char *item)
{
    const char *rest = after_prefix(item, "$ORIGIN");
    rest = rest ? rest : after_prefix(item, "${ORIGIN}");
    return rest && (!*rest || *rest == '/') ? rest : NULL;
}
