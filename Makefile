# make             the programs, in build/bin; the library, in build/lib and build/python
# make install     honours PREFIX, DESTDIR, LIBDIR and PYTHONDIR
# make static      a tracer in one file, with the shipped profiles in it: build/static/cephtrace
# make image       a container image of that, in build/image; PROFILES=DIR adds your own profiles
# make deb, rpm    packages, in build/packages
# make profiles    regenerates the shipped profiles
# tests/tests.mk adds demo, check, test, lint, fuzz, bench and soak. V=1 shows the commands.

PREFIX ?= /usr/local
BUILD ?= build
CLANG ?= clang
PKG_CONFIG ?= pkg-config
STRIP ?= $(shell $(CC) -print-prog-name=strip)
CFLAGS ?= -O2 -g
# The distribution's own, since another on the PATH would not see the packages that it installs.
PYTHON ?= /usr/bin/python3

BIN := $(BUILD)/bin
IS_CROSS_BUILD := $(filter-out $(shell cc -dumpmachine 2>/dev/null),$(shell $(CC) -dumpmachine))
SHARE = $(DESTDIR)$(PREFIX)/share
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I. -DBUILD_DIR='"$(BUILD)"'
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
libraries = $(shell $(PKG_CONFIG) --libs $(1))

ifeq ($(V),1)
show =
else
show = @printf '  %-7s %s\n' '$(1)' '$@';
endif

# A line that starts with $(SHARING) shares the jobs with a $(SUBMAKE) in it. One with a plain + or
# $(MAKE) would also be run by `make -n`.
SHARING = $(if $(findstring n,$(firstword -$(MAKEFLAGS))),,+)
SUBMAKE = $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

.PHONY: all install clean
.DELETE_ON_ERROR:
all:

SCHEMA_SOURCES := $(call sources,schema)
SHIPPED_PROFILES := $(sort $(shell find profiles/debian -name '*.yaml'))

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(call show,CC) $(COMPILE) -c -o $@ $<

$(BUILD)/%.a:
	@rm -f $@
	$(call show,AR) $(AR) rcs $@ $^

$(BUILD)/schema.a: $(call objects,$(SCHEMA_SOURCES))

# $(call embed,SYMBOL,FILES) assembles the name and the text of each file, then an empty name.
embed = { printf '.section .rodata\n.globl $(1)\n$(1):\n'; \
	printf '.asciz "%s"\n.incbin "%s"\n.byte 0\n' $(foreach file,$(2),$(file) $(file)); \
	printf '.byte 0\n.section .note.GNU-stack,"",%%progbits\n'; } | $(CC) -c -x assembler -o $@ -

# Its pages link to each other, so each package that needs one has them all.
MANUAL := doc/*.md doc/report.png doc/*.yaml

# $(call install_program,NAME,LINKS,FILES BESIDE THE MANUAL)
define install_program
	umask 022 && mkdir -p "$(DESTDIR)$(PREFIX)/bin" "$(SHARE)/man/man1" "$(SHARE)/doc/$(1)" \
		"$(SHARE)/bash-completion/completions"
	install -m 755 $(BIN)/$(1) "$(DESTDIR)$(PREFIX)/bin"
	install -m 644 $(patsubst %,$(BUILD)/man/%.1,$(1) $(2)) "$(SHARE)/man/man1"
	install -m 644 $(MANUAL) $(3) "$(SHARE)/doc/$(1)"
	install -m 644 schema/base/completion.bash "$(SHARE)/bash-completion/completions/$(1)"
	for name in $(2); do ln -sf $(1) "$(DESTDIR)$(PREFIX)/bin/$$name" && \
		ln -sf $(1) "$(SHARE)/bash-completion/completions/$$name" || exit; done
endef

include bpf/bpf.mk symgen/symgen.mk tracer/tracer.mk tracer/library/library.mk doc/man/man.mk \
	profiles/profiles.mk tracer/image/image.mk tests/tests.mk

install: install-tracer install-symgen install-profiles install-library install-header \
	install-python

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
