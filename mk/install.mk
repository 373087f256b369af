# `make install` and `make uninstall` follow PREFIX and DESTDIR. `make dist` packs the sources.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
OBJCOPY ?= objcopy

VERSION := $(shell sed -n 's/^.define SMALTO_VERSION "\(.*\)"/\1/p' include/smalto/version.h)
SONAME := libsmalto.so.0
SHARED_LIBRARY := libsmalto.so.$(VERSION)
SCHEMA = $(wildcard */*.schema.json)
PUBLIC_OBJECTS = $(filter $(BUILD)/src/api/public_%,$(LIBRARY_OBJECTS))

.PHONY: libraries install uninstall dist
libraries: $(BUILD)/libsmalto.a $(BUILD)/$(SHARED_LIBRARY)

# One object with all that the public functions need, in which every other name is local: so not
# even the static library can clash with a user's names.
$(BUILD)/libsmalto.o: $(BUILD)/libsmalto-internal.a
	$(call brief,link) $(CC) -r -nostdlib -o $@.all $(PUBLIC_OBJECTS) $<
	$(call brief,hide) $(OBJCOPY) --wildcard --keep-global-symbol='smalto_*' $@.all $@
	@$(RM) $@.all

$(BUILD)/libsmalto.a: $(BUILD)/libsmalto.o
	@$(RM) $@
	$(call brief,archive) $(AR) qcs $@ $<

$(BUILD)/$(SHARED_LIBRARY): $(BUILD)/libsmalto.o
	$(CC) $(SMALTO_CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) -o $@ $< $(SMALTO_LIBS)

# The program once more, to show that the shared library exports all that it needs.
$(BUILD)/smalto-shared: $(CLI_OBJECTS) $(BUILD)/$(SHARED_LIBRARY)
	$(call brief,link) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROGRAM_LIBS)

# $(call put,MODE,FOLDER,FILES) copies files, and $(call put_output,FILE,COMMAND) what a command
# prints. Destinations are quoted, so they may hold spaces.
put = install -d '$(DESTDIR)$2' && install -m $1 $3 '$(DESTDIR)$2'
put_output = $2 > $(BUILD)/output.tmp && install -D -m 644 $(BUILD)/output.tmp '$(DESTDIR)$1'

# pkg-config wants a backslash before each space in a path.
EMPTY :=
escaped = $(subst $(EMPTY) $(EMPTY),\ ,$1)
PKG_CONFIG_LINES = 'libdir=$(call escaped,$(LIBDIR))' 'includedir=$(call escaped,$(INCLUDEDIR))' '' \
	'Name: Smalto' 'Description: Probabilistic model checker for learned controllers' \
	'Version: $(VERSION)' 'Requires.private: $(PACKAGES)' 'Cflags: -I$${includedir}' \
	'Libs: -L$${libdir} -lsmalto' 'Libs.private: -fopenmp -lm'

install: | $(EARLIER_GOALS)
	@$(MAKE) $(IN_PARALLEL) all libraries
	$(call put,755,$(BINDIR),$(BUILD)/smalto)
	$(call put,644,$(LIBDIR),$(BUILD)/libsmalto.a $(BUILD)/$(SHARED_LIBRARY))
	ln -sf $(SHARED_LIBRARY) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libsmalto.so'
	$(call put,644,$(INCLUDEDIR)/smalto,include/smalto/*.h)
	$(call put_output,$(LIBDIR)/pkgconfig/smalto.pc,printf '%s\n' $(PKG_CONFIG_LINES))
	$(call put_output,$(DATADIR)/man/man1/smalto.1,$(BUILD)/smalto --manual)
	$(call put_output,$(DATADIR)/bash-completion/completions/smalto,$(BUILD)/smalto --completion bash)
	$(call put_output,$(DATADIR)/zsh/site-functions/_smalto,$(BUILD)/smalto --completion zsh)
	$(call put_output,$(DATADIR)/fish/vendor_completions.d/smalto.fish,$(BUILD)/smalto --completion fish)
	find models $(SCHEMA) -type f -exec install -D -m 644 {} '$(DESTDIR)$(DATADIR)/smalto/{}' ';'
	find LICENSE README.md CHANGELOG.md docs examples -type f ! -name '*.pyc' \
		-exec install -D -m 644 {} '$(DESTDIR)$(DATADIR)/doc/smalto/{}' ';'
	$(RM) $(BUILD)/output.tmp
	@if [ -z '$(DESTDIR)' ] && [ "$$(id -u)" -eq 0 ]; then ldconfig || true; fi

uninstall:
	$(RM) '$(DESTDIR)$(BINDIR)/smalto' \
		$(foreach name,libsmalto.a libsmalto.so $(SONAME) $(SHARED_LIBRARY) pkgconfig/smalto.pc, \
			'$(DESTDIR)$(LIBDIR)/$(name)') \
		$(foreach name,man/man1/smalto.1 bash-completion/completions/smalto \
			zsh/site-functions/_smalto fish/vendor_completions.d/smalto.fish, \
			'$(DESTDIR)$(DATADIR)/$(name)')
	$(RM) -r '$(DESTDIR)$(INCLUDEDIR)/smalto' '$(DESTDIR)$(DATADIR)/smalto' \
		'$(DESTDIR)$(DATADIR)/doc/smalto'

# The last commit, so that nothing stray or uncommitted gets into a release.
dist:
	@test -e .git || { echo 'make dist packs the last commit, so it needs a git clone.' >&2; false; }
	@mkdir -p $(BUILD)
	git archive --prefix=smalto-$(VERSION)/ -o $(BUILD)/smalto-$(VERSION).tar.gz HEAD
