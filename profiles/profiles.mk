# The shipped profiles, and the packages. With PROFILES=DIR, `make deb` and `make rpm` build only a
# package of that folder's profiles, called cephtrace-profiles-NAME.
PACKAGES := $(BUILD)/packages
VERSION ?= $(shell sed -n 's/.*CEPHTRACE_VERSION "\(.*\)"/\1/p' schema/base/version.h)
NAME ?= $(shell basename "$$(realpath -m '$(PROFILES)')" | tr 'A-Z_ ' 'a-z--')
DEVELOPMENT_deb := dev
DEVELOPMENT_rpm := devel

# $(call install_profiles,FOLDER,NAME) keeps the folders below FOLDER.
install_profiles = mkdir -p "$(SHARE)/cephtrace/profiles/$(2)" && \
	find "$(1)/" -regextype posix-extended -iregex '.*/[0-9a-f]{8,}\.ya?ml' -printf '%P\n' | \
	while IFS= read -r file; do \
		install -D -m 644 "$(1)/$$file" "$(SHARE)/cephtrace/profiles/$(2)/$$file" || exit; done

.PHONY: profiles install-profiles install-own-profiles image-profiles deb rpm
profiles:
	@tests/lab/install_prerequisites.sh demo
	$(SHARING)@$(HAND_BACK) $(SUBMAKE) $(BIN)/cephtrace-symgen && \
		$(PYTHON) -B tests/lab/lab profiles

install-profiles:
	@umask 022 && $(call install_profiles,profiles/debian,debian)

install-own-profiles: $(BIN)/cephtrace-symgen
	@$(BIN)/cephtrace-symgen --check -o "$$PROFILES" >/dev/null
	@umask 022 && $(call install_profiles,$$PROFILES,cephtrace-profiles-$(NAME))

# make image-profiles IMAGE=NAME REPOSITORY=URL OPTIONS='--strict --format rpm'
image-profiles: $(BIN)/cephtrace-symgen
	@SYMGEN=$< profiles/from_image.sh --output $(PACKAGES) $(OPTIONS) "$$IMAGE" "$$REPOSITORY"

# $(call package,NAME,INSTALL TARGET,CONTROL FILE)
package = tree=$$(mktemp -d) && trap 'rm -rf "$$tree"' EXIT && chmod 755 "$$tree" && \
	mkdir -p $(PACKAGES) && \
	$(SUBMAKE) --silent $(2) PREFIX=/usr DESTDIR="$$tree" && \
	{ find "$$tree" -type f -perm -u+x -exec $(STRIP) {} + -o \
		-path '*/man/*.1' -exec gzip -9n {} +; } && \
	profiles/package.sh $@ '$(1)' '$(VERSION)' $(3) "$$tree" $(PACKAGES) && \
	echo "  $@     $(1) $(VERSION), in $(PACKAGES)"

ifdef PROFILES
export PROFILES
deb rpm: $(BIN)/cephtrace-symgen
	$(SHARING)@$(call package,cephtrace-profiles-$(NAME),install-own-profiles,profiles/package.control)
else
deb rpm: all $(MAN_PAGES)
	$(SHARING)@$(call package,cephtrace,install-tracer,tracer/package.control)
	$(SHARING)@$(call package,cephtrace-symgen,install-symgen,symgen/package.control)
	$(SHARING)@$(call package,cephtrace-profiles,install-profiles,profiles/package.control)
	$(SHARING)@$(call package,libcephtrace1,install-library,tracer/library/package.control)
	$(SHARING)@$(call package,libcephtrace-$(DEVELOPMENT_$@),install-header,tracer/library/header.control)
	$(SHARING)@$(call package,python3-cephtrace,install-python,tracer/library/python/package.control)
endif
