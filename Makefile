# Each folder describes its own targets in a build.mk, and adds them to these lists:
#   ALL    what plain `make` builds
#   TESTS  the phony targets that `make test` runs
#   SLOW_TESTS  those that `make test-slow` runs, for which CI has no time
# CC, CPPFLAGS, CFLAGS and LDFLAGS stay the user's: ours go in the TG_ variables.

BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

VERSION := $(shell sed -n 's/^.define TRACEGC_VERSION "\(.*\)"/\1/p' include/tracegc/version.h)

TG_WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla \
    -Wformat=2 -Wpointer-arith $(if $(WERROR),-Werror)
TG_CPPFLAGS := -D_GNU_SOURCE -I. -Iinclude
TG_CFLAGS := -std=gnu11 $(TG_WARNINGS)
COMPILE = $(CC) $(TG_CPPFLAGS) $(CPPFLAGS) $(TG_CFLAGS) $(CFLAGS) -MMD -MP
TG_CXXFLAGS := -std=gnu++17 -fsized-deallocation $(filter-out %-prototypes,$(TG_WARNINGS))
COMPILE_CXX = $(CXX) $(TG_CPPFLAGS) $(CPPFLAGS) $(TG_CXXFLAGS) $(CXXFLAGS) -MMD -MP

# For the libraries. Skylake and its heirs decode a jump anew each time if it touches a 32-byte
# boundary, which costs free() a fifth of its time. Clang and GCC spell the remedy differently.
ALIGNED_JUMPS := $(shell for pass in '' -Wa,; do flag=$${pass}-mbranches-within-32B-boundaries; \
    $(CC) -Werror $$flag -c -x c /dev/null -o /dev/null 2>/dev/null && echo $$flag && break; done)

# $(call require,HEADER,PACKAGE) is a recipe line that names the Debian package of a missing header.
require = @$(CC) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1 || \
    { echo "$(1) is missing: install the package $(2)" >&2; exit 1; }

# Flags for an inner make that uses every core, unless told otherwise, and goes on after a failure.
SIDE_BY_SIDE = -s -k --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

ALL :=
TESTS :=
SLOW_TESTS :=

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

include $(sort $(wildcard */build.mk)) $(sort $(wildcard */*/build.mk))

.PHONY: all test test-slow clean $(TESTS) $(SLOW_TESTS)
all: $(ALL)

# Suites run side by side, so that one fills the cores while another waits. Each one's output stays
# in one piece, and make names those that fail.
test: all
	@$(MAKE) $(SIDE_BY_SIDE) --output-sync=recurse $(TESTS)
	@$(MAKE) -sq all || { echo "the sources changed, or a suite outdated the build" >&2; exit 1; }

test-slow: all
	@$(MAKE) $(SIDE_BY_SIDE) --output-sync=recurse $(SLOW_TESTS)

$(TESTS) $(SLOW_TESTS): export SUITE = $@

clean:
	rm -rf $(BUILD)

# A release is unpacked in $(BUILD)/release-*. Its lists of headers name our objects too, which would
# then be rebuilt under the running tests.
-include $(shell find $(BUILD) -name 'release-*' -prune -o -name '*.d' -type f -print 2>/dev/null)
