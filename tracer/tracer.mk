TRACER_SOURCES := $(filter-out tracer/library/%,$(call sources,tracer))
TRACER_LIBRARIES := libbpf libelf yaml-0.1 libzstd
UNITS = $(DESTDIR)$(PREFIX)/lib/systemd/system
CLASSIC_TOOLS := radostrace osdtrace kfstrace kerneltrace

.PHONY: tracer static install-tracer
all: tracer
tracer: $(BIN)/cephtrace $(addprefix $(BIN)/,$(CLASSIC_TOOLS))

$(BIN)/cephtrace: PARTS_BUILT += tracer
$(BIN)/cephtrace: $(call objects,$(TRACER_SOURCES)) $(BUILD)/schema.a
	@mkdir -p $(@D)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ \
		$(call libraries,$(TRACER_LIBRARIES))

$(addprefix $(BIN)/,$(CLASSIC_TOOLS)): | $(BIN)/cephtrace
	$(call show,LN) ln -sf cephtrace $@

static: $(BUILD)/static/cephtrace

$(BUILD)/obj/tracer/builtin_profiles.o: $(SHIPPED_PROFILES) $(sort $(dir $(SHIPPED_PROFILES)))
	@mkdir -p $(@D)
	$(call show,EMBED) $(call embed,builtin_profiles,$(SHIPPED_PROFILES))

$(BUILD)/static/cephtrace: PARTS_BUILT += tracer static
$(BUILD)/static/cephtrace: STATIC_LIBRARIES = \
	$(shell $(FIND_LIBRARY) --libs --static $(TRACER_LIBRARIES) 2>/dev/null)
$(BUILD)/static/cephtrace: $(call objects,$(TRACER_SOURCES)) \
		$(BUILD)/obj/tracer/builtin_profiles.o $(BUILD)/schema.a
	@mkdir -p $(@D)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -static -s -pthread -o $@ $^ $(STATIC_LIBRARIES)

install-tracer: tracer $(patsubst %,$(BUILD)/man/%.1,cephtrace $(CLASSIC_TOOLS))
	$(call install_program,cephtrace,$(CLASSIC_TOOLS))
	umask 022 && mkdir -p "$(UNITS)" && \
		sed 's|@PREFIX@|$(PREFIX)|' tracer/cephtrace.service.in >"$(UNITS)/cephtrace.service"

# The HTML report has these in it.
$(foreach kind,obj sanitized fuzzed,$(BUILD)/$(kind)/tracer/report/render/format_html.o): \
	tracer/report/render/page.css tracer/report/render/page.js
