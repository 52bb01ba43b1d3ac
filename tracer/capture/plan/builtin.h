/* The sources and groups that the specs in profiles/probes declare. */
#pragma once

#include "schema/profile/spec_header.h"

/* A set of sources is an `unsigned`, and a set of groups a `uint64_t`, with a bit for each. */
#define MAX_SOURCES 32
#define MAX_GROUPS 64

/* Each array is in the order in which lists show it. */
struct builtin {
	struct spec_header *specs;
	size_t spec_count;
	const struct declared_group *groups[MAX_GROUPS];
	size_t group_count;
	const char *sources[MAX_SOURCES];
	size_t source_count;
	unsigned kernel_sources; /* the sources that use kprobes; the others use uprobes */
};

/* The first call reads the specs. The result never changes, and is never freed. */
const struct builtin *builtin(void);

/* 0 if there is no such source. */
unsigned source_bit(const char *name);
/* Appends the names of SOURCES, with SEPARATOR between them. */
void sources_describe(unsigned sources, const char *separator, struct buffer *out);
/* The module that a kernel source probes. */
const char *source_kernel_module(const char *name);

/* 0 or NULL if no spec declares that group, as for a user's own. */
uint64_t group_bit(const char *name);
const struct declared_group *builtin_group(const char *name);
