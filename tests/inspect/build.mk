# For claims.bash. Every call keeps its frame, so that the claims can name them all.
$(BUILD)/tests/inspect/%: tests/inspect/programs/%.c
	@mkdir -p $(@D)
	$(COMPILE) -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls $< -o $@

test-report: $(addprefix $(BUILD)/tests/inspect/,stacks exits services stalled_reader) \
    $(BUILD)/demos/binary-trees
