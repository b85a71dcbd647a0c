# `make lint` runs every check side by side, and repeats clang-tidy only for what has changed.
LINT := $(BUILD)/lint
LINT_FILES := $(shell find $(filter-out $(BUILD) build docs,$(patsubst %/,%,$(wildcard */))) .ci -type f)
LINT_C := $(filter %.c %.cc %.h,$(LINT_FILES))
LINT_SHELL = $(sort $(filter %.sh %.bash,$(LINT_FILES)) \
    $(shell grep -lE '^.!/(bin/|usr/bin/env )(ba)?sh$$' $(filter-out $(LINT_C),$(LINT_FILES))))
LINT_PYTHON = $(sort $(filter-out tests/%,$(filter %.py,$(LINT_FILES)) \
    $(shell grep -lE '^.!/usr/bin/.*python3' $(LINT_FILES))))
LINT_CHECKS := lint-format lint-layers lint-shell lint-python lint-headers lint-tidy lint-warnings \
    lint-glibc lint-script

.PHONY: lint lint-deep format $(LINT_CHECKS)
lint:
	@$(MAKE) $(SIDE_BY_SIDE) $(LINT_CHECKS)

# The analyzer follows paths through a function until it has spent a budget of nodes, and nearly all
# of clang-tidy's time goes to the few functions that spend it. lint-deep has Clang's own budget.
LINT_NODES := 10000
# The same goes for analyzing the tests and benchmarks, which get the other checks meanwhile.
$(LINT)/tests/%.tidy $(LINT)/bench/%.tidy: LINT_SKIPPED = ,-clang-analyzer-*
lint-deep:
	@$(MAKE) $(SIDE_BY_SIDE) BUILD=$(LINT)/deep LINT_NODES=225000 LINT_SKIPPED= lint-tidy

format:
	@clang-format -i $(LINT_C)

lint-format:
	@clang-format --dry-run --Werror $(LINT_C)

lint-layers:
	@awk -f tools/layers.awk $(LINT_C)

lint-shell:
	@shellcheck $(LINT_SHELL)

lint-python:
	@mypy --strict --scripts-are-modules --no-error-summary --cache-dir $(LINT)/mypy $(LINT_PYTHON)

lint-script:
	@tsc -p report/output/html

# A build that has WERROR already serves, and the tests then use it too.
STRICT_BUILD := $(if $(WERROR),$(BUILD),$(LINT)/build)
lint-warnings:
	@$(MAKE) BUILD=$(STRICT_BUILD) WERROR=1 all bench-programs

lint-glibc: lint-warnings
	@tools/check-glibc $(STRICT_BUILD)/libtracegc.so

lint-headers: $(patsubst %,$(LINT)/%.alone,$(filter %.h,$(LINT_C)))
$(LINT)/%.alone: %
	@mkdir -p $(@D)
	$(COMPILE) -Werror -MF $@.d -MT $@ -fsyntax-only -include $< -x c /dev/null
	@touch $@

# Our warning flags make this Clang's -Werror build too. Its stderr only counts hidden warnings.
lint-tidy: $(patsubst %,$(LINT)/%.tidy,$(filter-out %.h,$(LINT_C)))
$(LINT)/%.tidy: % .clang-tidy
	@mkdir -p $(@D)
	$(CC) $(TG_CPPFLAGS) $(LINT_CPPFLAGS) -MM -MP -MF $@.d -MT $@ $<
	clang-tidy --quiet --checks='clang-diagnostic-*$(LINT_SKIPPED)' $< -- $(TG_CPPFLAGS) $(LINT_CPPFLAGS) \
	    -Xclang -analyzer-config -Xclang max-nodes=$(LINT_NODES) \
	    $(if $(filter %.cc,$<),$(TG_CXXFLAGS),$(TG_CFLAGS)) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@
