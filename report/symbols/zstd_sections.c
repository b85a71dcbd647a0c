#include "report/symbols/zstd_sections.h"

#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "report/support/file.h"
#include "report/support/memory.h"

enum { COMPRESSION_ZSTD = 2, SECTION_ALIGNMENT = 16 };

static bool is_packed(Elf_Scn *section, GElf_Chdr *packing)
{
    return gelf_getchdr(section, packing) && packing->ch_type == COMPRESSION_ZSTD;
}

/* Puts the section's plain bytes at the end of the copy, and points its header there. */
static bool append_unpacked(int copy, Elf *elf, Elf_Scn *section, size_t plain_bytes)
{
    const Elf_Data *data = elf_getdata(section, NULL);
    void *plain = malloc(plain_bytes);
    Elf64_Shdr header = *elf64_getshdr(section);
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    header.sh_size = plain_bytes;
    header.sh_offset = (lseek(copy, 0, SEEK_END) | (SECTION_ALIGNMENT - 1)) + 1;
    off_t place = (off_t)(elf64_getehdr(elf)->e_shoff + elf_ndxscn(section) * sizeof header);
    bool ok = plain &&
              ZSTD_decompress(plain, plain_bytes, (char *)data->d_buf + sizeof(Elf64_Chdr),
                              data->d_size - sizeof(Elf64_Chdr)) == plain_bytes &&
              lseek(copy, (off_t)header.sh_offset, SEEK_SET) > 0 &&
              file_write_all(copy, plain, plain_bytes) &&
              pwrite(copy, &header, sizeof header, place) == sizeof header;
    free(plain);
    return ok;
}

static bool has_packed_section(Elf *elf)
{
    GElf_Chdr packing;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (is_packed(section, &packing))
            return true;
    return false;
}

Dwarf *zstd_sections_unpack(Elf *elf)
{
    if (gelf_getclass(elf) != ELFCLASS64 || !has_packed_section(elf))
        return NULL;
    size_t bytes;
    const char *image = elf_rawfile(elf, &bytes);
    int copy = file_create_scratch();
    bool ok = image && file_write_all(copy, image, bytes);
    GElf_Chdr packing;
    for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(elf, section));)
        ok = !is_packed(section, &packing) || append_unpacked(copy, elf, section, packing.ch_size);
    Dwarf *dwarf = ok ? dwarf_begin(copy, DWARF_C_READ) : NULL;
    if (!dwarf)
        close(copy);
    return dwarf;
}
