# The last release is built from git history, as the reference for what must keep working.
RELEASE_COMMIT := 51364df
RELEASE := $(BUILD)/release-$(RELEASE_COMMIT)
RELEASE_IS_KNOWN := $(shell git cat-file -e '$(RELEASE_COMMIT)^{commit}' 2>/dev/null && echo yes)

$(RELEASE)/built:
	rm -rf $(@D) && mkdir -p $(@D)
	git archive $(RELEASE_COMMIT) | tar -x -C $(@D)
	$(MAKE) -C $(@D) BUILD=build CFLAGS=-Og WERROR= \
	    build/libtracegc.so build/libtracegc-precise.so build/tracegc
	touch $@

test-release: $(LIBRARY) $(COMMAND) $(BUILD)/libtracegc-precise.so \
    $(if $(RELEASE_IS_KNOWN),$(RELEASE)/built)
	tests/release/run $(BUILD) $(RELEASE)

TESTS += test-release
