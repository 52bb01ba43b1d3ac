#include "symgen/compile/compile.h"

#include "schema/base/log.h"
#include "schema/base/utf8.h"
#include "schema/ceph_version.h"
#include "symgen/compile/alternatives.h"
#include "symgen/compile/constants.h"
#include "symgen/compile/fields.h"
#include "symgen/compile/spans.h"
#include "symgen/elf/machine_code.h"

/* Enough to tell that a site is where the profile means it to be. */
#define SITE_BYTES 4

struct compiler {
	struct module *module;
	struct profile *profile;
	struct resolver resolver;
	const struct spec **specs; /* those that apply */
	size_t spec_count;
};

static void compiler_release(struct compiler *compiler)
{
	if (compiler->resolver.types)
		type_finder_destroy(compiler->resolver.types);
	free(compiler->resolver.containers);
	free(compiler->specs);
}

bool spec_applies(const struct spec *spec, const struct elf_file *file)
{
	return !spec->marker || elf_file_section_contains(file, ".rodata", spec->marker);
}

/* Makes room in the profile for all that the specs could add. False if that is nothing. */
static bool select_specs(struct compiler *compiler, const struct spec_set *specs)
{
	struct resolver *resolver = &compiler->resolver;
	struct profile *profile = compiler->profile;
	size_t probes = 0, constants = 0, spans = 0;

	for (size_t i = 0; i < specs->count; i++) {
		const struct spec *spec = &specs->items[i];

		if (!spec_applies(spec, compiler->module->binary->file))
			continue;
		*APPEND(compiler->specs, compiler->spec_count) = spec;
		probes += spec->probe_count;
		spans += spec->span_count;
		constants += spec->constant_count;
	}
	/* A user's specs come last, and their types overrule the built-in ones. */
	for (size_t i = compiler->spec_count; i-- > 0;) {
		for (size_t j = 0; j < compiler->specs[i]->container_count; j++)
			*APPEND(resolver->containers, resolver->container_count) =
				&compiler->specs[i]->containers[j];
	}
	profile->probes = arena_alloc(&profile->arena, probes, sizeof(*profile->probes));
	profile->constants = arena_alloc(&profile->arena, constants, sizeof(*profile->constants));
	profile->spans = arena_alloc(&profile->arena, spans, sizeof(*profile->spans));
	return probes || constants;
}

static bool compile_sites(const struct roots *roots, struct probe *probe, struct error *err)
{
	const struct instance_list *instances = &roots->function->instances;
	const struct binary *binary = roots->module->binary;

	if (instances->count > YAML_MAX_ITEMS)
		return error_set(err, "%s is inlined in %zu places; the limit is %d",
				 probe->function, instances->count, YAML_MAX_ITEMS);
	probe->sites = arena_alloc(roots->arena, instances->count, sizeof(*probe->sites));
	for (size_t i = 0; i < instances->count; i++) {
		struct site *site = &probe->sites[probe->site_count++];
		uint64_t vaddr = machine_code_probe_vaddr(binary, instances->items[i].vaddr);

		site->byte_count = binary_read(binary, vaddr, site->bytes, SITE_BYTES);
		if (!site->byte_count || !binary_is_code(binary, vaddr) ||
		    !binary_file_offset(binary, vaddr, &site->file_offset))
			return error_set(err,
					 "the debug data puts %s at 0x%llx, where the file has "
					 "no code",
					 probe->function, (unsigned long long)vaddr);
		roots_locate(roots, &instances->items[i], site);
	}
	return true;
}

static void warn_of_inference(const struct profile *profile, const struct probe *probe,
			      const struct instance_list *instances)
{
	size_t count = 0;

	for (size_t i = 0; i < instances->count; i++)
		count += instances->items[i].is_inferred;
	if (count)
		log_warning("%s: probe %s: the debug data does not mark the start of %zu inlined "
			    "call%s, so the code was used; check the rows against a known workload",
			    profile->file, probe->name, count, count == 1 ? "" : "s");
}

static bool compile_function(struct compiler *compiler, const struct probe_spec *spec,
			     struct probe *probe, struct error *err)
{
	RELEASED_BY(function_release) struct function function = { 0 };
	RELEASED_BY(roots_release)
	struct roots roots = { .arena = &compiler->profile->arena,
			       .module = compiler->module,
			       .function = &function };
	Dwarf_Die origin;

	if (!function_find(compiler->module, probe->function, &function, err))
		return false;
	origin = die_origin(&function.instances.items[0].die);
	type_finder_prefer(compiler->resolver.types, &origin);
	if (!fields_compile(&compiler->resolver, &roots, &spec->fields, &probe->fields, err) ||
	    !compile_sites(&roots, probe, err))
		return false;
	warn_of_inference(compiler->profile, probe, &function.instances);
	return true;
}

/* The labels of ceph-osd's many probes would be a tenth of its profile, and the specs have them. */
static const char *short_label(struct arena *arena, const struct probe *probe)
{
	if (!strcmp(probe->source, USER_SOURCE))
		return NULL;
	return arena_copy(arena, probe->function, strcspn(probe->function, "("));
}

static bool compile_probe(struct compiler *compiler, const struct spec *owner,
			  const struct probe_spec *spec, struct error *err)
{
	struct profile *profile = compiler->profile;
	struct error failure;

	log_progress("%s: compiling probe %s", profile->file, spec->name);
	for (size_t i = 0; i < spec->functions.count; i++) {
		struct probe probe = {
			.name = arena_strdup(&profile->arena, spec->name),
			.source = arena_strdup(&profile->arena, owner->source),
			.group = arena_strdup(&profile->arena, spec->group),
			.function = arena_strdup(&profile->arena, spec->functions.items[i]),
		};

		if (compile_function(compiler, spec, &probe, &failure)) {
			if (owner->is_built_in)
				probe.function = short_label(&profile->arena, &probe);
			profile->probes[profile->probe_count++] = probe;
			return true;
		}
		alternatives_fail(err, i, &failure);
	}
	return error_wrap(err, "probe %s", spec->name);
}

static bool compile_constant(struct compiler *compiler, const struct constant_spec *spec,
			     struct error *err)
{
	struct profile *profile = compiler->profile;
	struct named_number constant = { .name = arena_strdup(&profile->arena, spec->name) };

	if (!constant_resolve(compiler->module, &compiler->resolver, spec, &constant.number, err))
		return error_wrap(err, "constant %s", spec->name);
	profile->constants[profile->constant_count++] = constant;
	return true;
}

static bool can_do_without(bool is_optional, const struct error *err)
{
	if (is_optional)
		log_debug("leaving out %s", err->message);
	return is_optional;
}

/* Constants come last, when the units of the probed functions are there to be searched first. */
static bool compile_spec(struct compiler *compiler, const struct spec *spec, struct error *err)
{
	int64_t earlier;

	for (size_t i = 0; i < spec->probe_count; i++) {
		const struct probe_spec *probe = &spec->probes[i];

		if (profile_find_probe(compiler->profile, probe->name))
			return error_set(err, "%s: there is a probe %s already", spec->file,
					 probe->name);
		if (profile_find_span(compiler->profile, probe->name))
			return error_set(err, "%s: there is a span %s already", spec->file,
					 probe->name);
		if (!compile_probe(compiler, spec, probe, err) &&
		    !can_do_without(probe->is_optional, err))
			return false;
	}
	for (size_t i = 0; i < spec->constant_count; i++) {
		const struct constant_spec *constant = &spec->constants[i];

		if (profile_find_constant(compiler->profile, constant->name, &earlier))
			return error_set(err, "%s: there is a constant %s already", spec->file,
					 constant->name);
		if (!compile_constant(compiler, constant, err) &&
		    !can_do_without(constant->is_optional, err))
			return false;
	}
	return spans_compile(spec, compiler->profile, err);
}

/* A profile's labels are printable UTF-8, which a file name need not be. */
static const char *printable(struct arena *arena, const char *text)
{
	char *copy = arena_strdup(arena, text);
	uint32_t code_point;

	for (size_t i = 0, length = strlen(copy), size; i < length; i += size ?: 1) {
		size = utf8_decode(copy + i, length - i, &code_point);
		if (!size || utf8_is_control(code_point))
			memset(copy + i, '?', size ?: 1);
	}
	return copy;
}

static struct profile *validated(const struct profile *profile, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };

	profile_format(profile, &text);
	return profile_parse(text.bytes, text.length, "the resulting profile", err);
}

struct profile *compile_profile(const struct spec_set *specs, struct module_set *modules,
				struct module *module, struct error *err)
{
	SCOPED(profile) profile = profile_create();
	RELEASED_BY(compiler_release)
	struct compiler compiler = { .module = module, .profile = profile };
	const struct binary *binary = module->binary;

	profile->build_id = binary->file->build_id;
	profile->architecture = binary->file->architecture;
	profile->file = printable(&profile->arena, binary->name);
	profile->ceph_version = ceph_version_of(binary->file, &profile->arena);
	if (!select_specs(&compiler, specs))
		return validated(profile, err);
	if (!module_load_dwarf(module, err))
		return NULL;
	compiler.resolver.types = type_finder_create(modules, module);
	for (size_t i = 0; i < compiler.spec_count; i++) {
		if (!compile_spec(&compiler, compiler.specs[i], err))
			return NULL;
	}
	return validated(profile, err);
}
