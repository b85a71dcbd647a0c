PRECISE_BENCHES := $(BUILD)/bench/precise/garbage $(BUILD)/bench/precise/orders

$(PRECISE_BENCHES): $(BUILD)/%: %.c $(PRECISE_STATIC)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $< $(PRECISE_STATIC) -pthread -lm -o $@

# Prints Markdown tables.
.PHONY: bench-precise
bench-precise: $(PRECISE_BENCHES)
	@$(BUILD)/bench/precise/garbage
	@echo
	@$(BUILD)/bench/precise/orders

# The figures of docs/precise-benchmarks.md, beside bdwgc and the release at PRECISE_BASELINE.
PRECISE_BASELINE ?= 51364df
PRECISE_FIGURES := $(BUILD)/bench/precise
PRECISE_COMPARED := $(PRECISE_FIGURES)/gcbench $(PRECISE_FIGURES)/costs

$(PRECISE_COMPARED): $(BUILD)/%: %.c $(PRECISE_STATIC)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $< $(PRECISE_STATIC) -pthread -o $@

$(PRECISE_FIGURES)/gcbench-bdwgc: bench/precise/gcbench.c
	$(call require,gc.h,libgc-dev)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -DBDWGC $< -lgc -o $@

PRECISE_OLD := $(BUILD)/release-$(PRECISE_BASELINE)-optimised
$(PRECISE_OLD)/build/demos/binary-trees:
	mkdir -p $(PRECISE_OLD)
	git archive $(PRECISE_BASELINE) | tar -x -C $(PRECISE_OLD)
	$(MAKE) -C $(PRECISE_OLD) BUILD=build build/demos/binary-trees

$(PRECISE_OLD)/%: bench/precise/%.c $(wildcard bench/precise/*.h) \
    $(PRECISE_OLD)/build/demos/binary-trees
	$(CC) -I$(PRECISE_OLD)/include $(TG_CPPFLAGS) $(CFLAGS) $(LDFLAGS) -DBASELINE $< \
	    $(PRECISE_OLD)/build/libtracegc-precise.a -o $@

.PHONY: bench-precise-docs
bench-precise-docs: $(PRECISE_COMPARED) $(PRECISE_FIGURES)/gcbench-bdwgc \
    $(BUILD)/demos/binary-trees $(PRECISE_OLD)/gcbench $(PRECISE_OLD)/costs
	bench/publish-precise $(BUILD) $(PRECISE_OLD)
