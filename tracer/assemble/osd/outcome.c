#include "tracer/assemble/osd/outcome.h"

#include "schema/ceph/ceph_values.h"
#include "schema/ceph/osd_opcodes.h"

/* Constants of Ceph's wire protocol. */
#define REQUEST_FULL_TRY 0x800000
#define REQUEST_RETURN_VECTOR 0x4000000
#define OP_MAY_FAIL 0x2
#define OPCODE_MODE_READ 0x1000
#define OPCODE_COPY_GET 0x121e
#define OPCODE_COPY_FROM 0x221a
#define OPCODE_COPY_FROM2 0x222d
#define OPCODE_TIER_PROMOTE 0x2229
#define ERROR_AGAIN (-11)
#define ERROR_IN_PROGRESS (-115)

#define AT(id) (&inputs->fields->at[F_##id])
#define OP(index, id) osd_fields_member(fields, F_OPS, index, F_##id)

static struct request_outcome done(struct value result)
{
	return (struct request_outcome){ STATE_DONE, result };
}

static struct request_outcome dropped_if(bool is_certain)
{
	return (struct request_outcome){ is_certain ? STATE_DROPPED : STATE_DONE, UNKNOWN_VALUE };
}

static bool op_reads_data(const struct osd_fields *fields, size_t index)
{
	const struct osd_opcode *opcode = osd_opcode_find(OP(index, CODE)->u);

	return opcode && opcode->has_extent && (opcode->code & OPCODE_MODE_READ) &&
	       OP(index, LENGTH)->u;
}

bool outcome_reads_data(const struct osd_fields *fields)
{
	for (size_t i = 0; i < osd_fields_count(fields, F_OPS); i++) {
		if (op_reads_data(fields, i))
			return true;
	}
	return false;
}

bool outcome_copies(const struct osd_fields *fields)
{
	for (size_t i = 0; i < osd_fields_count(fields, F_OPS); i++) {
		uint64_t code = OP(i, CODE)->u;

		if (code == OPCODE_COPY_FROM || code == OPCODE_COPY_FROM2 ||
		    code == OPCODE_TIER_PROMOTE)
			return true;
	}
	return false;
}

/* The first error of an op that is not allowed to fail, or else what the last op returned. */
static struct value result_of_ops(const struct osd_fields *fields)
{
	bool awaits_shards = false;
	int64_t last = 0;

	for (size_t i = 0; i < osd_fields_count(fields, F_OPS); i++) {
		last = OP(i, RESULT)->i;
		if (!value_present(OP(i, RESULT)) || last == ERROR_AGAIN ||
		    last == ERROR_IN_PROGRESS)
			return UNKNOWN_VALUE;
		if (last < 0 && !(OP(i, FLAGS)->u & OP_MAY_FAIL))
			return value_int(last);
		/* A read that was abandoned before its shards answered shows no error. */
		awaits_shards |= osd_fields_are_erasure_coded(fields) && last >= 0 &&
				 (op_reads_data(fields, i) || OP(i, CODE)->u == OPCODE_COPY_GET) &&
				 !OP(i, OUTPUT_BYTES)->u;
	}
	if (awaits_shards || fields->at[F_OPS].state != VALUE_KNOWN)
		return UNKNOWN_VALUE;
	return value_int(last < 0 ? 0 : last);
}

static struct request_outcome outcome_of_committed(const struct outcome_inputs *inputs)
{
	const struct osd_constants *bits = inputs->constants;

	/* A write that never started here was proxied to another pool, and may have failed. */
	if (!(AT(POINTS)->u & bits->point_started))
		return done(UNKNOWN_VALUE);
	if ((AT(ACCESS)->u & bits->access_write) && !(AT(FLAGS)->u & REQUEST_RETURN_VECTOR))
		return done(value_int(0));
	return done(result_of_ops(inputs->fields));
}

static struct request_outcome outcome_of_started(const struct outcome_inputs *inputs)
{
	const struct osd_constants *bits = inputs->constants;
	struct value result = result_of_ops(inputs->fields);
	uint64_t access = AT(ACCESS)->u;

	if (!access || (access & bits->access_pg))
		return done(UNKNOWN_VALUE);
	if (result.i < 0 || !(access & (bits->access_write | bits->access_cache)))
		return done(result);
	/* A write to a full pool is dropped. With FULL_TRY it fails instead, and no probe fires. */
	return dropped_if(inputs->would_see_answer && (access & bits->access_write) &&
			  !(AT(FLAGS)->u & REQUEST_FULL_TRY));
}

static struct request_outcome outcome_of_client_op(const struct outcome_inputs *inputs)
{
	const struct osd_constants *bits = inputs->constants;
	const struct osd_fields *fields = inputs->fields;

	if (inputs->answer == ANSWER_SENT || inputs->answer == ANSWER_LOGGED)
		return done(inputs->answer_result);
	if (!value_present(AT(POINTS)) || !value_present(AT(FLAGS)))
		return done(UNKNOWN_VALUE);
	if (AT(POINTS)->u & bits->point_commit_sent)
		return outcome_of_committed(inputs);
	if (inputs->answer == ANSWER_ELSEWHERE)
		return done(UNKNOWN_VALUE);
	if (inputs->was_submitted || AT(LAST_POINT)->u == bits->point_sent_to_peers)
		return dropped_if(true);
	if (AT(LAST_POINT)->u == bits->point_started)
		return outcome_of_started(inputs);
	/* An op that was never decoded was not answered. A copy-get can fail without a hit. */
	return dropped_if(AT(ENCODED)->u ||
			  (inputs->would_see_answer && osd_fields_count(fields, F_OPS) &&
			   OP(0, CODE)->u != OPCODE_COPY_GET));
}

struct request_outcome outcome_of(const struct outcome_inputs *inputs)
{
	switch (AT(TYPE)->u) {
	case MESSAGE_CLIENT_OP:
		return outcome_of_client_op(inputs);
	case MESSAGE_REPLICA_WRITE:
		if (AT(POINTS)->u & inputs->constants->point_commit_sent)
			return done(value_int(0));
		return dropped_if(value_present(AT(POINTS)));
	case MESSAGE_SHARD_WRITE:
		if (inputs->was_committed)
			return done(value_int(0));
		return dropped_if(inputs->has_every_mark);
	default:
		return done(UNKNOWN_VALUE);
	}
}

/* The OSD knows which class methods write, and the client does not. */
struct value outcome_is_write(const struct outcome_inputs *inputs)
{
	const struct osd_constants *bits = inputs->constants;

	if (inputs->was_submitted ||
	    (AT(POINTS)->u & (bits->point_commit_sent | bits->point_sent_to_peers)))
		return value_uint(true);
	if (AT(ACCESS)->u)
		return value_uint((AT(ACCESS)->u & bits->access_write) != 0);
	return ceph_is_write(AT(FLAGS));
}
