SYMGEN_SOURCES := $(call sources,symgen)
SYMGEN_LIBRARIES := libdw libelf libdebuginfod libarchive libdeflate libzstd yaml-0.1
BUILTIN_SPECS := $(sort $(wildcard profiles/probes/*.yaml))

.PHONY: symgen install-symgen
all: symgen
symgen: $(BIN)/cephtrace-symgen

# The folder is a prerequisite because its time changes when a spec is removed.
$(BUILD)/obj/symgen/builtin_specs.o: $(BUILTIN_SPECS) profiles/probes
	@mkdir -p $(@D)
	$(call show,EMBED) $(call embed,builtin_specs,$(BUILTIN_SPECS))

$(BIN)/cephtrace-symgen: PARTS_BUILT += symgen
$(BIN)/cephtrace-symgen: $(call objects,$(SYMGEN_SOURCES)) $(BUILD)/obj/symgen/builtin_specs.o \
		$(BUILD)/schema.a
	@mkdir -p $(@D)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ \
		$(call libraries,$(SYMGEN_LIBRARIES))

install-symgen: $(BIN)/cephtrace-symgen $(BUILD)/man/cephtrace-symgen.1
	$(call install_program,cephtrace-symgen,,schema/*.schema.json)
