.PHONY: bench-gc
bench-gc: $(BUILD)/libtracegc-gc.so $(BUILD)/bench/measure
	bench/gc/run $(BUILD)
