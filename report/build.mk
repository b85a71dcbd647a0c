COMMAND := $(BUILD)/tracegc
COMMAND_SOURCES := $(wildcard report/*.c report/*/*.c) format/snapshot_encoder.c format/options.c
COMMAND_OBJECTS := $(COMMAND_SOURCES:%.c=$(BUILD)/obj/command/%.o)
COMMAND_CPPFLAGS := -DMULTIARCH='"$(shell $(CC) -print-multiarch)"'
COMMAND_LIBRARIES := -ldl -ldw -lelf -ljansson -lz -lzstd -liberty

# Of format/options.c only the table and its checks are used; the rest needs the whole library.
COMMAND_CFLAGS := -ffunction-sections
COMMAND_LDFLAGS := -Wl,--gc-sections

$(BUILD)/obj/command/%.o: %.c | $(BUILD)/obj/command/requirements
	@mkdir -p $(@D)
	$(COMPILE) $(COMMAND_CPPFLAGS) $(COMMAND_CFLAGS) -c $< -o $@

$(BUILD)/obj/command/report/output/html.o: $(wildcard report/output/html/*)
$(BUILD)/lint/report/%: LINT_CPPFLAGS := $(COMMAND_CPPFLAGS)

$(BUILD)/obj/command/requirements:
	$(call require,elfutils/libdwfl.h,libdw-dev)
	$(call require,jansson.h,libjansson-dev)
	$(call require,zlib.h,zlib1g-dev)
	$(call require,zstd.h,libzstd-dev)
	@mkdir -p $(@D) && touch $@

$(COMMAND): $(COMMAND_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $(COMMAND_LDFLAGS) -o $@ $^ $(COMMAND_LIBRARIES)

ALL += $(COMMAND)
