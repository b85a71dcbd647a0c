# `make bench` runs everything. BENCH holds arguments for bench/run: BENCH='patterns -r 3'.
BENCH_PROGRAMS := $(addprefix $(BUILD)/bench/, \
    binary-trees containers first-touch mark patterns records scaling scenarios)
BENCH_ON_BDWGC := $(BENCH_PROGRAMS:=-bdwgc)
BENCH_PRECISE := $(BUILD)/bench/precise.md
BENCH_SHARED := bench/loops.c $(wildcard bench/*.h)

# The compiler would otherwise remove the allocations that are being measured.
BENCH_FLAGS = -O2 -fno-builtin-malloc -fno-builtin-free -pthread $(LDFLAGS)

$(BUILD)/bench/%: bench/%.c $(BENCH_SHARED)
	@mkdir -p $(@D)
	$(COMPILE) $(BENCH_FLAGS) $< bench/loops.c -Wl,--as-needed -lm -o $@

$(BUILD)/bench/%-bdwgc: bench/%.c $(BENCH_SHARED)
	@mkdir -p $(@D)
	$(COMPILE) $(BENCH_FLAGS) -include bench/bdwgc.h $< bench/loops.c -lgc -lm -o $@

# bdwgc is faster on this one when it is left to find the dead trees by itself.
$(BUILD)/bench/binary-trees-bdwgc: BENCH_FLAGS += -DBDWGC_IGNORE_FREE

$(BUILD)/bench/containers-bdwgc: BENCH_FLAGS += -Wl,--no-as-needed -lgccpp -lgc
$(BUILD)/bench/containers $(BUILD)/bench/containers-bdwgc: bench/containers.cc
	@mkdir -p $(@D)
	$(COMPILE_CXX) $< $(BENCH_FLAGS) -o $@

.PHONY: bench bench-shelf bench-programs bench-docs leak-chart
bench-programs: $(BENCH_PROGRAMS) $(BUILD)/bench/measure \
    $(if $(shell $(PKG_CONFIG) --exists bdw-gc 2>/dev/null && echo found),$(BENCH_ON_BDWGC))

bench: all bench-programs
	bench/run --build $(BUILD) $(BENCH)
	$(if $(BENCH),,$(MAKE) -s bench-precise >$(BENCH_PRECISE) && cat $(BENCH_PRECISE))

bench-shelf: $(BUILD)/libtracegc.so $(BUILD)/bench/growing-table
	bench/shelf $(BUILD)

# Rewrites the figures in README.md and docs/ from the last `make bench`.
BENCH_RESULTS ?= $(BUILD)/bench/results.json
bench-docs:
	bench/publish --precise $(BENCH_PRECISE) $(BENCH_RESULTS)

leak-chart: $(BUILD)/libtracegc.so
	bench/leak-chart $< docs/leak.svg
