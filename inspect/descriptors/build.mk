DESCRIPTOR_LIBRARY := $(BUILD)/libtracegc-descriptors.so

# Without debug information, a report names each wrapper by its symbol, as the program called it.
$(BUILD)/obj/library/inspect/descriptors/descriptors.o: LIBRARY_CFLAGS += -g0

$(DESCRIPTOR_LIBRARY): $(BUILD)/obj/library/inspect/descriptors/descriptors.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now -o $@ $^ -ldl

ALL += $(DESCRIPTOR_LIBRARY)
