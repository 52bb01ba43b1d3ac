/* A history, laid out for judging: each subject's seconds in order, and what is usual for it. */
#pragma once

#include "tracer/report/causes/rules.h"
#include "tracer/report/suspects/osd_tree.h"

/* What healthy seconds look like. In those, no rule finds anything abnormal. */
struct usual_figures {
	float wait_us[WAIT_COUNT];   /* for each unit of traffic */
	float signals[SIGNAL_COUNT]; /* NAN if unknown */
	float traffic;		     /* in a second; NAN if unknown */
	bool is_assumed;	     /* there were too few healthy seconds to measure the waits */
};

struct subject_timeline {
	const struct subject *subject;
	const char *tree_class; /* its device class in the OSD tree, or NULL */
	/* Copies, whose ramps have been added to their times, and whose signals are complete */
	struct second *seconds;
	unsigned *abnormal; /* for each second, a bit for each rule that finds it abnormal */
	size_t count;
	struct usual_figures usual;
};

/* It points into its history. */
struct timelines {
	struct subject_timeline *items;
	size_t count;
};

/* TREE may be NULL. */
void timelines_make(struct timelines *timelines, const struct history *history,
		    const struct osd_tree *tree);
void timelines_release(struct timelines *timelines);

/* The time that the ops of SECOND usually spend in WAIT. */
float usual_wait_us(const struct usual_figures *usual, const struct second *second,
		    enum activity wait);
float second_traffic(const struct second *second);
/* The time that the ops of SECOND spent in all waits. */
float second_wait_us(const struct second *second);
