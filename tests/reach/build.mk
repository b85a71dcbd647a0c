REACH := $(BUILD)/tests/reach
REACH_PROGRAMS := $(addprefix $(REACH)/,glib-slices jemalloc jemalloc-unlinked)

$(REACH)/glib-slices: tests/reach/glib-slices.c
$(REACH)/glib-slices: REACH_LIBRARIES := -l:libglib-2.0.so.0
$(REACH)/jemalloc $(REACH)/jemalloc-unlinked: tests/reach/jemalloc.c | $(LIBRARY)
$(REACH)/jemalloc: REACH_LIBRARIES := -ljemalloc
$(REACH)/jemalloc-unlinked: REACH_LIBRARIES := -L$(BUILD) -ltracegc -Wl,-rpath,'$$ORIGIN/../..'

$(REACH_PROGRAMS):
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $(filter %.c,$^) $(REACH_LIBRARIES) -o $@

test-reach: $(LIBRARY) $(COMMAND) $(REACH_PROGRAMS)
	tests/reach/run $(BUILD)

TESTS += test-reach
