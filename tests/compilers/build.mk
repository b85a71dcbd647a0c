.PHONY: test-compilers-all
test-compilers: $(LIBRARY)
	BUILD=$(BUILD) tests/compilers/run calls 37

# Too long for `make test`.
test-compilers-all: $(LIBRARY)
	BUILD=$(BUILD) VERBOSE=1 tests/compilers/run calls
	BUILD=$(BUILD) VERBOSE=1 tests/compilers/run steps 53

TESTS += test-compilers
