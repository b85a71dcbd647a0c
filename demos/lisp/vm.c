#include "demos/lisp/vm.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "demos/lisp/objects.h"
#include "demos/lisp/printer.h"

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

enum { MAX_REGISTERS = 1 << 23, MAX_ACTIVATIONS = 1 << 20, MAX_HANDLERS = 1000 };

static uint32_t registers_in_use(const struct vm *vm)
{
    return vm->depth ? vm->activations[vm->depth - 1].top : 0;
}

static void visit_roots(struct tracegc_tracer *tracer, void *data)
{
    struct vm *vm = data;
    for (size_t index = 0; index < registers_in_use(vm); index++)
        tracegc_visit(tracer, &vm->registers[index]);
    for (size_t index = 0; index < vm->depth; index++)
        tracegc_visit(tracer, &vm->activations[index].function);
    for (struct symbol *symbol = vm->is_first ? vm->shared->symbols : NULL; symbol;
         symbol = symbol->next)
        tracegc_visit(tracer, &symbol->global);
    for (size_t index = 0; index < vm->constant_count; index++)
        tracegc_visit(tracer, &vm->constants[index]);
}

/* Never reallocated, since builtins hold pointers to registers. Unused pages cost nothing. */
static bool open_stacks(struct vm *vm, struct shared *shared)
{
    *vm = (struct vm){.shared = shared,
                      .registers = malloc(MAX_REGISTERS * sizeof(value)),
                      .activations = malloc(MAX_ACTIVATIONS * sizeof(struct activation))};
    return vm->registers && vm->activations;
}

bool vm_open(struct vm *vm, struct shared *shared, struct tracegc_heap_options options)
{
    *shared = (struct shared){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .program_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    obstack_init(&shared->symbol_arena);
    bool has_stacks = open_stacks(vm, shared);
    vm->is_first = true;
    vm->constants = malloc(VM_MAX_CODE * sizeof(value));
    vm->code = malloc(VM_MAX_CODE * sizeof(struct instruction));
    obstack_init(&vm->arena);
    options.visit_roots = visit_roots;
    options.roots_data = vm;
    if (has_stacks && vm->constants && vm->code)
        vm->heap = objects_create_heap(&options);
    return vm->heap != NULL;
}

bool vm_open_beside(struct vm *vm, const struct vm *other)
{
    if (open_stacks(vm, other->shared))
        vm->heap = tracegc_thread_attach(other->heap, visit_roots, vm);
    return vm->heap != NULL;
}

static void leave_to_arena(void *symbol)
{
    (void)symbol;
}

void vm_close(struct vm *vm)
{
    if (vm->is_first) {
        tracegc_heap_destroy(vm->heap);
        tdestroy(vm->shared->symbol_tree, leave_to_arena);
        obstack_free(&vm->shared->symbol_arena, NULL);
        obstack_free(&vm->arena, NULL);
    } else if (vm->heap) {
        tracegc_thread_detach(vm->heap);
    }
    free(vm->registers);
    free(vm->activations);
    free(vm->constants);
    free(vm->code);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct symbol *)left)->name, ((const struct symbol *)right)->name);
}

static struct symbol *intern(struct shared *shared, const char *name)
{
    struct symbol wanted = {.name = name, .global = ABSENT, .next = shared->symbols};
    struct symbol **found = tfind(&wanted, &shared->symbol_tree, by_name);
    if (found)
        return *found;
    wanted.name = obstack_copy0(&shared->symbol_arena, name, strlen(name));
    shared->symbols = obstack_copy(&shared->symbol_arena, &wanted, sizeof wanted);
    return tsearch(shared->symbols, &shared->symbol_tree, by_name) ? shared->symbols : NULL;
}

struct symbol *vm_intern(struct vm *vm, const char *name)
{
    pthread_mutex_lock(&vm->shared->lock);
    struct symbol *symbol = intern(vm->shared, name);
    pthread_mutex_unlock(&vm->shared->lock);
    if (!symbol)
        vm_fail(vm, "out of memory");
    return symbol;
}

void vm_check_handlers(struct vm *vm)
{
    if (vm->handler_depth == MAX_HANDLERS)
        vm_fail(vm, "try is nested more than %d deep", MAX_HANDLERS);
}

bool vm_protect(struct vm *vm, void (*body)(struct vm *vm, void *data), void *data)
{
    vm_check_handlers(vm);
    jmp_buf handler, *outer = vm->handler;
    struct tracegc_scope *scope = tracegc_scope_save(vm->heap);
    volatile bool succeeded = false;
    vm->handler = &handler;
    vm->handler_depth++;
    if (setjmp(handler)) {
        tracegc_scope_restore(vm->heap, scope);
    } else {
        body(vm, data);
        succeeded = true;
    }
    vm->handler = outer;
    vm->handler_depth--;
    return succeeded;
}

void vm_fail(struct vm *vm, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(vm->message, sizeof vm->message, format, arguments);
    va_end(arguments);
    vm_fail_again(vm);
}

void vm_fail_again(struct vm *vm)
{
    longjmp(*vm->handler, 1);
}

static void check_arity(struct vm *vm, const char *name, size_t min, size_t max, size_t count)
{
    if (count >= min && count <= max)
        return;
    size_t bound = count < min ? min : max;
    const char *qualifier = count < min ? "at least " : "at most ";
    vm_fail(vm, "%s takes %s%zu argument%s, but got %zu", name, min == max ? "" : qualifier, bound,
            bound == 1 ? "" : "s", count);
}

static value call_builtin(struct vm *vm, value callee, const value *arguments, size_t count)
{
    if (!value_is_atom(callee, ATOM_BUILTIN))
        vm_fail(vm, "%s is not a function", printer_describe(callee).text);
    const struct builtin *builtin = value_atom(callee);
    check_arity(vm, builtin->name, builtin->min_arguments, builtin->max_arguments, count);
    return builtin->call(vm, arguments, count);
}

/* Starts the closure in `callee[0]` on the arguments after it, as activation number `depth`. */
static void enter(struct vm *vm, size_t depth, uint32_t base, const value *callee, size_t count)
{
    value function = ((struct closure *)value_payload(*callee))->function;
    const struct function *shape = value_payload(function);
    check_arity(vm, value_symbol_name(shape->name), shape->parameter_count, shape->parameter_count,
                count);
    uint32_t top = base + shape->register_count;
    if (depth == MAX_ACTIVATIONS || top > MAX_REGISTERS)
        vm_fail(vm, "stack overflow");
    if (callee != &vm->registers[base - 1])
        memmove(&vm->registers[base - 1], callee, (count + 1) * sizeof(value));
    /* Registers that were out of use have missed collections, and hold stale references. */
    for (size_t index = base + count; index < top; index++)
        vm->registers[index] = NIL;
    uint32_t outer_top = depth ? vm->activations[depth - 1].top : 0;
    vm->activations[depth] = (struct activation){function, 0, base, MAX(top, outer_top)};
    vm->depth = depth + 1;
}

/* Every loop goes through a call, so this is where a thread that allocates nothing stops. */
static void call(struct vm *vm, struct instruction instruction)
{
    tracegc_safepoint(vm->heap);
    if (atomic_load_explicit(&vm->shared->cancelled, memory_order_relaxed))
        vm_fail(vm, "the program has ended");
    uint32_t base = vm->activations[vm->depth - 1].base;
    value *callee = &vm->registers[base + instruction.a];
    if (value_tag(*callee) != TAG_CLOSURE)
        *callee = call_builtin(vm, *callee, callee + 1, instruction.b);
    else if (instruction.opcode == OP_TAIL_CALL)
        enter(vm, vm->depth - 1, base, callee, instruction.b);
    else
        enter(vm, vm->depth, base + instruction.a + 1, callee, instruction.b);
}

static value bound(struct vm *vm, value content, value name)
{
    if (content == ABSENT)
        vm_fail(vm, "%s is not defined", value_symbol_name(name));
    return content;
}

static value *global(value name)
{
    return &((struct symbol *)value_atom(name))->global;
}

static value *box_content(value box)
{
    return &((struct cons *)value_payload(box))->car;
}

/* The function is looked up anew for every instruction, since any of them may have moved it. */
static inline void step(struct vm *vm)
{
    struct activation *activation = &vm->activations[vm->depth - 1];
    struct function *function = value_payload(activation->function);
    const struct instruction instruction = function_code(function)[activation->pc++];
    const value *k = function->constants;
    value *r = vm->registers + activation->base;
    uint32_t a = instruction.a, b = instruction.b;

    switch ((enum opcode)instruction.opcode) {
    case OP_CONSTANT:
        r[a] = k[b];
        break;
    case OP_MOVE:
        r[a] = r[b];
        break;
    case OP_CAPTURED:
        r[a] = ((struct closure *)value_payload(r[-1]))->captured[b];
        break;
    case OP_GLOBAL:
        r[a] = bound(vm, *global(k[b]), k[b]);
        break;
    case OP_SET_GLOBAL:
        bound(vm, *global(k[b]), k[b]);
        __attribute__((fallthrough));
    case OP_DEFINE:
        *global(k[b]) = r[a];
        break;
    case OP_BOX:
        r[a] = objects_cons(vm, r[a], NIL);
        break;
    case OP_UNBOX:
        r[a] = bound(vm, *box_content(r[a]), k[b]);
        break;
    case OP_SET_BOX:
        tracegc_write(vm->heap, box_content(r[b]), r[a]);
        break;
    case OP_CLOSURE:
        r[a] = objects_closure(vm, k[b], &r[a]);
        break;
    case OP_JUMP:
        activation->pc = b;
        break;
    case OP_JUMP_IF:
    case OP_JUMP_UNLESS:
        if ((r[a] != FALSE) == (instruction.opcode == OP_JUMP_IF))
            activation->pc = b;
        break;
    case OP_CALL:
    case OP_TAIL_CALL:
        call(vm, instruction);
        break;
    case OP_RETURN:
        r[-1] = r[a];
        vm->depth--;
        break;
    }
}

value vm_call(struct vm *vm, value callee, const value *arguments, size_t count)
{
    size_t depth = vm->depth;
    uint32_t first = registers_in_use(vm);
    if (first + count >= MAX_REGISTERS)
        vm_fail(vm, "stack overflow");
    vm->registers[first] = callee;
    for (size_t index = 0; index < count; index++)
        vm->registers[first + 1 + index] = arguments[index];
    enter(vm, depth, first + 1, &vm->registers[first], count);
    while (vm->depth > depth)
        step(vm);
    return vm->registers[first];
}

void vm_call_in_place(struct vm *vm, void *slot)
{
    value result = vm_call(vm, *(value *)slot, NULL, 0);
    *(value *)slot = result;
}
