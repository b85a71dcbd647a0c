/* The C++ classes, in a heap that moves everything at every allocation. */
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include <tracegc/precise_handles.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (std::puts(#condition), std::exit(1)))

namespace
{

struct cell {
    long number;
    cell *next;
};

size_t size(const void *, uintptr_t)
{
    return sizeof(cell);
}

void trace(tracegc_tracer *tracer, void *object, uintptr_t)
{
    tracegc_visit(tracer, &static_cast<cell *>(object)->next);
}

TRACEGC_MODEL(model, .size = size, .trace = trace);

cell *cons(tracegc_heap *heap, long number, cell *rest)
{
    tracegc::root<cell *> next(heap, rest);
    void *memory = tracegc_new(heap, 0, sizeof(cell));
    REQUIRE(memory);
    return new (memory) cell{number, next};
}

uint64_t live_cells(tracegc_heap *heap)
{
    tracegc_heap_stats stats;
    tracegc_heap_collect(heap);
    tracegc_heap_get_stats(heap, &stats);
    return stats.live_bytes / sizeof(cell);
}

void handles_live_in_containers(tracegc_heap *heap)
{
    std::vector<tracegc::handle<cell *>> handles;
    for (long number = 0; number < 20; number++) {
        cell *made = cons(heap, number, nullptr);
        handles.insert(handles.begin(), tracegc::handle<cell *>(heap, made));
    }
    handles.erase(handles.begin() + 5, handles.begin() + 15);
    REQUIRE(live_cells(heap) == 10 && handles[4]->number == 15 && handles[5]->number == 4);
}

void an_exception_unwinds_all(tracegc_heap *heap)
{
    try {
        const tracegc::root<cell *> list(heap, cons(heap, 1, nullptr));
        tracegc::pin<cell *> pinned(heap, cons(heap, 2, nullptr));
        REQUIRE(live_cells(heap) == 2 && list->number == 1 && pinned->number == 2);
        tracegc::stepped_out out(heap);
        throw 0;
    } catch (int) {
        REQUIRE(!live_cells(heap));
    }
}

void count_up(tracegc_heap *shared)
{
    tracegc::attached heap(shared);
    tracegc::root<cell *> list(heap);
    for (long number = 0; number < 50; number++)
        list = cons(heap, number, list);
    for (long number = 50; number--; list = list->next)
        REQUIRE(list->number == number);
}

} // namespace

int main()
{
    tracegc_heap_options options = {};
    options.debug = TRACEGC_DEBUG_ALL;
    tracegc_heap *heap = tracegc_heap_create(&model, &options);
    REQUIRE(heap);
    handles_live_in_containers(heap);
    an_exception_unwinds_all(heap);
    {
        tracegc::stepped_out out(heap);
        std::thread one(count_up, heap), other(count_up, heap);
        one.join();
        other.join();
    }
    tracegc_heap_destroy(heap);
    return 0;
}
