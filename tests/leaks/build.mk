# Too long for `make test`, and it installs old programs with micromamba.
LEAK_ROWS := $(patsubst %.sh,$(BUILD)/%.row,$(sort $(wildcard tests/leaks/*.sh)))

.PHONY: real-leaks real-leaks-docs
real-leaks: $(LIBRARY) $(COMMAND)
	VERBOSE=1 tests/leaks/run $(BUILD)

# Rewrites the manual's table from the last `make real-leaks`. Its rows are the ones that start with
# a link.
real-leaks-docs:
	cat $(LEAK_ROWS) >$(BUILD)/tests/leaks/rows
	sed -i -e '/^| \[/d' -e '/^|---|---|--:/r $(BUILD)/tests/leaks/rows' docs/real-programs.md
