# make             the programs, in build/bin; the library, in build/lib and build/python
# make tracer, symgen, library    one of those; doc/building.md says what each needs
# make install     honours PREFIX, DESTDIR, LIBDIR and PYTHONDIR
# make static      a tracer in one file, with the shipped profiles in it: build/static/cephtrace
# make image       a container image of that, in build/image; PROFILES=DIR adds your own profiles
# make deb, rpm    packages, in build/packages
# make profiles    regenerates the shipped profiles
# tests/tests.mk adds demo, check, test, test-one, lint, fuzz, faults, bench and soak.
# V=1 shows the commands. WERROR=1 makes warnings errors, as in CI.

PREFIX ?= /usr/local
BUILD ?= build
CLANG ?= clang
PKG_CONFIG ?= pkg-config
STRIP ?= $(shell $(CC) -print-prog-name=strip)
CFLAGS ?= -O2 -g
# The distribution's own, since another on the PATH would not see the packages that it installs.
PYTHON ?= /usr/bin/python3

BIN := $(BUILD)/bin
IS_CROSS_BUILD := $(filter-out $(shell uname -m)-%,$(shell $(CC) -dumpmachine 2>/dev/null))
SHARE = $(DESTDIR)$(PREFIX)/share
WARNINGS := -Wall -Wextra $(if $(filter 1,$(WERROR)),-Werror) -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -I. -DBUILD_DIR='"$(BUILD)"' $(LIBRARY_CFLAGS)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

quote = '$(subst ','\'',$(1))'
# Before make 4.4, $(shell) does not see a variable that is set on make's command line.
FIND_LIBRARY = PKG_CONFIG_PATH=$(call quote,$(PKG_CONFIG_PATH)) $(PKG_CONFIG)

# Of the libraries that are there, since one that is missing may not be needed. It is asked once.
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := $$(find_cflags))$(LIBRARY_CFLAGS)
find_cflags = $(strip $(shell for name in $(TRACER_LIBRARIES) $(SYMGEN_LIBRARIES); do \
	$(FIND_LIBRARY) --cflags $$name 2>/dev/null; done))

# Older packages of libdeflate have no file for pkg-config. A libbpf that was built by hand may be
# only static, and then needs its own libraries too.
link_flags = $(shell $(FIND_LIBRARY) --libs $(filter-out libdeflate,$(1))) \
	$(if $(filter libdeflate,$(1)),$(shell $(FIND_LIBRARY) --libs libdeflate 2>/dev/null || \
		echo -ldeflate)) \
	$(if $(filter libbpf,$(1)),-Xlinker --as-needed $(shell $(FIND_LIBRARY) --libs --static libbpf))
# The loader must find a library where PKG_CONFIG_PATH did.
with_run_path = $(1) \
	$(if $(IS_CROSS_BUILD),,$(patsubst -L%,-Xlinker -rpath=%,$(sort $(filter -L%,$(1)))))
libraries = $(call with_run_path,$(call link_flags,$(1)))

# A target adds the parts that it builds to PARTS_BUILT, which its prerequisites inherit. So all
# that a goal needs is checked before its first step, and nothing if it is up to date.
check_parts = $(eval PARTS_CHECKED += $(1))$(if $(shell \
	$(foreach name,CC CLANG PKG_CONFIG PKG_CONFIG_PATH CPPFLAGS CFLAGS LDFLAGS STATIC_LIBRARIES, \
		$(name)=$(call quote,$($(name)))) schema/base/requirements.sh $(1) && echo ok),, \
	$(error doc/building.md has the requirements, and what to do on an older distribution))
check_requirements = $(if $(filter-out $(PARTS_CHECKED),$(PARTS_BUILT)),$(call \
	check_parts,$(sort $(PARTS_BUILT))))

# Every step starts with $(call show,VERB).
ifeq ($(V),1)
show = $(check_requirements)
else
show = $(check_requirements)@printf '  %-7s %s\n' '$(1)' '$@';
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
all install: PARTS_BUILT += tracer symgen library

SCHEMA_SOURCES := $(call sources,schema)
BUILTIN_SPECS := $(sort $(wildcard profiles/probes/*.yaml))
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

# The folder is a prerequisite because its time changes when a spec is removed.
$(BUILD)/obj/builtin_specs.o: $(BUILTIN_SPECS) profiles/probes
	@mkdir -p $(@D)
	$(call show,EMBED) $(call embed,builtin_specs,$(BUILTIN_SPECS))

$(addprefix $(BUILD)/,schema.a sanitized.a fuzzed.a): $(BUILD)/obj/builtin_specs.o

# $(call install_manual,NAME). The pages link to each other, so every package has all of them.
define install_manual
	umask 022 && mkdir -p "$(SHARE)/doc/$(1)/dev"
	install -m 644 doc/*.md doc/report.png doc/*.yaml "$(SHARE)/doc/$(1)"
	install -m 644 doc/dev/*.md "$(SHARE)/doc/$(1)/dev"
endef

# $(call install_program,NAME,LINKS,FILES BESIDE THE MANUAL)
define install_program
	umask 022 && mkdir -p "$(DESTDIR)$(PREFIX)/bin" "$(SHARE)/man/man1" \
		"$(SHARE)/bash-completion/completions"
	install -m 755 $(BIN)/$(1) "$(DESTDIR)$(PREFIX)/bin"
	install -m 644 $(patsubst %,$(BUILD)/man/%.1,$(1) $(2)) "$(SHARE)/man/man1"
	$(call install_manual,$(1))
	$(if $(3),install -m 644 $(3) "$(SHARE)/doc/$(1)")
	install -m 644 schema/cli/completion.bash "$(SHARE)/bash-completion/completions/$(1)"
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
