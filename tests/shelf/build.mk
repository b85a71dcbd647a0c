SHELF_SUBJECTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/shelf/*.c))

$(SHELF_SUBJECTS): $(BUILD)/%: %.c | $(LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) -O2 -pthread $(LDFLAGS) $< -L$(BUILD) -Wl,-rpath,$(abspath $(BUILD)) -ltracegc -o $@

test-shelf: $(ALL) $(SHELF_SUBJECTS) $(BUILD)/bench/growing-table
	BUILD=$(BUILD) tests/shelf/run

TESTS += test-shelf
