LIBRARY := $(BUILD)/libtracegc.so
LIBRARY_SONAME := libtracegc.so.0
LIBRARY_FOLDERS := base format scan scan/* collector collector/heap collector/mark collector/policy \
    collector/shelf inspect runtime runtime/* preload preload/*
LIBRARY_SOURCES := $(wildcard $(LIBRARY_FOLDERS:%=%/*.c))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/obj/library/%.o)

# -fexceptions: cancellation and std::bad_alloc unwind through our frames.
# -fno-builtin-malloc and the like: the compiler would turn calloc's body into a call to calloc.
# _FORTIFY_SOURCE makes inline functions of the calls that we define.
LIBRARY_CFLAGS := -fPIC -fvisibility=hidden -fexceptions -fno-plt -fno-semantic-interposition \
    -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-free -U_FORTIFY_SOURCE $(ALIGNED_JUMPS)

$(BUILD)/obj/library/%.o: %.c | $(BUILD)/obj/library/requirements
	@mkdir -p $(@D)
	$(COMPILE) $(LIBRARY_CFLAGS) -c $< -o $@

$(BUILD)/obj/library/preload/redirect.o: LIBRARY_CFLAGS += -O2 -foptimize-sibling-calls
$(BUILD)/obj/library/preload/forwarding.o: LIBRARY_CFLAGS += -fsemantic-interposition

$(BUILD)/obj/library/requirements:
	$(call require,libunwind.h,libunwind-dev)
	@mkdir -p $(@D) && touch $@

# libgcc_s must precede libunwind, whose own _Unwind_* would take over the program's exceptions.
link_library = ln -sf $(@F) $@.0 && \
    $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F).0,-z,now,-z,nodelete,-z,defs \
    -o $@ $(filter %.o,$^) -Wl,--no-as-needed -lgcc_s -lunwind-generic

$(LIBRARY): $(LIBRARY_OBJECTS)
	$(link_library)

ALL += $(LIBRARY)
