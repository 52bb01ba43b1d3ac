/* The requests that a client can make of an MDS. Their codes are part of Ceph's wire protocol. */
#pragma once

#include "schema/base/macros.h"

#define MDS_OP_CHANGES 0x1000 /* this bit is set in the code of an op that writes */
#define MDS_OP_RENAME 0x1204
#define MDS_OP_RENAME_SNAPSHOT 0x1403

/* NULL for a code that is not known. */
const char *mds_op_name(uint32_t code);
bool mds_op_name_exists(const char *name);
