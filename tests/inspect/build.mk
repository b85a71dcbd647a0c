STACKS_TEST := $(BUILD)/tests/inspect/units
STACKS_TEST_SOURCES := $(wildcard tests/inspect/*_test.c base/arch_*.c scan/unwind/*.c) \
    tests/inspect/main.c $(addprefix base/,catalog.c check.c lock.c os.c own.c print.c \
    task.c) base/address_map.c inspect/sampler.c

$(STACKS_TEST): $(STACKS_TEST_SOURCES:%.c=$(BUILD)/obj/library/%.o)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--no-as-needed -lgcc_s -lunwind -Wl,--as-needed \
	    $(shell $(PKG_CONFIG) --libs check) -lm

test-stacks: $(STACKS_TEST)
	$(EMULATOR) $<

TESTS += test-stacks

# For claims.bash. Every call keeps its frame, so that the claims can name them all.
$(BUILD)/tests/inspect/%: tests/inspect/programs/%.c
	@mkdir -p $(@D)
	$(COMPILE) -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls $< -o $@

test-report: $(addprefix $(BUILD)/tests/inspect/,stacks exits services stalled_reader) \
    $(BUILD)/demos/binary-trees
