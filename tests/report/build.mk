REPORT_TESTS := $(BUILD)/tests/report
REPORT_PARTS := $(filter-out report/main.c report/commands/% report/process/% format/options.c, \
    $(COMMAND_SOURCES))
REPORT_TEST_OBJECTS := $(patsubst %.c,$(BUILD)/obj/command/%.o,$(REPORT_PARTS) tests/report/sketch.c)
REPORT_UNIT_SOURCES := tests/report/main.c $(wildcard tests/report/*_test.c)

$(REPORT_TESTS)/units: $(REPORT_UNIT_SOURCES:%.c=$(BUILD)/obj/command/%.o) $(REPORT_TEST_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(COMMAND_LIBRARIES) $(shell $(PKG_CONFIG) --libs check)

$(REPORT_TESTS)/synthesize: $(BUILD)/obj/command/tests/report/synthesize.o $(REPORT_TEST_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(COMMAND_LIBRARIES)

$(REPORT_TESTS)/conduct: tests/report/programs/conduct.c
	@mkdir -p $(@D)
	$(COMPILE) -O2 -g -fno-optimize-sibling-calls $< -o $@

$(REPORT_TESTS)/shapes: tests/report/programs/shapes.cc
	@mkdir -p $(@D)
	$(COMPILE_CXX) -O0 -g $< -o $@

REPORT_FUZZ_FLAGS := -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
REPORT_FUZZ_LIMIT ?= -runs=3000 -seed=1

$(BUILD)/obj/report-fuzz/%.o: %.c
	@mkdir -p $(@D)
	clang $(TG_CPPFLAGS) $(TG_CFLAGS) $(REPORT_FUZZ_FLAGS) -MMD -MP -c $< -o $@

$(REPORT_TESTS)/fuzz_readers: \
    $(patsubst %.c,$(BUILD)/obj/report-fuzz/%.o,$(REPORT_PARTS) tests/report/fuzz_readers.c)
	@mkdir -p $(@D)
	clang $(REPORT_FUZZ_FLAGS) -o $@ $^ $(COMMAND_LIBRARIES)

test-report-units: $(REPORT_TESTS)/units
	$(EMULATOR) $<

test-report-fuzz: $(REPORT_TESTS)/fuzz_readers $(REPORT_TESTS)/synthesize
	@rm -rf $<.corpus && mkdir $<.corpus && $(REPORT_TESTS)/synthesize summary >$<.corpus/summary
	@if $< $(REPORT_FUZZ_LIMIT) -artifact_prefix=$<. $<.corpus tests/report/files 2>$<.log; then \
	    echo "1 passed, 0 failed"; else tail -n 50 $<.log; echo "0 passed, 1 failed"; exit 1; fi

test-report: $(COMMAND) $(LIBRARY) $(DESCRIPTOR_LIBRARY) $(DEMO_DAEMON) \
    $(addprefix $(REPORT_TESTS)/,synthesize conduct shapes)
	BUILD=$(BUILD) tests/report/run

TESTS += test-report-units test-report
SLOW_TESTS += test-report-fuzz
