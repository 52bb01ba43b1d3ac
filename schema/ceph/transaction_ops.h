/* The ops of a transaction that a primary sends to its peers, from their wire encoding. */
#pragma once

#include "schema/row/row.h"

#define TRANSACTION_MAX_OPS 32

/* A zeroed struct is unknown. */
struct transaction_ops {
	struct value list; /* the value of the column `ops` */
};

/* PIECES is a list of texts that together are the encoded ops. */
void transaction_ops_decode(struct transaction_ops *ops, const struct value *pieces);
void transaction_ops_release(struct transaction_ops *ops);

bool transaction_op_name_exists(const char *name);
