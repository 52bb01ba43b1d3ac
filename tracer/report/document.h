/*
 * A report as sentences and tables. It is composed once, and the text, JSON and HTML are all made
 * from it, so they cannot disagree.
 */
#pragma once

#include "tracer/report/engine.h"

enum unit {
	UNIT_TEXT,
	UNIT_LABEL,   /* text that is safe in a terminal already */
	UNIT_CLUSTER, /* text that people are shown only if there are several */
	UNIT_ID,      /* signed */
	UNIT_IDS,     /* a list of those */
	UNIT_PG,
	UNIT_TIME,
	UNIT_FLAG,
	UNIT_COUNT,
	UNIT_DURATION, /* signed microseconds */
	UNIT_BYTES,
	/* Floating point */
	UNIT_NUMBER,
	UNIT_BYTE_RATE,
	UNIT_SHARE,	/* of 1 */
	UNIT_SHARE_BAR, /* the same, and drawn */
	UNIT_HISTOGRAM, /* a list of a power of two of microseconds, and the ops from there on */
};

/* One without a key is not in the JSON, and one without a title only there. */
struct field {
	const char *key, *title;
	enum unit unit;
};

struct table_row {
	struct value *cells;
	bool is_detail; /* only for the JSON */
	bool is_marked;
};

/* Tables that share a key are neighbours, and make one array in the JSON. */
struct table {
	const char *key, *title; /* as for a field */
	const char *note;
	const struct field *fields;
	size_t field_count;
	bool is_single;		       /* its one row is a JSON object */
	const struct stage_sums *sums; /* of all ops and of the slowest, to draw */
	struct table_row *rows;
	size_t row_count;
	size_t max_shown; /* 0 for no limit */
};

#define FIELDS(array) .fields = (array), .field_count = ARRAY_SIZE(array)

enum severity {
	SEVERITY_FAULT,
	SEVERITY_NOTE,
	SEVERITY_CLEAR,
};

/* The texts are safe in a terminal. */
struct finding {
	const char *kind;
	enum severity severity;
	const char *headline, *detail, *advice; /* the last two may be NULL */
};

/* Starts zeroed but for its first four members, and points into the digest. */
struct document {
	const struct report_stats *stats;
	size_t top, max_osds; /* how many rows of a list are shown, and of one of OSDs */
	bool has_heat;	      /* the digest's heat maps are of all its ops */
	const char *scope;
	struct finding *findings;
	size_t finding_count;
	const char **gaps; /* what the traces lost or do not cover */
	size_t gap_count;
	struct table **tables;
	size_t table_count;
	struct arena arena;
};

/*
 * Copies what FORMAT gives into the document. Beside %s and %%, it has %c for a uint64_t count, %d
 * for a double of microseconds, %n for any double, %i for an int, %t for a uint64_t time and %v
 * for a pointer to a stranger's text value. %p is "s" unless the last count was 1.
 */
const char *document_phrase(struct document *document, const char *format, ...);
const char *document_keep(struct document *document, struct buffer *text);

void document_add_finding(struct document *document, struct finding finding);
void document_add_gap(struct document *document, const char *text);
struct table *document_add_table(struct document *document, struct table table);
/* The row is valid until the next is added. */
struct table_row *table_add_row(struct document *document, struct table *table,
				const struct value *cells, size_t count);
#define TABLE_ADD(document, table, ...)                                       \
	table_add_row(document, table, (const struct value[]){ __VA_ARGS__ }, \
		      ARRAY_SIZE(((const struct value[]){ __VA_ARGS__ })))
void document_release(struct document *document);

/* Values for cells. Each is unknown if it cannot be worked out. */
struct value cell_quotient(double dividend, double divisor);
struct value cell_whole_quotient(double dividend, double divisor);
struct value cell_histogram(struct document *document, const struct histogram *histogram);

/* The type that a cell has in the JSON. */
const struct column *unit_column(enum unit unit);

/* For the formats that people read. */
bool table_is_shown(const struct table *table);
bool field_is_shown(const struct document *document, const struct table *table, size_t index);
bool unit_is_numeric(enum unit unit);
/* Safe in a terminal. It appends nothing for a histogram, or for an absent value. */
void cell_append(struct buffer *out, enum unit unit, const struct value *cell);

#define HISTOGRAM_POWERS 50
/* The ops of CELL, a histogram, by powers of two, and the powers that any row of its field uses. */
struct histogram_shape {
	uint64_t ops[HISTOGRAM_POWERS], max_ops;
	size_t first, end;
};
struct histogram_shape histogram_shape_of(const struct table *table, size_t index,
					  const struct value *cell);
