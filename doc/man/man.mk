# A man page is a template into which each program's --help is put, so the two cannot differ.
# RUN is what runs the programs in a cross build, such as qemu-aarch64.
MAN_PAGES := $(patsubst %,$(BUILD)/man/%.1,cephtrace cephtrace-symgen $(CLASSIC_TOOLS))

ifeq ($(IS_CROSS_BUILD),)
all: $(MAN_PAGES)
endif

make_man_page = mkdir -p $(@D) && \
	awk -v run='$(RUN) $(BIN)/' -v name=$(basename $(@F)) -v version='$(VERSION)' \
		-f doc/man/help_to_man.awk $< >$@

$(BUILD)/man/%.1: doc/man/%.1.in doc/man/help_to_man.awk $(BIN)/%
	$(call show,MAN) $(make_man_page)

$(CLASSIC_TOOLS:%=$(BUILD)/man/%.1): $(BUILD)/man/%.1: doc/man/classic.1.in \
		doc/man/help_to_man.awk $(BIN)/cephtrace | $(BIN)/%
	$(call show,MAN) $(make_man_page)
