$(BUILD)/demos/binary-trees: demos/binary-trees/binary-trees.c $(PRECISE_STATIC)
	@mkdir -p $(@D)
	$(COMPILE) $(PRECISE_DEBUG_FORMAT) $(LDFLAGS) $< $(PRECISE_STATIC) -pthread -o $@

ALL += $(BUILD)/demos/binary-trees
