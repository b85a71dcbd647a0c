# The precise collector, as libraries that leave malloc alone.

PRECISE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard collector/precise/*.c))
PRECISE_STATIC := $(BUILD)/libtracegc-precise.a
PRECISE_SONAME := libtracegc-precise.so.0
# Valgrind 3.19 gives up on a program that has any of Clang's DWARF 5 in it.
PRECISE_DEBUG_FORMAT := $(if $(filter -g%,$(CFLAGS)),-gdwarf-4)

$(PRECISE_OBJECTS): $(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(PRECISE_DEBUG_FORMAT) -fPIC -fvisibility=hidden $(ALIGNED_JUMPS) -c $< -o $@

$(PRECISE_STATIC): $(PRECISE_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/$(PRECISE_SONAME): $(PRECISE_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(PRECISE_SONAME) -Wl,-z,defs $^ -pthread -o $@

$(BUILD)/libtracegc-precise.so: $(BUILD)/$(PRECISE_SONAME)
	ln -sf $(PRECISE_SONAME) $@

# So that -ltracegc serves every public header.
$(BUILD)/libtracegc.so: $(PRECISE_OBJECTS)

ALL += $(PRECISE_STATIC) $(BUILD)/libtracegc-precise.so
