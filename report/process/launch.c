#include "report/process/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <zlib.h>

#include "report/support/memory.h"
#include "report/support/random.h"
#include "report/support/text.h"

/* LD_PRELOAD has no quoting: it splits at the first two, and expands what follows the third. */
#define LOADER_SPECIALS " :$"

static char *preloaded;

/* `built` is its name beside the command, and `installed` its name in a folder of libraries. */
static char *find_library(const char *built, const char *installed)
{
    static const char *const places[] = {".", "../lib", ("../lib/" MULTIARCH), "../lib64"};
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        message_die(STATUS_FAILED, "cannot find my own path in /proc: %s", strerror(errno));
    const char *folder = dirname(self);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        char *candidate = memory_format("%s/%s/%s", folder, places[i], i ? installed : built);
        char *library = access(candidate, R_OK) == 0 ? realpath(candidate, NULL) : NULL;
        free(candidate);
        if (library) {
            free(self);
            return library;
        }
    }
    message_die(STATUS_FAILED, "cannot find %s in %s or %s/../lib", built, folder, folder);
}

const char *launch_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] == '/' ? folder : "/tmp";
}

/* Whoever can write to the folder chooses what we preload, so it must be ours alone. */
static void make_own_folder(const char *folder)
{
    struct stat status;
    if (mkdir(folder, 0700) == 0)
        chmod(folder, 0711);
    if (lstat(folder, &status) != 0)
        message_die(STATUS_FAILED, "cannot make %s: %s", folder, strerror(errno));
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 022))
        message_die(STATUS_FAILED, "%s is not a folder of this user's alone: set TMPDIR", folder);
}

/* The link must outlast us, for the program's children. */
static char *link_under_plain_name(const char *library, const char *name)
{
    const char *base = launch_temporary_folder();
    char *folder =
        memory_format("%s/tracegc-%u", strpbrk(base, LOADER_SPECIALS) ? "/tmp" : base, geteuid());
    make_own_folder(folder);
    char *link = memory_format("%s/%08lx-%s", folder,
                               crc32(0, (const Bytef *)library, (uInt)strlen(library)), name);
    char *fresh = memory_format("%s.%08x", link, random_word());
    if (symlink(library, fresh) != 0 || rename(fresh, link) != 0)
        message_die(STATUS_FAILED, "cannot make %s: %s", link, strerror(errno));
    free(fresh);
    free(folder);
    return link;
}

static void set_list(const char *variable, const char *first, const char *second)
{
    first = first ? first : "";
    second = second ? second : "";
    char *list = memory_format("%s%s%s", first, *first && *second ? ":" : "", second);
    setenv(variable, list, 1);
    free(list);
}

static void preload(const char *built, const char *installed)
{
    char *library = find_library(built, installed);
    char *link = strpbrk(library, LOADER_SPECIALS) ? link_under_plain_name(library, built) : NULL;
    set_list("LD_PRELOAD", link ? link : library, getenv("LD_PRELOAD"));
    char *earlier = preloaded;
    preloaded =
        memory_format("%s%s%s", link ? link : library, earlier ? ":" : "", earlier ? earlier : "");
    free(earlier);
    free(link);
    free(library);
}

bool launch_names_library(const char *name)
{
    return strstr(name, "libtracegc.so") || strstr(name, "libtracegc-gc.so");
}

/* An outer command may have preloaded either library, and a process can have only one. */
static void drop_inherited_library(void)
{
    const char *inherited = getenv("LD_PRELOAD");
    char *list = memory_format("%s", inherited ? inherited : "");
    unsetenv("LD_PRELOAD");
    for (char *rest = list, *path; (path = strsep(&rest, " :"));)
        if (!launch_names_library(text_base_name(path)))
            set_list("LD_PRELOAD", getenv("LD_PRELOAD"), path);
    free(list);
}

static void prepare(const char *built, const char *installed, const char *settings)
{
    drop_inherited_library();
    preload(built, installed);
    if (settings)
        set_list("TRACEGC_OPTIONS", getenv("TRACEGC_OPTIONS"), settings);
}

void launch_prepare(const char *settings)
{
    prepare("libtracegc.so", "libtracegc.so.0", settings);
}

void launch_prepare_for_libgc(const char *settings)
{
    prepare("libtracegc-gc.so", "libtracegc-gc.so.0", settings);
}

void launch_trace_descriptors(void)
{
    preload("libtracegc-descriptors.so", "tracegc/libtracegc-descriptors.so");
}

const char *launch_preloaded(void)
{
    return preloaded;
}

char *launch_find_program(const char *program)
{
    if (strchr(program, '/'))
        return memory_format("%s", program);
    for (const char *folders = getenv("PATH"); folders; folders = strchr(folders, ':')) {
        folders += *folders == ':';
        char *path = memory_format("%.*s/%s", (int)strcspn(folders, ":"), folders, program);
        if (access(path, X_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

static const char *obstacle_in_headers(Elf *elf)
{
    size_t count;
    if (elf_kind(elf) != ELF_K_ELF || elf_getphdrnum(elf, &count) != 0)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (gelf_getphdr(elf, (int)i, &header) && header.p_type == PT_INTERP)
            return gelf_getclass(elf) == ELFCLASS64 ? NULL : "is a 32-bit program";
    }
    return "is statically linked";
}

static const char *sanitizer_in_table(Elf *elf, Elf_Scn *table, const GElf_Shdr *header)
{
    static const char *const sanitizers[][2] = {{"__asan_init", "AddressSanitizer"},
                                                {"__hwasan_init", "HWAddressSanitizer"},
                                                {"__msan_init", "MemorySanitizer"},
                                                {"__tsan_init", "ThreadSanitizer"},
                                                {"__lsan_init", "LeakSanitizer"}};
    Elf_Data *data = elf_getdata(table, NULL);
    for (size_t which = 0; which < sizeof sanitizers / sizeof *sanitizers; which++) {
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
            if (name && strcmp(name, sanitizers[which][0]) == 0)
                return text_format("is built with %s, which replaces malloc itself",
                                   sanitizers[which][1]);
        }
    }
    return NULL;
}

static const char *sanitizer_in_symbols(Elf *elf)
{
    const char *found = NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; !found && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM)
            found = sanitizer_in_table(elf, section, &header);
    return found;
}

static const char *look_in_file(const char *path, const char *(*look)(Elf *elf))
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const char *found = look(elf);
    elf_end(elf);
    close(fd);
    return found;
}

const char *launch_sanitizer(const char *path)
{
    return look_in_file(path, sanitizer_in_symbols);
}

static const char *obstacle_in_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
        return "is setuid";
    if ((status.st_mode & S_ISGID) && status.st_gid != getgid())
        return "is setgid";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "is given capabilities, like a setuid program";
    const char *obstacle = look_in_file(path, obstacle_in_headers);
    return obstacle ? obstacle : launch_sanitizer(path);
}

const char *launch_obstacle(const char *program)
{
    char *path = launch_find_program(program);
    const char *obstacle = path ? obstacle_in_file(path) : NULL;
    free(path);
    return obstacle;
}

enum status launch_report_failure(const char *program, int error)
{
    message_note("cannot run %s: %s", program, strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}
