.PHONY: test-models
test-models:
	tests/models/run

SLOW_TESTS += test-models
