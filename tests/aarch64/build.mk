# `make test-aarch64` cross-builds everything in $(BUILD)/aarch64, and tests it under qemu-user.
EMULATED_TESTS := test-cases test-compilers test-precise test-unit
AARCH64 := $(BUILD)/aarch64
AARCH64_SYSROOT := $(abspath $(AARCH64))/sysroot
AARCH64_MAKE = $(MAKE) BUILD=$(AARCH64) AR=aarch64-linux-gnu-ar \
    CC='aarch64-linux-gnu-gcc --sysroot=$(AARCH64_SYSROOT)' \
    CXX='aarch64-linux-gnu-g++ --sysroot=$(AARCH64_SYSROOT)' \
    COMPILERS=aarch64-linux-gnu-gcc EMULATOR='qemu-aarch64 -L $(AARCH64_SYSROOT)'

$(AARCH64_SYSROOT).complete: tests/aarch64/make-sysroot
	rm -rf $(AARCH64_SYSROOT)
	$< $(AARCH64_SYSROOT)
	touch $@

.PHONY: aarch64 test-aarch64
aarch64: $(AARCH64_SYSROOT).complete
	+$(AARCH64_MAKE) all

test-aarch64: aarch64
	+TIME_LIMIT=120 $(AARCH64_MAKE) test TESTS='$(EMULATED_TESTS)' UNITS='base inspect scan/code scan/unwind'
