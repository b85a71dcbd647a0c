#include "inspect/program_symbols.h"

#include "base/elf.h"
#include "base/os.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

uintptr_t program_symbols_find(const char *name)
{
    long fd = os_open("/proc/thread-self/exe");
    if (fd < 0)
        return 0;
    long bytes = os_call(SYS_lseek, fd, 0, SEEK_END);
    long start = os_call(SYS_mmap, NULL, bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    os_close((int)fd);
    if (start < 0)
        return 0;
    /* The file is ld.so's if the program was started through it: hence the entry point. */
    struct range file = {(uintptr_t)start, (uintptr_t)(start + bytes)};
    uintptr_t bias = _r_debug.r_map->l_addr;
    const Elf64_Sym *symbol = elf_find_in_file(file, getauxval(AT_ENTRY) - bias, name);
    uintptr_t found =
        symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ? bias + symbol->st_value : 0;
    os_unmap(file);
    return found;
}
