#include "base/print.h"

#include "base/os.h"
#include "base/task.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>

enum { LINE_BYTES = 512, STAMP_BYTES = 96, STANDARD_ERROR = 2, OUT_OF_THE_WAY = 1000 };

static char log_path[PATH_MAX];
static _Atomic int error_fd = STANDARD_ERROR;

struct text {
    char *bytes;
    size_t length, capacity;
};

static void put_char(struct text *text, char c)
{
    if (text->length + 1 < text->capacity)
        text->bytes[text->length++] = c;
}

static void put_string(struct text *text, const char *string, size_t most)
{
    for (size_t i = 0; i < most && string[i]; i++) {
        unsigned char c = (unsigned char)string[i];
        put_char(text, (char)(c < ' ' || c == 0x7f ? '?' : c));
    }
}

static void put_number(struct text *text, uint64_t value, unsigned radix)
{
    char digits[20];
    size_t count = 0;
    do
        digits[count++] = "0123456789abcdef"[value % radix];
    while ((value /= radix) != 0);
    while (count > 0)
        put_char(text, digits[--count]);
}

static void put_format(struct text *text, const char *format, va_list arguments)
{
    for (; *format; format++) {
        if (*format != '%') {
            put_char(text, *format);
            continue;
        }
        size_t most = SIZE_MAX;
        if (format[1] == '.' && format[2] == '*') {
            most = (size_t)va_arg(arguments, int);
            format += 2;
        }
        bool wide = format[1] == 'l' || format[1] == 'z';
        format += 1 + wide;
        if (*format == 'd') {
            long value = wide ? va_arg(arguments, long) : va_arg(arguments, int);
            if (value < 0)
                put_char(text, '-');
            put_number(text, value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
        } else if (*format == 'u' || *format == 'x') {
            uint64_t value = wide ? va_arg(arguments, uint64_t) : va_arg(arguments, unsigned);
            put_number(text, value, *format == 'u' ? 10 : 16);
        } else if (*format == 'p') {
            put_string(text, "0x", 2);
            put_number(text, (uintptr_t)va_arg(arguments, void *), 16);
        } else if (*format == 's') {
            put_string(text, va_arg(arguments, const char *), most);
        } else {
            put_char(text, (char)(*format == 'c' ? va_arg(arguments, int) : '%'));
        }
    }
}

size_t print_format(char *buffer, size_t capacity, const char *format, ...)
{
    struct text text = {buffer, 0, capacity};
    va_list arguments;
    va_start(arguments, format);
    put_format(&text, format, arguments);
    va_end(arguments);
    buffer[text.length] = '\0';
    return text.length;
}

static long open_log(void)
{
    int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY;
    return os_call(SYS_openat, AT_FDCWD, log_path, flags, 0666);
}

/* Servers overwrite their arguments with a title. This string lies beyond the environment. */
const char *print_program_name(void)
{
    const char *path = (const char *)getauxval(AT_EXECFN),
               *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path ? path : "";
}

static void put_padded(struct text *text, uint64_t value, uint64_t unit, char after)
{
    for (; unit > 0; unit /= 10)
        put_number(text, value / unit % 10, 10);
    put_char(text, after);
}

static unsigned days_in_month(uint64_t year, unsigned month)
{
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month == 2 ? 28U + is_leap : 30 + (month + month / 8) % 2;
}

/* gmtime_r() takes a lock of glibc's. */
static void put_time(struct text *text, struct timespec time)
{
    uint64_t seconds = (uint64_t)time.tv_sec, days = seconds / 86400, year = 1970;
    unsigned month = 1;
    while (days >= days_in_month(year, month)) {
        days -= days_in_month(year, month);
        year += month / 12;
        month = month % 12 + 1;
    }
    put_padded(text, year, 1000, '-');
    put_padded(text, month, 10, '-');
    put_padded(text, days + 1, 10, 'T');
    put_padded(text, seconds / 3600 % 24, 10, ':');
    put_padded(text, seconds / 60 % 60, 10, ':');
    put_padded(text, seconds % 60, 10, '.');
    put_padded(text, (uint64_t)time.tv_nsec / MS_NS, 100, 'Z');
}

/* It comes last, since scripts know a line by its start. */
static void put_stamp(struct text *text)
{
    uint64_t now_ns = os_clock_ns(CLOCK_REALTIME_COARSE);
    struct timespec now = {(time_t)(now_ns / SECOND_NS), (long)(now_ns % SECOND_NS)};
    put_string(text, " time=", SIZE_MAX);
    put_time(text, now);
    put_string(text, " pid=", SIZE_MAX);
    put_number(text, (unsigned)os_pid(), 10);
    put_string(text, " name=", SIZE_MAX);
    put_string(text, print_program_name(), SIZE_MAX);
}

static void write_line(bool stamped, const char *format, va_list arguments)
{
    char line[LINE_BYTES + STAMP_BYTES];
    struct text text = {line, 0, LINE_BYTES};
    put_string(&text, "tracegc: ", SIZE_MAX);
    put_format(&text, format, arguments);
    text.capacity = sizeof line;
    if (stamped)
        put_stamp(&text);
    line[text.length++] = '\n';

    long fd = log_path[0] ? open_log() : -1;
    if (fd < 0 && task_is_self())
        fd = task_borrow_descriptor(error_fd);
    if (fd >= 0) {
        os_write_all((int)fd, line, text.length);
        os_close((int)fd);
    } else if (!task_is_self()) {
        os_write_all(error_fd, line, text.length);
    }
}

void print_line_list(const char *format, va_list arguments)
{
    write_line(log_path[0], format, arguments);
}

void print_event(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(true, format, arguments);
    va_end(arguments);
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line_list(format, arguments);
    va_end(arguments);
}

void print_expect_lines(void)
{
    if (!log_path[0])
        task_will_borrow(error_fd);
}

void print_keep_standard_error(void)
{
    /* A program that has confined itself, as xz does, may no longer reach the log. */
    long log = log_path[0] ? open_log() : -1;
    if (log >= 0)
        os_close((int)log);
    if (log >= 0 || error_fd != STANDARD_ERROR)
        return;
    long copy = os_call(SYS_fcntl, STANDARD_ERROR, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);
    if (copy >= 0)
        error_fd = (int)copy;
    print_expect_lines();
}

long print_to_file(const char *path)
{
    size_t length = 0;
    if (path[0] != '/') {
        long result = os_call(SYS_getcwd, log_path, sizeof log_path);
        if (result < 0)
            return result;
        length = (size_t)result;
        log_path[length - 1] = '/';
    }
    long fd = -ENAMETOOLONG;
    if (length + strlen(path) < sizeof log_path) {
        memcpy(log_path + length, path, strlen(path) + 1);
        fd = open_log();
    }
    if (fd < 0) {
        log_path[0] = '\0';
        return fd;
    }
    os_close((int)fd);
    return 0;
}
