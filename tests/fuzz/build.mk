# Each NAME.c is a libFuzzer target for the module of that name, with first inputs in seeds/NAME.
FUZZ_CC ?= clang
FUZZ_FLAGS := -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    -ffunction-sections -fdata-sections
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
FUZZED := $(patsubst %.c,$(BUILD)/obj/fuzz/%.o,$(wildcard base/*.c) \
    format/options.c $(addprefix scan/,sandbox/bpf.c memory/cgroup.c memory/mappings.c threads/thread_list.c))

$(BUILD)/obj/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(TG_CPPFLAGS) $(TG_CFLAGS) $(FUZZ_FLAGS) -MMD -MP -c $< -o $@

# Dropping all but the parsers spares building what the rest of their files call.
$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/fuzz/%.o $(FUZZED)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_FLAGS) -Wl,--gc-sections,-z,start-stop-gc -o $@ $^

test-fuzz: $(FUZZERS)
	tests/fuzz/run $^

SLOW_TESTS += test-fuzz
