/* A thread is taken for deaf only if its status file has a mask of blocked signals. */
#include "scan/threads/thread_list.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    char *status = target_text(bytes, count);
    TG_CHECK(thread_state_parse(status, 33) != THREAD_DEAF || strstr(status, "SigBlk:"));
    free(status);
    return 0;
}
