# Included before preload/build.mk, hence the second expansion.
GC_LIBRARY := $(BUILD)/libtracegc-gc.so
GC_OBJECTS := $(patsubst %.c,$(BUILD)/obj/library/%.o,$(wildcard gc/*.c))

.SECONDEXPANSION:
$(GC_LIBRARY): $$(LIBRARY_OBJECTS) $(GC_OBJECTS) gc/exports.map
	$(link_library) -Wl,--version-script=gc/exports.map -Wl,--as-needed -pthread -ldl

ALL += $(GC_LIBRARY)
