/* The precise heap's roots, pins and threads as C++11 classes, which exceptions unwind.
 *
 * T is the type of a value: a pointer, or any other type of one word. Each object belongs to the
 * thread whose `tracegc_heap *` it was made with, and must not outlive that. Where the C function
 * reports exhausted memory, these throw std::bad_alloc. */
#ifndef TRACEGC_PRECISE_HANDLES_H
#define TRACEGC_PRECISE_HANDLES_H

#include "precise.h"

#ifdef __cplusplus

#include <cstring>
#include <new>
#include <type_traits>

namespace tracegc
{

/* A slot, read like the value in it. */
template <typename T> class slot
{
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    static_assert(sizeof(T) == sizeof(tracegc_value) && std::is_trivially_copyable<T>::value,
                  "a root holds a pointer, or another plain value of one word");

  public:
    T get() const
    {
        return value_;
    }
    operator T() const
    {
        return value_;
    }
    T operator->() const
    {
        return value_;
    }
    tracegc_value bits() const
    {
        tracegc_value bits;
        std::memcpy(&bits, &value_, sizeof bits);
        return bits;
    }

  protected:
    explicit slot(T value) : value_(value)
    {
    }
    alignas(tracegc_value) mutable T value_;
};

/* A local variable that is a root, at the cost of TRACEGC_ROOTS. Roots must end in the reverse of
 * the order they began in, so one cannot be copied, returned, or made with new. */
template <typename T> class root : public slot<T>
{
  public:
    explicit root(tracegc_heap *heap, T value = T())
        : slot<T>(value), address_(&this->value_), scope_{nullptr, nullptr, &address_, 1}
    {
        tracegc_scope_enter(heap, &scope_);
    }
    ~root()
    {
        tracegc_scope_leave(&scope_);
    }
    root(const root &) = delete;
    static void *operator new(size_t) = delete;
    static void *operator new[](size_t) = delete;

    root &operator=(T value)
    {
        this->value_ = value;
        return *this;
    }
    root &operator=(const root &other)
    {
        if (this != &other)
            this->value_ = other.value_;
        return *this;
    }

  private:
    volatile void *address_;
    tracegc_scope scope_;
};

/* A root that may live anywhere outside the heap, such as in a container, and end at any time. Each
 * one takes an entry in a table. */
template <typename T> class handle : public slot<T>
{
  public:
    explicit handle(tracegc_heap *heap, T value = T()) : slot<T>(value), heap_(heap)
    {
        if (!tracegc_heap_add_roots(heap, &this->value_, 1))
            throw std::bad_alloc();
    }
    handle(const handle &other) : handle(other.heap_, other.get())
    {
    }
    ~handle()
    {
        tracegc_heap_remove_roots(heap_, &this->value_);
    }

    handle &operator=(T value)
    {
        this->value_ = value;
        return *this;
    }
    /* Both must be of one heap. */
    handle &operator=(const handle &other)
    {
        if (this != &other)
            this->value_ = other.value_;
        return *this;
    }

  private:
    tracegc_heap *heap_;
};

/* Keeps an object alive and in place while it lasts. */
template <typename T> class pin : public slot<T>
{
  public:
    pin(tracegc_heap *heap, T value) : slot<T>(value), heap_(heap)
    {
        if (!tracegc_pin(heap, this->bits()))
            throw std::bad_alloc();
    }
    ~pin()
    {
        tracegc_unpin(heap_, this->bits());
    }
    pin(const pin &) = delete;
    pin &operator=(const pin &) = delete;

  private:
    tracegc_heap *heap_;
};

/* The calling thread's access to a heap, to be passed wherever a `tracegc_heap *` is wanted. */
class attached
{
  public:
    explicit attached(tracegc_heap *shared, void (*visit_roots)(tracegc_tracer *, void *) = nullptr,
                      void *data = nullptr)
        : heap_(tracegc_thread_attach(shared, visit_roots, data))
    {
        if (!heap_)
            throw std::bad_alloc();
    }
    ~attached()
    {
        tracegc_thread_detach(heap_);
    }
    attached(const attached &) = delete;
    attached &operator=(const attached &) = delete;

    operator tracegc_heap *() const
    {
        return heap_;
    }

  private:
    tracegc_heap *heap_;
};

/* Keeps the thread stepped out while it lasts. */
class stepped_out
{
  public:
    explicit stepped_out(tracegc_heap *heap) : heap_(heap)
    {
        tracegc_step_out(heap);
    }
    ~stepped_out()
    {
        tracegc_step_in(heap_);
    }
    stepped_out(const stepped_out &) = delete;
    stepped_out &operator=(const stepped_out &) = delete;

  private:
    tracegc_heap *heap_;
};

} // namespace tracegc

#endif

#endif
