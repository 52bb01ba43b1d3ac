#include "tracer/capture/doctor/self_test.h"

#include <sys/auxv.h>

#include "schema/elf/elf_file.h"
#include "tracer/capture/probe/runtime.h"

__attribute__((noinline)) static void probed_function(void)
{
	volatile int work = 0;

	(void)work;
}

static bool find_site(const struct elf_file *program, uint64_t *file_offset, struct error *err)
{
	GElf_Phdr segment;
	GElf_Ehdr header;
	uint64_t vaddr;

	gelf_getehdr(program->elf, &header);
	vaddr = (uintptr_t)probed_function - getauxval(AT_ENTRY) + header.e_entry;
	if (!elf_file_segment(program, vaddr, &segment))
		return error_set(err, "cannot find this program's code in %s", program->path);
	*file_offset = vaddr - segment.p_vaddr + segment.p_offset;
	return true;
}

static bool fire(struct runtime *runtime, int program_fd, struct self_test *test, struct error *err)
{
	SCOPED(elf_file) self = elf_file_open("/proc/self/exe", err);
	void (*volatile call)(void) = probed_function;
	uint64_t file_offset = 0;
	SCOPED_FD link = -1;

	if (!self || !find_site(self, &file_offset, err))
		return false;
	link = uprobe_attach(test->method, program_fd, self->fd,
			     (struct uprobe_place){ .file_offset = file_offset },
			     (uint32_t)getpid(), err);
	if (link < 0) {
		test->failure = attach_failure_find(uprobe_attempt(test->method), err->code);
		return false;
	}
	call();
	return ring_used_bytes(runtime_ring(runtime)) ||
	       error_set(err, "a probe was attached, but it did not fire");
}

bool self_test_run(struct self_test *test, struct error *err)
{
	static const struct read_plan empty_plan;
	SCOPED(runtime)
	runtime =
		runtime_create(&(struct runtime_options){ .ring_bytes = DEFAULT_RING_BYTES }, err);
	SCOPED_FD program_fd = runtime ? runtime_load_plan(runtime, 0, &empty_plan, err) : -1;

	*test = (struct self_test){ 0 };
	if (program_fd < 0) {
		test->failure = attach_failure_find(ATTEMPT_BPF, err->code);
		return false;
	}
	test->method = runtime_uprobe_method(runtime);
	return fire(runtime, program_fd, test, err);
}
