/* libyaml's parser over a text in memory, with errors that say where and what to change. */
#pragma once

#include <yaml.h>

#include "schema/base/buffer.h"
#include "schema/yaml/yaml_tree.h"

/* Must stay in place once it is open. A zeroed one can be closed. */
struct yaml_events {
	yaml_event_t current;
	const char *file;
	const char *text;
	size_t length;
	struct buffer rewritten; /* holds the text, if that is JSON */
	size_t read_bytes;
	size_t run_bytes; /* read since the last event */
	yaml_parser_t parser;
};

/* TEXT and FILE are borrowed. */
bool yaml_events_open(struct yaml_events *events, const char *text, size_t length, const char *file,
		      struct error *err);
void yaml_events_close(struct yaml_events *events);

bool yaml_events_advance(struct yaml_events *events, struct error *err);
/* An empty node where the current event starts. */
struct yaml_node yaml_events_place(const struct yaml_events *events, const char *key);
