STRESS := $(BUILD)/tests/stress
STRESS_OBJECTS := $(patsubst %,$(STRESS)/%.o,main model mutator)
STRESS_SECONDS ?= 600
STRESS_SEED ?= $(shell date +%s)

$(STRESS_OBJECTS): $(STRESS)/%.o: tests/stress/%.c
	@mkdir -p $(@D)
	$(COMPILE) -O2 -pthread -c $< -o $@

$(STRESS)/mutate: $(STRESS_OBJECTS) | $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -L$(BUILD) -ltracegc -o $@

$(STRESS)/plugin.so: tests/stress/plugin.c
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -shared -fPIC $< -o $@

# $(call broken_library,METHOD,FILE,EDIT,SOURCE): the library with a sed EDIT made to a copy of
# FILE, which is SOURCE or a header of it.
define broken_library
$(STRESS)/broken-$(1)/$(LIBRARY_SONAME): $(LIBRARY) tests/stress/build.mk
	@mkdir -p $$(@D)/$(dir $(2))
	cp $(4) $$(@D)/$(4)
	sed '$(3)' $(2) >$$(@D)/$(2)
	@! cmp -s $(2) $$(@D)/$(2) || { echo "the edit no longer applies to $(2)" >&2; exit 1; }
	$$(CC) -iquote $$(@D) $$(TG_CPPFLAGS) $$(CPPFLAGS) -std=gnu11 -w $$(CFLAGS) \
	    $$(LIBRARY_CFLAGS) -c $$(@D)/$(4) -o $$(@D)/broken.o
	$$(CC) $$(CFLAGS) $$(LDFLAGS) -shared -Wl,-z,now -o $$@ $$(@D)/broken.o \
	    $$(filter-out %/$(4:.c=.o),$$(LIBRARY_OBJECTS)) -Wl,--no-as-needed -lgcc_s -lunwind-generic
STRESS_PROGRAMS += $(STRESS)/broken-$(1)/$(LIBRARY_SONAME)
endef

STRESS_PROGRAMS := $(STRESS)/mutate $(STRESS)/plugin.so
# One misses some tagged pointers, one never scans a written block again, and one forgets the roots
# that its clone lacks.
$(eval $(call broken_library,stop,collector/mark/filter.h,s/& 0x7fff//,collector/mark/scanner.c))
$(eval $(call broken_library,incremental,collector/mark/marker.c,\
    s/!marks_is_white/0 \&\& marks_is_white/,collector/mark/marker.c))
$(eval $(call broken_library,snapshot,collector/marking.c,\
    /scope..marking_add_root/s/each_root/collector_each_root/,collector/marking.c))

# And one each is blind to biased and to torn pointers.
$(eval $(call broken_library,biased,scan/code/hidden.c,s/biased_each..frame.*/{}/,scan/code/hidden.c))
$(eval $(call broken_library,torn,scan/code/hidden.c,s/torn_each.context.*/{}/,scan/code/hidden.c))

.PHONY: stress
stress: $(STRESS_PROGRAMS)
	BUILD=$(BUILD) VERBOSE=1 tests/stress/run $$(($(STRESS_SECONDS) / 3)) $(STRESS_SEED)

test-stress: $(STRESS_PROGRAMS)
	BUILD=$(BUILD) tests/stress/run 2

TESTS += test-stress
