# Unit tests: each tests/unit/test_*.c is a cmocka program, linked with the other files of that
# folder and with whatever it uses of the product, all built with the sanitizers.
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1
sanitized = $(patsubst %.c,$(BUILD)/sanitized/%.o,$(1))

UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(UNIT_SOURCES))
UNIT_PRODUCT := $(filter-out %/main.c,$(SCHEMA_SOURCES) $(TRACER_SOURCES) $(SYMGEN_SOURCES))

$(BUILD)/sanitized/%.o: %.c
	@mkdir -p $(@D)
	$(call show,CC) $(COMPILE) $(SANITIZE) -c -o $@ $<

$(BUILD)/sanitized.a: $(call sanitized,$(UNIT_PRODUCT) $(UNIT_SUPPORT))

$(UNIT_TESTS) test-programs: PARTS_BUILT += tracer symgen unit-tests
$(UNIT_TESTS): $(BUILD)/unit/%: $(BUILD)/sanitized/tests/unit/%.o $(BUILD)/sanitized.a
	@mkdir -p $(@D)
	$(call show,LINK) $(CC) $(SANITIZE) -pthread -o $@ $(filter %.o,$^) $(filter %.a,$^) \
		$(WRAPPED:%=-Wl,--wrap=%) $(call libraries,cmocka $(TRACER_LIBRARIES) $(SYMGEN_LIBRARIES))

# The archive lacks the library's own files. Its test makes allocations fail.
$(BUILD)/unit/test_library: $(call sanitized,$(call sources,tracer/library))
$(BUILD)/unit/test_library: WRAPPED := calloc reallocarray strdup
$(BUILD)/unit/test_list_walk: WRAPPED := process_vm_readv

.PHONY: unit-tests
unit-tests: $(UNIT_TESTS)

# Fuzzers: each tests/fuzz/fuzz_*.c is one for libFuzzer.
FUZZ_FLAGS := -fsanitize=fuzzer-no-link $(SANITIZE)
FUZZERS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600

$(BUILD)/fuzzed/%.o: %.c
	@mkdir -p $(@D)
	$(call show,CC) $(CLANG) $(LANGUAGE) $(WARNINGS) -g -MMD -MP $(FUZZ_FLAGS) -c -o $@ $<

$(BUILD)/fuzzed.a: $(patsubst %.c,$(BUILD)/fuzzed/%.o,$(filter-out symgen/dwarf/% symgen/elf/% \
	symgen/input/% tracer/capture/probe/runtime.c,$(UNIT_PRODUCT)) tests/fuzz/harness.c)

$(FUZZERS): PARTS_BUILT += tracer
$(FUZZERS): $(BUILD)/fuzz/%: $(BUILD)/fuzzed/tests/fuzz/%.o $(BUILD)/fuzzed.a
	@mkdir -p $(@D)
	$(call show,LINK) $(CLANG) -fsanitize=fuzzer $(SANITIZE) -o $@ $^ \
		$(call libraries,$(TRACER_LIBRARIES))

.PHONY: fuzzers fuzz
fuzzers: $(FUZZERS)
fuzz:
	$(SHARING)@$(SUBMAKE) fuzzers
	@FUZZ_SECONDS=$(FUZZ_SECONDS) CEPHTRACE_BIN=$(BIN) $(PYTHON) -B -m pytest -qs tests/fuzz

# Writes the traces that tests/cli reads. Linking with zstd alone keeps the store free of the rest.
$(BUILD)/fixtures/make_trace: $(call objects,$(call sources,tracer/store/codec tracer/store/write) \
		$(addprefix tests/fixtures/,make_trace.c trace_backlog.c trace_script.c trace_workload.c)) \
		$(BUILD)/schema.a
	@mkdir -p $(@D)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libraries,libzstd)

# Walks the lists of a profile for tests/cli, as the tracer would.
$(BUILD)/fixtures/walk_list: $(call objects,tests/fixtures/walk_list.c $(addprefix tracer/capture/,\
		poll/list_walk.c poll/remote_read.c plan/plan.c plan/plan_terms.c plan/hit_decoder.c \
		host/procfs.c)) $(BUILD)/schema.a
	@mkdir -p $(@D)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libraries,libelf yaml-0.1)

# Linting. A stamp records each file that passed clang-tidy. The file is checked again only when it
# changes, or a header that it includes does.
C_FILES := $(sort $(shell find bpf schema symgen tracer tests -name '*.[ch]'))
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
PYTHON_FILES := $(sort $(shell find schema symgen tracer tests -name '*.py') tests/lab/lab)
SHELL_FILES := $(sort $(shell find profiles schema symgen tracer tests -name '*.*sh') .ci/run)

# The analyser gives up on a function after this many steps. Its own default is three times as many.
ANALYZER_NODES ?= 75000
# Huge pages save the analyser about a seventh of its time.
$(BUILD)/tidy/%.ok: export GLIBC_TUNABLES = glibc.malloc.hugetlb=1
$(BUILD)/tidy/%.ok: TIDY_FLAGS = $(if $(filter bpf/%,$<),$(BPF_FLAGS),$(LANGUAGE))
$(BUILD)/tidy/%.ok: %.c .clang-tidy
	@mkdir -p $(@D)
	$(call show,TIDY) clang-tidy --quiet $< -- $(TIDY_FLAGS) \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES) >$@.log 2>&1 || \
		{ cat $@.log; exit 1; }
	@$(CLANG) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@mv $@.log $@

.PHONY: lint lint-format lint-structure lint-tidy lint-shell lint-python lint-types
lint: lint-format lint-structure lint-tidy lint-shell lint-python lint-types
lint-format:
	$(call show,FORMAT) clang-format --dry-run --Werror $(C_FILES)
lint-structure:
	$(call show,INCLUDE) $(PYTHON) -B tests/lint/structure.py
lint-tidy: $(TIDY_STAMPS)
lint-shell:
	$(call show,SHELL) shellcheck $(SHELL_FILES)
lint-python:
	$(call show,PYTHON) $(PYTHON) -m flake8 $(PYTHON_FILES)
lint-types:
	$(call show,MYPY) $(PYTHON) -B -m mypy --strict --python-version 3.9 --no-error-summary \
		--cache-dir $(BUILD)/mypy $(filter tracer/%,$(PYTHON_FILES))

# What sudo builds is handed back, so that a plain `make` still works afterwards.
HAND_BACK = trap 'test -z "$$SUDO_UID" || chown -R "$$SUDO_UID:$$SUDO_GID" $(BUILD) profiles' EXIT; \
	trap 'exit 130' INT TERM;

.PHONY: test-programs demo check test test-one test-builds test-toolchains
test-programs: all unit-tests $(BUILD)/fixtures/make_trace $(BUILD)/fixtures/walk_list

demo:
	@tests/lab/install_prerequisites.sh demo
	$(SHARING)@$(HAND_BACK) $(SUBMAKE) all && $(PYTHON) -B tests/lab/demo.py

check:
	$(SHARING)@$(SUBMAKE) test-programs
	@BUILD=$(BUILD) $(PYTHON) -B tests/run.py unit cli

test:
	@tests/lab/install_prerequisites.sh test
	$(SHARING)@$(HAND_BACK) $(SUBMAKE) test-programs fuzzers && \
		BUILD=$(BUILD) $(PYTHON) -B tests/run.py lint unit cli browser fuzz lab live vm

# TEST is the source of a unit test, or arguments for pytest. Only what that needs is built.
ONE_UNIT_TEST = $(filter $(UNIT_TESTS),$(TEST:tests/unit/%.c=$(BUILD)/unit/%))
test-one:
	$(if $(TEST),,$(error Name a test, such as TEST=tests/unit/test_join.c or TEST=tests/cli/test_info.py))
	$(SHARING)@$(HAND_BACK) $(SUBMAKE) $(or $(ONE_UNIT_TEST),all $(BUILD)/fixtures/make_trace \
		$(BUILD)/fixtures/walk_list $(if $(filter tests/fuzz%,$(TEST)),fuzzers))
	@set -f; $(or $(ONE_UNIT_TEST),CEPHTRACE_BIN=$(BIN) $(PYTHON) -B -m pytest -q $(TEST))

test-builds:
	@tests/lab/install_prerequisites.sh test
	$(SHARING)@$(HAND_BACK) $(SUBMAKE) test-programs && \
		CEPHTRACE_BIN=$(BIN) $(PYTHON) -B tests/builds/campaign.py $(LTO)

test-toolchains:
	@tests/lab/install_prerequisites.sh test
	$(SHARING)@$(HAND_BACK) $(SUBMAKE) all && \
		CEPHTRACE_BIN=$(BIN) $(PYTHON) -B -m pytest -q tests/toolchains

$(BUILD)/bench/bare_dwarf: $(call objects,tests/bench/bare_dwarf.c)
	@mkdir -p $(@D)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libraries,libdw)

$(BUILD)/bench/empty_probes: $(call objects,tests/bench/empty_probes.c $(addprefix tracer/capture/,\
		probe/uprobe.c probe/perf_probe.c host/attach_failure.c host/privileges.c host/procfs.c)) \
		$(BUILD)/schema.a
	@mkdir -p $(@D)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(call libraries,libbpf libelf)

# FAULTS is the arguments of tests/faults/campaign.py.
FAULTS ?= run --half score
.PHONY: faults
faults:
	@tests/lab/install_prerequisites.sh faults
	$(SHARING)@$(HAND_BACK) $(SUBMAKE) all && set -f && \
		CEPHTRACE_BIN=$(BIN) $(PYTHON) -B tests/faults/campaign.py $(FAULTS)

.PHONY: bench-programs bench soak
bench-programs: all $(addprefix $(BUILD)/,bench/bare_dwarf bench/empty_probes fixtures/make_trace)

bench:
	@tests/lab/install_prerequisites.sh bench
	$(SHARING)@$(HAND_BACK) $(SUBMAKE) bench-programs && \
		CEPHTRACE_BIN=$(BIN) $(PYTHON) -B tests/bench/bench.py $(PARTS)

soak:
	@tests/lab/install_prerequisites.sh bench
	$(SHARING)@$(HAND_BACK) $(SUBMAKE) all && \
		CEPHTRACE_BIN=$(BIN) $(PYTHON) -B tests/bench/soak.py $(MINUTES)
