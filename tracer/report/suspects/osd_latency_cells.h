/* The tables of the evidence, for the files that fill them. A lookup gives NULL if one is full. */
#pragma once

#include "tracer/report/suspects/stalls.h"
#include "tracer/report/suspects/uneven_tracing.h"
#include "tracer/report/suspects/unjoined.h"

#define MAX_IN_SET 32
#define BYTES_PER_OP 65536 /* that are as much work as an op is */

/* Also NULL for NO_OSD. */
struct osd_record *evidence_look_up_osd(struct evidence *evidence, const struct value *cluster,
					int32_t id);

static inline struct osd_record *evidence_osd(struct evidence *evidence,
					      const struct value *cluster, int32_t id)
{
	struct osd_record **recent =
		&evidence->recent_osds[(uint32_t)id % ARRAY_SIZE(evidence->recent_osds)];

	if (!*recent || (*recent)->id != id || (*recent)->cluster != cluster)
		*recent = evidence_look_up_osd(evidence, cluster, id);
	return *recent;
}

/* The OSD that PART's op was in or was sent to, noted as selected and with its host. */
static inline struct osd_record *evidence_meet_osd(struct evidence *evidence,
						   const struct op_record *part, bool selected)
{
	struct osd_record *osd =
		part->side->is_rados ? evidence_osd(evidence, part->id.cluster, part->osd) : NULL;

	if (!osd)
		return NULL;
	osd->is_selected |= selected;
	if (part->side->is_rados_client)
		return osd;
	if (!osd->has_process || osd->pid != part->pid || osd->host != part->host)
		evidence_note_process(evidence, osd, part);
	osd->host = part->host ?: osd->host;
	return osd;
}

const struct op_class *evidence_class(struct evidence *evidence, const struct op_record *part);
/* A primary and its peer see different ops and sizes. They agree on this class, of PART's pool. */
const struct op_class *evidence_peer_link_class(struct evidence *evidence,
						const struct op_record *part, bool write);

/* These take a CLASS of NULL too. */
struct own_cell *evidence_own_cell(struct evidence *evidence, const struct op_class *class,
				   int32_t osd);
struct unjoined_link *evidence_unjoined_link(struct evidence *evidence,
					     const struct op_class *class, int32_t osd,
					     int32_t primary);

/* OSD and the COUNT SHARERS are indexes. */
struct shared_stalls *evidence_shared_stalls(struct evidence *evidence, uint16_t osd,
					     const uint16_t *sharers, uint16_t count);

/* Each sets all of CHARGE but its time and `is_open`. CLIENT must outlive it. */
void set_charge_for_link(struct set_charge *charge, const struct op_class *class, enum cause cause,
			 int32_t accused, int32_t far_end);
void set_charge_for_client(struct set_charge *charge, const struct op_class *class,
			   const struct op_record *client);
struct set_cell *evidence_set_cell(struct evidence *evidence, const struct set_charge *charge);

/* Notes that OSD has a row or a summary of an op that began at TIME_US. */
void evidence_note_traced(struct evidence *evidence, struct osd_record *osd, uint64_t time_us);
/* Whether it has any from about the start or the end of OP. OSD may be NULL. */
bool evidence_was_traced(const struct evidence *evidence, const struct osd_record *osd,
			 struct period op);

/* Notes that OSD took LATENCY_US for PART's op, if that is a client's write. */
void evidence_note_held(struct evidence *evidence, const struct osd_record *osd,
			const struct op_record *part, uint64_t latency_us);
/* The stall_level_of the longest such write that began at about TIME_US. */
size_t evidence_held_level(const struct evidence *evidence, const struct osd_record *osd,
			   uint64_t time_us);

/* An op that was resent or held back waited for a map, not for the OSDs that it ended up with. */
static inline bool was_sent_once(const struct op_record *client)
{
	return client->attempts != 0 && client->attempts <= 1;
}

/* What a primary asks of its own shard takes another way in, which is slower by nature. */
static inline bool came_by_messenger(const struct op_record *part)
{
	return part->primary != part->osd;
}

/* Of the stage `osd`; CAUSE_COUNT for a write to shards, which may wait there for others' reads. */
static inline enum cause osd_stage_cause(const struct op_record *part)
{
	if (!part->side->is_primary)
		return CAUSE_REPLICA_OSD;
	return part->write && part->shard >= 0 ? CAUSE_COUNT : CAUSE_PRIMARY_OSD;
}
