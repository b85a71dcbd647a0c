SHELF_SUBJECTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/shelf/*.c))

$(SHELF_SUBJECTS): $(BUILD)/%: %.c | $(LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) -O2 -pthread $(LDFLAGS) $< -L$(BUILD) -Wl,-rpath,$(abspath $(BUILD)) -ltracegc -o $@

test-shelf: $(ALL) $(SHELF_SUBJECTS) $(BUILD)/bench/growing-table
	BUILD=$(BUILD) tests/shelf/run

# Too long for `make test`: a case with ten million blocks has a cycle for each MiB.
.PHONY: test-shelf-all
test-shelf-all: export TRACEGC_OPTIONS = mode=shelve:stress=1M:shelf=$(abspath $(BUILD))
test-shelf-all: $(LIBRARY) cases
	TIME_LIMIT=900 $(RUN_CASES) $(LIBRARY)
	TIME_LIMIT=900 tests/workloads/run $(LIBRARY)

TESTS += test-shelf
