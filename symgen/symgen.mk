SYMGEN_SOURCES := $(call sources,symgen)
SYMGEN_LIBRARIES := libdw libelf libdebuginfod libarchive libdeflate libzstd yaml-0.1

.PHONY: symgen install-symgen
all: symgen
symgen: $(BIN)/cephtrace-symgen

$(BIN)/cephtrace-symgen: PARTS_BUILT += symgen
$(BIN)/cephtrace-symgen: $(call objects,$(SYMGEN_SOURCES)) $(BUILD)/schema.a
	@mkdir -p $(@D)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ \
		$(call libraries,$(SYMGEN_LIBRARIES))

install-symgen: $(BIN)/cephtrace-symgen $(BUILD)/man/cephtrace-symgen.1
	$(call install_program,cephtrace-symgen,,schema/*.schema.json)
