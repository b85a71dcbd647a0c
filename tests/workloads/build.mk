# Between them: epoll, fork, signals, threads that come and go, and huge blocks.
QUICK_WORKLOADS := nginx python-threads redis xz

.PHONY: test-workloads test-workloads-stress test-matrix
test-workloads: $(BUILD)/libtracegc.so
	tests/workloads/run $<

test-workloads-stress: $(BUILD)/libtracegc.so
	tests/workloads/run --stress $<

test-workloads-quick: $(BUILD)/libtracegc.so
	tests/workloads/run --stress $< $(QUICK_WORKLOADS)

# Too long for `make test`: every case and workload under each method, with and without stress,
# and then the workloads under the audit.
test-matrix: $(BUILD)/libtracegc.so cases
	set -e; for method in auto stop $(FORCED_MARKINGS); do \
	    export TRACEGC_OPTIONS=marking=$$method; echo $$TRACEGC_OPTIONS; \
	    $(RUN_CASES) $<; \
	    TRACEGC_OPTIONS=$$TRACEGC_OPTIONS:stress=16M $(RUN_CASES) $<; \
	    tests/workloads/run $<; \
	    tests/workloads/run --stress $<; \
	done
	tests/workloads/run --audit $<

$(BUILD)/tests/workloads/leaker.so: tests/workloads/servers/leaker.c
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -shared -fPIC $< -o $@

.PHONY: test-servers
test-bind test-servers: $(LIBRARY) $(BUILD)/tests/workloads/leaker.so
	tests/workloads/servers/run $(BUILD) $(SERVERS)

test-bind: SERVERS := bind

TESTS += test-workloads-quick
SLOW_TESTS += test-bind
