/* The operator excludes shared memory, or vouches for a ring, and is wrong: the audit says so. */
#include "ring.h"

static void hide_in_shared_memory(void)
{
    slot *slots = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    make_blocks(slots, BLOCKS);
    scrub();
    collect();
    for (int i = 0; i < BLOCKS; i++)
        check_and_free(slots[i], i);
}

static void hide_in_ring(void)
{
    int trigger = eventfd(0, 0);
    open_ring();
    for (int i = 0; i < BLOCKS; i++)
        submit((struct io_uring_sqe){.opcode = IORING_OP_POLL_ADD,
                                     .fd = trigger,
                                     .poll_events = POLLIN,
                                     .user_data = (uintptr_t)make_block(i)});
    scrub();
    collect();
    REQUIRE(eventfd_write(trigger, 1) == 0);
    complete_blocks(BLOCKS);
}

static void require_verdict(char *program, char *scene, const char *options, const char *verdict)
{
    int said = scratch_file(0), status;
    pid_t child = fork();
    if (child == 0) {
        REQUIRE(dup2(said, STDERR_FILENO) >= 0 && setenv("TRACEGC_OPTIONS", options, 1) == 0);
        execv(program, (char *[]){program, scene, NULL});
        _exit(1);
    }
    char text[16 * KB] = "";
    REQUIRE(waitpid(child, &status, 0) == child && pread(said, text, sizeof text - 1, 0) >= 0);
    if (WIFEXITED(status) && WEXITSTATUS(status) == 77)
        skip("io_uring");
    if (collector_entry && !strstr(text, verdict))
        fail("with %s there is no '%s'", options, verdict);
}

int main(int count, char **arguments)
{
    if (count > 1) {
        strcmp(arguments[1], "ring") == 0 ? hide_in_ring() : hide_in_shared_memory();
        return 0;
    }
    require_verdict(arguments[0], "shared", "mode=audit", "audit: no evidence");
    require_verdict(arguments[0], "shared", "mode=audit:exclude=shared", "audit: unsafe");
    require_verdict(arguments[0], "ring", "mode=audit:rings=trust", "audit: unsafe");
}
