LISP_OBJECTS := $(patsubst demos/lisp/%.c,$(BUILD)/demos/lisp-objects/%.o,$(wildcard demos/lisp/*.c))

$(LISP_OBJECTS): $(BUILD)/demos/lisp-objects/%.o: demos/lisp/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(PRECISE_DEBUG_FORMAT) -c $< -o $@

$(BUILD)/demos/lisp: $(LISP_OBJECTS) $(PRECISE_STATIC)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -pthread -o $@

ALL += $(BUILD)/demos/lisp
