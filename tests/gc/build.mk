FOR_LIBGC := $(addprefix $(BUILD)/tests/gc/,blocks lives ours refused)

$(FOR_LIBGC): $(BUILD)/tests/gc/%: tests/gc/%.c
	$(call require,gc/gc.h,libgc-dev)
	@mkdir -p $(@D)
	$(COMPILE) -O2 -pthread $(LDFLAGS) $< -lgc -o $@

$(BUILD)/tests/gc/header: tests/gc/header.c | $(LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) -O2 -pthread $(LDFLAGS) $< -L$(BUILD) -Wl,-rpath,$(abspath $(BUILD)) -ltracegc -o $@

test-gc: $(GC_LIBRARY) $(BUILD)/tracegc $(FOR_LIBGC) $(BUILD)/tests/gc/header
	BUILD=$(BUILD) tests/gc/run

TESTS += test-gc
