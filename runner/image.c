/* An ELF file as it lies on disk. */
#include <link.h>
#include <sys/mman.h>

#include "runner/runner.h"

typedef ElfW(Ehdr) file_header;
typedef ElfW(Phdr) segment_header;
typedef ElfW(Shdr) section_header;
typedef ElfW(Sym) symbol_entry;

struct image {
    const char *bytes;
    size_t size;
};

/* The linker's name for the runner's own header. */
extern const file_header own_header __asm__("__ehdr_start");

static int open_regular(const char *path, size_t *size)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    *size = (size_t)status.st_size;
    if (S_ISREG(status.st_mode))
        return take_fd(&fd);
    errno = S_ISDIR(status.st_mode) ? EISDIR : ENOEXEC;
    return -1;
}

static bool holds(size_t size, uint64_t offset, uint64_t length)
{
    return offset <= size && length <= size - offset;
}

/* NULL unless the file holds the whole table, aligned. */
static const void *table(const struct image *image, uint64_t offset, uint64_t length)
{
    return holds(image->size, offset, length) && offset % sizeof(void *) == 0
               ? image->bytes + offset
               : NULL;
}

static const char *function_in(const struct image *image, const section_header *section,
                               const section_header *names, uintptr_t address)
{
    const symbol_entry *symbols = table(image, section->sh_offset, section->sh_size);
    if (!symbols || !holds(image->size, names->sh_offset, names->sh_size))
        return NULL;
    for (size_t i = 0; i < section->sh_size / sizeof *symbols; i++) {
        const symbol_entry *symbol = &symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
            address - symbol->st_value < symbol->st_size && symbol->st_name < names->sh_size)
            return image->bytes + names->sh_offset + symbol->st_name;
    }
    return NULL;
}

static const char *function_at(const struct image *image, uintptr_t address)
{
    const file_header *header = table(image, 0, sizeof *header);
    const section_header *sections =
        header ? table(image, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
    const char *name = NULL;
    for (size_t i = 0; sections && !name && i < header->e_shnum; i++) {
        const section_header *section = &sections[i];
        if ((section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM) &&
            section->sh_link < header->e_shnum)
            name = function_in(image, section, &sections[section->sh_link], address);
    }
    return name;
}

void image_name_function(const char *path, uintptr_t address, char *name, size_t room)
{
    size_t size = 0;
    AUTO_CLOSE int fd = open_regular(path, &size);
    char *bytes = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return;
    const char *found = function_at(&(struct image){bytes, size}, address);
    if (found)
        snprintf(name, room, "%.*s", (int)room - 1, found);
    munmap(bytes, size);
}

static char *architecture(const file_header *header)
{
    static const struct {
        unsigned machine;
        const char *name;
    } known[] = {{EM_X86_64, "x86"}, {EM_386, "x86"},      {EM_AARCH64, "ARM"},
                 {EM_ARM, "ARM"},    {EM_RISCV, "RISC-V"}, {EM_PPC64, "PowerPC"},
                 {EM_S390, "IBM Z"}, {EM_PPC, "PowerPC"},  {EM_MIPS, "MIPS"}};
    bool native = header->e_ident[EI_DATA] == own_header.e_ident[EI_DATA];
    unsigned machine = native ? header->e_machine : __builtin_bswap16(header->e_machine);
    int bits = header->e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64;
    for (size_t i = 0; i < COUNT(known); i++)
        if (known[i].machine == machine)
            return format("%d-bit %s", bits, known[i].name);
    return format("%d-bit ELF machine %u", bits, machine);
}

static bool is_whole(int fd, size_t size, const file_header *header)
{
    size_t length = header->e_phnum * sizeof(segment_header);
    AUTO_FREE segment_header *segments = allocate(header->e_phnum, sizeof *segments);
    if (pread(fd, segments, length, (off_t)header->e_phoff) != (ssize_t)length)
        return false;
    for (size_t i = 0; i < header->e_phnum; i++)
        if (!holds(size, segments[i].p_offset, segments[i].p_filesz))
            return false;
    return holds(size, header->e_shoff, header->e_shnum * sizeof(section_header));
}

/* The file is read rather than mapped: mapped, its truncation would be a SIGBUS. */
bool image_check(const char *path, char **error)
{
    const char *name = path_name(path);
    size_t size = 0;
    file_header header = {0};
    AUTO_CLOSE int fd = open_regular(path, &size);
    if (fd < 0 || pread(fd, &header, sizeof header, 0) < 0)
        return FAIL(error, "cannot read %s: %m", name);
    if (!size)
        return FAIL(error, "%s is empty", name);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return FAIL(error, "%s is not an ELF shared library", name);
    bool has_header = size >= sizeof header;
    if (has_header && (header.e_machine != own_header.e_machine ||
                       memcmp(header.e_ident, own_header.e_ident, EI_DATA + 1) != 0)) {
        AUTO_FREE char *theirs = architecture(&header), *ours = architecture(&own_header);
        return FAIL(error, "%s is for the wrong architecture: it is %s, and this machine is %s",
                    name, theirs, ours);
    }
    if (has_header && header.e_type != ET_DYN)
        return FAIL(error, "%s is not a shared library: build it with -shared -fPIC", name);
    if (!has_header || !is_whole(fd, size, &header))
        return FAIL(error, "%s is truncated: it ends after %zu bytes", name, size);
    return true;
}
