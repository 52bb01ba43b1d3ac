/*
 * libcephtrace reads the trace files of cephtrace. The manual is dev/library.md.
 *
 * It prints nothing, handles no signal and never exits. Readers share nothing, so each thread may
 * have its own; one reader is for one thread at a time.
 *
 * Later releases may add functions, flags, problems, types, tables and columns. They change none.
 */
#ifndef CEPHTRACE_H
#define CEPHTRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct cephtrace_reader;
struct cephtrace_value;

/* The release of the library that is loaded, such as "0.1.0". */
const char *cephtrace_version(void);

/*
 * Readers
 *
 * A failure is final: every later call fails too, and cephtrace_error says why. A NULL reader
 * counts as one that ran out of memory. So one check, after the last row, is enough.
 */
enum cephtrace_flag {
	CEPHTRACE_EVENTS = 1,	    /* also give the rows of type "event" */
	CEPHTRACE_FOLLOW = 2,	    /* wait at the end of each file until its recorder closes it */
	CEPHTRACE_PAUSES = 4,	    /* let cephtrace_next return CEPHTRACE_PAUSE */
	CEPHTRACE_HOST_SAMPLES = 8, /* also give the rows of type "host_sample" */
	CEPHTRACE_BACKGROUND = 16   /* also give the spans whose "by_default" is true */
};

/* Opens COUNT files or pipes; "-" is standard input. Close the reader even if it has failed. */
struct cephtrace_reader *cephtrace_open(const char *const *paths, size_t count, unsigned flags);
void cephtrace_close(struct cephtrace_reader *reader);

/* NULL, or why the reader failed: a line, and perhaps more with advice. Valid until the close. */
const char *cephtrace_error(const struct cephtrace_reader *reader);

/*
 * Restarts the reader, with only the rows that overlap the range [SINCE_US, UNTIL_US). Both are
 * microseconds since the Unix epoch, and 0 leaves that end open. With a pipe or CEPHTRACE_FOLLOW,
 * seeking fails after the first cephtrace_next.
 */
bool cephtrace_seek(struct cephtrace_reader *reader, uint64_t since_us, uint64_t until_us);

enum cephtrace_step {
	CEPHTRACE_FAILED = -1,
	CEPHTRACE_END = 0,
	CEPHTRACE_ROW = 1,
	CEPHTRACE_PAUSE = 2 /* no row this time: a chance to flush or stop during a wait */
};

/*
 * Moves to the next row. Regular files are merged by time, with one row per op. Pipes and followed
 * files come after them, in written order; there an op may appear as in flight before it ends.
 */
enum cephtrace_step cephtrace_next(struct cephtrace_reader *reader);

/*
 * The current row, as a record of its columns, or as the line of `cephtrace replay --format jsonl`
 * without its line feed. NULL if there is no current row, or the reader has failed. The result, and
 * all values taken from it, is valid until the reader's next cephtrace_next, seek or close.
 */
const struct cephtrace_value *cephtrace_row(struct cephtrace_reader *reader);
const char *cephtrace_row_json(struct cephtrace_reader *reader);

/*
 * Missing data
 *
 * Damage does not stop a reader, so check these before trusting the rows. They cover what has been
 * found since cephtrace_open or the last cephtrace_seek.
 */
enum cephtrace_problem {
	CEPHTRACE_UNREAD = 1,	  /* the end was not reached, so there may be other problems */
	CEPHTRACE_DAMAGED = 2,	  /* chunks are damaged or missing, or files of a series */
	CEPHTRACE_UNFINISHED = 4, /* a file was cut short, or its recorder has not closed it */
	CEPHTRACE_LOST = 8,	  /* events were lost while recording */
	CEPHTRACE_GAPS = 16,	  /* an event says that ops or their values are missing */
	CEPHTRACE_SKIPPED = 32,	  /* some rows are of a type from a later release */
	CEPHTRACE_UNTRACED = 64,  /* a Ceph process, or one of its files, had no probes that work */
	CEPHTRACE_THRESHOLD = 128 /* --min-latency left the faster ops without rows */
};

/* The problems, ORed. 0 means that all was read and nothing is missing. */
unsigned cephtrace_problems(struct cephtrace_reader *reader);
/* How many events were lost while recording. */
uint64_t cephtrace_lost(struct cephtrace_reader *reader);
/*
 * The problems other than CEPHTRACE_UNREAD in words, a line each, or "". Valid until the next call
 * of this function, or the close.
 */
const char *cephtrace_warnings(struct cephtrace_reader *reader);

/*
 * Values
 *
 * Each function takes NULL for a value that is absent, so calls can be nested without checks.
 */
enum cephtrace_type {
	CEPHTRACE_NO_TYPE = 0, /* for NULL, and for a member of an unknown or cut value */
	CEPHTRACE_UINT = 1,
	CEPHTRACE_INT = 2,
	CEPHTRACE_BOOL = 3,
	CEPHTRACE_FLOAT = 4,
	CEPHTRACE_TEXT = 5,
	CEPHTRACE_TIME = 6,    /* microseconds since the Unix epoch */
	CEPHTRACE_PG = 7,      /* the pool in the upper 32 bits, and the seed in the lower */
	CEPHTRACE_LIST = 8,    /* members without names */
	CEPHTRACE_RECORD = 9,  /* members with names: a row, an op, a map such as "stages" */
	CEPHTRACE_POINTER = 10 /* an address in the traced process */
};

enum cephtrace_state {
	CEPHTRACE_UNKNOWN = 0, /* it was not seen, or could not be read */
	CEPHTRACE_KNOWN = 1,
	CEPHTRACE_CUT = 2,   /* only the start of this text, list or record is here */
	CEPHTRACE_ABSENT = 3 /* there is none, such as the class of a read */
};

enum cephtrace_type cephtrace_type_of(const struct cephtrace_value *value);
enum cephtrace_state cephtrace_state_of(const struct cephtrace_value *value);
/* NULL unless the value is a member of a record. */
const char *cephtrace_name_of(const struct cephtrace_value *value);

/*
 * The member at PATH, which is names and indexes joined by dots: "ops.0.length", "fields.pool".
 * NULL if there is none. If PATH leads into something unknown or cut off, the result is an unknown
 * value.
 */
const struct cephtrace_value *cephtrace_get(const struct cephtrace_value *value, const char *path);
/* The number of stored members of a list or record, and one by index (NULL if out of range). */
size_t cephtrace_count(const struct cephtrace_value *value);
const struct cephtrace_value *cephtrace_at(const struct cephtrace_value *value, size_t index);

/*
 * These return false, and leave *NUMBER alone, unless the value is known and fits. The first two
 * take any integer, boolean, time, PG or pointer; the third takes floats too, and may round.
 */
bool cephtrace_as_uint(const struct cephtrace_value *value, uint64_t *number);
bool cephtrace_as_int(const struct cephtrace_value *value, int64_t *number);
bool cephtrace_as_double(const struct cephtrace_value *value, double *number);
/*
 * A text that is known or cut, or else NULL. A NUL follows it, but it may hold any bytes, so
 * *LENGTH gets their count. LENGTH may be NULL.
 */
const char *cephtrace_as_text(const struct cephtrace_value *value, size_t *length);
/* The name that an integer has in its enum, which JSON shows in its place, or else NULL. */
const char *cephtrace_as_enumerator(const struct cephtrace_value *value);

#ifdef __cplusplus
}
#endif

#endif
