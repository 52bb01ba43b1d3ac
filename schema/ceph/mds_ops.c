#include "schema/ceph/mds_ops.h"

#include <string.h>

static const struct {
	uint32_t code;
	const char *name;
} ops[] = {
	{ 0x0100, "lookup" },
	{ 0x0101, "getattr" },
	{ 0x0102, "lookuphash" },
	{ 0x0103, "lookupparent" },
	{ 0x0104, "lookupino" },
	{ 0x0105, "lookupname" },
	{ 0x0106, "getvxattr" },
	{ 0x0110, "getfilelock" },
	{ 0x0302, "open" },
	{ 0x0305, "readdir" },
	{ 0x0400, "lookupsnap" },
	{ 0x0402, "lssnap" },
	{ 0x1105, "setxattr" },
	{ 0x1106, "rmxattr" },
	{ 0x1107, "setlayout" },
	{ 0x1108, "setattr" },
	{ 0x1109, "setfilelock" },
	{ 0x110a, "setdirlayout" },
	{ 0x1201, "mknod" },
	{ 0x1202, "link" },
	{ 0x1203, "unlink" },
	{ MDS_OP_RENAME, "rename" },
	{ 0x1220, "mkdir" },
	{ 0x1221, "rmdir" },
	{ 0x1222, "symlink" },
	{ 0x1301, "create" },
	{ 0x1400, "mksnap" },
	{ 0x1401, "rmsnap" },
	{ MDS_OP_RENAME_SNAPSHOT, "renamesnap" },
};

const char *mds_op_name(uint32_t code)
{
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		if (ops[i].code == code)
			return ops[i].name;
	}
	return NULL;
}

bool mds_op_name_exists(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		if (!strcmp(ops[i].name, name))
			return true;
	}
	return false;
}
