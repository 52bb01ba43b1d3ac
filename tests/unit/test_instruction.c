/* The instruction decoder, the list of safe instructions and their effects, against objdump on
 * whole C libraries. */
#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>

#include "schema/elf/safe_instructions.h"
#include "symgen/elf/code/effects.h"
#include "symgen/elf/code/instruction.h"
#include "tests/unit/assert_text.h"
#include "tests/unit/listing.h"

/* objdump ends a direct call or jump with "ADDRESS <SYMBOL>". */
static uint64_t target_of(const char *text)
{
	static const char *const starts[] = { "j", "call", "xbegin", "b", "cb", "tb" };
	const char *end = strstr(text, " <"), *at = end;

	while (at && !strchr(" \t", at[-1]))
		at--;
	for (size_t i = 0; at && !memchr(text, '%', (size_t)(end - text)) && i < ARRAY_SIZE(starts);
	     i++) {
		if (!strncmp(text, starts[i], strlen(starts[i])))
			return strtoull(at, NULL, 16);
	}
	return 0;
}

static void assert_decodes(const struct listing *line)
{
	struct instruction found;

	if (!instruction_decode(line->architecture, line->vaddr, line->code, line->code_bytes,
				&found) ||
	    found.size_bytes != line->code_bytes || found.target != target_of(line->text) ||
	    (!strncmp(line->text, "ret", 3) && found.flow != FLOW_END))
		fail_msg("%s is not %zu bytes, to %" PRIx64, line->buffer, found.size_bytes,
			 found.target);
	assert_false(instruction_decode(line->architecture, line->vaddr, line->code,
					line->code_bytes - 1, &found));
}

static bool starts_with_any(const char *text, const char *starts)
{
	for (size_t length; *starts; starts += length + (starts[length] == '|')) {
		length = strcspn(starts, "|");
		if (!strncmp(text, starts, length))
			return true;
	}
	return false;
}

static bool changes(const struct listing *line, const struct effects *effects, const char *name)
{
	const struct cpu_register *found = register_by_name(line->architecture, name);

	return !found || effects->changed_registers >> found->dwarf_number & 1;
}

/* The whole register that NAME, such as "ah)" or "r8d", is a part of; or "". */
static const char *x86_register(const char *name)
{
	static const char *const parts[][2] = {
		{ "rax", "rax|eax|ax|al|ah" },
		{ "rbx", "rbx|ebx|bx|bl|bh" },
		{ "rcx", "rcx|ecx|cx|cl|ch" },
		{ "rdx", "rdx|edx|dx|dl|dh" },
		{ "rsi", "rsi|esi|si" },
		{ "rdi", "rdi|edi|di" },
		{ "rbp", "rbp|ebp|bp" },
		{ "rsp", "rsp|esp|sp" },
		{ "r8", "r8" },
		{ "r9", "r9" },
		{ "r10", "r10" },
		{ "r11", "r11" },
		{ "r12", "r12" },
		{ "r13", "r13" },
		{ "r14", "r14" },
		{ "r15", "r15" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (starts_with_any(name, parts[i][1]))
			return parts[i][0];
	}
	return "";
}

static size_t x86_least_bytes(const char *text)
{
	if (!starts_with_any(text, "vmovdq|vmovup|vmovap|movdq|movup|movap"))
		return strstr(text, "mov    %r") == text && !strchr("dwb", strchr(text, ',')[-1])
			       ? 8
			       : 1;
	return strstr(text, "%zmm") ? 64 : strstr(text, "%ymm") ? 32 : 16;
}

/* In AT&T's syntax, an instruction writes to its last operand. */
static bool x86_effects_agree(const struct listing *line, const struct effects *effects)
{
	const char *text = line->text + (strncmp(line->text, "lock ", 5) ? 0 : 5), *last = NULL;
	bool in_brackets = false;

	if (starts_with_any(
		    text,
		    "cmp |cmpb|cmpw|cmpl|cmpq|test|bt |btl|push|nop|cs nop|data16|xchg   %ax,%ax|"
		    "prefetch|fld|fild|mul|div|idiv") ||
	    (!strncmp(text, "imul", 4) && !strchr(text, ',')))
		return true;
	for (const char *at = text; *at && !strchr("#\n", *at); at++) {
		in_brackets = *at == '(' || (in_brackets && *at != ')');
		if (!in_brackets && strchr(" ,", *at) && !strchr(" #\n", at[1]))
			last = at + 1;
	}
	if (!last || (last[0] == '%' && last[3] != ':'))
		return !last || changes(line, effects, x86_register(last + 1));
	if (!effects->stores || !effects->store_base)
		return effects->stores;
	return !strchr(last, ',') && strtoll(last, NULL, 16) == effects->store_offset &&
	       !strcmp(x86_register(strchr(last, '(') + 2), effects->store_base->name) &&
	       effects->store_bytes >= x86_least_bytes(text);
}

/* NAME is such as "w3, ...". */
static bool arm64_changes(const struct listing *line, const struct effects *effects,
			  const char *name)
{
	char whole[8] = "sp";

	if (strncmp(name, "sp", 2) != 0)
		snprintf(whole, sizeof(whole), "%c%.*s", *name == 'w' ? 'x' : *name,
			 (int)strspn(name + 1, "0123456789"), name + 1);
	return changes(line, effects, whole);
}

static bool arm64_store_agrees(const char *text, const char *operands,
			       const struct effects *effects)
{
	const char *address = strchr(operands, '[') + 1, *offset = strpbrk(address, "#]");
	unsigned size_bytes = *operands == 'q' ? 16 : strchr("xd", *operands) ? 8 : 1;

	return effects->stores && strlen(effects->store_base->name) == strcspn(address, ",]") &&
	       !strncmp(address, effects->store_base->name, strcspn(address, ",]")) &&
	       effects->store_offset == (*offset == '#' ? strtol(offset + 1, NULL, 10) : 0) &&
	       effects->store_bytes >= size_bytes * (starts_with_any(text, "stp|stnp") ? 2 : 1);
}

/* On arm64 it writes to the first, unless it stores. */
static bool arm64_effects_agree(const struct listing *line, const struct effects *effects)
{
	const char *text = line->text, *operands = text + strcspn(text, "\t\n") + 1;

	if ((strstr(text, "]!") || strstr(text, "], ")) &&
	    !arm64_changes(line, effects, strchr(text, '[') + 1))
		return false;
	if (starts_with_any(text, "st|cas") && !arm64_store_agrees(text, operands, effects))
		return false;
	if (starts_with_any(text, "ldp|ldnp") &&
	    !arm64_changes(line, effects, strchr(text, ',') + 2))
		return false;
	return !*operands || starts_with_any(text, "st|cmp|cmn|tst|ccm") ||
	       arm64_changes(line, effects, operands);
}

struct processor {
	uint16_t machine;
	const char *unsafe;    /* how the text of some unsafe instructions starts */
	const char *transfers; /* and of those that do not just go on */
	bool (*find_effects)(const struct architecture *, const uint8_t *, size_t,
			     struct effects *);
	bool (*effects_agree)(const struct listing *, const struct effects *);
};

static void assert_agrees_with_objdump(const struct processor *processor)
{
	size_t count = 0, jumps = 0, safe = 0, unsafe = 0, known = 0;
	struct effects effects;
	struct listing line;

	for (listing_open(&line, processor->machine); listing_next(&line); count++) {
		bool is_safe = instruction_class_is_safe(
			instruction_classify(line.architecture, line.code, line.code_bytes));

		assert_decodes(&line);
		jumps += target_of(line.text) != 0;
		safe += is_safe;
		if (starts_with_any(line.text, processor->unsafe) &&
		    strncmp(line.text, "repz ret", 8) != 0) {
			unsafe++;
			if (is_safe)
				fail_msg("%s is on the list", line.buffer);
		}
		if (!processor->find_effects(line.architecture, line.code, line.code_bytes,
					     &effects))
			continue;
		known++;
		if (starts_with_any(line.text, processor->transfers) ||
		    !processor->effects_agree(&line, &effects))
			fail_msg("%s has other effects", line.buffer);
	}
	print_message("%zu instructions: %zu safe, %zu of known effects\n", count, safe, known);
	assert_true(count > 100000 && jumps > 10000 && unsafe > 1000);
	assert_true(safe > count * 3 / 4 && known > count / 2);
}

static void x86_with_its_vector_extensions(void **state)
{
	(void)state;
	assert_agrees_with_objdump(&(struct processor){
		EM_X86_64,
		"v|k|lock|rep|nopl|nopw|cs |data16 cs|notrack|bnd|syscall|hlt|ud2|int|xbegin|f|"
		"shlx|sarx|rorx|mulx|andn |bzhi|bls|pause|pushf|popf",
		"j|call|ret|syscall|hlt|ud2|int|xbegin|xabort", effects_of_x86,
		x86_effects_agree });
}

static void arm64(void **state)
{
	(void)state;
	assert_agrees_with_objdump(
		&(struct processor){ EM_AARCH64,
				     "ldxr|ldaxr|ldxp|ldaxp|stxr|stlxr|stxp|stlxp|casp|svc|brk|udf|"
				     "ret|br\t|blr|msr|aut|dmb|isb|dc\t|ptrue|whilelo|cpy|setp",
				     "b\t|b.|bl|br|cb|tbz|tbnz|ret|svc|udf|ldx|ldax|stx|stlx",
				     effects_of_arm64, arm64_effects_agree });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_with_its_vector_extensions),
		cmocka_unit_test(arm64),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
