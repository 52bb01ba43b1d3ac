/*
 * Probe specs as they were written: names only, the same for every build.
 *
 * Loading checks all that can be checked without a binary. The language is in
 * doc/dev/probe-specs.md and schema/probe-spec.schema.json.
 */
#pragma once

#include "schema/cli/option_values.h"
#include "schema/elf/markers.h"
#include "schema/profile/profile.h"
#include "schema/yaml/yaml_tree.h"
#include "symgen/compile/spec/path.h"

#define SPEC_FORMAT "cephtrace-probes/1"

enum container_kind {
	CONTAINER_STRING,  /* data, count, is_inline */
	CONTAINER_ARRAY,   /* data, and count or end */
	CONTAINER_LIST,	   /* data (the first node), end if any, next, and node or element if any */
	CONTAINER_TREE,	   /* data (the first node), count, element */
	CONTAINER_POINTER, /* data */
};

/* How to look inside the classes whose qualified names fit a pattern. Paths start at the object. */
struct container_spec {
	const char *pattern;
	enum container_kind kind;
	struct path data, count, end, next;
	const char *node;
	/* What follows each node's links: a type that the class at `element_owner` has a name for.
	 */
	const char *element;
	struct path element_owner;
	bool is_inline;
};

struct field_spec_list {
	struct field_spec *items;
	size_t count;
};

enum form_kind {
	FORM_PATH,  /* path, max, as, with_names, fields */
	FORM_BYTES, /* path (the data), skip, length or fixed_length, max */
	FORM_CASE,  /* selector, matches, fields */
};

enum reading {
	READ_BY_TYPE,
	READ_AS_BYTES, /* from here on, in the order of the words that `as` takes */
	READ_AS_STRING,
	READ_AS_POINTER,
};

/* One way to have a field. */
struct field_form {
	enum form_kind kind;
	struct path path, skip, length;
	uint32_t fixed_length;
	uint32_t max; /* or 0 for the default */
	enum reading as;
	bool with_names;
	const char *selector;
	struct named_number matches[CASE_MAX_VALUES]; /* an enumerator's name, or else a number */
	size_t match_count;
	struct field_spec_list fields;
};

struct field_spec {
	const char *name;
	unsigned line;
	bool is_optional;
	const char *group;	  /* that is lost with it, where it does not resolve; or NULL */
	bool follows_previous;	  /* it takes the alternative that the field before it took */
	struct field_form *forms; /* the first that resolves is taken */
	size_t form_count;
};

struct probe_spec {
	const char *name;
	const char *group;
	unsigned line; /* of the functions */
	bool is_optional;
	bool costs_only_group; /* if it does not resolve */
	/* If there are any, a binary that has none of them may lack the functions. */
	struct markers markers;
	/* Or USDT probes. The first for which the fields resolve is taken. */
	struct string_list functions;
	struct field_spec_list fields;
};

enum constant_kind {
	CONSTANT_ENUMERATOR,
	CONSTANT_SIZE,	  /* of a type */
	CONSTANT_OFFSET,  /* of a member in its class */
	CONSTANT_ADDRESS, /* of a variable */
	CONSTANT_LITERAL,
};

struct constant_spec {
	const char *name;
	unsigned line;
	enum constant_kind kind;
	bool is_optional;
	struct string_list alternatives; /* none for a literal */
	int64_t literal;
};

/* Its probes are those of the same spec. */
struct span_spec {
	struct probe_span span;
	unsigned line;
};

struct spec {
	const char *file;
	const char *source;
	struct markers markers; /* perhaps none */
	bool is_built_in;
	/* Each probe goes to whichever binaries have its function. A batch sets this. */
	bool roams;
	bool names_enums; /* unless a field says otherwise */
	struct container_spec *containers;
	size_t container_count;
	struct constant_spec *constants;
	size_t constant_count;
	struct probe_spec *probes;
	size_t probe_count;
	struct span_spec *spans;
	size_t span_count;
};

/* What is done about a profile that lacks a group. */
enum loss_policy {
	LOSS_WARN,
	LOSS_REFUSE, /* --strict */
	LOSS_IGNORE, /* for a caller that reports it in its own way */
};

/* A zeroed struct is an empty set. All that the specs point to lives in the arena. */
struct spec_set {
	struct arena arena;
	struct spec *items;
	size_t count;
	enum loss_policy on_loss;
};

/* Whether a binary may hold any part of SPEC's functions, since each probe has a marker. */
bool spec_is_partial(const struct spec *spec);

/* Whether TEXT has the form provider:name, which no function's name has. */
bool usdt_is_name(const char *text);

/* Each adds a spec for every YAML document. Errors name the file and the line. */
bool spec_set_load(struct spec_set *set, const char *path, struct error *err);
bool spec_set_parse(struct spec_set *set, const char *text, const char *name, struct error *err);
void spec_set_release(struct spec_set *set);
