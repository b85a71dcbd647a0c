DESCRIPTOR_LIBRARY := $(BUILD)/libtracegc-descriptors.so

$(DESCRIPTOR_LIBRARY): $(BUILD)/obj/library/inspect/descriptors/descriptors.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now -o $@ $^ -ldl

ALL += $(DESCRIPTOR_LIBRARY)
