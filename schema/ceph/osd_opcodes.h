/* The operations that a client can ask of an OSD. Their codes are part of Ceph's wire protocol. */
#pragma once

#include "schema/base/macros.h"

#define OSD_OPCODE_CALL 0x1401

struct osd_opcode {
	uint16_t code;
	bool has_extent;  /* an offset and a length */
	const char *name; /* as Ceph prints it */
};

/* NULL for a code that is not known. */
const struct osd_opcode *osd_opcode_find(uint64_t code);
bool osd_opcode_name_exists(const char *name);
