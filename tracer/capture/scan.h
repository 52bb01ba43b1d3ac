/* Attaches probes to new files and kernel modules, and writes events for those that it cannot. */
#pragma once

#include "tracer/capture/capture_state.h"

/* Only the first scan may GENERATE profiles, since nothing is drained while symgen runs. */
bool scan_targets(struct capture *capture, bool generate, struct error *err);
/* Tells the assembler and the trace of the probes that have turned out to be unavailable. */
bool scan_note_unavailable(struct capture *capture, struct error *err);
/*
 * Starts and ends the walks of the kernel clients' requests, and writes their events. Call it first
 * once the recording has begun: its beginning would make the ends of the found requests unknown.
 */
bool scan_follow_kernel_walks(struct capture *capture, struct error *err);
/* Writes again the events about untraced processes, unavailable probes and failed checks. */
bool scan_repeat_events(struct capture *capture, struct error *err);
