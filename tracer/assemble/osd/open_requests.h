/*
 * The OSD requests that have not ended, as open ops.
 *
 * No probe fires while a request is stuck, so an overdue request is read from the OSD's memory. It
 * may have just ended, so the read counts only if the same request is still at that address.
 */
#pragma once

#include "tracer/assemble/osd/request.h"

struct op_identity request_identity(uint32_t process, const struct osd_fields *fields);

/* NULL if it is not open. */
struct osd_request *open_requests_find(struct osd_state *state, struct op_identity identity);
/* Finds or opens the request that FIELDS identifies. Returns NULL on an error. */
struct osd_request *open_requests_get(struct osd_state *state, const struct hit *hit,
				      const struct osd_fields *fields, struct error *err);
/*
 * HIT is no probe's: it says that the op tracker listed the request of LISTED, after every hit so
 * far. If too little is known of that request, this reads it into FIELDS and returns true.
 */
bool open_requests_read_listed(struct osd_state *state, const struct osd_layout *layout,
			       const struct hit *hit, const struct osd_fields *listed,
			       struct osd_fields *fields);
/* Opens the request that open_requests_read_listed has read. */
bool open_requests_adopt(struct osd_state *state, const struct osd_layout *layout,
			 const struct hit *hit, const struct osd_fields *fields, struct error *err);
/* Makes the row of a request's last hit, whether the request is open or not. */
bool open_requests_end(struct osd_state *state, const struct osd_layout *layout,
		       const struct hit *hit, const struct osd_fields *fields, struct error *err);
