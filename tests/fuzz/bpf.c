/* Any program ends, and reads nothing but itself and the call. */
#include "scan/sandbox/bpf.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    struct seccomp_data call;
    if (count < sizeof call + sizeof(struct sock_filter))
        return 0;
    memcpy(&call, bytes, sizeof call);
    size_t length = (count - sizeof call) / sizeof(struct sock_filter);
    struct sock_filter *program = calloc(length, sizeof *program);
    TG_CHECK(program);
    memcpy(program, bytes + sizeof call, length * sizeof *program);
    bpf_run(program, length, &call);
    free(program);
    return 0;
}
