#include "inspect/program_symbols.h"

#include "base/os.h"
#include "scan/unwind/modules.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

struct file {
    const char *bytes;
    size_t count;
};

/* The loader never reads the section headers, so a program can run with any rubbish in them. */
static const void *part_of(struct file file, uint64_t offset, uint64_t bytes, size_t alignment)
{
    bool inside = offset <= file.count && bytes <= file.count - offset && offset % alignment == 0;
    return inside ? file.bytes + offset : NULL;
}

static uintptr_t find_in_table(struct file file, const Elf64_Shdr *table, const Elf64_Shdr *strings,
                               const char *name)
{
    const Elf64_Sym *symbols = part_of(file, table->sh_offset, table->sh_size, _Alignof(Elf64_Sym));
    const char *names = part_of(file, strings->sh_offset, strings->sh_size, 1);
    size_t name_bytes = strlen(name) + 1, first_global = table->sh_info;
    for (size_t i = first_global; symbols && names && i < table->sh_size / sizeof *symbols; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
            symbols[i].st_name + name_bytes <= strings->sh_size &&
            memcmp(names + symbols[i].st_name, name, name_bytes) == 0)
            return symbols[i].st_value;
    return 0;
}

static uintptr_t find_in_file(struct file file, const struct module *executable, const char *name)
{
    /* The file is ld.so's if the program was started through it. */
    const Elf64_Ehdr *header = part_of(file, 0, sizeof *header, 1);
    if (!header || header->e_entry + executable->identity.bias != getauxval(AT_ENTRY))
        return 0;
    const Elf64_Shdr *sections =
        part_of(file, header->e_shoff, header->e_shnum * sizeof *sections, _Alignof(Elf64_Shdr));
    for (size_t i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < header->e_shnum)
            return find_in_table(file, &sections[i], &sections[sections[i].sh_link], name);
    return 0;
}

uintptr_t program_symbols_find(const char *name)
{
    const struct module *executable = modules_at(getauxval(AT_ENTRY));
    long fd = executable ? os_open("/proc/thread-self/exe") : -1;
    if (fd < 0)
        return 0;
    long bytes = os_call(SYS_lseek, fd, 0, SEEK_END);
    long start = os_call(SYS_mmap, NULL, bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    os_close((int)fd);
    if (start < 0)
        return 0;
    uintptr_t found =
        find_in_file((struct file){(const char *)start, (size_t)bytes}, executable, name);
    os_unmap((struct range){(uintptr_t)start, (uintptr_t)(start + bytes)});
    return found ? executable->identity.bias + found : 0;
}
