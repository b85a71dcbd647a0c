/* Programs that keep their pointers where no collector can see them, and so lose their data under
 * mode=collect. Each requires most of its heap to be on the shelf before it reads it all back. */
#include "tests/preload/subject.h"

enum { NODES = 100000 };

struct node {
    uintptr_t link;
    uint64_t words[24];
};

static struct node *make_node(int id, uintptr_t link)
{
    struct node *node = malloc(sizeof *node);
    REQUIRE(node);
    node->link = link;
    for (int i = 0; i < COUNT(node->words); i++)
        node->words[i] = pattern(id + i);
    return node;
}

/* Returns its link. */
static uintptr_t check_and_free_node(uintptr_t address, int id)
{
    struct node *node = (struct node *)address;
    uintptr_t link = node->link;
    for (int i = 0; i < COUNT(node->words); i++)
        REQUIRE(node->words[i] == pattern(id + i));
    free(node);
    return link;
}

static void require_most_shelved(void)
{
    REQUIRE(statistics().on_shelf_bytes > NODES * sizeof(struct node) / 4 * 3);
    REQUIRE(statistics().reclaimed_bytes == 0);
}

static void xored(void)
{
    const uintptr_t key = 0x5555555555555555;
    uintptr_t head = key;
    for (int id = 0; id < NODES; id++)
        head = (uintptr_t)make_node(id, head) ^ key;
    require_most_shelved();
    for (int id = NODES; id-- > 0;)
        head = check_and_free_node(head ^ key, id);
}

static void as_offsets(void)
{
    uintptr_t last = (uintptr_t)make_node(0, 0);
    for (int id = 1; id < NODES; id++) {
        struct node *node = make_node(id, 0);
        node->link = last - (uintptr_t)node;
        last = (uintptr_t)node;
    }
    require_most_shelved();
    for (int id = NODES; id-- > 0;)
        last += check_and_free_node(last, id);
}

static void as_handles(void)
{
    static int32_t handles[NODES];
    uintptr_t origin = (uintptr_t)opaque(malloc(1));
    for (int id = 0; id < NODES; id++)
        handles[id] = (int32_t)((intptr_t)((uintptr_t)make_node(id, 0) - origin) / 16);
    require_most_shelved();
    for (int id = 0; id < NODES; id++)
        check_and_free_node(origin + (uintptr_t)((intptr_t)handles[id] * 16), id);
}

static void in_a_file(void)
{
    FILE *file = tmpfile();
    char line[32];
    for (int id = 0; id < NODES; id++)
        fprintf(file, "%lu\n", (uintptr_t)make_node(id, 0));
    require_most_shelved();
    rewind(file);
    for (int id = 0; id < NODES; id++)
        check_and_free_node(strtoul(fgets(line, sizeof line, file), NULL, 10), id);
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scene scenes[] = {SCENE(xored), SCENE(as_offsets), SCENE(as_handles),
                                          SCENE(in_a_file)};
    return play_scene(scenes, COUNT(scenes), arguments);
}
