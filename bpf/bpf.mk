# The objects are built with -g for their BTF, which the verifier needs for global functions.
# Version 2 of the instruction set has no atomics that Linux 5.8 lacks.
BPF_SOURCES := $(call sources,bpf)
BPF_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(BPF_SOURCES))
BPF_FLAGS = -target bpf -mcpu=v2 -std=gnu11 -I. \
	$(patsubst %,-idirafter /usr/include/%,$(shell $(CC) -print-multiarch; cc -print-multiarch)) \
	$(shell $(FIND_LIBRARY) --cflags libbpf 2>/dev/null)

$(BPF_OBJECTS): PARTS_BUILT += tracer
$(BUILD)/bpf/%.o: bpf/%.c
	@mkdir -p $(@D)
	$(call show,BPF) $(CLANG) $(BPF_FLAGS) $(WARNINGS) -O2 -g -fdebug-compilation-dir=. \
		-fno-stack-protector -MMD -MP -c -o $@ $<

# This file includes the objects byte for byte.
$(BUILD)/obj/tracer/capture/probe/runtime.o $(BUILD)/sanitized/tracer/capture/probe/runtime.o: $(BPF_OBJECTS)
