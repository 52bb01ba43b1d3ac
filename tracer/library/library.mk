# libcephtrace, and the Python module over it. PYTHONPATH=build/python uses them uninstalled.
SONAME := libcephtrace.so.1
LIBRARY := $(BUILD)/lib/$(SONAME)
MODULE_FILES := $(wildcard $(addprefix tracer/library/python/cephtrace/,*.py py.typed))

# Nothing that prints or exits is among these, so the link fails if the reader comes to need that.
LIBRARY_SOURCES := $(call sources,tracer/library) schema/base/json.c \
	tracer/format/scalar_format.c \
	schema/base/arena.c schema/base/bit_set.c schema/base/buffer.c schema/base/error.c \
	schema/base/hash_map.c schema/base/memory.c schema/base/utf8.c schema/row/fields.c \
	schema/row/row.c schema/row/stage.c tracer/format/escape.c tracer/format/field_format.c \
	tracer/format/row_data.c tracer/format/value_format.c tracer/store/codec/byte_codes.c \
	tracer/store/codec/chunk_header.c tracer/store/codec/column_reader.c \
	tracer/store/codec/declaration.c tracer/store/codec/dictionary.c \
	tracer/store/codec/metadata_set.c tracer/store/codec/numbers.c \
	tracer/store/codec/varints.c tracer/store/read/chunk_index.c \
	tracer/store/read/chunk_scanner.c schema/base/disk_reserve.c \
	tracer/problems/problems.c tracer/store/read/input_window.c tracer/store/read/merge.c \
	tracer/store/read/reader.c tracer/store/read/row_chunk.c \
	tracer/store/read/serial_index.c tracer/store/read/spool.c
# The store's files have the writer's half too, which is dropped along with what it refers to.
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
	$(call show,CC) $(COMPILE) -fPIC -fno-semantic-interposition $(SECTIONS) -c -o $@ $<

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
