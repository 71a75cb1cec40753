/* What lies in a source, and the manifests of its snapshots. */
#include <endian.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "supervisor/libraries/elf.h"
#include "supervisor/snapshots/internal.h"
#include "tests/fuzz/targets.h"

void fuzz_elf(struct slice input)
{
    AUTO_ELF_NEEDS struct elf_needs needs = {0};
    AUTO_CLOSE int fd = memfd_create("elf", MFD_CLOEXEC);
    INSIST(write_all(fd, input.bytes, input.length));
    elf_read(fd, &needs);
    EACH_STRING (item, &needs.run_path)
        free(expand_origin("/srv", item));
}

/* The checksum is added here, or no mutation would get past it. */
void fuzz_manifest(struct slice input)
{
    AUTO_BUFFER struct buffer file = {0};
    buffer_add(&file, input.bytes, input.length);
    uint64_t checksum = htole64(XXH3_64bits(input.bytes, input.length));
    buffer_add(&file, &checksum, sizeof checksum);
    AUTO_LISTING struct listing listing = {0};
    if (manifest_parse(file.bytes, file.length, &listing) != MANIFEST_READ)
        return;
    EACH_ENTRY (entry, &listing)
        INSIST(listing_find(&listing, entry->path) == entry && entry->path[0] != '/');
}

void fuzz_script(struct slice input)
{
    AUTO_SOURCE_READER struct source_reader source = {.paths = {"/srv/app", "/srv/v1"}};
    listing_append(&source.listing, copy_string(""))->mode = S_IFDIR;
    listing_append(&source.listing, copy_string("python"))->mode = S_IFREG;
    AUTO_BUFFER struct buffer start = {0};
    INSIST(shebang_rewrite(&source, input.bytes, input.length, &start) <= input.length);
}
