/* What the generated loops and their driver share. */
#pragma once

#include <stdlib.h>

struct three {
    long before[2];
    char value;
};

struct wide {
    char before[199], value;
};

struct loop {
    const char *name;
    void (*run)(void);
};

extern const struct loop loops[];
extern long length, far, near, pitch;
extern int passes, damaged;

void pause_loop(void);
void note(long value);
int choose(long key);
void check_byte(const char *byte, long key);

/* The one byte of an element that has its value. */
#define VALUE(element) \
    ((char *)&(element))[_Generic((element), struct three : 16, struct wide : 199, default : 0)]

#define NEW() malloc(n * sizeof(T))
#define PAUSE() pause_loop()
#define SET(element, key) (VALUE(element) = (char)((key)&63))
#define CHECK(element, key) (damaged |= VALUE(element) ^ (char)((key)&63))
#define check_at(pointer, key) check_byte(&VALUE(*(pointer)), key)
