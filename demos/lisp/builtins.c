#include "demos/lisp/builtins.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "demos/lisp/objects.h"
#include "demos/lisp/printer.h"
#include "demos/lisp/table.h"
#include "demos/lisp/threads.h"

#define BUILTIN(name) \
    static value name(__attribute__((unused)) struct vm *vm, \
                      __attribute__((unused)) const value *arguments, \
                      __attribute__((unused)) size_t count)

/* A builtin lies in the register before its arguments. */
static const char *own_name(const value *arguments)
{
    return ((const struct builtin *)value_atom(arguments[-1]))->name;
}

static value argument(struct vm *vm, const value *arguments, size_t index, enum tag tag)
{
    static const char *const kinds[] = {[TAG_INTEGER] = "an integer",
                                        [TAG_CONS] = "a pair",
                                        [TAG_STRING] = "a string",
                                        [TAG_CLOSURE] = "a function written in Lisp",
                                        [TAG_TABLE] = "a table"};
    if (value_tag(arguments[index]) != tag)
        vm_fail(vm, "%s needs %s as argument %zu, but got %s", own_name(arguments), kinds[tag],
                index + 1, printer_describe(arguments[index]).text);
    return arguments[index];
}

#define INTEGER(index) value_integer(argument(vm, arguments, index, TAG_INTEGER))
#define PAIR(index) ((struct cons *)value_payload(argument(vm, arguments, index, TAG_CONS)))
#define STRING(index) ((struct string *)value_payload(argument(vm, arguments, index, TAG_STRING)))
#define TABLE(index) argument(vm, arguments, index, TAG_TABLE)

static value boolean(bool truth)
{
    return truth ? TRUE : FALSE;
}

static int64_t checked(struct vm *vm, const value *arguments, __int128 result)
{
    if (result < INTEGER_MIN || result > INTEGER_MAX)
        vm_fail(vm, "the result of %s does not fit in 61 bits", own_name(arguments));
    return (int64_t)result;
}

BUILTIN(add)
{
    __int128 sum = 0;
    for (size_t index = 0; index < count; index++)
        sum += INTEGER(index);
    return value_of_integer(checked(vm, arguments, sum));
}

BUILTIN(subtract)
{
    __int128 difference = count == 1 ? -INTEGER(0) : INTEGER(0);
    for (size_t index = 1; index < count; index++)
        difference -= INTEGER(index);
    return value_of_integer(checked(vm, arguments, difference));
}

BUILTIN(multiply)
{
    int64_t product = 1;
    for (size_t index = 0; index < count; index++)
        product = checked(vm, arguments, (__int128)product * INTEGER(index));
    return value_of_integer(product);
}

static int64_t divisor(struct vm *vm, const value *arguments)
{
    int64_t integer = INTEGER(1);
    if (!integer)
        vm_fail(vm, "division by zero in %s", own_name(arguments));
    return integer;
}

BUILTIN(quotient)
{
    int64_t dividend = INTEGER(0);
    return value_of_integer(checked(vm, arguments, dividend / divisor(vm, arguments)));
}

BUILTIN(remainder_of)
{
    int64_t dividend = INTEGER(0);
    return value_of_integer(dividend % divisor(vm, arguments));
}

/* Serves = < > <= and >=, each of which spells out the outcomes that it accepts. */
BUILTIN(compare)
{
    int64_t left = INTEGER(0), right = INTEGER(1);
    return boolean(strchr(own_name(arguments), "<=>"[1 + (left > right) - (left < right)]));
}

BUILTIN(is_same)
{
    return boolean(arguments[0] == arguments[1]);
}

BUILTIN(type_of)
{
    static const char *const names[] = {[TAG_INTEGER] = "integer",
                                        [TAG_CONS] = "pair",
                                        [TAG_STRING] = "string",
                                        [TAG_CLOSURE] = "function",
                                        [TAG_TABLE] = "table"};
    const char *name = names[value_tag(arguments[0])];
    if (value_is_atom(arguments[0], ATOM_CONSTANT))
        name = arguments[0] == NIL ? "null" : "boolean";
    else if (!name)
        name = value_is_atom(arguments[0], ATOM_SYMBOL) ? "symbol" : "function";
    return value_of_atom(vm_intern(vm, name), ATOM_SYMBOL);
}

BUILTIN(is_pair)
{
    return boolean(value_tag(arguments[0]) == TAG_CONS);
}

BUILTIN(cons)
{
    return objects_cons(vm, arguments[0], arguments[1]);
}

BUILTIN(car)
{
    return PAIR(0)->car;
}

BUILTIN(cdr)
{
    return PAIR(0)->cdr;
}

BUILTIN(set_car)
{
    tracegc_write(vm->heap, &PAIR(0)->car, arguments[1]);
    return arguments[1];
}

BUILTIN(set_cdr)
{
    tracegc_write(vm->heap, &PAIR(0)->cdr, arguments[1]);
    return arguments[1];
}

BUILTIN(list)
{
    value result = NIL;
    while (count--)
        result = objects_cons(vm, arguments[count], result);
    return result;
}

BUILTIN(string_length)
{
    return value_of_integer((int64_t)STRING(0)->length);
}

BUILTIN(string_append)
{
    size_t length = 0;
    for (size_t index = 0; index < count; index++)
        length += STRING(index)->length;
    value result = objects_string(vm, NULL, length);
    char *end = ((struct string *)value_payload(result))->bytes;
    for (size_t index = 0; index < count; index++)
        end = mempcpy(end, STRING(index)->bytes, STRING(index)->length);
    return result;
}

BUILTIN(substring)
{
    int64_t length = (int64_t)STRING(0)->length, start = INTEGER(1), end = INTEGER(2);
    if (start < 0 || start > end || end > length)
        vm_fail(vm, "substring cannot take %" PRId64 " to %" PRId64 " of %" PRId64 " bytes", start,
                end, length);
    value result = objects_string(vm, NULL, (size_t)(end - start));
    struct string *part = value_payload(result);
    memcpy(part->bytes, STRING(0)->bytes + start, part->length);
    return result;
}

BUILTIN(string_compare)
{
    const struct string *left = STRING(0), *right = STRING(1);
    int order = memcmp(left->bytes, right->bytes, MIN(left->length, right->length));
    int64_t difference = order ? order : (int64_t)left->length - (int64_t)right->length;
    return value_of_integer((difference > 0) - (difference < 0));
}

BUILTIN(number_to_string)
{
    char digits[sizeof "-9223372036854775808"];
    int length = snprintf(digits, sizeof digits, "%" PRId64, INTEGER(0));
    return objects_string(vm, digits, (size_t)length);
}

BUILTIN(make_table)
{
    return table_new(vm, false);
}

BUILTIN(make_weak_table)
{
    return table_new(vm, true);
}

BUILTIN(get_entry)
{
    value datum = table_get(vm, TABLE(0), arguments[1]);
    if (datum != ABSENT)
        return datum;
    return count == 3 ? arguments[2] : FALSE;
}

BUILTIN(set_entry)
{
    table_set(vm, TABLE(0), arguments[1], arguments[2]);
    return arguments[2];
}

BUILTIN(delete_entry)
{
    table_delete(vm, TABLE(0), arguments[1]);
    return NIL;
}

BUILTIN(list_entries)
{
    return table_to_list(vm, TABLE(0));
}

static void print_spaced(FILE *out, const value *arguments, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (index)
            fputc(' ', out);
        printer_print(out, arguments[index], false);
    }
}

BUILTIN(display)
{
    print_spaced(stdout, arguments, count);
    return NIL;
}

BUILTIN(print)
{
    flockfile(stdout);
    print_spaced(stdout, arguments, count);
    putchar('\n');
    funlockfile(stdout);
    return NIL;
}

BUILTIN(raise_error)
{
    char message[sizeof vm->message] = "";
    FILE *out = fmemopen(message, sizeof message - 1, "w");
    if (!out)
        vm_fail(vm, "out of memory");
    setvbuf(out, NULL, _IONBF, 0);
    print_spaced(out, arguments, count);
    fclose(out);
    vm_fail(vm, "%s", message);
}

BUILTIN(try_call)
{
    value result = argument(vm, arguments, 0, TAG_CLOSURE);
    argument(vm, arguments, 1, TAG_CLOSURE);
    size_t depth = vm->depth;
    if (vm_protect(vm, vm_call_in_place, &result))
        return result;
    vm->depth = depth;
    value message = objects_string(vm, vm->message, strlen(vm->message));
    return vm_call(vm, arguments[1], &message, 1);
}

BUILTIN(collect)
{
    return boolean(tracegc_heap_collect(vm->heap));
}

BUILTIN(spawn)
{
    return value_of_integer(threads_spawn(vm, argument(vm, arguments, 0, TAG_CLOSURE)));
}

BUILTIN(join)
{
    return threads_join(vm, INTEGER(0));
}

BUILTIN(atomically)
{
    argument(vm, arguments, 0, TAG_CLOSURE);
    return threads_call_locked(vm, &arguments[0]);
}

#define ANY SIZE_MAX

static const struct builtin builtins[] = {
    {"+", 0, ANY, add},
    {"-", 1, ANY, subtract},
    {"*", 0, ANY, multiply},
    {"quotient", 2, 2, quotient},
    {"remainder", 2, 2, remainder_of},
    {"=", 2, 2, compare},
    {"<", 2, 2, compare},
    {">", 2, 2, compare},
    {"<=", 2, 2, compare},
    {">=", 2, 2, compare},
    {"eq?", 2, 2, is_same},
    {"type-of", 1, 1, type_of},
    {"pair?", 1, 1, is_pair},
    {"cons", 2, 2, cons},
    {"car", 1, 1, car},
    {"cdr", 1, 1, cdr},
    {"set-car!", 2, 2, set_car},
    {"set-cdr!", 2, 2, set_cdr},
    {"list", 0, ANY, list},
    {"string-length", 1, 1, string_length},
    {"string-append", 0, ANY, string_append},
    {"substring", 3, 3, substring},
    {"string-compare", 2, 2, string_compare},
    {"number->string", 1, 1, number_to_string},
    {"make-table", 0, 0, make_table},
    {"make-weak-table", 0, 0, make_weak_table},
    {"table-get", 2, 3, get_entry},
    {"table-set!", 3, 3, set_entry},
    {"table-delete!", 2, 2, delete_entry},
    {"table->list", 1, 1, list_entries},
    {"display", 0, ANY, display},
    {"print", 0, ANY, print},
    {"error", 1, ANY, raise_error},
    {"try", 2, 2, try_call},
    {"gc", 0, 0, collect},
    {"spawn", 1, 1, spawn},
    {"join", 1, 1, join},
    {"atomically", 1, 1, atomically},
};

void builtins_define(struct vm *vm)
{
    for (size_t index = 0; index < sizeof builtins / sizeof *builtins; index++)
        vm_intern(vm, builtins[index].name)->global = value_of_atom(&builtins[index], ATOM_BUILTIN);
}

const char builtins_prelude[] =
    "(define (not x) (eq? x #f))"
    "(define (null? x) (eq? x '()))"
    "(define (fold f result xs) (if (null? xs) result (fold f (f (car xs) result) (cdr xs))))"
    "(define (length xs) (fold (lambda (x n) (+ n 1)) 0 xs))"
    "(define (reverse xs) (fold cons '() xs))"
    "(define (append xs ys) (fold cons ys (reverse xs)))"
    "(define (for-each f xs) (fold (lambda (x result) (f x) result) '() xs))"
    "(define (map f xs) (reverse (fold (lambda (x ys) (cons (f x) ys)) '() xs)))"
    "(define (filter f xs) (reverse (fold (lambda (x ys) (if (f x) (cons x ys) ys)) '() xs)))"
    "(define (range from to)"
    "  (let loop ((n to) (xs '())) (if (<= n from) xs (loop (- n 1) (cons (- n 1) xs)))))"
    "(define (equal? a b)"
    "  (cond ((eq? a b) #t)"
    "        ((not (eq? (type-of a) (type-of b))) #f)"
    "        ((pair? a) (and (equal? (car a) (car b)) (equal? (cdr a) (cdr b))))"
    "        (else (and (eq? (type-of a) 'string) (= (string-compare a b) 0)))))"
    "(define (sort xs before?)"
    "  (define (merge a b done)"
    "    (cond ((null? a) (fold cons b done))"
    "          ((null? b) (fold cons a done))"
    "          ((before? (car b) (car a)) (merge a (cdr b) (cons (car b) done)))"
    "          (else (merge (cdr a) b (cons (car a) done)))))"
    "  (define (drop xs n) (if (= n 0) xs (drop (cdr xs) (- n 1))))"
    "  (let first ((xs xs) (n (length xs)))"
    "    (let ((half (quotient n 2)))"
    "      (cond ((> n 1) (merge (first xs half) (first (drop xs half) (- n half)) '()))"
    "            ((= n 1) (list (car xs)))"
    "            (else '())))))";
