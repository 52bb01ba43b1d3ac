#include "tracer/assemble/client/earlier_ops.h"

/* Ceph's stamp of a sending is up to 10 ms early, which would distort a shorter latency. */
#define MIN_STAMPED_AGE_NS 100000000

bool client_has_old_stamp(const struct client_layout *layout, const struct hit *hit)
{
	uint64_t sent_ns = client_last_sent_ns(layout, hit);

	return sent_ns && hit->time_ns - sent_ns >= MIN_STAMPED_AGE_NS;
}

void client_set_age(struct open_ops *open, struct open_op *op, const struct client_layout *layout,
		    const struct hit *hit)
{
	if (op->start_known || !layout->has_sent)
		return;
	if (!client_has_old_stamp(layout, hit))
		open_ops_set_min_age(open, op, hit->time_ns);
	else if (client_field(layout, hit, CLIENT_ATTEMPTS)->u == 1)
		open_ops_set_start(open, op, client_last_sent_ns(layout, hit));
	else
		open_ops_set_min_age(open, op, client_last_sent_ns(layout, hit));
}

struct open_op *client_find_op(struct open_ops *open, struct op_identity identity,
			       const struct hit *hit)
{
	struct open_op *op = open_ops_find(open, identity.key);

	if (!op || !op->was_listed || hit->time_ns > op->last_seen_ns)
		return op;
	open_ops_forget(open, op);
	return NULL;
}
