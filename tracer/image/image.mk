# A container image of the static tracer, as an archive. PROFILES=DIR adds that folder's profiles.
IMAGE_ARCHIVE ?= $(BUILD)/image/cephtrace.tar
TAG ?= localhost/cephtrace:$(subst +,_,$(subst ~,_,$(VERSION)))
# What checks those profiles. A cross build cannot run its own.
SYMGEN ?= $(if $(IS_CROSS_BUILD),cephtrace-symgen,$(BIN)/cephtrace-symgen)
OWN_SYMGEN := $(if $(PROFILES),$(filter $(BIN)/cephtrace-symgen,$(SYMGEN)))

add_own_profiles = { command -v "$(SYMGEN)" >/dev/null || { echo >&2 \
		"cannot check the profiles: $(SYMGEN) is missing; install it, or set SYMGEN to its path"; \
		exit 1; }; } && \
	"$(SYMGEN)" --check -o "$$PROFILES" >/dev/null && $(call install_profiles,$$PROFILES,own)

.PHONY: image
image: SHARE = $$tree/usr/share
image: export TAG := $(TAG)
image: PARTS_BUILT += $(if $(OWN_SYMGEN),symgen)
image: $(BUILD)/static/cephtrace $(OWN_SYMGEN)
	@mkdir -p "$(dir $(IMAGE_ARCHIVE))"
	@tree=$$(mktemp -d) && trap 'rm -rf "$$tree"' EXIT && \
		install -D $< "$$tree/usr/bin/cephtrace" && \
		for name in $(CLASSIC_TOOLS); do ln -s cephtrace "$$tree/usr/bin/$$name" || exit; done && \
		mkdir -p "$$tree/etc/cephtrace/profiles" "$$tree/var/log/cephtrace" "$$tree/var/tmp" && \
		$(if $(PROFILES),$(add_own_profiles) &&) \
		tracer/image/write_archive.sh "$$tree" "$$TAG" "$(IMAGE_ARCHIVE)"
	@echo "  IMAGE   $$TAG, in $(IMAGE_ARCHIVE)"
