#include "tracer/capture/probe/kernel_symbols.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/capture/probe/perf_probe.h"

/* The functions of one source file lie together, within this many bytes. */
#define MAX_DISTANCE_BYTES (256 << 10)

struct kallsyms_line {
	uint64_t address;
	size_t position; /* of the line in the text */
	char name[KERNEL_NAME_BYTES], module[64];
};

/* Finds the next function called NAME, with or without a suffix such as .isra.0. */
static bool next_line(const char *kallsyms, const char **rest, const char *name,
		      struct kallsyms_line *line)
{
	size_t length = strlen(name);

	for (const char *found; (found = strstr(*rest, name));) {
		const char *start = found, *end = found + strcspn(found, "\n");
		const char *module = memchr(found, '[', (size_t)(end - found));

		*rest = end;
		if (found - kallsyms < 4 || found[-1] != ' ' ||
		    (found[-2] != 't' && found[-2] != 'T') || !strchr(".\t\n", found[length]))
			continue;
		while (start > kallsyms && start[-1] != '\n')
			start--;
		*line = (struct kallsyms_line){ .address = strtoull(start, NULL, 16),
						.position = (size_t)(start - kallsyms) };
		snprintf(line->name, sizeof(line->name), "%.*s", (int)strcspn(found, "\t\n"),
			 found);
		if (module)
			snprintf(line->module, sizeof(line->module), "%.*s",
				 (int)strcspn(module + 1, "]\n"), module + 1);
		return true;
	}
	return false;
}

/* LTO adds these suffixes to a function's name without changing its arguments. */
static bool is_whole_function(const char *suffix)
{
	const char *number = !strncmp(suffix, ".llvm.", 6)	  ? suffix + 6
			     : !strncmp(suffix, ".lto_priv.", 10) ? suffix + 10
								  : suffix;

	return !number[strspn(number, "0123456789")];
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/* In bytes of code. If addresses are hidden, in bytes of kallsyms, which is sorted by address. */
static uint64_t distance_between(const struct kallsyms_line *a, const struct kallsyms_line *b)
{
	return a->address ? distance(a->address, b->address) : distance(a->position, b->position);
}

static bool find_neighbour(const char *kallsyms, const struct kernel_function *function,
			   struct kallsyms_line *line)
{
	for (const char *rest = kallsyms; next_line(kallsyms, &rest, function->neighbour, line);) {
		if ((!*line->module || !strcmp(line->module, function->module)) &&
		    is_whole_function(line->name + strlen(function->neighbour)))
			return true;
	}
	return false;
}

static bool explain_absence(const struct kernel_function *function, const char *clone,
			    struct error *err)
{
	if (*clone)
		error_set(err,
			  "the compiler cloned %s in module %s as %s, whose arguments may differ",
			  function->name, function->module, clone);
	else
		error_set(err, "this kernel has no function %s in %s: it was inlined or renamed",
			  function->name, function->module);
	return error_remedy(err, "Use another build of the kernel, or trace the OSDs instead.");
}

bool kernel_symbol_find(const char *kallsyms, const struct kernel_function *function,
			struct kernel_symbol *symbol, struct error *err)
{
	struct kallsyms_line neighbour, line, best = { 0 };
	char clone[KERNEL_NAME_BYTES] = "";
	size_t count = 0;

	if (!find_neighbour(kallsyms, function, &neighbour))
		return explain_absence(&(struct kernel_function){ .name = function->neighbour,
								  .module = function->module },
				       "", err);
	for (const char *rest = kallsyms; next_line(kallsyms, &rest, function->name, &line);) {
		const char *suffix = line.name + strlen(function->name);

		if (strcmp(line.module, neighbour.module) != 0 || strstr(suffix, ".cold"))
			continue;
		count += is_whole_function(suffix);
		if (!*line.module && distance_between(&line, &neighbour) > MAX_DISTANCE_BYTES)
			continue;
		if (!is_whole_function(suffix))
			memcpy(clone, line.name, sizeof(clone));
		else if (!*best.name ||
			 distance_between(&line, &neighbour) < distance_between(&best, &neighbour))
			best = line;
	}
	/* Some callers may use the clone, and their requests would be missed. */
	if (!*best.name || *clone)
		return explain_absence(function, clone, err);
	if (count > 1 && !best.address) {
		error_set(err, "this kernel has %zu functions called %s, and hides their addresses",
			  count, function->name);
		return error_remedy(err, "Set kernel.kptr_restrict to 1, and run with CAP_SYSLOG.");
	}
	symbol->address = best.address;
	snprintf(symbol->name, sizeof(symbol->name), "%.30s%s%.90s", best.module,
		 *best.module ? ":" : "", best.name);
	return true;
}

int kernel_symbol_attach(const struct kernel_symbol *symbol, int program_fd, struct error *err)
{
	const char *colon = strchr(symbol->name, ':');
	int link = perf_probe_attach_kprobe(program_fd, symbol->address ? NULL : symbol->name,
					    symbol->address, err);

	/* Some kernels reject the form module:name, so try the bare name. */
	if (link < 0 && !symbol->address && err->code == ENOENT && colon)
		link = perf_probe_attach_kprobe(program_fd, colon + 1, 0, err);
	if (link < 0)
		error_wrap(err, "%s", symbol->name);
	return link;
}
