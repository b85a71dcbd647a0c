SERVICE_TESTS := $(BUILD)/tests/service
# Every call keeps its frame, so that the claims can name them all.
SERVICE_FLAGS := -O1 -g -fno-builtin -fno-optimize-sibling-calls

$(SERVICE_TESTS)/resident: tests/service/programs/resident.c
	@mkdir -p $(@D)
	$(COMPILE) $(SERVICE_FLAGS) $< -o $@ -pthread

$(SERVICE_TESTS)/hides.so: SERVICE_FLAGS += -DHIDES
$(SERVICE_TESTS)/hides.so $(SERVICE_TESTS)/leaks.so: tests/service/programs/flaw.c
	@mkdir -p $(@D)
	$(COMPILE) $(SERVICE_FLAGS) -shared -fPIC $< -o $@

SERVICE_PARTS := $(BUILD)/tracegc $(BUILD)/libtracegc.so \
    $(addprefix $(SERVICE_TESTS)/,resident hides.so leaks.so)

.PHONY: test-service-kills
test-service: $(SERVICE_PARTS)
	BUILD=$(BUILD) tests/service/run

test-service-kills: $(SERVICE_PARTS)
	BUILD=$(BUILD) KILLS=100 tests/service/run a_daemon_killed_at_any_moment_leaves_its_leak_on_record

TESTS += test-service
