#include "scan/threads/glibc_layout.h"

#include "base/arch.h"
#include "base/elf.h"
#include "base/glibc.h"
#include "base/os.h"

#include <pthread.h>

/* Each but the first two is {bits, count, offset}. */
#define DESCRIPTOR(alias, name) GLIBC_OPTIONAL(const uint32_t alias[], alias, name)
DESCRIPTOR(loader_state, _rtld_global);
DESCRIPTOR(pthread_bytes, _thread_db_sizeof_pthread);
DESCRIPTOR(used_field, _thread_db_rtld_global__dl_stack_used);
DESCRIPTOR(user_field, _thread_db_rtld_global__dl_stack_user);
DESCRIPTOR(priority_field, _thread_db_pthread_schedparam_sched_priority);
DESCRIPTOR(link_field, _thread_db_pthread_list);
DESCRIPTOR(tid_field, _thread_db_pthread_tid);
DESCRIPTOR(start_routine_field, _thread_db_pthread_start_routine);

static size_t offset_of(const uint32_t *field)
{
    return field ? field[2] : 0;
}

/* A head, or a descriptor's place in a list. */
struct link {
    const struct link *next, *previous;
};

static bool read_published(struct glibc_layout *layout)
{
    size_t used_at = offset_of(used_field);
    layout->link_at = offset_of(link_field);
    layout->tid_at = offset_of(tid_field);
    layout->start_routine_at = offset_of(start_routine_field);
    layout->descriptor_bytes = *pthread_bytes;
    for (size_t list = 0; list < GLIBC_LISTS; list++)
        layout->heads[list] = (uintptr_t)loader_state + used_at + list * sizeof(struct link);
    return loader_state && used_at && layout->tid_at &&
           offset_of(user_field) == used_at + sizeof(struct link) &&
           offset_of(priority_field) + sizeof(void *) == layout->start_routine_at;
}

/* The main thread is alone on its list, and its number follows its link. */
static bool find_user_list(struct glibc_layout *layout)
{
    /* The descriptor either ends at the thread pointer, or begins there and has had one size. */
    enum { BYTES_ON_X86_64 = 2304 };
    uintptr_t self = pthread_self(), before_bytes = arch_thread_pointer() - self;
    layout->descriptor_bytes = before_bytes ? before_bytes : BYTES_ON_X86_64;
    int tid = os_tid();
    for (size_t at = sizeof(struct link); at < layout->descriptor_bytes; at += sizeof(void *)) {
        const struct link *link = (const struct link *)(self + at) - 1;
        if (*(const int *)(self + at) == tid && link->next == link->previous &&
            link->next != link && os_is_readable((uintptr_t)link->next) &&
            link->next->next == link) {
            layout->link_at = at - sizeof *link;
            layout->tid_at = at;
            layout->heads[GLIBC_USER] = (uintptr_t)link->next;
            return true;
        }
    }
    return false;
}

/* They are still empty, and the only two in libpthread that its file initialises. */
static bool find_other_lists(struct glibc_layout *layout, const struct elf_object *library)
{
    size_t count = 0;
    for (size_t i = 0; i < library->segment_count; i++) {
        const Elf64_Phdr *segment = &library->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        uintptr_t start = library->map->l_addr + segment->p_vaddr;
        for (uintptr_t at = align_up(start, sizeof at);
             at + sizeof(struct link) <= start + segment->p_filesz; at += sizeof at) {
            const struct link *link = (const struct link *)at;
            if (link->next == link && link->previous == link)
                layout->heads[count++ ? GLIBC_CACHE : GLIBC_USED] = at;
        }
    }
    layout->libpthread = elf_extent(library, PT_LOAD);
    return count == 2;
}

struct glibc_layout glibc_layout_find(void)
{
    struct glibc_layout layout = {0};
    struct elf_object library;
    bool is_understood = pthread_bytes ? read_published(&layout)
                                       : find_user_list(&layout) &&
                                             elf_object_at(layout.heads[GLIBC_USER], &library) &&
                                             find_other_lists(&layout, &library);
    if (!is_understood || layout.descriptor_bytes > GLIBC_MOST_DESCRIPTOR_WORDS * sizeof(void *))
        return (struct glibc_layout){0};
    return layout;
}
