# Each NAME_test.c is a program with one Check suite. All run twice: under the address and
# undefined-behaviour sanitizers, and under the thread sanitizer. An emulator runs them plain.
UNIT_NAMES := $(basename $(notdir $(wildcard tests/unit/*_test.c)))
UNIT_SOURCES := $(filter-out %_test.c tests/unit/main.c,$(wildcard tests/unit/*.c)) \
    $(filter-out inspect/% runtime/% preload/%,$(LIBRARY_SOURCES))
UNIT_VARIANTS ?= $(if $(EMULATOR),plain,address thread)

UNIT_FLAGS_plain :=
UNIT_FLAGS_address := -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_FLAGS_thread := -fsanitize=thread

define unit_variant
$(BUILD)/obj/unit-$(1)/%.o: %.c | $(BUILD)/tests/unit/requirements
	@mkdir -p $$(@D)
	$$(COMPILE) -O1 -DTG_DEBUG=1 $$(UNIT_FLAGS_$(1)) -c $$< -o $$@

$(BUILD)/obj/unit-$(1)/all.a: $(UNIT_SOURCES:%.c=$(BUILD)/obj/unit-$(1)/%.o)
	rm -f $$@ && $$(AR) rcs $$@ $$^

$(BUILD)/tests/unit/$(1)/%: $(BUILD)/obj/unit-$(1)/tests/unit/%.o \
    $(BUILD)/obj/unit-$(1)/tests/unit/main.o $(BUILD)/obj/unit-$(1)/all.a
	@mkdir -p $$(@D)
	$$(CC) $$(LDFLAGS) $$(UNIT_FLAGS_$(1)) -o $$@ $$^ $$$$($$(PKG_CONFIG) --libs check) \
	    -Wl,--no-as-needed -lgcc_s -lunwind

.SECONDARY: $(patsubst %,$(BUILD)/obj/unit-$(1)/tests/unit/%.o,main $(UNIT_NAMES))
endef
$(foreach variant,plain address thread,$(eval $(call unit_variant,$(variant))))

$(BUILD)/tests/unit/requirements:
	$(call require,check.h,check)
	@mkdir -p $(@D) && touch $@

UNIT_PROGRAMS := $(foreach variant,$(UNIT_VARIANTS),$(UNIT_NAMES:%=$(BUILD)/tests/unit/$(variant)/%))

# The sanitizers' runtimes cannot cope with every randomised layout of a recent kernel.
TESTS += test-unit
test-unit: $(UNIT_PROGRAMS)
	printf '%s\n' $^ | TSAN_OPTIONS=halt_on_error=1 \
	    xargs -n 1 -P 2 $(if $(EMULATOR),$(EMULATOR),setarch --addr-no-randomize)
