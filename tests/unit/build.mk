# Each NAME_test.c under tests/ROOM is a program with one Check suite. It links the sources of ROOM
# and of the rooms below it, and the other files that lie directly in their test folders.
UNIT_ROOMS := base format collector scan inspect runtime
UNIT_LINKS_base := base
UNIT_LINKS_format := format base
UNIT_LINKS_collector := collector format base
UNIT_LINKS_scan := scan format base
UNIT_LINKS_inspect := inspect collector scan format base
UNIT_LINKS_runtime := runtime $(UNIT_LINKS_inspect)

UNIT_TESTS := $(wildcard $(foreach room,$(UNIT_ROOMS),tests/$(room)/*_test.c tests/$(room)/*/*_test.c))
unit_sources = $(filter $1/%,$(LIBRARY_SOURCES)) $(filter-out %_test.c,$(wildcard tests/$1/*.c))

# A test runs with assertions, under the address and undefined-behaviour sanitizers. If it says
# "sanitizers: none", or is emulated, it runs on the very objects of the library. The thread sanitizer
# is slow, so test-unit gives it only the test cases that are named "threads", and test-races all.
UNITS_plain := $(if $(EMULATOR),$(UNIT_TESTS),$(shell grep -l 'sanitizers: none' $(UNIT_TESTS)))
UNITS_address := $(filter-out $(UNITS_plain),$(UNIT_TESTS))
UNITS_thread := $(filter $(UNITS_address),$(shell grep -l 'tcase_create("threads")' $(UNIT_TESTS)))

# GCC 14 copies structures with aligned stores of 64 bytes, but aligns the sanitizer's frames to 32.
UNIT_FLAGS_address := -fsanitize=address,undefined -fno-sanitize-recover=all \
    $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),-mprefer-vector-width=256)
UNIT_FLAGS_thread := -fsanitize=thread
UNIT_OBJECTS_plain := $(BUILD)/obj/library
UNIT_OBJECTS_address := $(BUILD)/obj/address
UNIT_OBJECTS_thread := $(BUILD)/obj/thread

define unit_sanitizer
$(UNIT_OBJECTS_$1)/%.o: %.c | $(BUILD)/tests/unit/requirements
	@mkdir -p $$(@D)
	$$(COMPILE) -Og -DTG_DEBUG=1 $(UNIT_FLAGS_$1) -c $$< -o $$@
endef
$(foreach variant,address thread,$(eval $(call unit_sanitizer,$(variant))))

# $(call unit_room,VARIANT,ROOM)
define unit_room
$(UNIT_OBJECTS_$1)/$2.a: $(patsubst %.c,$(UNIT_OBJECTS_$1)/%.o,$(call unit_sources,$2))
	rm -f $$@ && $$(AR) rcs $$@ $$^

$(patsubst %.c,$(BUILD)/%-$1,$(filter tests/$2/%,$(UNIT_TESTS))): $(BUILD)/%-$1: \
    $(addprefix $(UNIT_OBJECTS_$1)/,%.o tests/unit/main.o $(UNIT_LINKS_$2:=.a))
	@mkdir -p $$(@D)
	$$(CC) $$(LDFLAGS) $(UNIT_FLAGS_$1) -o $$@ -Wl,--start-group $$^ -Wl,--end-group \
	    $$$$($$(PKG_CONFIG) --libs check) -lm -Wl,--no-as-needed -lgcc_s -lunwind-generic -Wl,--as-needed -lunwind
endef
$(foreach variant,plain address thread,$(foreach room,$(UNIT_ROOMS), \
    $(eval $(call unit_room,$(variant),$(room)))))

$(BUILD)/tests/unit/requirements:
	$(call require,check.h,check)
	@mkdir -p $(@D) && touch $@

# UNITS picks tests by the start of their path: make test-unit UNITS='scan/memory collector/race'
unit_programs = $(filter $(patsubst %,$(BUILD)/tests/%%,$(or $(UNITS),$(UNIT_ROOMS))), \
    $(2:%.c=$(BUILD)/%-$1))

# The sanitizers' runtimes cannot cope with every randomised layout of a recent kernel.
RUN_UNITS = TSAN_OPTIONS=halt_on_error=1 \
    xargs -r -n 1 -P $$(nproc) $(or $(EMULATOR),setarch --addr-no-randomize)

test-unit: $(foreach variant,address plain thread,$(call unit_programs,$(variant),$(UNITS_$(variant))))
	$(if $^,,$(error no unit test matches '$(UNITS)'))
	echo $(filter-out %-thread,$^) | $(RUN_UNITS)
	echo $(filter %-thread,$^) | CK_RUN_CASE=threads $(RUN_UNITS)

.PHONY: test-races
test-races: $(call unit_programs,thread,$(UNITS_address))
	echo $^ | $(RUN_UNITS)

TESTS += test-unit
