/*
 * A profile: where to put probes in one ELF file, and how to find each value from there.
 *
 * cephtrace-symgen writes it and the tracer reads it. Everything that it points to lives in its
 * arena. A loaded profile has passed validation, so its users need not check the invariants stated
 * here. The text form is in doc/dev/profile-format.md and profile.schema.json.
 */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/buffer.h"
#include "schema/base/scoped.h"
#include "schema/elf/architecture.h"

/* Version 2 adds lists. A profile that has none is written as version 1, for older tracers. */
#define PROFILE_FORMAT "cephtrace-profile/1"
#define PROFILE_FORMAT_WITH_LISTS "cephtrace-profile/2"

#define REF_MAX_OFFSETS 8
#define REF_MAX_OFFSET (1 << 30) /* either side of zero */
#define FIELD_MAX_DEPTH 6	 /* cases, arrays and lists within each other */
#define FIELD_MAX_LOOP_DEPTH 3	 /* arrays and lists alone */
#define FIELD_MAX_BYTES 8192	 /* of text, or of an array's elements together */
#define FIELD_MAX_ITEMS 255
#define CASE_MAX_VALUES 8
#define SITE_MAX_BYTES 16
#define SPAN_MAX_KEYS 8
#define LIST_MAX_STEPS 7

/* The source of user-defined probes. Their hits become rows without a Ceph-specific assembler. */
#define USER_SOURCE "user"

/* The base that stands for the address of the innermost array element or list node. */
#define REF_ITEM "item"

enum scalar_kind {
	SCALAR_NONE,	 /* an optional reference that is not there */
	SCALAR_UNSIGNED, /* "u32"; "u3@5" for a bit field */
	SCALAR_SIGNED,	 /* "s32"; "s3@5" */
	SCALAR_BOOL,	 /* "bool", 8 bits */
	SCALAR_FLOAT,	 /* "f32", "f64" */
	SCALAR_POINTER,	 /* "ptr", 64 bits */
	SCALAR_ADDRESS,	 /* "addr": the address, not its contents; needs an offset */
};

static inline bool scalar_is_integer(enum scalar_kind kind)
{
	return kind == SCALAR_UNSIGNED || kind == SCALAR_SIGNED;
}

/* BITS bits, from bit SHIFT of a little-endian word. SHIFT + BITS is at most 64. */
struct scalar_type {
	enum scalar_kind kind;
	uint8_t bits;
	uint8_t shift;
};

/*
 * How to reach one scalar, written [type, base, offset...].
 *
 * With no offset it is the base's own value. Otherwise the base is a pointer. Each offset but the
 * last is added, and a pointer is loaded from there. Then the last is added, and the type is read.
 */
struct ref {
	struct scalar_type type;
	const char *base; /* an argument or REF_ITEM; in an argument's location, a register */
	size_t offset_count;
	int32_t offsets[REF_MAX_OFFSETS];
};

struct named_number {
	const char *name;
	int64_t number;
};

enum field_kind {
	FIELD_SCALAR,  /* value */
	FIELD_BYTES,   /* data, skip if any, count or else fixed_count, max, inline_bytes */
	FIELD_CSTRING, /* data, max */
	FIELD_ARRAY,   /* data, one of count, end and fixed_count, stride, max, fields */
	FIELD_LIST,    /* data (the first node), end if any, next_offset, max, fields */
	FIELD_CASE,    /* selector, matches, fields */
};

/* Names are unique within a list. */
struct field_list {
	struct field *items;
	size_t count;
};

struct field {
	const char *name;
	enum field_kind kind;
	uint32_t max; /* bytes or items to read, at least 1; longer values are marked as cut */

	struct ref value;
	struct named_number *enumerators; /* for a scalar that is shown by name */
	size_t enumerator_count;

	struct ref data; /* a pointer or an address */
	struct ref skip; /* bytes to add to `data` */
	struct ref count;
	/* Past an array's last element; or the node that ends a list, as NULL does too. */
	struct ref end;
	uint32_t fixed_count;
	uint32_t stride; /* at least 1 */
	int32_t next_offset;
	/*
	 * A short string may be stored inline, within this many bytes of the `data` pointer; or 0.
	 */
	uint32_t inline_bytes;

	/* A case's fields are read only if this earlier scalar in its list is one of `matches`. */
	const char *selector;
	int64_t matches[CASE_MAX_VALUES];
	size_t match_count;

	struct field_list fields;
};

/* A scalar of at most 64 bits that references start from, and where one site has it. */
struct argument {
	const char *name;
	bool is_constant;
	int64_t constant;
	struct ref location; /* if not constant */
};

/* An argument that a site does not list is unavailable there, and what needs it is unknown. */
struct site {
	uint64_t file_offset;
	uint8_t bytes[SITE_MAX_BYTES]; /* what the file must hold there */
	size_t byte_count;	       /* at least 1 */
	uint64_t semaphore_offset;     /* in the file, of a USDT probe's counter; or 0 */
	struct argument *arguments;
	size_t argument_count;
};

struct probe {
	const char *name;   /* unique in the profile */
	const char *source; /* selects the code that makes rows of its hits: "client", "user"... */
	const char *group;
	const char *function;	 /* for people; or NULL */
	const char *unavailable; /* why it has no sites, for people; or NULL */
	struct site *sites;	 /* at least one, or none if it is unavailable */
	size_t site_count;
	struct field_list fields;
};

/* A list of distinct names. */
struct name_list {
	const char **items;
	size_t count;
};

/* A hit of a start probe and the next hit of an end probe with the same key make one row. */
struct probe_span {
	const char *name;	       /* no other span or probe of the profile has it */
	struct name_list starts, ends; /* probes of the source USER_SOURCE; at least one of each */
	/* Top-level scalar or text fields of all those probes. If empty, the thread is the key. */
	struct name_list key;
	/*
	 * A hit of a cancel probe ends every open span whose start hit matches it in all of the
	 * cancel probe's fields. Every start probe has those fields.
	 */
	struct name_list cancels;
	bool drops_lone_ends; /* an end that has no start makes no row */
};

enum list_step_kind {
	LIST_STEP_POINTER, /* data: the one element, or null for none */
	LIST_STEP_ARRAY,   /* data, count or end, stride */
	LIST_STEP_LINKED,  /* data (the first node), end if any, next, previous or count or both */
	LIST_STEP_TREE,	   /* data (the top node), end (its parent), count, left, right, parent */
};

/* Binds NAME to the address of each element in turn. References start from earlier names. */
struct list_step {
	const char *name;
	enum list_step_kind kind;
	struct ref data, end, count;
	uint32_t stride;
	/* From the address of a node, which is what a link holds, to its links and its element. */
	int32_t next_offset, previous_offset;
	int32_t left_offset, right_offset, parent_offset;
	int32_t element_offset;
	bool has_previous;
};

/* Objects that the tracer reads from outside a process, with no probe. */
struct polled_list {
	/* The list's name, and the fields of each element. It has no sites. */
	struct probe element;
	const char *root;	/* the name of the address that the steps start from */
	uint64_t pointer_vaddr; /* of the global variable that holds that address; or 0 */
	struct list_step steps[LIST_MAX_STEPS];
	size_t step_count;
};

struct profile {
	struct arena arena;
	const char *build_id; /* lower-case hexadecimal */
	const struct architecture *architecture;
	const char *file;		/* the binary's name without its folder, for people */
	const char *ceph_version;	/* or NULL */
	struct named_number *constants; /* enum values and type sizes */
	size_t constant_count;
	struct probe *probes; /* none, if the file has nothing to probe */
	size_t probe_count;
	struct probe_span *spans;
	size_t span_count;
	struct polled_list *lists;
	size_t list_count;
};

struct profile_list {
	struct profile **items;
	size_t count;
};

struct profile *profile_create(void);
void profile_destroy(struct profile *profile);
DEFINE_SCOPED(profile, profile_destroy)

/* Destroys the profiles too. */
void profile_list_release(struct profile_list *list);

/* The length of the build-id if NAME is BUILD-ID.yaml or BUILD-ID.yml; otherwise 0. */
size_t profile_file_name_digits(const char *name);

/* A copy of TEXT that a profile can hold: "?" replaces control characters and invalid UTF-8. */
const char *profile_printable_text(struct arena *arena, const char *text);

bool name_list_contains(const struct name_list *list, const char *name);
size_t name_list_count_common(const struct name_list *names, const struct name_list *list);
/* Whether NAME is one of the span's start, end or cancel probes. */
bool span_has_probe(const struct probe_span *span, const char *name);

/* NULL, or false, if there is none of that name. */
const struct probe *profile_find_probe(const struct profile *profile, const char *name);
const struct probe_span *profile_find_span(const struct profile *profile, const char *name);
const struct polled_list *profile_find_list(const struct profile *profile, const char *name);
bool profile_find_constant(const struct profile *profile, const char *name, int64_t *number);
const struct argument *site_find_argument(const struct site *site, const char *name);
const struct field *field_list_find(const struct field_list *list, const char *name);
/* 0 for the name of the root, 1 for that of the first step, and so on. -1 for any other name. */
int polled_list_level(const struct polled_list *list, const char *name);
