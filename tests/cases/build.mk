# Every source file here is one program. One that mentions PLUGIN is also built as NAME.so.
CASE_SOURCES := $(wildcard tests/cases/*.c tests/cases/*.cc)
CASES := $(addprefix $(BUILD)/,$(basename $(CASE_SOURCES)))
CASE_PLUGINS := $(addprefix $(BUILD)/,$(basename $(shell grep -l '^.if.*PLUGIN' $(CASE_SOURCES))))

# Without optimisation, stale copies in stack frames would keep the blocks that a case hides.
CASE_FLAGS = -O2 -pthread $(CASE_CFLAGS) $(LDFLAGS)

$(BUILD)/tests/cases/%: tests/cases/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(CASE_FLAGS) $< -o $@

$(BUILD)/tests/cases/%: tests/cases/%.cc
	@mkdir -p $(@D)
	$(COMPILE_CXX) $(CASE_FLAGS) $< -o $@

$(BUILD)/tests/cases/%.so: tests/cases/%.c
	@mkdir -p $(@D)
	$(COMPILE) -MF $@.d $(CASE_FLAGS) -DPLUGIN -shared -fPIC $< -o $@

$(CASE_PLUGINS): %: %.so

RUN_CASES = BUILD=$(BUILD) tests/cases/run
FORCED_MARKINGS := incremental snapshot
DEBUG_LIBRARY := $(BUILD)/debug/libtracegc.so

.PHONY: cases debug-library
cases: $(CASES)

debug-library:
	$(MAKE) BUILD=$(BUILD)/debug CPPFLAGS='$(CPPFLAGS) -DTG_DEBUG=1' CFLAGS='$(CFLAGS) -O1' \
	    $(DEBUG_LIBRARY)

test-cases: $(LIBRARY) cases
	$(RUN_CASES) $(LIBRARY)

# Small heaps are marked in one stop, so the other methods must be forced. These passes run the
# library's assertions too. Both must find every root. test-matrix runs the other cases too.
$(FORCED_MARKINGS:%=test-cases-%): test-cases-%: debug-library cases
	TRACEGC_OPTIONS=marking=$* $(RUN_CASES) $(DEBUG_LIBRARY) 'root-*'

TESTS += test-cases $(FORCED_MARKINGS:%=test-cases-%)
