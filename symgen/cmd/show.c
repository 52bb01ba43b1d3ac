/*
 * --show: the paths that a spec could read at one function or USDT probe. Each path goes through
 * the compiler, so the output says exactly what a spec would get.
 */
#include <errno.h>

#include "schema/cli/log.h"
#include "schema/profile/profile_load_fields.h"
#include "schema/profile/profile_primitives.h"
#include "symgen/cmd/commands.h"
#include "symgen/compile/compile.h"
#include "symgen/compile/fields.h"
#include "symgen/dwarf/listing/similar.h"
#include "symgen/dwarf/types/layout.h"
#include "symgen/dwarf/types/type.h"

#define WIDEST_PATH_COLUMN 48
#define MAX_ENUMERATORS 4
#define MAX_ROWS 100000

struct path_line {
	const char *path; /* indented for the elements of a container */
	const char *reading;
	const char *remark; /* its type, and why it cannot be read */
};

struct path_table {
	struct arena arena;
	struct path_line *rows;
	size_t count;
};

static void table_release(struct path_table *table)
{
	arena_release(&table->arena);
	free(table->rows);
}

static void print_table(const struct path_table *table)
{
	RELEASED_BY(buffer_release) struct buffer line = { 0 };
	int width = 0;

	for (size_t i = 0; i < table->count; i++) {
		if (strlen(table->rows[i].path) <= WIDEST_PATH_COLUMN)
			width = (int)max_u64(width, strlen(table->rows[i].path));
	}
	for (size_t i = 0; i < table->count; i++) {
		const struct path_line *row = &table->rows[i];

		line.length = 0;
		buffer_printf(&line, "%-*s  %-7s  %s", width, row->path, row->reading, row->remark);
		batch_print(buffer_string(&line));
	}
}

static const char *reading_of(struct arena *arena, const struct field *field)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	struct scalar_type type = field->value.type;

	if (field->kind == FIELD_BYTES || field->kind == FIELD_CSTRING)
		return "text";
	if (field->kind != FIELD_SCALAR)
		return field_kind_name(field->kind);
	if (field->enumerator_count)
		return "enum";
	if (type.kind == SCALAR_POINTER || type.kind == SCALAR_ADDRESS)
		return "pointer";
	type.shift = 0;
	scalar_type_format(type, &text);
	return arena_strdup(arena, buffer_string(&text));
}

static void append_enumerators(const struct field *field, struct buffer *out)
{
	for (size_t i = 0; i < field->enumerator_count && i <= MAX_ENUMERATORS; i++)
		buffer_printf(out, "%s%s", i ? ", " : ": ",
			      i < MAX_ENUMERATORS ? field->enumerators[i].name : "...");
}

/* A plain class is never a field, so it gets no remark on why it cannot be read. */
static bool is_plain_class(const struct field_scope *scope, struct lvalue lvalue)
{
	const struct container_spec *container;
	struct error ignored;

	return lvalue_unwrap(scope->resolver, &lvalue, &container, &ignored) && !container &&
	       type_is_record(&lvalue.type);
}

static void add_path(struct path_table *table, struct field_scope scope, const char *text,
		     const char *type, uint64_t depth);

static void add_members(struct path_table *table, const struct field_scope *scope, const char *text,
			struct lvalue lvalue, uint64_t depth)
{
	RELEASED_BY(die_list_release) struct die_list members = { 0 };

	if (!lvalue_enter_class(scope->resolver, &lvalue))
		return;
	layout_list_members(scope->resolver->types, &lvalue.type, &members);
	for (size_t i = 0; i < members.count; i++) {
		Dwarf_Die type = type_as_declared(&members.items[i]);

		add_path(table, *scope,
			 arena_printf(&table->arena, "%s.%s", text, die_name(&members.items[i])),
			 type_text(&type).text, depth);
	}
}

/* Adds a line for the path TEXT, and for DEPTH levels of members. TYPE is the declared type. */
static void add_path(struct path_table *table, struct field_scope scope, const char *text,
		     const char *type, uint64_t depth)
{
	RELEASED_BY(buffer_release) struct buffer remark = { 0 };
	struct lvalue lvalue = { 0 }, element;
	struct field field = { 0 };
	bool exists, is_read;
	struct error why;
	struct path path;

	if (table->count == MAX_ROWS)
		return;
	scope.element = &element;
	scope.arguments->use_count = 0;
	exists = path_parse(&table->arena, text, &path, &why) &&
		 field_scope_resolve(&scope, NULL, &path, &lvalue, &why);
	is_read = exists && fields_try_path(&scope, &path, &field, &why);
	buffer_append_string(&remark, type ?: type_text(&lvalue.type).text);
	if (is_read && field.kind == FIELD_ARRAY && field.max == 1 && !field.fixed_count)
		buffer_append_string(&remark, "  # only its first element");
	else if (is_read)
		append_enumerators(&field, &remark);
	else if (!exists || !is_plain_class(&scope, lvalue))
		buffer_printf(&remark, "  # %s", why.message);
	*APPEND(table->rows, table->count) = (struct path_line){
		arena_printf(&table->arena, "%*s%s", 2 * (int)scope.loop_depth, "", text),
		is_read ? reading_of(&table->arena, &field) : "-",
		arena_strdup(&table->arena, buffer_string(&remark)),
	};
	if (!depth || !exists)
		return;
	if (is_read && (field.kind == FIELD_ARRAY || field.kind == FIELD_LIST)) {
		scope.item = &element;
		if (++scope.loop_depth <= FIELD_MAX_LOOP_DEPTH)
			add_path(table, scope, REF_ITEM, NULL, depth);
	} else if (!is_read || field.value.type.kind == SCALAR_POINTER) {
		add_members(table, &scope, text, lvalue, depth - 1);
	}
}

static void add_usdt_arguments(struct path_table *table, const struct field_scope *scope)
{
	const struct usdt_probe *usdt = &scope->arguments->usdt;

	for (size_t i = 0; i < usdt->argument_count; i++) {
		const struct usdt_site *site = usdt->sites;

		while (!site->arguments[i].operand)
			site++;
		add_path(table, *scope, site->arguments[i].argument.name,
			 site->arguments[i].operand, 0);
	}
}

static void add_parameters(struct path_table *table, const struct field_scope *scope,
			   uint64_t depth)
{
	const struct die_list *parameters = &scope->arguments->function.parameters;

	for (size_t i = 0; i < parameters->count; i++) {
		Dwarf_Die type = type_as_declared(&parameters->items[i]);
		const char *name = die_name(&parameters->items[i]);

		if (name)
			add_path(table, *scope, name, type_text(&type).text, depth);
	}
}

static bool add_from_path(struct path_table *table, const struct field_scope *scope,
			  const struct show_request *request, struct error *err)
{
	struct lvalue lvalue;
	struct path path;

	if (!path_parse(&table->arena, request->path, &path, err))
		return false;
	if (!field_scope_resolve(scope, NULL, &path, &lvalue, err)) {
		similar_suggest_missing(scope->resolver->types, err);
		return false;
	}
	add_path(table, *scope, request->path, lvalue.untyped.kind ? "" : NULL, request->depth);
	return true;
}

static bool show_paths(const struct resolver *resolver, struct module *module,
		       const struct show_request *request, struct error *err)
{
	RELEASED_BY(table_release) struct path_table table = { 0 };
	RELEASED_BY(arguments_release) struct probe_arguments arguments = { 0 };
	const struct field_scope scope = { .resolver = resolver,
					   .arguments = &arguments,
					   .is_required = true };
	size_t sites;

	if (!arguments_find(&arguments, &table.arena, module, resolver->types, request->function,
			    err))
		return false;
	if (!request->path) {
		add_usdt_arguments(&table, &scope);
		add_parameters(&table, &scope, request->depth);
	} else if (!add_from_path(&table, &scope, request, err)) {
		err->code = 0;
		return false;
	}
	sites = arguments_site_count(&arguments);
	batch_print(arena_printf(&table.arena, "# %s in %s: %zu site%s", request->function,
				 module->binary->file->path, sites, sites == 1 ? "" : "s"));
	print_table(&table);
	if (table.count == MAX_ROWS)
		log_warning("stopped after %d paths; give --path, or a lower --depth", MAX_ROWS);
	return true;
}

/* Compares the names alone, without parameter lists. */
static bool is_probe_of(const struct probe_spec *probe, const char *function)
{
	size_t length = strcspn(function, "(");

	for (size_t i = 0; i < probe->functions.count; i++) {
		const char *own = probe->functions.items[i];

		if (strcspn(own, "(") == length && !strncmp(own, function, length))
			return true;
	}
	return false;
}

static void print_loss(const struct module *module, const char *group, const char *why)
{
	SCOPED_FREE char *line =
		memory_printf("# %s lacks the group %s, as %s", module->binary->name, group, why);

	batch_print(line);
}

static void print_losses(const struct resolver *resolver, struct module *module,
			 const struct spec *spec, const char *function)
{
	for (size_t i = 0; spec->is_built_in && i < spec->probe_count; i++) {
		const struct probe_spec *probe = &spec->probes[i];
		struct lost_cases cases;
		struct error why;

		if (!is_probe_of(probe, function))
			continue;
		if (compile_find_losses(resolver, module, spec, probe, &cases, &why)) {
			error_wrap(&why, "the probe %s is unavailable", probe->name);
			print_loss(module, probe->group, why.message);
		}
		for (size_t j = 0; j < cases.count; j++)
			print_loss(module, cases.items[j].group, cases.items[j].why.message);
		free(cases.items);
	}
}

/* ERR's code is ENOENT if MODULE has no such function. */
static bool show(struct binary_batch *batch, struct module *module,
		 const struct show_request *request, struct error *err)
{
	RELEASED_BY(spec_list_release) struct spec_list specs = { 0 };
	RELEASED_BY(resolver_release) struct resolver resolver = { 0 };
	bool ok;

	if (!presence_find_specs(&batch->specs, module, &specs, err))
		return false;
	resolver_init(&resolver, &specs, &batch->modules, module);
	ok = show_paths(&resolver, module, request, err);
	for (size_t i = 0; i < specs.count; i++)
		print_losses(&resolver, module, specs.items[i], request->function);
	return ok;
}

/* Returns whether the binary has the function. If not, adds its similar names to NEAREST. */
static bool look_into(struct binary_batch *batch, size_t index, const struct show_request *request,
		      struct nearest *nearest)
{
	struct error err;
	struct module *module = module_open(&batch->modules, batch->chosen[index], &err);
	bool is_there = false;

	if (!module) {
		inputs_fail(&batch->inputs, &err);
		return false;
	}
	if (!usdt_is_name(request->function) && !module_load_dwarf(module, &err)) {
		batch_note_unsearched(batch, index, &err);
	} else if (show(batch, module, request, &err)) {
		is_there = true;
	} else if (err.code != ENOENT) {
		error_wrap(&err, "%s", batch->chosen[index]->path);
		inputs_fail(&batch->inputs, &err);
		is_there = true;
	} else {
		compile_offer_functions(module, nearest);
	}
	if (!module_set_check(&batch->modules, module, &err))
		inputs_fail(&batch->inputs, &err);
	module_close(&batch->modules, module);
	return is_there;
}

void batch_show(struct binary_batch *batch, const struct show_request *request)
{
	RELEASED_BY(nearest_release) struct nearest nearest = { .wrong = request->function };
	struct error err;

	for (size_t i = 0; i < batch->chosen_count; i++) {
		if (look_into(batch, i, request, &nearest))
			return;
	}
	if (batch->inputs.failures)
		return;
	error_set(&err, "found no %s %s",
		  usdt_is_name(request->function) ? "USDT probe" : "function", request->function);
	error_remedy(&err, "To list the names:  cephtrace-symgen --list PATTERN BINARY");
	nearest_suggest(&nearest, &err);
	inputs_fail(&batch->inputs, &err);
}
