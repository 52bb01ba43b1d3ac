/*
 * libyaml's event parser over a text in memory, with errors that name the line. libyaml itself
 * reads UTF-8, UTF-16 with a byte order mark, and every kind of line ending.
 */
#pragma once

#include <yaml.h>

#include "schema/base/buffer.h"
#include "schema/yaml/yaml_node.h"

#define YAML_MAX_RUN_BYTES (128 << 10) /* of one value, or of consecutive comments */

/* It must not be moved once it is open. A zeroed one can be closed. */
struct yaml_events {
	yaml_event_t current;
	const char *file;
	const char *text;
	size_t length;
	struct buffer rewritten; /* for JSON: the text with its surrogates rewritten */
	size_t read_bytes;
	size_t run_bytes; /* read since the last event */
	yaml_parser_t parser;
};

/* TEXT and FILE are borrowed. */
bool yaml_events_open(struct yaml_events *events, const char *text, size_t length, const char *file,
		      struct error *err);
void yaml_events_close(struct yaml_events *events);

bool yaml_events_advance(struct yaml_events *events, struct error *err);
/* An empty node with the file and line of the current event, for yaml_error. */
struct yaml_node yaml_events_place(const struct yaml_events *events, const char *key);
