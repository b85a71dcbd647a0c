PRECISE_TEST_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/precise/*.c))

$(PRECISE_TEST_OBJECTS): $(BUILD)/%.o: %.c
	$(call require,check.h,check)
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/tests/precise/unit: $(PRECISE_TEST_OBJECTS) $(PRECISE_STATIC)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=calloc,--wrap=reallocarray,--wrap=mmap $^ \
	    $(shell $(PKG_CONFIG) --libs check) -o $@

test-precise: $(BUILD)/tests/precise/unit
	EMULATOR='$(EMULATOR)' $(EMULATOR) $<

test-precise-programs: $(BUILD)/demos/lisp $(BUILD)/demos/binary-trees \
    $(BUILD)/libtracegc-precise.so $(BUILD)/libtracegc.so $(if $(EMULATOR),,$(BUILD)/tracegc)
	CC='$(CC)' CXX='$(CXX)' EMULATOR='$(EMULATOR)' tests/precise/run $(BUILD)

# The seeded model of a shared heap, under ThreadSanitizer. Each seed takes a few seconds.
PRECISE_TSAN := $(BUILD)/tsan/tests/precise/unit
test-precise-races:
	$(MAKE) BUILD=$(BUILD)/tsan CFLAGS='-O1 -g -fsanitize=thread' $(PRECISE_TSAN)
	TSAN_OPTIONS=halt_on_error=1 CK_RUN_CASE=shared-random SEEDS=$(or $(SEEDS),1) $(PRECISE_TSAN)

TESTS += test-precise test-precise-programs
SLOW_TESTS += test-precise-races
