/* Attaches probes to the files and modules that have turned up, and records those it cannot. */
#pragma once

#include "tracer/capture/capture_state.h"

/* Only the first scan may GENERATE profiles, since nothing is drained while symgen runs. */
bool scan_targets(struct capture *capture, bool generate, struct error *err);
/* Tells the assembler and the trace of the probes that have turned out to be unavailable. */
bool scan_note_unavailable(struct capture *capture, struct error *err);
/* Writes the events of all that is untraced again. */
bool scan_restate_untraced(struct capture *capture, struct error *err);
