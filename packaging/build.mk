# Installation, man pages and the packages. Everything goes below PREFIX, and refers to the
# rest by relative paths, so the installed tree can be moved.
PREFIX ?= /usr/local
SOVERSION := 0
SHARED_LIBRARIES := libtracegc libtracegc-gc libtracegc-precise
MAN_PAGES := $(addprefix $(BUILD)/man/,tracegc.1 tracegc.3 tracegc-precise.3 tracegc.7)
PC_FILES := $(addprefix $(BUILD)/pkgconfig/,tracegc.pc tracegc-gc.pc tracegc-precise.pc)

$(BUILD)/pkgconfig/%.pc: packaging/%.pc.in include/tracegc/version.h
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

# The man pages are the manual's own pages, so that nothing is documented twice.
$(BUILD)/man/tracegc.1: SUMMARY := find what a program has lost, and who holds its memory
$(BUILD)/man/tracegc.1: docs/reports.md docs/ci.md
$(BUILD)/man/tracegc.3: SUMMARY := control the conservative garbage collector
$(BUILD)/man/tracegc.3: include/tracegc/tracegc.h
$(BUILD)/man/tracegc-precise.3: SUMMARY := a copying heap for interpreters
$(BUILD)/man/tracegc-precise.3: docs/precise.md
$(BUILD)/man/tracegc.7: SUMMARY := a malloc that reclaims what the program has lost
$(BUILD)/man/tracegc.7: docs/operating.md docs/options.md docs/shelf.md docs/safety.md docs/platforms.md \
    docs/libgc.md
$(MAN_PAGES): packaging/man.awk include/tracegc/version.h
	@mkdir -p $(@D)
	awk -f packaging/man.awk -v page=$(@F) -v summary='$(SUMMARY)' -v version=$(VERSION) \
	    -v pages='$(notdir $(MAN_PAGES))' $(filter %.md %/tracegc.h,$^) >$@

# $(call installed_files,ACTION) calls ACTION with the mode, source and destination of each file.
installed_files = \
    $(call $1,755,$(BUILD)/tracegc,bin/tracegc) \
    $(foreach l,$(SHARED_LIBRARIES),$(call $1,644,$(BUILD)/$l.so,lib/$l.so.$(VERSION))) \
    $(call $1,644,$(BUILD)/libtracegc-precise.a,lib/libtracegc-precise.a) \
    $(call $1,644,$(BUILD)/libtracegc-descriptors.so,lib/tracegc/libtracegc-descriptors.so) \
    $(call $1,644,packaging/pytest_tracegc.py,share/tracegc/pytest_tracegc.py) \
    $(foreach f,$(PC_FILES),$(call $1,644,$f,lib/pkgconfig/$(notdir $f))) \
    $(foreach f,$(wildcard include/tracegc/*.h),$(call $1,644,$f,$f)) \
    $(foreach f,$(MAN_PAGES),$(call $1,644,$f,share/man/man$(subst .,,$(suffix $f))/$(notdir $f))) \
    $(foreach f,$(wildcard docs/*.md docs/*.svg),$(call $1,644,$f,share/doc/tracegc/$(notdir $f))) \
    $(foreach f,$(wildcard packaging/monitoring/*-metrics.*),$(call $1,644,$f,lib/systemd/system/$(notdir $f))) \
    $(call $1,644,packaging/monitoring/tracegc-alerts.yml,share/tracegc/tracegc-alerts.yml) \
    $(call $1,644,packaging/completion.bash,share/bash-completion/completions/tracegc)

define newline


endef
source_of = $2
install_file = install -D -m $1 $2 "$(INSTALL_ROOT)/$3"$(newline)
remove_file = rm -f "$(INSTALL_ROOT)/$3"$(newline)

# Shells that pass PREFIX=~/x unexpanded leave the tilde to us, because the paths are quoted.
INSTALL_ROOT = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
LDCONFIG = $(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || /sbin/ldconfig)

.PHONY: installable install uninstall deb rpm symbols
installable: $(call installed_files,source_of)

install: installable
	$(call installed_files,install_file)
	set -e; cd "$(INSTALL_ROOT)/lib"; for name in $(SHARED_LIBRARIES); do \
	    ln -sf $$name.so.$(VERSION) $$name.so.$(SOVERSION); \
	    ln -sf $$name.so.$(SOVERSION) $$name.so; \
	done
	$(LDCONFIG)

uninstall:
	$(call installed_files,remove_file)
	for name in $(SHARED_LIBRARIES); do \
	    rm -f "$(INSTALL_ROOT)/lib/$$name.so" "$(INSTALL_ROOT)/lib/$$name.so.$(SOVERSION)"; \
	done
	for folder in include/tracegc lib/tracegc share/tracegc share/doc/tracegc; do \
	    [ ! -d "$(INSTALL_ROOT)/$$folder" ] || \
	        rmdir --ignore-fail-on-non-empty "$(INSTALL_ROOT)/$$folder"; \
	done
	$(LDCONFIG)

# Whatever these lists hold is promised for ever: read the difference before committing it.
symbols: $(SHARED_LIBRARIES:%=$(BUILD)/%.so)
	for name in $(SHARED_LIBRARIES); do \
	    nm -D --defined-only --format=just-symbols $(BUILD)/$$name.so | LC_ALL=C sort \
	        >packaging/$$name.symbols; \
	done

deb rpm:
	packaging/build-package $@ $(VERSION) $(BUILD)/$@
