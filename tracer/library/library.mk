# libcephtrace, and the Python module over it. PYTHONPATH=build/python uses them uninstalled.
SONAME := libcephtrace.so.1
LIBRARY := $(BUILD)/lib/$(SONAME)
MODULE_FILES := $(wildcard $(addprefix tracer/library/python/cephtrace/,*.py py.typed))

# No code in these folders prints or exits, so the link fails if the reader calls schema/cli.
LIBRARY_SOURCES := $(call sources,schema/base schema/row tracer/format tracer/store/codec \
	tracer/store/read tracer/problems tracer/library)
# The link drops the functions that the reader does not call, such as the codec's encoders.
SECTIONS := -ffunction-sections -fdata-sections
# Not under a sanitizer, whose functions clang leaves for the program to bring.
NO_UNDEFINED := -Wl,-z,defs

# Below /usr, each distribution has its own place: lib/x86_64-linux-gnu, or lib64.
system_lib = $(or $(addprefix lib/,$(shell $(CC) -print-multiarch)),$(patsubst .,lib,$(notdir \
	$(shell $(CC) -print-multi-os-directory))))
LIBDIR ?= $(PREFIX)/$(if $(filter /usr /usr/,$(PREFIX)),$(system_lib),lib)
PYTHONDIR ?= $(shell $(PYTHON) -B tracer/library/python/site_folder.py "$(PREFIX)" 2>/dev/null || \
	echo "$(PREFIX)/lib/python3/dist-packages")
LDCONFIG ?= ldconfig

.PHONY: library install-library install-header install-python
all: library
library: $(LIBRARY) $(BUILD)/python/cephtrace/$(SONAME)

$(BUILD)/pic/%.o: %.c
	@mkdir -p $(@D)
	$(call show,CC) $(COMPILE) -DBUILDING_LIBRARY -fPIC -fno-semantic-interposition $(SECTIONS) \
		-c -o $@ $<

$(LIBRARY): PARTS_BUILT += library
$(LIBRARY): $(LIBRARY_SOURCES:%.c=$(BUILD)/pic/%.o) tracer/library/libcephtrace.map
	@mkdir -p $(@D)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(filter %.o,$^) \
		-Wl,-soname,$(SONAME),--version-script,$(filter %.map,$^),--gc-sections \
		$(if $(findstring -fsanitize,$(CFLAGS)),,$(NO_UNDEFINED)) $(call libraries,libzstd)
	@ln -sf $(SONAME) $(@D)/libcephtrace.so

# $(call place_module,FOLDER,LIBRARY'S FOLDER). The module loads the library through a relative
# link, so it needs no search path, and the prefix can be moved.
place_module = umask 022 && mkdir -p "$(1)/cephtrace" && \
	install -m 644 $(MODULE_FILES) "$(1)/cephtrace" && \
	ln -sfn "$$(realpath -m --relative-to="$(1)/cephtrace" "$(2)")/$(SONAME)" \
		"$(1)/cephtrace/$(SONAME)"

$(BUILD)/python/cephtrace/$(SONAME): $(LIBRARY) $(MODULE_FILES)
	$(call show,MODULE) $(call place_module,$(BUILD)/python,$(BUILD)/lib) && touch $@

# The loader finds what is in /usr/local/lib only through its cache.
install-library: $(LIBRARY)
	umask 022 && mkdir -p "$(DESTDIR)$(LIBDIR)"
	install -m 755 $(LIBRARY) "$(DESTDIR)$(LIBDIR)"
	$(if $(DESTDIR),,$(if $(filter /usr/%,$(LIBDIR)),-$(LDCONFIG)))

# In a pkg-config file, a space in a path needs a backslash.
for_pkg_config = $(subst $() ,\\ ,$(1))

install-header:
	umask 022 && mkdir -p "$(DESTDIR)$(PREFIX)/include" "$(DESTDIR)$(LIBDIR)/pkgconfig"
	install -m 644 tracer/library/cephtrace.h "$(DESTDIR)$(PREFIX)/include"
	$(call install_manual,libcephtrace)
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libcephtrace.so"
	umask 022 && sed -e 's|@PREFIX@|$(call for_pkg_config,$(PREFIX))|; s|@VERSION@|$(VERSION)|' \
		-e 's|@LIBDIR@|$(call for_pkg_config,$(LIBDIR))|' tracer/library/cephtrace.pc.in \
		>"$(DESTDIR)$(LIBDIR)/pkgconfig/cephtrace.pc"

install-python:
	@test '$(origin PYTHONDIR)' != file || command -v $(PYTHON) >/dev/null || echo >&2 \
		"warning: with no $(PYTHON) to ask, the module's folder is a guess;" \
		"after installing Python, run: make install-python"
	$(call place_module,$(DESTDIR)$(PYTHONDIR),$(DESTDIR)$(LIBDIR))
