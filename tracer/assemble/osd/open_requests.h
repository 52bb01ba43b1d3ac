/*
 * The requests that have not ended, as open ops.
 *
 * Nothing fires while a request is stuck, so one that is overdue is read from the OSD's memory. It
 * may have ended just then, so what is read counts only if it is still the same request.
 */
#pragma once

#include "tracer/assemble/osd/request.h"

struct op_identity request_identity(uint32_t process, const struct osd_fields *fields);

/* NULL if it is not open. */
struct request *open_requests_find(struct osd_state *state, struct op_identity identity);
/* Opens it if need be. NULL with an error; FIELDS must name a request. */
struct request *open_requests_get(struct osd_state *state, const struct hit *hit,
				  const struct osd_fields *fields, struct error *err);
/* Makes the row of a request's last hit, whether the request is open or not. */
bool open_requests_end(struct osd_state *state, const struct osd_layout *layout,
		       const struct hit *hit, const struct osd_fields *fields, struct error *err);
