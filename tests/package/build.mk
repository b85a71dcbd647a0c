STAGE := $(abspath $(BUILD))/tests/package

.PHONY: test-install test-deb test-rpm test-fresh

# The tree is used from another place than it was installed to.
test-install: installable
	rm -rf $(STAGE)
	$(MAKE) -s install DESTDIR="$(STAGE)/first place" PREFIX=/opt/tracegc
	mv "$(STAGE)/first place" $(STAGE)/moved
	tests/package/run $(STAGE)/moved/opt/tracegc
	$(MAKE) -s uninstall DESTDIR=$(STAGE)/moved PREFIX=/opt/tracegc
	! find $(STAGE) ! -type d | grep .

test-deb: deb
	lintian --fail-on error,warning $(BUILD)/deb/tracegc_$(VERSION)_*.changes
	rm -rf $(BUILD)/deb/unpacked
	dpkg-deb --extract $(BUILD)/deb/tracegc_$(VERSION)_*.deb $(BUILD)/deb/unpacked
	tests/package/run $(BUILD)/deb/unpacked/usr

test-rpm: rpm
	rm -rf $(BUILD)/rpm/unpacked && mkdir $(BUILD)/rpm/unpacked
	rpm2cpio $(BUILD)/rpm/RPMS/*/tracegc-$(VERSION)-*.rpm | cpio --quiet -id -D $(BUILD)/rpm/unpacked
	ln -s ../share/pkgconfig $(BUILD)/rpm/unpacked/usr/lib
	tests/package/run $(BUILD)/rpm/unpacked/usr

test-fresh:
	tests/package/fresh-debian $(BUILD)/fresh

# Other toolchains, each in its own build directory.
HARDENED = $(shell DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get $1)

.PHONY: test-clang test-hardened
test-clang:
	$(MAKE) BUILD=$(BUILD)/clang CC=clang CXX=clang++ test

test-hardened:
	$(MAKE) BUILD=$(BUILD)/hardened \
	    $(foreach flags,CPPFLAGS CFLAGS CXXFLAGS LDFLAGS,$(flags)='$(call HARDENED,$(flags))') test

TESTS += test-install
