/* The only pointers were patched into a file's code, and one of them ends in a page that was left
 * alone. What the file itself holds is no pointer, though it looks like one to a queue's head. */
#include "case.h"

enum { CODE_PAGES = 20, HIGH_BYTES = 4 };

struct node {
    struct node *next;
    char body[4000];
};

static struct node *volatile tail;

NOINLINE static char *map_patched_code(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/code", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    void *head = tail = calloc(1, sizeof *tail), *across = make_block(0);
    REQUIRE(ftruncate(fd, (off_t)(CODE_PAGES * PAGE)) == 0);
    REQUIRE(pwrite(fd, &head, sizeof head, (off_t)(4 * PAGE + 64)) == sizeof head);
    REQUIRE(pwrite(fd, (char *)&across + HIGH_BYTES, HIGH_BYTES, (off_t)(16 * PAGE)) == HIGH_BYTES);

    char *code = mmap(NULL, CODE_PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    REQUIRE(code != MAP_FAILED && close(fd) == 0);
    make_blocks((slot *)(code + 9 * PAGE), BLOCKS);
    memcpy(code + 16 * PAGE - HIGH_BYTES, &across, sizeof across);
    if (mprotect(code, CODE_PAGES * PAGE, PROT_READ | PROT_EXEC) != 0)
        skip("leave to patch code");
    return code;
}

NOINLINE static void lose_queue(void)
{
    for (int i = 0; i < 75000; i++) {
        struct node *node = written_block(sizeof *node);
        node->next = NULL;
        tail = tail->next = node;
    }
}

int main(void)
{
    char *code = map_patched_code();
    scrub();
    lose_queue();
    churn();
    void *across;
    memcpy(&across, code + 16 * PAGE - HIGH_BYTES, sizeof across);
    check_block(across, 0);
    check_blocks((slot *)(code + 9 * PAGE), BLOCKS);
}
