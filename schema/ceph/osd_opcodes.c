#include "schema/ceph/osd_opcodes.h"

#include <stdlib.h>
#include <string.h>

/* Sorted by code. */
static const struct osd_opcode opcodes[] = {
	{ 0x1201, true, "read" },
	{ 0x1202, false, "stat" },
	{ 0x1203, true, "mapext" },
	{ 0x1204, true, "masktrunc" },
	{ 0x1205, true, "sparse-read" },
	{ 0x1206, false, "notify" },
	{ 0x1207, false, "notify-ack" },
	{ 0x1208, false, "assert-version" },
	{ 0x1209, false, "list-watchers" },
	{ 0x120a, false, "list-snaps" },
	{ 0x120b, true, "sync_read" },
	{ 0x120c, false, "tmapget" },
	{ 0x1211, false, "omap-get-keys" },
	{ 0x1212, false, "omap-get-vals" },
	{ 0x1213, false, "omap-get-header" },
	{ 0x1214, false, "omap-get-vals-by-keys" },
	{ 0x1219, false, "omap-cmp" },
	{ 0x121d, false, "isdirty" },
	{ 0x121e, false, "copy-get" },
	{ 0x121f, true, "checksum" },
	{ 0x1220, true, "cmpext" },
	{ 0x1301, false, "getxattr" },
	{ 0x1302, false, "getxattrs" },
	{ 0x1303, false, "cmpxattr" },
	{ 0x1401, false, "call" },
	{ 0x1501, false, "pgls" },
	{ 0x1502, false, "pgls-filter" },
	{ 0x1503, false, "pg-hitset-ls" },
	{ 0x1504, false, "pg-hitset-get" },
	{ 0x1505, false, "pgnls" },
	{ 0x1506, false, "pgnls-filter" },
	{ 0x1507, false, "scrubls" },
	{ 0x2201, true, "write" },
	{ 0x2202, true, "writefull" },
	{ 0x2203, true, "truncate" },
	{ 0x2204, true, "zero" },
	{ 0x2205, false, "delete" },
	{ 0x2206, true, "append" },
	{ 0x2207, false, "startsync" },
	{ 0x2208, false, "settrunc" },
	{ 0x2209, true, "trimtrunc" },
	{ 0x220b, false, "tmapput" },
	{ 0x220d, false, "create" },
	{ 0x220e, false, "rollback" },
	{ 0x220f, false, "watch" },
	{ 0x2215, false, "omap-set-vals" },
	{ 0x2216, false, "omap-set-header" },
	{ 0x2217, false, "omap-clear" },
	{ 0x2218, false, "omap-rm-keys" },
	{ 0x221a, false, "copy-from" },
	{ 0x221c, false, "undirty" },
	{ 0x2223, false, "set-alloc-hint" },
	{ 0x2224, false, "cache-pin" },
	{ 0x2225, false, "cache-unpin" },
	{ 0x2226, true, "write-same" },
	{ 0x2227, false, "set-redirect" },
	{ 0x2229, false, "tier-promote" },
	{ 0x222a, false, "unset-manifest" },
	{ 0x222c, false, "omap-rm-key-range" },
	{ 0x222d, false, "copy-from2" },
	{ 0x2301, false, "setxattr" },
	{ 0x2302, false, "setxattrs" },
	{ 0x2303, false, "resetxattrs" },
	{ 0x2304, false, "rmxattr" },
	{ 0x320a, false, "tmapup" },
	{ 0x3222, false, "tmap2omap" },
	{ 0x821f, false, "cache-flush" },
	{ 0x8220, false, "cache-evict" },
	{ 0x8221, false, "cache-try-flush" },
	{ 0x8228, false, "set-chunk" },
	{ 0x822b, false, "tier-flush" },
	{ 0x822c, false, "tier-evict" },
};

static int compare_code(const void *code, const void *opcode)
{
	return *(const uint16_t *)code - ((const struct osd_opcode *)opcode)->code;
}

const struct osd_opcode *osd_opcode_find(uint64_t code)
{
	uint16_t key = (uint16_t)code;

	if (key != code)
		return NULL;
	return bsearch(&key, opcodes, ARRAY_SIZE(opcodes), sizeof(opcodes[0]), compare_code);
}

bool osd_opcode_name_exists(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		if (!strcmp(opcodes[i].name, name))
			return true;
	}
	return false;
}
