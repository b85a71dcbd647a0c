KERNEL_SUBJECTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/kernel/*.c))

$(KERNEL_SUBJECTS): $(BUILD)/%: %.c $(BUILD)/libtracegc.so
	@mkdir -p $(@D)
	$(COMPILE) -O2 -pthread $(LDFLAGS) $< -o $@ -L$(BUILD) -ltracegc -Wl,-rpath,'$$ORIGIN/../..'

# Lines of "name number", one for each system call that the library may make.
$(BUILD)/tests/kernel/calls: scan/sandbox/probe.c
	@mkdir -p $(@D)
	sed -n 's/^ *{SYS_\([a-z0-9_]*\),.*/\1 SYS_\1/p' $< | sort -u | \
	    $(CC) -E -P -include sys/syscall.h -x c - | grep . >$@

.PHONY: test-kernel-all
test-kernel test-kernel-all: $(KERNEL_SUBJECTS) $(BUILD)/tests/kernel/calls
	BUILD=$(BUILD) tests/kernel/run '$(KERNEL_CHECKS)'

# Each call is denied once, under the method that makes the most of them.
test-kernel: KERNEL_CHECKS := !(denied-stop-*|denied-snapshot-*|denied-incremental-inherited-*)

TESTS += test-kernel
