# See tests/platforms/run for STORE, ONLY and MARKINGS.
.PHONY: test-platforms
test-platforms:
	BUILD=$(BUILD) tests/platforms/run $(PLATFORMS)
