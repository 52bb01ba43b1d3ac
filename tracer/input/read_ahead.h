/*
 * Decodes a reader's rows on a second thread, while the caller works on the rows before them.
 *
 * The caller gets exactly the results that trace_reader_next would give. The thread runs only from
 * a row up to the reader's next pause, end or failure. So all waiting for a pipe or a followed file
 * is done on the caller's thread, where a signal interrupts it.
 */
#pragma once

#include "tracer/store/read/reader.h"

struct read_ahead;

/*
 * READER must outlive the result. The caller may use READER itself only while the latest result of
 * read_ahead_next is not READ_ROW.
 */
struct read_ahead *read_ahead_create(struct trace_reader *reader);
/* Stops the thread. Rows that were decoded and not yet taken are lost. */
void read_ahead_destroy(struct read_ahead *ahead);
DEFINE_SCOPED(read_ahead, read_ahead_destroy)

/* These two stand in for trace_reader_next and trace_reader_progress. */
enum read_result read_ahead_next(struct read_ahead *ahead, const struct row **row,
				 struct error *err);
int read_ahead_progress(const struct read_ahead *ahead);
